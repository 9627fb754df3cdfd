package main

import "path"

// configPackage is a package of one cloud's configs, in one scope. Their specs
// are hand-written; the object types differ only in name, group and scope.
type configPackage struct {
	apiPackage
	Namespaced bool
	Configs    []configKind
}

type configKind struct {
	Name       string
	Namespaced bool
}

// Store reports whether the package holds StoreConfigs, and not ProviderConfigs.
func (p configPackage) Store() bool { return p.Version() == "v1alpha1" }

func writeConfigs() error {
	for _, cloud := range []string{"aws", "gcp"} {
		legacy := func(version string) apiPackage {
			return apiPackage{Dir: path.Join(apiDir, cloud, version), Group: cloud + ".crossplane.io"}
		}
		namespaced := func(version string) apiPackage {
			return apiPackage{Dir: path.Join(namespacedDir, cloud, version), Group: cloud + ".m.crossplane.io"}
		}
		for _, p := range []configPackage{
			{legacy("v1beta1"), false, []configKind{{"ProviderConfig", false}}},
			{legacy("v1alpha1"), false, []configKind{{"StoreConfig", false}}},
			{namespaced("v1beta1"), true, []configKind{{"ProviderConfig", true}, {"ClusterProviderConfig", false}}},
			{namespaced("v1alpha1"), true, []configKind{{"StoreConfig", true}}},
		} {
			if err := render("configs.tmpl", p.Dir+"/zz_generated.configs.go", p); err != nil {
				return err
			}
		}
	}
	return nil
}
