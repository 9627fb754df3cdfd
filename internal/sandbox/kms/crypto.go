package kms

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	maxPlaintext = 4096
	// afterARN ends the key's ARN, with which a ciphertext begins.
	afterARN = "\x00"
)

func (k *key) cipher() (cipher.AEAD, error) {
	if k.Spec != symmetric {
		return nil, refused("InvalidKeyUsageException", "The sandbox encrypts only with symmetric keys, and %s is none.", k.arn())
	}
	block, err := aes.NewCipher(k.Material)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// context is the same for the same pairs, in any order.
func (in *input) context() []byte {
	if len(in.EncryptionContext) == 0 {
		return nil
	}
	text, _ := json.Marshal(in.EncryptionContext) // Strings always marshal.
	return text
}

func (c call) encrypt() error {
	if n := len(c.in.Plaintext); n == 0 || n > maxPlaintext {
		return invalid("Plaintext has 1 to %d bytes.", maxPlaintext)
	}
	aead, err := c.key.cipher()
	if err == nil {
		blob := aead.Seal([]byte(c.key.arn()+afterARN), nil, c.in.Plaintext, c.in.context())
		*c.out = output{KeyID: c.key.arn(), EncryptionAlgorithm: symmetric, CiphertextBlob: blob}
	}
	return err
}

func (s *Service) decrypt(r *sim.Request, in *input) (output, error) {
	damaged := refused("InvalidCiphertextException", "The ciphertext is damaged, or the encryption context is another.")
	name, sealed, whole := bytes.Cut(in.CiphertextBlob, []byte(afterARN))
	if !whole || s.row(r.Caller, string(name)) == nil {
		return output{}, damaged
	}
	k, err := s.open(r, string(name), keyOperations["Encrypt"])
	if err != nil {
		return output{}, err
	}
	if given := s.find(r.Caller, in.KeyID); in.KeyID != "" && (given == nil || given.arn() != k.arn()) {
		return output{}, refused("IncorrectKeyException", "The key ID in the request does not identify a key that can perform this operation.")
	}
	aead, err := k.cipher()
	if err != nil {
		return output{}, err
	}
	plain, err := aead.Open(nil, nil, sealed, in.context())
	if err != nil {
		return output{}, damaged
	}
	return output{KeyID: k.arn(), EncryptionAlgorithm: symmetric, Plaintext: plain}, nil
}
