package bucket

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

const (
	// maxTail bounds, in bytes of records, what each write of the head repeats.
	maxTail = 128 << 10
	// maxParts is how many parts a command leaves for the next one to read.
	maxParts = 3
	// mergeRatio is how much larger than the later parts an earlier one must be to stay as it is.
	mergeRatio = 4
)

// part is a file of records that is written once.
type part struct {
	Name string `json:"name"`
	// After is the last revision that the parts before it cover.
	After int64 `json:"after"`
	// Size is that of its records.
	Size int `json:"size"`
}

func (p part) file() string { return partsFolder + p.Name }

// mergePoint says how many parts stay when the tail, and all parts after those, become one new part. While a
// command runs, parts pile up until they outweigh the first, so the bytes written are linear in the changes.
func mergePoint(parts []part, tail int, closing bool) (keep int, write bool) {
	count := len(parts)
	if tail > maxTail {
		count++
	}
	tooMany := closing && count > maxParts
	if tail <= maxTail && !tooMany {
		return 0, false
	}
	later := tail
	for _, p := range parts {
		later += p.Size
	}
	for i, p := range parts {
		later -= p.Size
		if (i == 0 && later >= p.Size) || (tooMany && i > 0 && (later*mergeRatio >= p.Size || i == maxParts-1)) {
			return i, true
		}
	}
	return len(parts), true
}

// records holds the last record of each key. That of a deletion stays, to outrank an earlier part.
type records map[string]state.Object

func (r records) add(objects []state.Object) {
	for _, o := range objects {
		r[o.Key] = o
	}
}

// after returns the records past a revision, by key, so that those that are alike compress together.
func (r records) after(revision int64) []state.Object {
	objects := slices.DeleteFunc(slices.Collect(maps.Values(r)), func(o state.Object) bool { return o.Revision <= revision })
	slices.SortFunc(objects, func(a, b state.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects
}

// living returns the objects that exist.
func (r records) living() records {
	now, living := time.Now(), maps.Clone(r)
	maps.DeleteFunc(living, func(_ string, o state.Object) bool { return o.Deleted() || o.Expired(now) })
	return living
}

func (r records) contents(revision int64) state.Contents {
	return state.Contents{Objects: r.living(), Revision: revision}
}

func sizeOf(objects []state.Object) (size int) {
	for _, o := range objects {
		size += o.RecordSize()
	}
	return size
}
