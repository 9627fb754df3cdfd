package embedded

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/version"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/tools/cache"
)

// describeCustomResources does for outside clients what the aggregator would: it
// puts the CRDs and their API into the front server's OpenAPI documents, and the custom
// groups into the plain list at /apis, which clients in other languages read.
func describeCustomResources(front *genericserver.GenericAPIServer, custom *extserver.CustomResourceDefinitions) error {
	for _, service := range custom.GenericAPIServer.Handler.GoRestfulContainer.RegisteredWebServices() {
		if service.RootPath() == "/apis/"+extv1.SchemeGroupVersion.String() {
			front.Handler.GoRestfulContainer.Add(service)
		}
	}
	front.DiscoveryGroupManager.AddGroup(apiGroup(extv1.GroupName, []string{extv1.SchemeGroupVersion.Version}))

	crds := custom.Informers.Apiextensions().V1().CustomResourceDefinitions()
	var listed map[string][]string
	var documents lazyDocuments
	relist := func(any) {
		all, _ := crds.Lister().List(labels.Everything()) // A cache read cannot fail.
		served := servedVersions(all)
		for group := range listed {
			if served[group] == nil {
				front.DiscoveryGroupManager.RemoveGroup(group)
			}
		}
		for group, versions := range served {
			front.DiscoveryGroupManager.AddGroup(apiGroup(group, versions))
		}
		listed = served
		documents.update(front.OpenAPIV3VersionedService, all)
	}
	_, err := crds.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: relist, DeleteFunc: relist, UpdateFunc: func(_, crd any) { relist(crd) },
	})
	return err
}

func servedVersions(crds []*extv1.CustomResourceDefinition) map[string][]string {
	served := map[string][]string{}
	for _, crd := range crds {
		for _, v := range crd.Spec.Versions {
			if v.Served && !slices.Contains(served[crd.Spec.Group], v.Name) {
				served[crd.Spec.Group] = append(served[crd.Spec.Group], v.Name)
			}
		}
	}
	return served
}

func apiGroup(name string, versions []string) metav1.APIGroup {
	slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	group := metav1.APIGroup{Name: name}
	for _, v := range versions {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + v, Version: v})
	}
	group.PreferredVersion = group.Versions[0]
	return group
}
