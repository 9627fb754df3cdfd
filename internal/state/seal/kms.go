package seal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"filippo.io/age"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	// kmsStanza is the type of the age stanza whose argument is a key's ARN, and whose body is KMS's ciphertext.
	kmsStanza  = "trimtab-aws-kms"
	kmsTimeout = 30 * time.Second
)

// kmsKey is an age recipient and identity. Those take no context, so it holds the one of a single call.
type kmsKey struct {
	ctx context.Context
	id  string
}

// kmsError is KMS's refusal, or the failure to reach it.
type kmsError struct{ error }

func (k kmsKey) failed(action string, err error) error {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		err = answer
	}
	return kmsError{fmt.Errorf("%s with the KMS key %s: %w", action, k.id, err)}
}

// purpose lets a key policy tell these calls from others.
func purpose() map[string]string { return map[string]string{"trimtab.io/purpose": "state"} }

func (k kmsKey) client(ctx context.Context) (*kms.Client, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	named, _ := arn.Parse(k.id)
	if cfg.Region = cmp.Or(named.Region, cfg.Region); err == nil && cfg.Region == "" {
		err = errors.New("its region is not known: give its ARN, or set AWS_REGION")
	}
	return kms.NewFromConfig(cfg), err
}

func (k kmsKey) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	ctx, cancel := context.WithTimeout(k.ctx, kmsTimeout)
	defer cancel()
	c, err := k.client(ctx)
	if err != nil {
		return nil, k.failed("kms:Encrypt", err)
	}
	out, err := c.Encrypt(ctx, &kms.EncryptInput{KeyId: &k.id, Plaintext: fileKey, EncryptionContext: purpose()})
	if err != nil {
		return nil, k.failed("kms:Encrypt", err)
	}
	return []*age.Stanza{{Type: kmsStanza, Args: []string{aws.ToString(out.KeyId)}, Body: out.CiphertextBlob}}, nil
}

// Unwrap names the user's key, not the stanza's: whoever can write the file could name a key of their own.
func (k kmsKey) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	ctx, cancel := context.WithTimeout(k.ctx, kmsTimeout)
	defer cancel()
	for _, s := range stanzas {
		if s.Type != kmsStanza {
			continue
		}
		c, err := k.client(ctx)
		if err != nil {
			return nil, k.failed("kms:Decrypt", err)
		}
		out, err := c.Decrypt(ctx, &kms.DecryptInput{KeyId: &k.id, CiphertextBlob: s.Body, EncryptionContext: purpose()})
		if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() == "IncorrectKeyException" {
			break
		} else if err != nil {
			return nil, k.failed("kms:Decrypt", err)
		}
		return out.Plaintext, nil
	}
	return nil, age.ErrIncorrectIdentity
}

// kmsWitness is an age.Identity that tries others, and notes the KMS key that would open the file too.
// age authenticates the stanzas of a file that it opens.
type kmsWitness struct {
	openers []age.Identity
	arn     string
}

func (w *kmsWitness) Unwrap(stanzas []*age.Stanza) (fileKey []byte, err error) {
	for _, s := range stanzas {
		if s.Type == kmsStanza && len(s.Args) == 1 {
			w.arn = s.Args[0]
		}
	}
	for _, opener := range w.openers {
		if fileKey, err = opener.Unwrap(stanzas); !errors.Is(err, age.ErrIncorrectIdentity) {
			break
		}
	}
	return fileKey, err
}
