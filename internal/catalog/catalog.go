// Package catalog lists the providers and kinds that Trimtab serves. No other
// package outside providers names them.
package catalog

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/engine"
)

var all = sync.OnceValue(func() []engine.Kind {
	return engine.Introduce(slices.Concat(
		rdsKinds(),
		ramKinds(),
		iamKinds(),
		kmsKinds(),
		ec2Kinds(),
		gcpKinds(),
		sqlKinds(),
	))
})

// All returns every kind.
func All() []engine.Kind { return slices.Clone(all()) }

// For returns the kind that has this name in one of its scopes.
func For(gk schema.GroupKind) (engine.Kind, bool) {
	for _, k := range all() {
		if info := k.Info(); gk == info.Cluster.GroupKind() || gk == info.Namespaced.GroupKind() {
			return k, true
		}
	}
	return nil, false
}
