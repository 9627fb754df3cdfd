package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// SplitTags separates a resource's mark from its other tags, which it sorts.
// AWS's own tags, which nobody can set or remove, are left out.
func SplitTags(all map[string]string) ([]common.Tag, kind.Mark) {
	var tags []common.Tag
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !strings.HasPrefix(key, kind.MarkPrefix) && !strings.HasPrefix(key, "aws:") && !strings.HasPrefix(key, "rds:") {
			tags = append(tags, common.Tag{Key: key, Value: all[key]})
		}
	}
	return tags, kind.MarkFromTags(all)
}

// TagMap joins tags and a mark.
func TagMap(tags []common.Tag, mark kind.Mark) map[string]string {
	all := mark.Tags()
	for _, tag := range tags {
		all[tag.Key] = tag.Value
	}
	return all
}

// maxTags is how many tags AWS allows a resource.
const maxTags = 50

// CheckRoom refuses a mark that does not fit beside the tags that a resource has and is to get.
func CheckRoom(mark kind.Mark, have, want []common.Tag) error {
	if excess := len(TagMap(slices.Concat(have, want), mark)) - maxTags; excess > 0 {
		return kind.Invalid.Errorf("AWS allows %d tags, and the mark needs %d of them for this: remove at least %d of the others, and apply that first",
			maxTags, len(mark.Tags()), excess)
	}
	return nil
}

// MarkChange returns the tags to set and the sorted keys to remove to turn one mark into another.
func MarkChange(have, want kind.Mark) (set map[string]string, remove []string) {
	old, set := have.Tags(), want.Tags()
	for _, key := range slices.Sorted(maps.Keys(old)) {
		switch value, kept := set[key]; {
		case !kept:
			remove = append(remove, key)
		case value == old[key]:
			delete(set, key)
		}
	}
	return set, remove
}

// TagType converts to and from T, the tag type of one service's SDK.
type TagType[T any] struct {
	New    func(key, value *string) T
	Fields func(T) (key, value *string)
}

// Map returns the values by key.
func (t TagType[T]) Map(list []T) map[string]string {
	all := make(map[string]string, len(list))
	for _, tag := range list {
		key, value := t.Fields(tag)
		all[sdk.ToString(key)] = sdk.ToString(value)
	}
	return all
}

// List sorts the tags, so that a repeated request is the same request.
func (t TagType[T]) List(all map[string]string) []T {
	var list []T
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list = append(list, t.New(&key, new(all[key])))
	}
	return list
}

// Split is SplitTags for the SDK's tags.
func (t TagType[T]) Split(list []T) ([]common.Tag, kind.Mark) { return SplitTags(t.Map(list)) }

// Marked returns the tags that a create sends: the spec's and the mark's.
func (t TagType[T]) Marked(tags []common.Tag, mark kind.Mark) []T { return t.List(TagMap(tags, mark)) }

// Tagger changes the tags of one resource, through its service's two calls.
type Tagger struct {
	Add    func(ctx context.Context, tags map[string]string) error
	Remove func(ctx context.Context, keys []string) error
}

// Update applies a delta's tags. It removes first, to make room under the limit of 50.
func (t Tagger) Update(ctx context.Context, set, remove []common.Tag) error {
	if err := t.remove(ctx, slices.Sorted(maps.Keys(TagMap(remove, kind.Mark{})))); err != nil {
		return err
	}
	return t.add(ctx, TagMap(set, kind.Mark{}))
}

// Calls returns Update as a step, or none if no tag changes.
func (t Tagger) Calls(set, remove []common.Tag) []Call {
	if len(set)+len(remove) == 0 {
		return nil
	}
	return []Call{NewCall("change the tags", func(ctx context.Context) error { return t.Update(ctx, set, remove) })}
}

// SetMark replaces a mark. It adds first, so that a failure in between loses nothing of either mark.
func (t Tagger) SetMark(ctx context.Context, have, want kind.Mark) (kind.Result, error) {
	set, remove := MarkChange(have, want)
	if err := t.add(ctx, set); err != nil {
		return kind.Result{}, err
	}
	return kind.Result{}, t.remove(ctx, remove)
}

func (t Tagger) add(ctx context.Context, tags map[string]string) error {
	if len(tags) == 0 {
		return nil
	}
	return Wrap(t.Add(ctx, tags), "set tags")
}

func (t Tagger) remove(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	return Wrap(t.Remove(ctx, keys), "remove tags")
}
