// Package stores looks into the places where passwords and keys are kept, by
// each place's own means and with none of Trimtab's code for them.
package stores

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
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

// InState returns the Secrets of a state directory, as NAMESPACE/NAME.
func InState(t testing.TB, u *binary.User, dir string) Contents {
	t.Helper()
	var list struct {
		Items []struct {
			Metadata struct{ Namespace, Name string }
			Data     map[string][]byte
		}
	}
	must(t, json.Unmarshal([]byte(u.OK("get", "secrets", "-A", "-o", "json", "--state", dir).Stdout), &list))
	found := Contents{}
	for _, secret := range list.Items {
		entry := map[string]string{}
		for key, value := range secret.Data {
			entry[key] = string(value)
		}
		found[secret.Metadata.Namespace+"/"+secret.Metadata.Name] = entry
	}
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
