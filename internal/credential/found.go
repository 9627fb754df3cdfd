package credential

import "github.com/trimtab-cloud/trimtab/internal/kind"

// WithFoundPassword adds the password that another tool kept for a resource with no mark. It reports false
// if the record has a different one, since nothing shows which of the two is out of date.
func (r Record) WithFoundPassword(value kind.Secret) (Record, bool) {
	if held, has := r.Find(""); has {
		return r, held.Value == value && held.Former == ""
	}
	r.Held = ""
	return r.with(Password{Value: value, Replaces: forCreate, Guessed: true}), true
}

// WithFoundKey is WithFoundPassword for the secret of an issued key.
func (r Record) WithFoundKey(issued kind.Details) (Record, bool) {
	if len(r.Issued) > 0 {
		return r, r.Issued[keyPassword] == issued[keyPassword]
	}
	r.Issued = issued
	return r, true
}

// SetAsideGuess makes room for a found password, and keeps a different one under a new id: it may yet be the right one.
func (r Record) SetAsideGuess(value kind.Secret, id string) Record {
	old, has := r.Find("")
	if !has || (old.Value == value && old.Former == "") {
		return r
	}
	old.ID = id
	return r.without(func(p Password) bool { return p.ID == "" }).with(old)
}
