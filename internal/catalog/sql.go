package catalog

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	olderapi "github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	rdsapi "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	cloudsqlapi "github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	nsmyapi "github.com/trimtab-cloud/trimtab/apis/namespaced/sql/mysql/v1alpha1"
	nspgapi "github.com/trimtab-cloud/trimtab/apis/namespaced/sql/postgresql/v1alpha1"
	myapi "github.com/trimtab-cloud/trimtab/apis/sql/mysql/v1alpha1"
	pgapi "github.com/trimtab-cloud/trimtab/apis/sql/postgresql/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql/mysql"
	"github.com/trimtab-cloud/trimtab/internal/providers/sql/postgres"
)

func sqlProvider() sql.Provider {
	return sql.Provider{Publishers: []schema.GroupVersionKind{
		rdsapi.GroupVersion.WithKind("DBCluster"), rdsapi.GroupVersion.WithKind("DBInstance"),
		olderapi.GroupVersion.WithKind("RDSInstance"), cloudsqlapi.GroupVersion.WithKind("CloudSQLInstance"),
	}}
}

func sqlKinds() []engine.Kind {
	pg, my := postgres.Provider{}, mysql.Provider{}
	return []engine.Kind{
		engine.NewKind(pg, postgres.Role(), postgres.NewRoleClient, &pgapi.Role{}, &nspgapi.Role{}),
		engine.NewKind(pg, postgres.Database(), postgres.NewDatabaseClient, &pgapi.Database{}, &nspgapi.Database{}),
		engine.NewKind(pg, postgres.Schema(), postgres.NewSchemaClient, &pgapi.Schema{}, &nspgapi.Schema{}),
		engine.NewKind(pg, postgres.Extension(), postgres.NewExtensionClient, &pgapi.Extension{}, &nspgapi.Extension{}),
		engine.NewKind(pg, postgres.Grant(), postgres.NewGrantClient, &pgapi.Grant{}, &nspgapi.Grant{}),
		engine.NewKind(pg, postgres.DefaultPrivileges(), postgres.NewDefaultPrivilegesClient, &pgapi.DefaultPrivileges{}, &nspgapi.DefaultPrivileges{}),
		engine.NewKind(my, mysql.User(), mysql.NewUserClient, &myapi.User{}, &nsmyapi.User{}),
		engine.NewKind(my, mysql.Database(), mysql.NewDatabaseClient, &myapi.Database{}, &nsmyapi.Database{}),
		engine.NewKind(my, mysql.Grant(), mysql.NewGrantClient, &myapi.Grant{}, &nsmyapi.Grant{}),
	}
}

// InServer reports whether an API group is that of what lives within a database server. A cluster serves those only if asked.
func InServer(group string) bool {
	cloud := binding.FamilyOf(group).Cloud
	return cloud == postgres.Provider{}.Info().Name || cloud == mysql.Provider{}.Info().Name
}

// InClouds returns the kinds that are not InServer.
func InClouds() (kinds []engine.Kind) {
	for _, k := range all() {
		if !k.Info().InServer {
			kinds = append(kinds, k)
		}
	}
	return kinds
}
