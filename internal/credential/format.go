package credential

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Each password has keys of its own, so that kubectl, which merges by key, takes
// none away when it applies an older backup.
const (
	keyAbout    = "about"
	keyPassword = "password"
	keyID       = "id"

	// Format 1 held one password under "password", and the one before it under the same keys behind this prefix.
	previousPrefix = "previous."
)

var plainID = regexp.MustCompile(`^[a-z0-9]{1,20}$`)

// Suffix makes a part of a key or name from a password's id, which a mark may give as any text.
func Suffix(id string) string {
	if plainID.MatchString(id) {
		return id
	}
	return "x-" + kind.Fingerprint(id)
}

// Encode returns the record as the keys of a Secret or of a store's entry.
func (r Record) Encode() kind.Details {
	d := kind.Details{keyAbout: encode(r)}
	maps.Copy(d, r.Issued)
	for _, p := range r.Passwords {
		d[keyPassword+"."+Suffix(p.ID)], d[keyAbout+"."+Suffix(p.ID)] = p.Value, encode(p)
	}
	if held, has := r.Find(r.Held); has {
		d[keyID], d[keyPassword] = kind.Secret(held.ID), held.Value
	}
	return d
}

func encode[T Record | Password](v T) kind.Secret {
	text, _ := json.Marshal(v) // Strings, booleans and a time always marshal.
	return kind.Secret(text)
}

// Decode reads a record of any format. It keeps every value, even if the text that describes one is damaged.
func Decode(d kind.Details) Record {
	var r Record
	_ = json.Unmarshal([]byte(d[keyAbout]), &r)
	for key, value := range d {
		if suffix, is := strings.CutPrefix(key, keyPassword+"."); is {
			p := Password{ID: suffix, Value: value, Replaces: suffix}
			_ = json.Unmarshal([]byte(d[keyAbout+"."+suffix]), &p)
			r = r.with(p)
		}
	}
	if _, hasID := d[keyID]; hasID {
		return r.Merge(decodeFormat1(d))
	}
	if r.Empty() && d[keyPassword] != "" {
		r.Issued = maps.Clone(d)
		delete(r.Issued, keyAbout)
	}
	return r
}

func decodeFormat1(d kind.Details) Record {
	read := func(prefix string) Password {
		return Password{
			ID: string(d[prefix+keyID]), Value: d[prefix+keyPassword], Replaces: forCreate,
			Revision: string(d[prefix+"revision"]), Guessed: d[prefix+"unverified"] != "", Given: d[prefix+"given"] != "",
		}
	}
	current, previous := read(""), read(previousPrefix)
	if _, later := d[keyPassword+"."+Suffix(current.ID)]; later || current.Value == "" {
		return Record{}
	}
	r := Record{Held: current.ID}
	if _, has := d[previousPrefix+keyID]; has {
		current.Replaces, current.Unannounced = previous.ID, true
		if previous.Value != "" {
			r = r.with(previous)
		}
		if previous.ID == "" {
			r.Held = "" // Otherwise a mark that names no password would pass for one that was removed.
		}
	}
	return r.with(current)
}
