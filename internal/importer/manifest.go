package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func (im *importer) manifest(i item) *unstructured.Unstructured {
	spec := map[string]any{"forProvider": Parameters(i.kind, i.Object)}
	if !im.Manage {
		spec["managementPolicies"] = []any{"Observe"}
	}
	if config := binding.ProviderConfigOf(string(i.kind.Info().Cloud), i.Object); config.Name != defaultConfig || config.Namespace != "" {
		spec["providerConfigRef"] = specOf(i.Object)["providerConfigRef"]
	}
	u := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	u.SetGroupVersionKind(i.kind.Info().GVK(im.InNamespace != ""))
	u.SetNamespace(im.InNamespace)
	u.SetName(i.Object.GetName())
	meta.SetExternalName(u, i.id())
	return u
}

func specOf(mg common.Managed) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(mg) // our types always convert
	spec, _ := content["spec"].(map[string]any)
	return spec
}

func parametersOf(mg common.Managed) map[string]any {
	if values, present := specOf(mg)["forProvider"].(map[string]any); present {
		return values
	}
	return map[string]any{}
}

// Parameters returns the fields of spec.forProvider that are worth declaring:
// not those that a resource gets unasked, or from its parent.
func Parameters(k engine.Kind, mg common.Managed) map[string]any {
	values := parametersOf(mg)
	needed := requiredFields()[k.Info().Cluster.Kind]()
	for _, f := range k.Info().Fields {
		if !slices.Contains(needed, f.Path) && (f.Class == schema.Inherited || isDefault(f.Path, values[f.Path])) {
			delete(values, f.Path)
		}
	}
	for _, field := range []string{"document", "assumeRolePolicyDocument"} {
		// IAM returns a policy on one line.
		var laidOut bytes.Buffer
		if text, is := values[field].(string); is && json.Indent(&laidOut, []byte(strings.TrimSpace(text)), "", "  ") == nil {
			values[field] = laidOut.String() + "\n"
		}
	}
	return values
}

// requiredFields parses each kind's definition when it is first needed.
var requiredFields = sync.OnceValue(func() map[string]func() []string {
	byKind := map[string]func() []string{}
	for _, gvk := range crds.Kinds() {
		byKind[gvk.Kind] = sync.OnceValue(func() []string {
			return crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["forProvider"].Required
		})
	}
	return byKind
})

// isDefault reports whether a resource made without the field would get this value.
func isDefault(field string, value any) bool {
	switch field {
	case "allowExternalPrincipals", "autoCreateSubnetworks":
		return false // They decide who gets in, and their defaults surprise.
	case "autoMinorVersionUpgrade":
		return value == true
	case "promotionTier", "allocatedStorage":
		return value == int64(1)
	case "engineMode":
		return value == "provisioned"
	case "networkType":
		return value == "IPV4"
	case "storageType":
		return value == "aurora"
	case "databaseInsightsMode":
		return value == "standard"
	case "dbClusterParameterGroupName", "dbParameterGroupName":
		name, _ := value.(string)
		return strings.HasPrefix(name, "default.")
	case "maxSessionDuration":
		return value == int64(3600)
	case "mtu":
		return value == int64(1460)
	case "path":
		return value == "/"
	}
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == false || value == "" || value == int64(0)
}

// tagsOf returns a resource's tags or labels, and whether its kind has any.
func tagsOf(i item) (tags map[string]string, tagged bool) {
	values := parametersOf(i.Object)
	tags = map[string]string{}
	labels, _, _ := unstructured.NestedStringMap(values, "labels")
	maps.Copy(tags, labels)
	list, _ := values["tags"].([]any)
	for _, entry := range list {
		tag, _ := entry.(map[string]any)
		key, _ := tag["key"].(string)
		tags[key], _ = tag["value"].(string)
	}
	return tags, slices.ContainsFunc(i.kind.Info().Fields, func(f schema.Field) bool { return f.Path == "tags" || f.Path == "labels" })
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug leaves room for a fingerprint within 63 characters.
func slug(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), 55)], "-")
}

// arnPrefix and pathPrefix are the parts of an id that say where a resource is, not what it is.
var (
	arnPrefix  = regexp.MustCompile(`arn:([^:]*:){4}([^/]*/)*`)
	pathPrefix = regexp.MustCompile(`^.*projects/.*/`)
)

// NameFor returns a legal object name that a person would recognise the resource by.
func NameFor(mg common.Managed) string {
	id := pathPrefix.ReplaceAllString(arnPrefix.ReplaceAllString(meta.GetExternalName(mg), ""), "")
	own, _ := parametersOf(mg)["name"].(string)
	if user, _ := parametersOf(mg)["userName"].(string); mg.GetObjectKind().GroupVersionKind().Kind == binding.KindAccessKey {
		own = user + "-key"
	}
	return cmp.Or(slug(own), slug(id), kind.Fingerprint(meta.GetExternalName(mg)))
}

// name gives each object a name of its own. A resource that Trimtab has marked
// gets its owner's, so that its installation knows it again.
func name(items []item) {
	uses := map[[2]string]int{}
	for _, i := range items {
		kindName, _, name := i.Mark.Split()
		if kindName != i.kind.Info().Cluster.Kind || len(validation.IsDNS1123Subdomain(name)) > 0 {
			name = NameFor(i.Object)
		}
		// An external name that repeats the object's counts as not given.
		if i.kind.Info().CloudNamed && name == i.id() {
			name += "-imported"
		}
		i.Object.SetName(name)
		uses[[2]string{i.kind.Info().Cluster.Kind, name}]++
	}
	for _, i := range items {
		if name := i.Object.GetName(); uses[[2]string{i.kind.Info().Cluster.Kind, name}] > 1 {
			i.Object.SetName(name + "-" + kind.Fingerprint(i.id()))
		}
	}
}

// targets finds imported objects by the values that references to them give.
type targets struct {
	items  []item
	byLink map[string]map[string]common.Managed
}

func newTargets(items []item) targets {
	return targets{items: items, byLink: map[string]map[string]common.Managed{}}
}

// link replaces the values that name other imported resources with references.
func (t targets) link(i item) {
	for _, link := range i.kind.Info().Links {
		if slices.ContainsFunc(i.kind.Info().Fields, func(f schema.Field) bool { return f.Path == link.Path && f.Class == schema.Inherited }) {
			continue
		}
		key := link.Target.String() + " " + link.From
		if t.byLink[key] == nil {
			t.byLink[key] = map[string]common.Managed{}
			for _, candidate := range t.items {
				if value := link.ValueIn(candidate.Object); value != "" {
					t.byLink[key][value] = candidate.Object
				}
			}
		}
		link.Refer(i.Object, func(value string) common.Managed { return t.byLink[key][value] })
	}
}
