package catalog

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql/mysql"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql/postgres"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

func providers(budgets *budget.Pool) []kind.Provider {
	return []kind.Provider{
		aws.Provider{Budgets: budgets},
		gcp.Provider{Budgets: budgets},
		postgres.Provider{Provider: sqlProvider()},
		mysql.Provider{Provider: sqlProvider()},
	}
}

// Providers returns every provider. Use Connect to reach their clouds.
func Providers() []kind.Provider { return providers(nil) }

// ProviderOf returns the provider of a served kind.
func ProviderOf(k engine.Kind) kind.Provider {
	for _, p := range Providers() {
		if p.Info().Name == string(k.Info().Cloud) {
			return p
		}
	}
	panic("no provider is listed for " + k.Info().Cluster.String())
}

// Connect returns the way to every provider's cloud and to the secret stores.
// namespace holds the kept Secrets of cluster-scoped objects.
func Connect(c client.Client, o binding.CloudOptions, namespace string) (*binding.Clouds, *publish.Publisher) {
	budgets := budget.NewPool()
	clouds := binding.NewClouds(c, o, budgets, providers(budgets))
	publisher := publish.New(c, clouds, publish.Options{Namespace: namespace, Database: databaseOf})
	clouds.CompleteLogin = logins{clouds, publisher, cache.NewExpiring()}.complete
	return clouds, publisher
}

func databaseOf(gk schema.GroupKind, mg common.Managed) (kind.Database, bool) {
	if k, served := For(gk); served && !k.Info().InServer {
		return k.Database(mg)
	}
	return kind.Database{}, false
}
