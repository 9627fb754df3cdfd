package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// resource is a kind as the API server serves it, with its group and version filled in.
type resource struct {
	metav1.APIResource
	// ours is true of Trimtab's kinds and of Kubernetes' core ones.
	ours bool
	// idle is true of a kind that is known to have no object. Asking would make the server prepare it.
	idle bool
}

func (r resource) gvk() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}
}

// managed reports whether the objects stand for cloud resources that Trimtab holds.
func (r resource) managed() bool {
	return r.ours && slices.Contains(r.Categories, embedded.ManagedCategory)
}

func (r resource) names() []string {
	return slices.Concat([]string{strings.ToLower(r.Kind), r.Name}, r.ShortNames, r.Categories)
}

// answersTo matches as kubectl does: dbcluster, DBClusters, managed, dbcluster.rds.aws.m.
func (r resource) answersTo(word string) bool {
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	group = strings.TrimPrefix(group, r.Version+".")
	return slices.Contains(r.names(), name) && (!qualified || strings.HasPrefix(r.Group+".", group+"."))
}

// namesCRDs reports whether the arguments KIND [NAME] ask for CustomResourceDefinitions.
func namesCRDs(args []string) bool {
	word, _ := kindAndName(args)
	return resource{APIResource: metav1.APIResource{
		Group: extv1.GroupName, Version: "v1", Kind: "CustomResourceDefinition", Name: "customresourcedefinitions",
		ShortNames: []string{"crd", "crds"}, Categories: []string{"api-extensions"},
	}}.answersTo(word)
}

// resources returns the kinds that the server can list, sorted.
func (s *session) resources() ([]resource, error) {
	if s.served != nil {
		return s.served, nil
	}
	c, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return nil, err
	}
	// A cluster's broken extension APIs are none of our business.
	_, lists, err := c.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("ask %s what it serves: %w", s.config.Host, err)
	}
	var idle []schema.GroupVersionKind
	if s.plane != nil {
		idle = s.plane.Idle()
	}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, r := range list.APIResources {
			if r.Group, r.Version = gv.Group, gv.Version; slices.Contains(r.Verbs, "list") {
				gvk := gv.WithKind(r.Kind)
				s.served = append(s.served, resource{
					APIResource: r, idle: slices.Contains(idle, gvk),
					ours: s.client.Scheme().Recognizes(gvk) && !catalog.OthersServe(gvk.GroupKind(), r.Categories),
				})
			}
		}
	}
	slices.SortStableFunc(s.served, func(a, b resource) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group)) })
	return s.served, nil
}

func (s *session) resourcesWhere(keep func(resource) bool) ([]resource, error) {
	all, err := s.resources()
	return slices.DeleteFunc(slices.Clone(all), func(r resource) bool { return !keep(r) }), err
}

// requireOwnKinds keeps a command from handing objects to another provider, which knows nothing of its plan.
func (s *session) requireOwnKinds(keys []graph.Key) error {
	if s.plane != nil {
		return nil
	}
	others, err := s.resourcesWhere(func(r resource) bool { return catalog.OthersServe(r.gvk().GroupKind(), r.Categories) })
	for _, r := range others {
		if i := slices.IndexFunc(keys, func(key graph.Key) bool { return key.GroupKind == r.gvk().GroupKind() }); i >= 0 {
			return fmt.Errorf("nothing was done, because another provider serves %s in this cluster: use kubectl for it, or have Trimtab take that kind over", keys[i])
		}
	}
	return err
}

// resourceOf returns the resource of an exact kind.
func (s *session) resourceOf(gvk schema.GroupVersionKind) (resource, error) {
	all, err := s.resources()
	if err != nil {
		return resource{}, err
	}
	if i := slices.IndexFunc(all, func(r resource) bool { return r.gvk() == gvk }); i >= 0 {
		return all[i], nil
	}
	if s.plane == nil {
		return resource{}, fmt.Errorf("the cluster does not serve %s of %s: install Trimtab there with that kind switched on", gvk.Kind, gvk.GroupVersion())
	}
	return resource{}, fmt.Errorf("the embedded control plane does not serve %s of %s", gvk.Kind, gvk.GroupVersion())
}

// resourcesNamed returns what a KIND argument stands for: often both scopes of a kind.
func (s *session) resourcesNamed(word string) ([]resource, error) {
	found, err := s.resourcesWhere(func(r resource) bool { return r.answersTo(word) })
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, unknownKind(word, s.served)
	}
	// Others' kinds of the same name, such as events.k8s.io's Event, need their group.
	if slices.ContainsFunc(found, func(r resource) bool { return r.ours }) {
		found = slices.DeleteFunc(found, func(r resource) bool { return !r.ours })
	}
	return slices.CompactFunc(found, func(a, b resource) bool { return a.Kind == b.Kind && a.Group == b.Group }), nil
}

func unknownKind(word string, served []resource) error {
	const maxTypos = 3
	best, distance := "", maxTypos+1
	for _, r := range served {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(r.Kind)); d < distance {
			best, distance = r.Kind, d
		}
	}
	if best == "" {
		return fmt.Errorf("no kind is named %q: `trimtab get crds` lists Trimtab's", word)
	}
	return fmt.Errorf("no kind is named %q: did you mean %s?", word, best)
}

// object is a Kubernetes object and the resource that serves it.
type object struct {
	*unstructured.Unstructured
	resource resource
}

func (o object) String() string { return graph.KeyOf(o).String() }

func (o object) status() common.Status { return apply.StatusOf(o.Unstructured) }

// fetch returns one object, or an error that apierrors.IsNotFound knows.
func (s *session) fetch(ctx context.Context, r resource, key client.ObjectKey) (object, error) {
	o := object{&unstructured.Unstructured{}, r}
	o.SetGroupVersionKind(r.gvk())
	if r.idle {
		return o, apierrors.NewNotFound(schema.GroupResource{Group: r.Group, Resource: r.Name}, key.Name)
	}
	if !r.Namespaced {
		key.Namespace = ""
	}
	return o, s.client.Get(ctx, key, o.Unstructured)
}

// list returns the objects of some resources.
func (s *session) list(ctx context.Context, resources []resource, options ...client.ListOption) ([]object, error) {
	var objects []object
	for _, r := range resources {
		if r.idle {
			continue
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(r.gvk())
		if err := s.client.List(ctx, list, options...); err != nil {
			return nil, fmt.Errorf("list %s: %w", r.Name, err)
		}
		for i := range list.Items {
			objects = append(objects, object{&list.Items[i], r})
		}
	}
	return objects, nil
}

// inScope drops the cluster-scoped twins of a kind once the user names a namespace.
func inScope(resources []resource, namespace string) []resource {
	if namespace == "" || !slices.ContainsFunc(resources, func(r resource) bool { return r.Namespaced }) {
		return resources
	}
	return slices.DeleteFunc(resources, func(r resource) bool { return !r.Namespaced })
}

// findAll returns the objects that KIND NAME can mean, at least one.
func (s *session) findAll(ctx context.Context, args []string, namespace string) ([]object, error) {
	kind, name := kindAndName(args)
	resources, err := s.resourcesNamed(kind)
	if err != nil {
		return nil, err
	}
	resources = inScope(resources, namespace)
	var found []object
	for _, r := range resources {
		o, err := s.fetch(ctx, r, client.ObjectKey{Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: name})
		if err == nil {
			found = append(found, o)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("get %s %s: %w", kind, name, err)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	// Only a hint, so a refusal to list other namespaces is no error.
	if elsewhere, _ := s.list(ctx, resources, client.MatchingFields{"metadata.name": name}); len(elsewhere) > 0 {
		return nil, fmt.Errorf("%s %q is in another namespace: add -n %s", kind, name, elsewhere[0].GetNamespace())
	}
	return nil, fmt.Errorf("%s %q was not found: `trimtab get %s -A` lists what there is", kind, name, kind)
}

// find returns the one object that KIND NAME means.
func (s *session) find(ctx context.Context, args []string, namespace string) (object, error) {
	found, err := s.findAll(ctx, args, namespace)
	if err != nil {
		return object{}, err
	}
	if len(found) > 1 {
		var kinds []string
		for _, o := range found {
			kinds = append(kinds, strings.ToLower(graph.KeyOf(o).GroupKind.String()))
		}
		return object{}, fmt.Errorf("several objects are named %q: give the kind as one of %s", found[0].GetName(), strings.Join(kinds, ", "))
	}
	return found[0], nil
}
