package rds

import (
	"context"
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func withTagActions(actions ...string) []string {
	return append(actions, "rds:AddTagsToResource", "rds:RemoveTagsFromResource")
}

func splitTags(list []types.Tag) ([]common.Tag, kind.Mark) {
	all := make(map[string]string, len(list))
	for _, tag := range list {
		all[value(tag.Key)] = value(tag.Value)
	}
	return aws.SplitTags(all)
}

func tagList(all map[string]string) []types.Tag {
	var list []types.Tag
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list = append(list, types.Tag{Key: &key, Value: new(all[key])})
	}
	return list
}

func markedTags(tags []common.Tag, mark kind.Mark) []types.Tag {
	return tagList(aws.TagMap(tags, mark))
}

// readTags is for groups, whose descriptions hold no tags.
func (s service) readTags(ctx context.Context, arn *string) ([]common.Tag, kind.Mark, error) {
	out, err := s.api.ListTagsForResource(ctx, &sdk.ListTagsForResourceInput{ResourceName: arn})
	if err != nil {
		return nil, kind.Mark{}, wrap(err, "read the tags of %s", value(arn))
	}
	tags, mark := splitTags(out.TagList)
	return tags, mark, nil
}

func (s service) updateTags(ctx context.Context, arn string, set, remove []common.Tag) error {
	var keys []string
	for _, tag := range remove {
		keys = append(keys, tag.Key)
	}
	// Removing first makes room under the limit of 50.
	if err := s.untag(ctx, arn, keys); err != nil {
		return err
	}
	return s.tag(ctx, arn, aws.TagMap(set, kind.Mark{}))
}

func (s service) setMark(ctx context.Context, arn string, have, want kind.Mark) (kind.Result, error) {
	set, remove := aws.MarkChange(have, want)
	if err := s.tag(ctx, arn, set); err != nil {
		return kind.Result{}, err
	}
	return kind.Result{}, s.untag(ctx, arn, remove)
}

func (s service) tag(ctx context.Context, arn string, tags map[string]string) error {
	if len(tags) == 0 {
		return nil
	}
	_, err := s.api.AddTagsToResource(ctx, &sdk.AddTagsToResourceInput{ResourceName: &arn, Tags: tagList(tags)})
	return wrap(err, "tag %s", arn)
}

func (s service) untag(ctx context.Context, arn string, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := s.api.RemoveTagsFromResource(ctx, &sdk.RemoveTagsFromResourceInput{ResourceName: &arn, TagKeys: keys})
	return wrap(err, "untag %s", arn)
}
