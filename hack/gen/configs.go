package main

import "path"

// configPackage is a package of one provider's configs, in one scope. Their specs
// are hand-written; the object types differ only in name, group and scope.
type configPackage struct {
	apiPackage
	Namespaced bool
	// Source is the import path of the hand-written spec. A package of StoreConfigs has none.
	Source  string
	Configs []configKind
}

type configKind struct {
	Name       string
	Namespaced bool
}

// Store reports whether the package holds StoreConfigs, and not ProviderConfigs.
func (p configPackage) Store() bool { return p.Source == "" }

func writeConfigs() error {
	for _, provider := range []struct{ name, configs, stores string }{
		{"aws", "aws/v1beta1", "aws/v1alpha1"},
		{"gcp", "gcp/v1beta1", "gcp/v1alpha1"},
		{"postgresql.sql", "sql/postgresql/config/v1alpha1", "sql/postgresql/store/v1alpha1"},
		{"mysql.sql", "sql/mysql/config/v1alpha1", "sql/mysql/store/v1alpha1"},
	} {
		legacy := func(dir string) apiPackage {
			return apiPackage{Dir: path.Join(apiDir, dir), Group: provider.name + ".crossplane.io"}
		}
		namespaced := func(dir string) apiPackage {
			return apiPackage{Dir: path.Join(namespacedDir, dir), Group: provider.name + ".m.crossplane.io"}
		}
		source := legacy(provider.configs).Import()
		for _, p := range []configPackage{
			{legacy(provider.configs), false, source, []configKind{{"ProviderConfig", false}}},
			{legacy(provider.stores), false, "", []configKind{{"StoreConfig", false}}},
			{namespaced(provider.configs), true, source, []configKind{{"ProviderConfig", true}, {"ClusterProviderConfig", false}}},
			{namespaced(provider.stores), true, "", []configKind{{"StoreConfig", true}}},
		} {
			if err := render("configs.tmpl", p.Dir+"/zz_generated.configs.go", p); err != nil {
				return err
			}
		}
	}
	return nil
}
