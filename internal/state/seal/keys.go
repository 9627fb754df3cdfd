// Package seal encrypts what Trimtab stores. The user's Keys, which are a passphrase, age
// keys or a KMS key, wrap a state's own random Key. That Key seals the data.
package seal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"
)

// How to give each sort of key, for messages.
const (
	PassphraseVariable = "TRIMTAB_STATE_PASSPHRASE"
	// Ways lists all sorts.
	Ways = PassphraseVariable + ", --state-identity or --state-kms-key"
)

// ErrWrongKey means that what was given does not open something, or that nothing was given.
var ErrWrongKey = errors.New("is encrypted")

// Settings are keys as the user gives them.
type Settings struct {
	Passphrase string
	// Identities is the text of an age identity file.
	Identities string
	Recipients []string
	// KMSKey is the id, alias or ARN of an AWS KMS key.
	KMSKey string
}

// Keys are the user's keys. A nil *Keys has none.
type Keys struct {
	passphrase string
	identities []age.Identity
	// recipients are sorted.
	recipients []string
	kmsKey     string

	mu sync.Mutex
	// opened saves asking KMS, or stretching a passphrase, each time that a state is read.
	opened *Key
}

// NewKeys checks the settings. It returns nil if they are empty.
func NewKeys(s Settings) (k *Keys, err error) {
	others := s.Identities != "" || len(s.Recipients) > 0 || s.KMSKey != ""
	switch {
	case s.Passphrase == "" && !others:
		return nil, nil
	case s.Passphrase != "" && others:
		return nil, errors.New("a passphrase cannot go with age keys or a KMS key: give one or the other")
	}
	// A variable that is filled from a file often ends in a line break.
	k = &Keys{passphrase: strings.TrimRight(s.Passphrase, "\r\n"), kmsKey: strings.TrimSpace(s.KMSKey)}
	if s.Passphrase != "" && k.passphrase == "" {
		return nil, errors.New("the passphrase is empty")
	}
	if s.Identities != "" {
		// The parser's message can quote a part of the key.
		if k.identities, err = age.ParseIdentities(strings.NewReader(strings.TrimSpace(s.Identities))); err != nil {
			return nil, errors.New("the age identity is malformed: give what age-keygen wrote, with its line AGE-SECRET-KEY-1")
		}
	}
	for i, text := range s.Recipients {
		text = strings.TrimSpace(text)
		if _, err := parseRecipient(text); err != nil {
			return nil, fmt.Errorf("recipient %d is no age public key: give one that starts with age1", i+1)
		}
		k.recipients = append(k.recipients, text)
	}
	slices.Sort(k.recipients)
	k.recipients = slices.Compact(k.recipients)
	return k, nil
}

func parseRecipient(text string) (age.Recipient, error) {
	parsed, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil || len(parsed) != 1 {
		return nil, cmp.Or(err, errors.New("more than one recipient"))
	}
	return parsed[0], nil
}

// audience is the age recipients to encrypt to: those of the state that was opened, so
// that a copy shuts no colleague out, or those given, or else those of the identities.
func (k *Keys) audience() []string {
	if opened := k.lastOpened(); opened != nil {
		return opened.ring.Recipients
	}
	if len(k.recipients) > 0 {
		return k.recipients
	}
	var own []string
	for _, identity := range k.identities {
		switch id := identity.(type) {
		case *age.X25519Identity:
			own = append(own, id.Recipient().String())
		case *age.HybridIdentity:
			own = append(own, id.Recipient().String())
		}
	}
	slices.Sort(own)
	return slices.Compact(own)
}

// AsOpened returns keys that go on encrypting as the state that was last opened is, whatever k opens next.
func (k *Keys) AsOpened() *Keys {
	if k == nil {
		return nil
	}
	return &Keys{passphrase: k.passphrase, identities: k.identities, recipients: k.recipients, kmsKey: k.kmsKey, opened: k.lastOpened()}
}

func (k *Keys) lastOpened() *Key {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.opened
}

// lockers are what encrypts to an audience, and to the passphrase or the KMS key: that of the state, if one was opened.
func (k *Keys) lockers(ctx context.Context, audience []string) (all []age.Recipient, err error) {
	if k.passphrase != "" {
		r, err := age.NewScryptRecipient(k.passphrase)
		return []age.Recipient{r}, err
	}
	for _, text := range audience {
		r, err := parseRecipient(text)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	id := k.kmsKey
	if opened := k.lastOpened(); opened != nil {
		id = opened.kmsARN
	}
	if id != "" {
		all = append(all, kmsKey{ctx, id})
	}
	return all, nil
}

// openers are what may decrypt. They end with one that only finds out what would have.
func (k *Keys) openers(ctx context.Context) (all []age.Identity) {
	if k == nil {
		return []age.Identity{explainer{}}
	}
	if identity, err := age.NewScryptIdentity(k.passphrase); err == nil {
		all = append(all, identity)
	}
	if all = append(all, k.identities...); k.kmsKey != "" {
		all = append(all, kmsKey{ctx, k.kmsKey})
	}
	return append(all, explainer{k})
}

// explainer is an age.Identity that opens nothing, and says what would.
type explainer struct{ given *Keys }

func (e explainer) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	given := cmp.Or(e.given, &Keys{})
	var ways []string
	for _, s := range stanzas {
		switch {
		case s.Type == "scrypt" && given.passphrase != "":
			ways = append(ways, "another passphrase than the one in "+PassphraseVariable)
		case s.Type == "scrypt":
			ways = append(ways, "a passphrase (set "+PassphraseVariable+")")
		case s.Type == kmsStanza && len(s.Args) == 1:
			ways = append(ways, fmt.Sprintf("the KMS key %.200q (pass --state-kms-key)", s.Args[0]))
		case len(given.identities) > 0:
			ways = append(ways, "other age keys than those of --state-identity")
		default:
			ways = append(ways, "age keys (pass --state-identity)")
		}
	}
	slices.Sort(ways)
	return nil, fmt.Errorf("%w with %s", ErrWrongKey, strings.Join(slices.Compact(ways), ", and with "))
}
