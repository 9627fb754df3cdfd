package seal

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"filippo.io/age"
)

// ErrAltered means that sealed bytes are not as they were written.
var ErrAltered = errors.New("is not as Trimtab wrote it")

// ErrShutOut refuses a key that its maker could not open.
var ErrShutOut = errors.New("you could not open the state again: give the age identity of one of its recipients too")

// Key is a state's own key. A nil *Key belongs to a state that is not encrypted.
type Key struct {
	ring    ring
	wrapped []byte
	// kmsARN is the KMS key that opens it, if one does.
	kmsARN  string
	ciphers []cipher.AEAD
}

// ring is what the user's keys wrap.
type ring struct {
	// Keys are AES-256 keys. The first seals, and the others open what was sealed before a change of key.
	Keys       [][]byte `json:"keys"`
	Recipients []string `json:"recipients,omitempty"`
}

func newKey(r ring, wrapped []byte) (*Key, error) {
	k := &Key{ring: r, wrapped: wrapped}
	for _, secret := range r.Keys {
		block, err := aes.NewCipher(secret)
		if err != nil {
			return nil, err
		}
		gcm, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		k.ciphers = append(k.ciphers, gcm)
	}
	return k, nil
}

// NewKey makes a Key that these keys open. It also opens what an earlier one, which may be nil, has sealed.
func (k *Keys) NewKey(ctx context.Context, earlier *Key) (*Key, error) {
	r := ring{Keys: [][]byte{make([]byte, 32)}, Recipients: k.audience()}
	if rand.Read(r.Keys[0]); earlier != nil {
		r.Keys = append(r.Keys, earlier.ring.Keys...)
	}
	plain, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	var wrapped bytes.Buffer
	if err := k.encrypt(ctx, &wrapped, r.Recipients, plain); err != nil {
		return nil, err
	}
	if k.passphrase == "" {
		// A key that can encrypt and not decrypt would lose all that is sealed with it.
		if key, err := k.Unwrap(ctx, wrapped.Bytes()); !errors.Is(err, ErrWrongKey) {
			return key, err
		}
		return nil, ErrShutOut
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.opened, err = newKey(r, wrapped.Bytes())
	return k.opened, err
}

func (k *Keys) encrypt(ctx context.Context, to io.Writer, audience []string, plain []byte) error {
	lockers, err := k.lockers(ctx, audience)
	if err != nil {
		return err
	}
	w, err := age.Encrypt(to, lockers...)
	if refusal, ok := errors.AsType[kmsError](err); ok {
		return refusal
	} else if err != nil {
		return fmt.Errorf("encrypt: %w", err)
	}
	_, err = w.Write(plain)
	return errors.Join(err, w.Close())
}

// Unwrap opens the result of Key.Wrapped. Its errors follow the name of what is encrypted.
func (k *Keys) Unwrap(ctx context.Context, wrapped []byte) (*Key, error) {
	if k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.opened != nil && bytes.Equal(k.opened.wrapped, wrapped) {
			return k.opened, nil
		}
	}
	seen := kmsWitness{openers: k.openers(ctx)}
	plain, err := age.Decrypt(bytes.NewReader(wrapped), &seen)
	if err != nil {
		return nil, explain(err)
	}
	var r ring
	if json.NewDecoder(plain).Decode(&r) != nil || len(r.Keys) == 0 {
		return nil, ErrAltered
	}
	const cure = "leave that out, or change the keys with `trimtab state rekey`"
	switch {
	case len(k.recipients) > 0 && !slices.Equal(k.recipients, r.Recipients):
		return nil, fmt.Errorf("is encrypted to other recipients than those of --state-recipient, namely [%s]: %s", strings.Join(r.Recipients, " "), cure)
	case k.kmsKey != "" && seen.arn == "":
		return nil, errors.New("is not encrypted with --state-kms-key: " + cure)
	}
	if k.opened, err = newKey(r, bytes.Clone(wrapped)); err == nil {
		k.opened.kmsARN = seen.arn
	}
	return k.opened, err
}

// explain words an error of age.Decrypt.
func explain(err error) error {
	if _, ok := errors.AsType[kmsError](err); ok {
		return fmt.Errorf("cannot be decrypted: %w", err)
	}
	if errors.Is(err, ErrWrongKey) {
		return err
	}
	return ErrAltered
}

// Wrapped is the Key as an age file.
func (k *Key) Wrapped() []byte { return k.wrapped }

// Seal encrypts data for one place, so that it cannot pass for that of another.
func (k *Key) Seal(place string, data []byte) []byte {
	return k.ciphers[0].Seal(nil, nil, data, []byte(place))
}

// Open undoes Seal, or returns ErrAltered.
func (k *Key) Open(place string, sealed []byte) ([]byte, error) {
	for _, c := range k.ciphers {
		if data, err := c.Open(nil, nil, sealed, []byte(place)); err == nil {
			return data, nil
		}
	}
	return nil, ErrAltered
}
