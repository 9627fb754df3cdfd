// Package credential decides about passwords and issued keys. It is pure.
//
// Three places take part. The record holds every password that the cloud may
// have, and is only written on condition that it is as it was read. The
// resource's mark names the one that the cloud has, and each send that is open.
// What is published follows from those two. A password is first stored, then
// announced in the mark, then sent, then confirmed in the mark, and then published.
package credential

import (
	"cmp"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Values of a mark's PasswordID that name no password of ours.
const (
	// MarkUnset is on a resource that we restored and have yet to give a password.
	MarkUnset = kind.PasswordUnset
	// MarkByCloud is on a resource whose password the cloud manages.
	MarkByCloud = "cloud"
)

// forCreate is what the first password of a resource replaces.
const forCreate = "new"

// Password is one password and what is known of it. Its ID is random, so that
// nothing derived from a password leaves the record.
type Password struct {
	ID    string      `json:"id"`
	Value kind.Secret `json:"-"`
	// Replaces is what the mark named when this password was stored. It is sent only while the mark still does.
	Replaces string `json:"replaces"`
	Revision string `json:"revision,omitempty"`
	// Given says that Value came from the user, who therefore has a copy.
	Given bool `json:"given,omitempty"`
	// Guessed says that Value was found somewhere, and that we never sent it.
	Guessed bool `json:"guessed,omitempty"`
	// Unannounced is set on a password of format 1, which may have been sent with no trace in the mark.
	Unannounced bool `json:"unannounced,omitempty"`
	// Former is set on a password of an earlier resource of the same name.
	Former Fate `json:"former,omitempty"`
}

// Fate is how an earlier resource ended.
type Fate string

// The fates.
const (
	// Deleted through Trimtab, which filed the password with any final snapshot.
	Deleted Fate = "deleted"
	// Vanished by other means. It may have left snapshots, so its passwords stay.
	Vanished Fate = "vanished"
)

// Life is what a record knows of its resource. A record of format 1 has none.
type Life string

// The stages of a resource's life.
const (
	// Creating: a create may have been sent, and nobody has recorded its success.
	Creating Life = "creating"
	// Exists: the resource was seen.
	Exists Life = "exists"
	// Deleting: its deletion was asked for through Trimtab.
	Deleting Life = "deleting"
	// Gone: its object was deleted, and only former passwords are left.
	Gone Life = "gone"
)

// Record is what is kept for one resource.
type Record struct {
	// Resource names the resource, its account and its region, for a person who finds the record.
	Resource string `json:"resource,omitempty"`
	Life     Life   `json:"life,omitempty"`
	// UID is the last incarnation that was seen. While Creating, it is the lost one that is being replaced.
	UID string `json:"uid,omitempty"`
	// Snapshot is the final snapshot that a deletion took, or that a prune would take.
	Snapshot string `json:"snapshot,omitempty"`
	// Held is what the mark named when it was last read. The mark itself outranks it.
	Held string `json:"held,omitempty"`
	// Passwords are sorted by ID.
	Passwords []Password `json:"-"`
	// Issued are the details that the cloud gave once, on create.
	Issued kind.Details `json:"-"`

	// Place is random, and stays while the record stays in one place. It shows when two stores are one.
	Place string `json:"place,omitempty"`
	// ErasedAt is set on what stands in for a record while a store deletes it.
	// A delete takes no condition, so nothing may be stored there meanwhile.
	ErasedAt time.Time `json:"erasedAt,omitzero"`
}

// Empty reports whether the record holds no secret.
func (r Record) Empty() bool { return len(r.Passwords) == 0 && len(r.Issued) == 0 }

// Find returns the password of an id.
func (r Record) Find(id string) (Password, bool) {
	return r.first(func(p Password) bool { return p.ID == id })
}

func (r Record) first(matches func(Password) bool) (Password, bool) {
	if i := slices.IndexFunc(r.Passwords, matches); i >= 0 {
		return r.Passwords[i], true
	}
	return Password{}, false
}

func (r Record) has(matches func(Password) bool) bool {
	return slices.ContainsFunc(r.Passwords, matches)
}

// with returns the record with p in place of any password of the same id.
func (r Record) with(p Password) Record {
	r = r.without(func(old Password) bool { return old.ID == p.ID })
	r.Passwords = append(r.Passwords, p)
	slices.SortFunc(r.Passwords, func(a, b Password) int { return cmp.Compare(a.ID, b.ID) })
	return r
}

func (r Record) without(drop func(Password) bool) Record {
	r.Passwords = slices.DeleteFunc(slices.Clone(r.Passwords), drop)
	return r
}

// Merge adds what only another copy of the record knows.
func (r Record) Merge(other Record) Record {
	if r.Empty() && !other.Empty() {
		other.Place, other.ErasedAt = r.Place, r.ErasedAt
		return other
	}
	for _, p := range other.Passwords {
		if ours, has := r.Find(p.ID); !has || (ours.Guessed && !p.Guessed) {
			r = r.with(p)
		}
	}
	return r
}

// pruned drops the passwords that the mark has left behind for good. Those that
// competed with held stay for one more round.
func (r Record) pruned(held Password) Record {
	var past []string
	for p, has := r.Find(held.Replaces); has && p.ID != held.ID && !slices.Contains(past, p.Replaces); p, has = r.Find(p.Replaces) {
		past = append(past, p.Replaces)
	}
	return r.without(func(p Password) bool {
		return p.Former == "" && p.ID != held.ID && p.Replaces != held.ID && slices.Contains(past, p.Replaces)
	})
}

// ended sets the passwords of the present resource aside.
func (r Record) ended(fate Fate) Record {
	r.Passwords = slices.Clone(r.Passwords)
	for i, p := range r.Passwords {
		r.Passwords[i].Former = cmp.Or(p.Former, fate)
	}
	return r
}

// Given reports whether the user has a copy of every password.
func (r Record) Given() bool { return !r.has(func(p Password) bool { return !p.Given }) }
