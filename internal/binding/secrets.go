package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/charset"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ErrNoSecret says that a Secret, or its key, does not exist.
var ErrNoSecret = errors.New("does not exist")

// SecretKey returns the Secret that an object of the given namespace may mean by
// sel. The namespace of a cluster-scoped object is empty.
func SecretKey(namespace string, sel common.SecretKeySelector) (client.ObjectKey, error) {
	key := client.ObjectKey{Namespace: cmp.Or(sel.Namespace, namespace), Name: sel.Name}
	switch {
	case key.Namespace == "":
		return key, kind.Invalid.Errorf("the reference to Secret %q needs a namespace", sel.Name)
	case namespace != "" && key.Namespace != namespace:
		return key, kind.Invalid.Errorf("cannot read Secret %s: a namespaced object reaches only the Secrets of its own namespace, %s", key, namespace)
	}
	return key, nil
}

// Secret reads one key of a Secret for an object of the given namespace. A
// missing Secret or key is a Blocked error that wraps ErrNoSecret.
func Secret(ctx context.Context, r client.Reader, namespace string, sel common.SecretKeySelector) (kind.Secret, error) {
	key, err := SecretKey(namespace, sel)
	if err != nil {
		return "", err
	}
	var secret corev1.Secret
	switch err := r.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return "", kind.Blocked.Errorf("Secret %s %w", key, ErrNoSecret)
	case err != nil:
		return "", fmt.Errorf("read Secret %s: %w", key, err)
	}
	value, ok := secret.Data[sel.Key]
	if !ok {
		return "", kind.Blocked.Errorf("key %q of Secret %s %w", sel.Key, key, ErrNoSecret)
	}
	return kind.Secret(value), nil
}

// Value reads the text that a config of the given namespace names. Source None
// is empty.
func (c *Clouds) Value(ctx context.Context, namespace string, s *config.Source) (kind.Secret, error) {
	if err := c.checkSource(namespace, s.Source); err != nil {
		return "", err
	}
	raw, err := rawValue(ctx, c.reader, namespace, s)
	if err != nil {
		return "", err
	}
	return kind.Secret(charset.String(string(raw))), nil
}

func rawValue(ctx context.Context, r client.Reader, namespace string, s *config.Source) (kind.Secret, error) {
	switch {
	case s.Source == xpv2.CredentialsSourceNone:
		return "", nil
	case s.Source == xpv2.CredentialsSourceSecret && s.SecretRef != nil:
		return Secret(ctx, r, namespace, *s.SecretRef)
	case s.Source == xpv2.CredentialsSourceEnvironment && s.Env != nil:
		if value := os.Getenv(s.Env.Name); value != "" {
			return kind.Secret(value), nil
		}
		return "", kind.Blocked.Errorf("environment variable %q is not set", s.Env.Name)
	case s.Source == xpv2.CredentialsSourceFilesystem && s.Fs != nil:
		value, err := readFile(s.Fs.Path)
		return value, kind.Blocked.Wrap(err)
	}
	return "", kind.Invalid.Errorf("source %s needs its secretRef, env or fs", s.Source)
}

func readFile(path string) (kind.Secret, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("find %s: %w", path, err)
		}
		path = filepath.Join(home, rest)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, corev1.MaxSecretSize+1))
	if len(data) > corev1.MaxSecretSize {
		return "", fmt.Errorf("%s is larger than 1 MiB, so it cannot be credentials", path)
	}
	return kind.Secret(data), err
}

// checkSource refuses the process's own credentials to a namespaced config, and
// to every config in a process that is not the one that will act.
func (c *Clouds) checkSource(namespace string, s xpv2.CredentialsSource) error {
	switch {
	case !config.IsLocal(s):
	case namespace != "":
		return kind.Invalid.Errorf("source %s is refused: a namespaced config cannot use the controller's identity, environment or files; use a Secret in namespace %s", s, namespace)
	case c.options.Foreign:
		return kind.Blocked.Errorf("source %s means %w", s, ErrControllersCredentials)
	}
	return nil
}

// CheckTrust refuses a use of this machine's credentials, files or programs to
// a config that comes from a cluster. Whoever wrote it need not be the user.
func (c *Clouds) CheckTrust(use string) error {
	if c.options.Untrusted {
		return kind.Blocked.Errorf("%s: %w", use, ErrUntrusted)
	}
	return nil
}

// FileSource is a file of the controller's as a Source.
func FileSource(path string) *config.Source {
	return &config.Source{Source: xpv2.CredentialsSourceFilesystem, Selectors: config.Selectors{Fs: &xpv2.FsSelector{Path: path}}}
}
