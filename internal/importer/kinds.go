package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// KindsNamed returns the kinds that words name, in the order of served. A word is
// a provider, or a kind in the singular or plural with as much of its API group as
// tells it from others, as in role.iam. It needs no API server, which import may not have.
func KindsNamed(served []engine.Kind, words []string) ([]engine.Kind, error) {
	chosen := map[string]bool{}
	for _, word := range words {
		lower := strings.ToLower(word)
		var qualified []string
		found := false
		// A word that names a cloud's kind goes on meaning that, whatever lives in servers under the same name.
		inCloud := slices.ContainsFunc(served, func(k engine.Kind) bool { return !k.Info().InServer && namesKind(lower, k.Info()) })
		for _, k := range served {
			info := k.Info()
			named := namesKind(lower, info) && (!inCloud || !info.InServer)
			if named {
				qualified = append(qualified, strings.ToLower(info.Cluster.GroupKind().String()))
			}
			if named || lower == string(info.Cloud) {
				chosen[info.MarkedAs], found = true, true
			}
		}
		switch {
		case !found:
			return nil, fmt.Errorf("no kind is named %q: import takes %s", word, strings.Join(choices(served), ", "))
		case len(qualified) > 1:
			return nil, fmt.Errorf("%q names several kinds: write one of %s", word, strings.Join(qualified, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(served), func(k engine.Kind) bool { return !chosen[k.Info().MarkedAs] }), nil
}

func namesKind(word string, info engine.Info) bool {
	word, group, qualified := strings.Cut(word, ".")
	name := strings.ToLower(info.Cluster.Kind)
	return slices.Contains([]string{name, name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies"}, word) &&
		(!qualified || strings.HasPrefix(info.Cluster.Group+".", group+"."))
}

func choices(served []engine.Kind) []string {
	var providers, kinds []string
	for _, k := range served {
		if provider := string(k.Info().Cloud); !slices.Contains(providers, provider) {
			providers = append(providers, provider)
		}
		kinds = append(kinds, k.Info().Cluster.Kind)
	}
	return append(providers, kinds...)
}
