package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trimtab-cloud/trimtab/internal/charset"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// maxIdentityFile is far above a file of post-quantum keys.
const maxIdentityFile = 1 << 20

// keyFlags name keys. A passphrase has no flag, because other users can see a command's arguments.
type keyFlags struct {
	prefix           string
	identity, kmsKey string
	recipients       []string
}

func (f *keyFlags) add(flags *pflag.FlagSet, prefix, subject string) {
	f.prefix = prefix
	flags.StringVar(&f.identity, prefix+"-identity", "", "age identity `file` that opens "+subject+"; its variable can hold the key itself")
	flags.StringSliceVar(&f.recipients, prefix+"-recipient", nil, "age public `key` to encrypt "+subject+" to; repeats (default: the identity's)")
	flags.StringVar(&f.kmsKey, prefix+"-kms-key", "", "AWS KMS `key` that encrypts "+subject)
}

func (f *keyFlags) settings(passphraseVariable string) (seal.Settings, error) {
	s := seal.Settings{Passphrase: os.Getenv(passphraseVariable), Identities: charset.String(f.identity), Recipients: f.recipients, KMSKey: f.kmsKey}
	if f.identity == "" || strings.Contains(strings.ToUpper(f.identity), "AGE-SECRET-KEY-") {
		return s, nil
	}
	file, err := os.Open(f.identity)
	if err == nil {
		defer file.Close() //nolint:errcheck // It is only read.
		var text []byte
		text, err = io.ReadAll(io.LimitReader(charset.NewReader(file), maxIdentityFile))
		s.Identities = string(text) + "\n" // An empty file is a malformed identity, not the lack of one.
	}
	// The path is left out: it may be a key that was pasted with a slip.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return s, fmt.Errorf("--%s-identity is neither an age key nor a file that can be read: %w", f.prefix, pathErr.Err)
	}
	return s, err
}

func (a *app) readKeys() error {
	settings, err := a.settings(seal.PassphraseVariable)
	if err != nil {
		return err
	}
	if a.keys, err = seal.NewKeys(settings); err != nil {
		return fmt.Errorf("the state's keys: %w", err)
	}
	return nil
}
