package aws

import (
	"context"
	"iter"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	"github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
)

// tagPageTimeout is short because a private network may have no route to this service, which nothing else needs.
const tagPageTimeout = 10 * time.Second

// TagListRule is the permission for ListedTags.
func TagListRule[P any]() kind.Rule[P] {
	return kind.Rule[P]{For: kind.ToWatch, Actions: []string{"tag:GetResources"}, On: kind.Everything[P]}
}

var listedTagType = TagType[types.Tag]{Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value }}

type tagged struct {
	arn  string
	tags map[string]string
}

// ListedTags returns a resource's tags from the Resource Groups Tagging API, for services whose own lists leave
// them out. resourceType is as in "rds:subgrp". A resource that never had a tag is not listed.
func (s *Session) ListedTags(ctx context.Context, resourceType, arn string) (tags map[string]string, listed bool, _ error) {
	list := func(ctx context.Context) iter.Seq2[tagged, error] {
		in := &tagging.GetResourcesInput{ResourceTypeFilters: []string{resourceType}, ResourcesPerPage: new(int32(100))}
		return Rows(ctx, impatient{tagging.NewGetResourcesPaginator(Client(s, tagging.NewFromConfig), in)}, func(page *tagging.GetResourcesOutput) (rows []tagged) {
			for _, r := range page.ResourceTagMappingList {
				rows = append(rows, tagged{sdk.ToString(r.ResourceARN), listedTagType.Map(r.Tags)})
			}
			return rows
		})
	}
	row, listed, err := observe.Row(ctx, resourceType, arn, list, func(t tagged) string { return t.arn })
	return row.tags, listed, err
}

type impatient struct{ *tagging.GetResourcesPaginator }

func (p impatient) NextPage(ctx context.Context, options ...func(*tagging.Options)) (*tagging.GetResourcesOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, tagPageTimeout)
	defer cancel()
	return p.GetResourcesPaginator.NextPage(ctx, options...)
}
