package rds

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var tagType = aws.TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value },
}

// readTags is for groups, which RDS describes without their tags.
func (s service) readTags(ctx context.Context, arn *string) ([]common.Tag, kind.Mark, error) {
	out, err := s.api.ListTagsForResource(ctx, &sdk.ListTagsForResourceInput{ResourceName: arn})
	if err != nil {
		return nil, kind.Mark{}, aws.Wrap(err, "read the tags of %s", value(arn))
	}
	tags, mark := tagType.Split(out.TagList)
	return tags, mark, nil
}

func (s service) tagger(arn string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := s.api.AddTagsToResource(ctx, &sdk.AddTagsToResourceInput{ResourceName: &arn, Tags: tagType.List(tags)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := s.api.RemoveTagsFromResource(ctx, &sdk.RemoveTagsFromResourceInput{ResourceName: &arn, TagKeys: keys})
			return err
		},
	}
}
