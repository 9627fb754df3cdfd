package seal

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestKeyOpensOnlyForItsKeysAndErrorsSayWhich(t *testing.T) {
	ann, bob, eve := must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity())
	team := []string{ann.Recipient().String(), bob.Recipient().String()}
	key := must(must(NewKeys(Settings{Identities: ann.String(), Recipients: team})).NewKey(t.Context(), nil))
	sealed := key.Seal("here", []byte("swordfish"))
	for want, s := range map[string]Settings{
		"":                           {Identities: "# created: today\r\n" + bob.String() + "\r\n", Recipients: []string{team[1], " " + team[0]}},
		"with other age keys":        {Identities: eve.String()},
		"with age keys (pass":        {},
		"(pass --state-identity)":    {Passphrase: "correct horse"},
		"to other recipients":        {Identities: bob.String(), Recipients: team[1:]},
		"not encrypted with --state": {Identities: bob.String(), KMSKey: "alias/other"},
	} {
		opened, err := must(NewKeys(s)).Unwrap(t.Context(), key.Wrapped())
		switch {
		case want != "" && (err == nil || !strings.Contains(err.Error(), want)), want == "" && err != nil:
			t.Errorf("got %v, want %q", err, want)
		case want == "":
			if _, err := opened.Open("there", sealed); string(must(opened.Open("here", sealed))) != "swordfish" || !errors.Is(err, ErrAltered) {
				t.Errorf("in another place: got %v", err)
			}
		}
	}
	if _, err := must(NewKeys(Settings{Identities: eve.String(), Recipients: team})).NewKey(t.Context(), nil); err == nil {
		t.Error("a key was made that its maker cannot open")
	}

	// What Bob copies or exports, Ann can open, and with age itself.
	bobs := must(NewKeys(Settings{Identities: bob.String()}))
	must(bobs.Unwrap(t.Context(), key.Wrapped()))
	must(must(NewKeys(Settings{Identities: ann.String()})).Unwrap(t.Context(), must(bobs.NewKey(t.Context(), nil)).Wrapped()))
	file := must(bobs.EncryptFile(t.Context(), []byte("backup")))
	if got := must(io.ReadAll(must(age.Decrypt(armor.NewReader(bytes.NewReader(file)), ann)))); string(got) != "backup" {
		t.Errorf("got %q", got)
	}
}

func TestBadSettingsAreRefusedAndNotQuoted(t *testing.T) {
	secret := must(age.GenerateX25519Identity()).String()
	for _, s := range []Settings{{Identities: secret[:len(secret)-1]}, {Recipients: []string{secret}}, {Passphrase: "\n"}, {Passphrase: "x", KMSKey: "alias/y"}} {
		if _, err := NewKeys(s); err == nil || strings.Contains(err.Error(), secret[20:40]) {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}

func TestFileOpensAsUsersSaveItAndNotOnceChanged(t *testing.T) {
	keys := must(NewKeys(Settings{Identities: must(age.GenerateX25519Identity()).String()}))
	text := strings.Repeat("kind: Secret\n", 20)
	file := string(must(keys.EncryptFile(t.Context(), []byte(text))))
	read := func(file string) (string, error) {
		r, err := keys.DecryptFile(t.Context(), strings.NewReader(file))
		if err != nil {
			return "", err
		}
		got, err := io.ReadAll(r)
		return string(got), err
	}
	for _, same := range []string{file, text, "\n" + file + "\n", strings.ReplaceAll(file, "\n", "\r\n"), strings.TrimSpace(file)} {
		if got, err := read(same); got != text || err != nil {
			t.Errorf("%.50q: got %.20q, %v", same, got, err)
		}
	}
	for at := len(armor.Header); at < len(file)-1; at++ {
		changed := []byte(file)
		changed[at] ^= 1
		for _, bad := range []string{string(changed), file[:at]} {
			if _, err := read(bad); !errors.Is(err, ErrAltered) && !errors.Is(err, ErrWrongKey) {
				t.Fatalf("at byte %d: got %v", at, err)
			}
		}
	}
}
