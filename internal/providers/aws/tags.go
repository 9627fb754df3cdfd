package aws

import (
	"maps"
	"slices"
	"strings"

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
