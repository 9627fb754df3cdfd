package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/crds"
)

const (
	clusterConfig = "ClusterProviderConfig"
	leaveBehind   = "keep the object with its provider, and move it out of these files (`trimtab convert --skip-unserved` leaves it out)"
)

// shortKind is a kind of either scope, ours or upjet's. Its group is short, as in rds.aws.
type shortKind struct{ group, name string }

// mapping says how one kind becomes ours.
type mapping struct {
	// to is our kind. For a part it is its host's.
	to shortKind
	// id returns our external name.
	id func(*object) string
	// needs are the parameters without which our object is not valid, or not the same resource.
	needs []string
	// parameters moves spec.forProvider. A kind that does not have upjet's usual spec has spec instead.
	parameters, spec func(fields)
	// declare runs once all external names are known, and before any object is taken apart.
	declare func(fields)
	// password is the field that names the Secret of a database's password.
	password string
	// check runs once the parts have joined.
	check func(*object)
	// host is set for a kind that becomes part of another.
	host *host
	// nameless says that nothing refers to the objects, so that one can be renamed if it clashes.
	nameless bool
	// keys says how the connection details change.
	keys string
}

var upjetKinds = sync.OnceValue(func() map[shortKind]*mapping {
	all := map[shortKind]*mapping{}
	for _, kinds := range []map[shortKind]*mapping{rdsKinds(), scalingKinds(), ec2Kinds(), iamKinds(), kmsKinds(), ramKinds(), gcpKinds(), configKinds()} {
		maps.Copy(all, kinds)
	}
	return all
})

func isUpjet(group string) bool {
	group = "." + strings.Replace(group, ".m.upbound.io", ".upbound.io", 1)
	return strings.HasSuffix(group, ".aws.upbound.io") || strings.HasSuffix(group, ".gcp.upbound.io")
}

// kindOf shortens one of upjet's groups, and leaves any other whole.
func kindOf(gvk schema.GroupVersionKind) (kind shortKind, namespaced bool) {
	if !isUpjet(gvk.Group) {
		return shortKind{gvk.Group, gvk.Kind}, strings.HasSuffix(gvk.Group, ".m.crossplane.io")
	}
	group, namespaced := strings.CutSuffix(strings.TrimSuffix(gvk.Group, ".upbound.io"), ".m")
	return shortKind{group, gvk.Kind}, namespaced
}

var servedKinds = sync.OnceValue(crds.Kinds)

// served returns our kind with its version, or else nothing.
func served(group, kind string) schema.GroupVersionKind {
	if i := slices.IndexFunc(servedKinds(), func(gvk schema.GroupVersionKind) bool { return gvk.Group == group && gvk.Kind == kind }); i >= 0 {
		return servedKinds()[i]
	}
	return schema.GroupVersionKind{}
}

// served spells out one of our own kinds.
func (k shortKind) served(namespaced bool) schema.GroupVersionKind {
	if namespaced {
		k.group += ".m"
	}
	return served(k.group+".crossplane.io", k.name)
}

func isServed(gvk schema.GroupVersionKind) bool {
	return !served(gvk.Group, gvk.Kind).Empty() || gvk.Group == "" && (gvk.Kind == "Secret" || gvk.Kind == "Namespace")
}

// mappingFor returns nil for an object that is ours already, or that has no translation.
func mappingFor(gvk schema.GroupVersionKind, spec *yaml.Node) (*mapping, schema.GroupVersionKind) {
	if !isUpjet(gvk.Group) {
		return outdatedMapping(gvk, spec)
	}
	kind, namespaced := kindOf(gvk)
	m := upjetKinds()[kind]
	if m == nil {
		return nil, schema.GroupVersionKind{}
	}
	ours := m.to.served(namespaced)
	if ours.Empty() {
		return nil, ours
	}
	return m, ours
}

// Advice says what to do with an object of a kind that Trimtab does not serve as
// it is written. It returns "" unless the kind is upjet's, or an outdated one.
func Advice(apiVersion, kind string) string {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	switch m, ours := mappingFor(gvk, nil); {
	case m != nil && m.host != nil:
		return fmt.Sprintf("`trimtab convert` puts it into the %s of its %s, of %s", m.host.list, ours.Kind, ours.GroupVersion())
	case m != nil:
		return fmt.Sprintf("`trimtab convert` turns it into the kind %s of %s", ours.Kind, ours.GroupVersion())
	case isUpjet(gvk.Group):
		return "it has no counterpart, so " + leaveBehind
	}
	return ""
}
