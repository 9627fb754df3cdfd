package sql

import (
	"encoding/json"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Notes are what Trimtab keeps on a role, an account or a database: its mark's tags, facts about
// its password, and the records of the things that have no room for a mark. As a change, "" removes a key.
type Notes map[string]string

// Mark returns the mark among the notes.
func (n Notes) Mark() kind.Mark { return kind.MarkFromTags(n) }

// Time reads a time, which is zero if there is none.
func (n Notes) Time(key string) time.Time {
	t, _ := time.Parse(time.RFC3339, n[key]) // A damaged time counts as long ago.
	return t
}

// Stamp writes a time for Notes and status.
func Stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// With returns the notes after a change.
func (n Notes) With(change Notes) Notes {
	all := Notes{}
	maps.Copy(all, n)
	maps.Copy(all, change)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// Remarking is the change from one mark to another. It leaves alone what a third party has added meanwhile.
func Remarking(from, to kind.Mark) Notes {
	change, old := Notes(to.Tags()), from.Tags()
	for key, value := range old {
		if now, stays := change[key]; !stays {
			change[key] = ""
		} else if now == value {
			delete(change, key)
		}
	}
	return change
}

// Record stands for a grant, or something else that has no place for notes, in the notes of what holds it.
type Record[P any] struct {
	Mark Notes `json:"mark,omitempty"`
	Spec P     `json:"spec"`
}

// Noted is the change that stores a record.
func (r Record[P]) Noted(key string) Notes {
	text, _ := json.Marshal(r) // A spec always encodes.
	return Notes{key: string(text)}
}

// Records yields those whose keys have a prefix, by the rest of the key, in order.
func Records[P any](n Notes, prefix string) iter.Seq2[string, Record[P]] {
	return func(yield func(string, Record[P]) bool) {
		for _, key := range slices.Sorted(maps.Keys(n)) {
			id, is := strings.CutPrefix(key, prefix)
			if r, ok := RecordAt[P](n, key); is && ok && !yield(id, r) {
				return
			}
		}
	}
}

// RecordAt returns one record.
func RecordAt[P any](n Notes, key string) (r Record[P], found bool) {
	found = json.Unmarshal([]byte(n[key]), &r) == nil
	return r, found
}

var escaper = strings.NewReplacer("%", "%25", "/", "%2F")

// Qualified is the id of something whose name is unique within a parent. It may have been given as that id already.
func Qualified(parent, name string) string {
	prefix := escaper.Replace(parent) + "/"
	return prefix + strings.TrimPrefix(name, prefix)
}

// Unqualified undoes Qualified. An id with no parent gives an empty one.
func Unqualified(id string) (parent, name string) {
	parent, name, qualified := strings.Cut(id, "/")
	if !qualified {
		return "", id
	}
	parent, _ = url.PathUnescape(parent)
	return parent, name
}

// Each yields the rows that one function reads, or its error.
func Each[T any](read func() ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := read()
		if err != nil {
			yield(*new(T), err)
			return
		}
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}
