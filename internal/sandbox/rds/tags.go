package rds

import (
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func withoutTags(tags []types.Tag, keys ...string) []types.Tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t types.Tag) bool { return slices.Contains(keys, val(t.Key)) })
}

func withTags(tags, added []types.Tag) ([]types.Tag, error) {
	for _, t := range added {
		key, value := val(t.Key), val(t.Value)
		if !sim.ValidTag(key, value) || strings.HasPrefix(key, "rds:") {
			return nil, invalidValue("The tag %q has a reserved prefix, an illegal character, or too long a key or value.", key)
		}
		tags = append(withoutTags(tags, key), types.Tag{Key: &key, Value: &value})
	}
	if len(tags) > sim.MaxTags {
		return nil, invalidValue("A resource can have at most %d tags.", sim.MaxTags)
	}
	return tags, nil
}

// tagFinder finds the tags of the resource that an ARN names, and the function that stores them once changed.
type tagFinder func(r *sim.Request, arn *string) (tags *[]types.Tag, store func(), err error)

func (s *Service) tagsOf(r *sim.Request, arn *string) (*[]types.Tag, func(), error) {
	rest, _ := strings.CutPrefix(val(arn), r.RegionalARN("rds", ""))
	if strings.HasPrefix(val(arn), r.GlobalARN("rds", "global-cluster:")) {
		rest = "global-cluster"
	}
	arnType, _, _ := strings.Cut(rest, ":")
	if find, ok := s.tagged[arnType]; ok {
		return find(r, arn)
	}
	return nil, nil, invalidValue("%s is not the ARN of an RDS resource in this account and region.", val(arn))
}

func (s *Service) handleTags() {
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListTagsForResourceInput) (*sdk.ListTagsForResourceOutput, error) {
		tags, _, err := s.tagsOf(r, in.ResourceName)
		return &sdk.ListTagsForResourceOutput{TagList: append([]types.Tag{}, val(tags)...)}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.AddTagsToResourceInput) (*sdk.AddTagsToResourceOutput, error) {
		tags, store, err := s.tagsOf(r, in.ResourceName)
		if err != nil {
			return nil, err
		}
		merged, err := withTags(*tags, in.Tags)
		if err != nil {
			return nil, err
		}
		*tags = merged
		store()
		return &sdk.AddTagsToResourceOutput{}, nil
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.RemoveTagsFromResourceInput) (*sdk.RemoveTagsFromResourceOutput, error) {
		tags, store, err := s.tagsOf(r, in.ResourceName)
		if err != nil {
			return nil, err
		}
		*tags = withoutTags(*tags, in.TagKeys...)
		store()
		return &sdk.RemoveTagsFromResourceOutput{}, nil
	})
}

// Tagged is a tagging.Source for the groups, whose own lists show no tags.
func (s *Service) Tagged(c sim.Caller, resourceType string) (map[string]map[string]string, bool) {
	switch resourceType {
	case s.subnetGroups.arnType:
		return s.subnetGroups.allTags(c), true
	case s.clusterGroups.arnType:
		return s.clusterGroups.allTags(c), true
	case s.instanceGroups.arnType:
		return s.instanceGroups.allTags(c), true
	}
	return nil, false
}

func (t resource[T]) allTags(c sim.Caller) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, id := range t.IDs(c.Scope()) {
		if row, err := t.read(c, &id); err == nil {
			tags := map[string]string{}
			for _, tag := range *t.tags(row) {
				tags[val(tag.Key)] = val(tag.Value)
			}
			all[t.arn(c, id)] = tags
		}
	}
	return all
}
