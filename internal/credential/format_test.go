package credential

import (
	"reflect"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestRecordsOfFormat1OpenWhole(t *testing.T) {
	for name, c := range map[string]struct {
		stored kind.Details
		marked string
		state  State
		held   kind.Secret
	}{
		"created":              {kind.Details{"id": "a", "password": "first"}, "a", Verified, "first"},
		"adopted":              {kind.Details{"id": "", "password": "guess", "unverified": "true"}, "", Unverified, "guess"},
		"rotated":              {kind.Details{"id": "b", "password": "second", "previous.id": "a", "previous.password": "first"}, "b", Verified, "second"},
		"rotation not marked":  {kind.Details{"id": "b", "password": "second", "previous.id": "a", "previous.password": "first"}, "a", InDoubt, "first"},
		"rotated by another":   {kind.Details{"id": "a", "password": "first"}, "z", Overtaken, ""},
		"first of one adopted": {kind.Details{"id": "b", "password": "second", "previous.id": "", "previous.password": "guess", "previous.unverified": "true"}, "", InDoubt, "guess"},
	} {
		r := Decode(c.stored)
		if again := Decode(r.Encode()); !reflect.DeepEqual(again, r) {
			t.Errorf("%s: changed on its way to the new format: %+v, then %+v", name, r, again)
		}
		plan := Decide(Facts{Wish: Wish{Generate: true}, Record: r, Mark: kind.Mark{PasswordID: c.marked}, Running: running})
		if plan.State != c.state || plan.Held.Value != c.held || plan.Save && c.state == Verified {
			t.Errorf("%s: got %s with %q, and save %t", name, plan.State, string(plan.Held.Value), plan.Save)
		}
		if c.state == InDoubt && (plan.Send == nil || plan.Send.Value != "second") {
			t.Errorf("%s: the password in doubt is not sent again", name)
		}
	}
}

func TestKeyOfFormat1OpensWhole(t *testing.T) {
	stored := kind.Details{"username": "key", "password": "secret", "credentials": "file"}
	if got := Decode(Decode(stored).Encode()).Issued; !reflect.DeepEqual(got, stored) {
		t.Errorf("got the keys %s", spell(got))
	}
}

func TestDamagedDescriptionLosesNoPassword(t *testing.T) {
	stored := Record{Held: "a", Passwords: []Password{{ID: "a", Value: "first"}, {ID: "b", Value: "second", Replaces: "a"}}}.Encode()
	stored["about"], stored["about.b"] = "{", "{"
	if p, _ := Decode(stored).Find("b"); p.Value != "second" {
		t.Error("the password is gone")
	}
}

func TestKeyIsReplacedOnlyIfItsSecretReachedNobody(t *testing.T) {
	issued := kind.Details{"password": "secret"}
	for want, key := range map[State]Key{
		Undelivered: {Unconfirmed: true},
		Unconfirmed: {Unconfirmed: true, Record: Record{Issued: issued}},
		Elsewhere:   {},
		Verified:    {Published: issued},
	} {
		if got := DecideKey(key); got.State != want || got.Save != (key.Published != nil) {
			t.Errorf("got %s and save %t, want %s", got.State, got.Save, want)
		}
	}
}
