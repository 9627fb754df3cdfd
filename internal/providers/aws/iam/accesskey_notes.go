package iam

import (
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	notePrefix = kind.MarkPrefix + "access-key-"
	// mintedPrefix comes before the key's id in the note of an open create.
	mintedPrefix = "="
)

// A note is what one owner records about its key, in a tag on the user, since
// keys have no tags and creating one takes no idempotency token. Each create has
// a note of its own. Once its secret is stored, the owner's one note names the key.
type note struct {
	tag string
	// key is the id, once it is known.
	key string
	// began is set while the create is open, and before are the keys that the user had then.
	began  time.Time
	before []string
}

func noteTag(o kind.Owner) string { return notePrefix + kind.Fingerprint(o.Installation, o.Object) }

func (n note) open() bool { return !n.began.IsZero() }

func (n note) tags() map[string]string {
	words := n.before
	switch {
	case !n.open():
		return map[string]string{n.tag: n.key}
	case n.key != "":
		words = []string{mintedPrefix + n.key}
	}
	return map[string]string{n.tag: strings.Join(append([]string{n.began.UTC().Format(time.RFC3339)}, words...), " ")}
}

func parseNote(tag, text string) note {
	at, rest, _ := strings.Cut(text, " ")
	began, err := time.Parse(time.RFC3339, at)
	if err != nil {
		return note{tag: tag, key: text}
	}
	if key, minted := strings.CutPrefix(rest, mintedPrefix); minted {
		return note{tag: tag, key: key, began: began}
	}
	return note{tag: tag, began: began, before: strings.Fields(rest)}
}

// couldBe reports whether the note names the key, or is of a create that may have made it.
func (n note) couldBe(k types.AccessKeyMetadata) bool {
	id := sdk.ToString(k.AccessKeyId)
	return n.key == id || (n.key == "" && !slices.Contains(n.before, id))
}

// splitNotes returns the owner's notes, with the one that names its confirmed key first, and those of other owners.
func splitNotes(tags map[string]string, owner kind.Owner) (own, others []note) {
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		switch {
		case strings.HasPrefix(tag, noteTag(owner)):
			own = append(own, parseNote(tag, tags[tag]))
		case strings.HasPrefix(tag, notePrefix):
			others = append(others, parseNote(tag, tags[tag]))
		}
	}
	return own, others
}

func tagsOf(notes []note, which func(note) bool) (tags []string) {
	for _, n := range notes {
		if which(n) {
			tags = append(tags, n.tag)
		}
	}
	return tags
}
