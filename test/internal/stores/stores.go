// Package stores looks into the places where passwords and keys are kept, with
// none of Trimtab's code for records and entries.
package stores

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// Contents are the keys and values of a place's entries, by the entry's name.
type Contents map[string]map[string]string

// Names returns the entries' names, sorted.
func (c Contents) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Under returns the entries whose names start with a prefix, less that prefix.
func (c Contents) Under(prefix string) Contents {
	found := Contents{}
	for name, entry := range c {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = entry
		}
	}
	return found
}

// Holds reports whether any key of any entry has this value, which is not empty.
func (c Contents) Holds(secret string) bool {
	for _, entry := range c {
		for _, value := range entry {
			if value == secret && value != "" {
				return true
			}
		}
	}
	return false
}

// InSecretsManager returns the sandbox's secrets in us-east-1.
func InSecretsManager(t testing.TB, cloud *sandbox.Cloud) Contents {
	t.Helper()
	values, err := cloud.Secrets.Values("us-east-1")
	must(t, err)
	found := Contents{}
	for name, text := range values {
		var entry map[string]string
		must(t, json.Unmarshal([]byte(text), &entry))
		found[name] = entry
	}
	return found
}

// InState returns the Secrets of a state directory, as NAMESPACE/NAME. It opens
// the directory itself, since a command would take a hundred times as long.
func InState(t testing.TB, u *binary.User, dir string) Contents {
	t.Helper()
	_, contents, err := state.Directory{Path: filepath.Join(u.Dir, dir)}.Load(t.Context())
	must(t, err)
	return secretsIn(t, contents)
}

func secretsIn(t testing.TB, contents state.Contents) Contents {
	t.Helper()
	found := Contents{}
	for _, stored := range state.NewStore(contents, nil).Under("/registry/secrets/") {
		var secret corev1.Secret
		must(t, runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), stored.Value, &secret))
		entry := map[string]string{}
		for key, value := range secret.Data {
			entry[key] = string(value)
		}
		found[secret.Namespace+"/"+secret.Name] = entry
	}
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
