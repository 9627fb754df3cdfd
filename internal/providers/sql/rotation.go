package sql

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// The notes about a login's password.
const (
	NotePasswordID = "trimtab.login/password-id"
	NoteSince      = "trimtab.login/since"
	// NoteRetired is when a password's successor was seen to be published, and NoteUntil when it stops working.
	NoteRetired = "trimtab.login/retired"
	NoteUntil   = "trimtab.login/until"
)

const defaultGrace = "1h"

// Grace returns how long an old password works.
func Grace(r *common.Rotation) time.Duration {
	if r == nil {
		return 0
	}
	d, _ := time.ParseDuration(cmp.Or(r.GracePeriod, defaultGrace)) // The CRD has checked it.
	return d
}

// Password is the source of a user's password. trigger is a time before which a generated one is too old.
func Password(secret *common.SecretKeySelector, generate bool, r *common.Rotation, trigger time.Time) kind.PasswordSource {
	every, _ := time.ParseDuration(Value(r).Every) // The CRD has checked it.
	return kind.PasswordSource{
		Path: "password", Field: "passwordSecretRef", Secret: secret, Generate: generate && secret == nil,
		Stale: func(since, now time.Time) bool {
			return (every > 0 && now.Sub(since) >= every) || (since.Before(trigger) && !now.Before(trigger))
		},
		Check: func(password kind.Secret) error {
			if strings.ContainsAny(string(password), "\x00\r\n") {
				return errors.New("the password holds a line break or a NUL: remove that from the Secret")
			}
			return nil
		},
	}
}

// CheckRotation refuses a schedule that could do nothing, or never keep its grace period.
func CheckRotation(r *common.Rotation, generated bool) error {
	every, _ := time.ParseDuration(Value(r).Every)
	switch {
	case Value(r).Every == "":
		return nil
	case !generated:
		return kind.Invalid.Errorf("rotation.every replaces only a generated password: remove it, or passwordSecretRef")
	case every <= Grace(r):
		return kind.Invalid.Errorf("rotation.every has to be longer than the grace period of %s", Grace(r))
	}
	return nil
}

// Retiring is the change that starts the grace period of a password. It ends on a whole second, and never early.
func Retiring(r *common.Rotation, now time.Time) Notes {
	now = now.Add(time.Second)
	return Notes{NoteRetired: Stamp(now), NoteUntil: Stamp(now.Add(Grace(r)))}
}

// Fresh is the change that goes with a new password.
func Fresh(id string, now time.Time) Notes {
	return Notes{NotePasswordID: id, NoteSince: Stamp(now), NoteRetired: "", NoteUntil: ""}
}

// AwaitGrace keeps a new password from taking the place of one that is still promised to work.
func AwaitGrace(n Notes, r *common.Rotation, now time.Time) error {
	until := n.Time(NoteUntil)
	if shorter := n.Time(NoteRetired).Add(Grace(r)); shorter.Before(until) {
		until = shorter
	}
	class := kind.Blocked
	switch left := until.Sub(now); {
	case left <= 0:
		return nil
	case left < time.Minute:
		class = kind.NotYet
	}
	return class.Errorf("the next password waits until %s, when the grace period of the one before last ends: a shorter rotation.gracePeriod lets it go sooner", Stamp(until))
}
