package catalog

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// Connect returns the way to every provider's cloud and to the secret stores.
// namespace holds the kept Secrets of cluster-scoped objects.
func Connect(c client.Client, o binding.CloudOptions, namespace string) (*binding.Clouds, *publish.Publisher) {
	clouds := binding.NewClouds(c, o)
	return clouds, publish.New(c, clouds, publish.Options{Namespace: namespace})
}
