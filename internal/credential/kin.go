package credential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Resources that share a password take turns at setting it, and each has a mark of its own. So their passwords are
// numbered, in the id, and the highest number is the one that all have. No random id has this separator.
const serialEnd = "g8"

// Serial is the number in a password's id, or 0.
func Serial(id string) int {
	digits, _, numbered := strings.Cut(id, serialEnd)
	if n, err := strconv.Atoi(digits); numbered && err == nil {
		return n
	}
	return 0
}

// Numbered makes a new id rank above all that a resource and its relatives may have.
func Numbered(id string, own kind.Mark, relatives []kind.Relative) string {
	highest := 0
	for _, r := range append(slices.Clip(relatives), kind.Relative{Mark: own}) {
		for _, other := range r.Mark.PasswordIDs() {
			highest = max(highest, Serial(other))
		}
	}
	if highest == 0 && len(relatives) == 0 {
		return id
	}
	return strconv.Itoa(highest+1) + serialEnd + id
}

// Names reports whether a mark's PasswordID is that of a password.
func Names(id string) bool { return id != "" && id != MarkUnset && id != MarkByCloud }

// Latest returns the relative whose mark names a later password than own, if any does. Among
// equal numbers the first relative's counts, unless the resource sets the password itself.
func Latest(own string, kin kind.Kin) (latest kind.Relative, found bool) {
	rank := func(id string) int {
		if !Names(id) {
			return -1
		}
		return Serial(id)
	}
	best, follows := rank(own), kin.Follows != ""
	for i, r := range kin.Relatives {
		leads := follows && i == 0 && r.Mark.PasswordID != MarkUnset && r.Mark.PasswordID != MarkByCloud
		if n := rank(r.Mark.PasswordID); n > best || (leads && n == best) {
			latest, found, best = r, true, n
		}
	}
	return latest, found
}

// OpenSends returns the relatives' attempts to set a later password than that of an id.
func OpenSends(id string, relatives []kind.Relative) (sends []kind.Send) {
	for _, r := range relatives {
		for _, s := range r.Mark.Sends {
			if Serial(s.PasswordID) > Serial(id) || (r.Mark.PasswordID == id && s.PasswordID != id) {
				sends = append(sends, s)
			}
		}
	}
	return sends
}

// Bequest returns the password that a relative with this record has. If its mark names none, that is a guess.
func (r Record) Bequest(id string) (Password, bool) {
	if id != "" {
		return r.Find(id)
	}
	p, has := r.Find(r.Held)
	p.Guessed = true
	return p, has
}

// Inherit adds a relative's password to the record of a resource that had the one named held. It reports whether that is news.
func (r Record) Inherit(p Password, held string) (Record, bool) {
	if known, has := r.Find(p.ID); has && known.Value == p.Value && known.Former == "" {
		return r, false
	}
	p.Replaces, p.Former, p.Unannounced = held, "", false
	if last, has := r.Find(held); has && held != p.ID {
		r = r.pruned(last)
	} else {
		p.Replaces = forCreate
	}
	return r.with(p), true
}
