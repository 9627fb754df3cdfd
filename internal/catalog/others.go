package catalog

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Category is on the CRD of each managed kind. It tells Trimtab's CRD from another provider's of the same name.
const Category = "trimtab"

// OthersServe reports whether a cluster's CRD of a kind, which has these categories, is another provider's. The kinds of
// format 1 never are: their CRDs had no Category, and --legacy-kinds is the user's word that nobody else serves them.
func OthersServe(gk schema.GroupKind, categories []string) bool {
	k, known := For(gk)
	return known && k.Info().MarkedAs != gk.Kind && !slices.Contains(categories, Category)
}

// OnRequest reports whether a kind is cluster-scoped and newer than format 1, so that the chart serves it only if asked.
func OnRequest(gvk schema.GroupVersionKind) bool {
	k, known := For(gvk.GroupKind())
	return known && k.Info().Cluster == gvk && !k.Info().InServer && OthersServe(gvk.GroupKind(), nil)
}
