// Package graph is the one model of what uses what. Plans take their order from
// it, deletions their blockers, and describe its trees.
package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

const forProvider = "spec.forProvider."

// Node is one object's place in the graph.
type Node struct {
	Key Key
	// Managed says that the object stands for a cloud resource.
	Managed bool
	// Published says that another object writes this one, and that it goes with that object.
	Published bool
	Uses      []Use
	// Publishes holds the Secret and the config that the object writes.
	Publishes []Key

	// resource is the alias by which others name the cloud resource. grants is
	// the identity that it gives rights to, and actsAs the one that its config signs in as.
	resource, grants, actsAs Key
	// reliesOn is what the resource needs although its spec names no object for it, and provides is what it is to others.
	provides, reliesOn Key
}

// Use is one object's need of another.
type Use struct {
	Via Via
	// Field is the path in the user that names the target, if one does.
	Field string
	// Target has no name for a selector.
	Target      Key
	MatchLabels map[string]string
	// Later says that the user can exist without the target, which may use it in turn.
	Later bool
	// Origin says that the user was only made from the target, and does not keep it from being deleted.
	Origin bool
}

// Via says how a use comes about.
type Via int

// The ways of using.
const (
	// Named is a name in the spec: of an object, a config or a Secret.
	Named Via = iota
	// Selector is a selector in the spec.
	Selector
	// Recorded is what the status says was used last, or the object's publisher.
	Recorded
	// Literal is a resource's id in the spec, with no reference.
	Literal
)

// Of returns the node of an object that knows its own kind.
func Of(o client.Object) Node {
	n := Node{Key: KeyOf(o)}
	switch o := o.(type) {
	case common.Managed:
		n.addManaged(o)
	case config.Object:
		n.addConfig(o)
	}
	return n
}

// WithLiterals is Of, and also has the resources that a spec names by their ids.
// It copies the object, so it is for plans and not for an index of every object.
func WithLiterals(o client.Object) Node {
	n := Of(o)
	mg, is := o.(common.Managed)
	if !is {
		return n
	}
	k, _ := catalog.For(n.Key.GroupKind)
	traits, scratch := k.Traits(mg), engine.Copy(mg)
	if traits.ID != "" {
		n.resource = resourceAlias(k, mg, traits.Region, traits.ID)
	}
	for _, link := range k.Info().Links {
		target, served := catalog.For(link.Target)
		if !served || link.From != "" {
			continue
		}
		link.Refer(scratch, func(id string) common.Managed {
			n.Uses = append(n.Uses, Use{Via: Literal, Field: forProvider + link.Path, Target: resourceAlias(target, mg, traits.Region, id), Origin: link.Origin})
			return nil
		})
	}
	return n
}

// resourceAlias takes the same config and region to mean the same place, since
// the account is not known before the cloud is asked.
func resourceAlias(of engine.Kind, seenFrom common.Managed, region, id string) Key {
	place := binding.ProviderConfigOf(string(of.Info().Cloud), seenFrom).String()
	if of.Info().Regional {
		place += " " + region
	}
	return alias(of.Info().Cluster.GroupKind(), place, strings.ToLower(id))
}

func (n *Node) addManaged(mg common.Managed) {
	k, _ := catalog.For(n.Key.GroupKind)
	family, traits, report := binding.FamilyOf(n.Key.Group), k.Traits(mg), mg.GetStatus().Trimtab
	n.Managed = true

	n.use("spec.providerConfigRef", ConfigKey(binding.ProviderConfigOf(family.Cloud, mg)))
	if store, publishes := binding.StoreConfigOf(family, mg); publishes {
		n.use("spec.publishConnectionDetailsTo.configRef", ConfigKey(store))
	}
	if s := traits.Password; s != nil {
		n.use(forProvider+traits.PasswordField, SecretKey(cmp.Or(s.Namespace, n.Key.Namespace), s.Name))
	}
	for _, m := range binding.Mentions(mg, k.Info().Links) {
		use := Use{Field: forProvider + m.Field, Target: Key{GroupKind: m.Kind, Namespace: n.Key.Namespace, Name: m.Name}, MatchLabels: m.MatchLabels, Later: m.Later, Origin: m.Origin}
		if m.Name == "" {
			use.Via = Selector
		}
		n.Uses = append(n.Uses, use)
	}
	for _, ref := range report.References {
		later := slices.ContainsFunc(k.Info().Links, func(l binding.Link) bool { return l.Later && l.Fills(ref.Field) })
		origin := slices.ContainsFunc(k.Info().Links, func(l binding.Link) bool { return l.Origin && l.Fills(ref.Field) })
		n.add(Use{Via: Recorded, Target: Referred(n.Key, ref), Later: later, Origin: origin})
	}
	for _, entry := range report.Entries() {
		n.record(ConfigKey(family.Key(binding.KindStoreConfig, n.Key.Namespace, entry.Store)))
	}

	if secret, writes := ConnectionSecret(mg); writes {
		n.Publishes = append(n.Publishes, secret)
	}
	// An identity counts within one account, and one namespace or the cluster scope.
	identities, place := schema.GroupKind{Group: family.Group()}, n.Key.Namespace+" "+mg.GetAnnotations()[common.AnnotationLocation]
	if traits.Grants != "" {
		n.grants = alias(identities, place, traits.Grants)
	}
	if traits.Provides != "" {
		n.provides = alias(identities, n.Key.Namespace, traits.Provides)
	}
	if traits.ReliesOn != "" {
		n.reliesOn = alias(identities, n.Key.Namespace, traits.ReliesOn)
	}
	if db, _ := k.Database(mg); db.Protocol != "" && binding.PublishedName(mg) != "" {
		n.Publishes = append(n.Publishes, Key{
			GroupKind: takeover.NewSQLConfig(db, family.Namespaced).GroupVersionKind().GroupKind(), Namespace: n.Key.Namespace, Name: binding.PublishedName(mg),
		})
	}
	if traits.ActsAs != "" {
		n.actsAs = alias(identities, place, traits.ActsAs)
		if name := binding.PublishedName(mg); name != "" {
			n.Publishes = append(n.Publishes, ConfigKey(family.Key(binding.KindProviderConfig, n.Key.Namespace, name)))
		}
	}
}

func (n *Node) addConfig(cfg config.Object) {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(cfg) // It came from JSON.
	n.Uses = Secrets(&unstructured.Unstructured{Object: content})
	if base, has := binding.BaseOf(binding.FamilyOf(n.Key.Group).Key(n.Key.Kind, n.Key.Namespace, n.Key.Name), cfg); has {
		n.use("", ConfigKey(base))
	}
	// This finds a config that was published under an earlier name, too.
	if owner := metav1.GetControllerOfNoCopy(cfg); owner != nil {
		publisher := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
		if _, n.Published = catalog.For(publisher); n.Published {
			n.record(Key{GroupKind: publisher, Namespace: n.Key.Namespace, Name: owner.Name})
		}
	}
}

func (n *Node) use(field string, target Key) {
	n.Uses = append(n.Uses, Use{Field: field, Target: target})
}

func (n *Node) record(target Key) { n.add(Use{Via: Recorded, Target: target}) }

func (n *Node) add(use Use) {
	if !slices.ContainsFunc(n.Uses, func(u Use) bool { return u.Target == use.Target }) {
		n.Uses = append(n.Uses, use)
	}
}

// MayBeInCycle reports whether the node has a use that can lead back to it.
func (n Node) MayBeInCycle() bool {
	return slices.ContainsFunc(n.Uses, func(u Use) bool { return u.Later })
}

// CanGoAfter reports whether the node uses a target only in ways that may form a cycle. Of two such objects
// that are both being deleted, neither waits for the other.
func (n Node) CanGoAfter(target Key) bool {
	uses := slices.DeleteFunc(slices.Clone(n.Uses), func(u Use) bool { return u.Target != target })
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(u Use) bool { return !u.Later })
}

// allUses adds the use that no field names.
func (n Node) allUses() []Use {
	if n.reliesOn == (Key{}) {
		return n.Uses
	}
	return append(slices.Clone(n.Uses), Use{Via: Literal, Target: n.reliesOn})
}

// IndexKeys returns the keys under which an Index has to find the node.
func (n Node) IndexKeys() []Key {
	var keys []Key
	for _, u := range n.Uses {
		if u.Via != Selector && !u.Origin {
			keys = append(keys, u.Target)
		}
	}
	for _, key := range []Key{n.actsAs, n.reliesOn} {
		if key != (Key{}) {
			keys = append(keys, key)
		}
	}
	return keys
}

// ConnectionSecret returns the Secret that a managed object writes.
func ConnectionSecret(mg common.Managed) (Key, bool) {
	switch mg := mg.(type) {
	case resource.LegacyManaged:
		if to := mg.GetWriteConnectionSecretToReference(); to != nil {
			return SecretKey(to.Namespace, to.Name), true
		}
	case resource.ModernManaged:
		if to := mg.GetWriteConnectionSecretToReference(); to != nil {
			return SecretKey(mg.GetNamespace(), to.Name), true
		}
	}
	return Key{}, false
}

// Secrets returns the Secrets that a manifest of any kind reads. A field whose
// name ends in Ref, and that has a name and a key, selects one.
func Secrets(u *unstructured.Unstructured) (uses []Use) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		members, _ := value.(map[string]any)
		if name, named := members["name"].(string); named && (members["key"] != nil && strings.HasSuffix(path, "Ref") || strings.HasSuffix(path, ".connectionSecretRef")) {
			namespace, _ := members["namespace"].(string)
			uses = append(uses, Use{Field: path, Target: SecretKey(cmp.Or(namespace, u.GetNamespace()), name)})
			return
		}
		for name, member := range members {
			walk(path+"."+name, member)
		}
	}
	walk("spec", u.Object["spec"])
	return uses
}
