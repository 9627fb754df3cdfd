package importer

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug leaves room for a fingerprint within 63 characters.
func slug(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), 55)], "-")
}

// NameFor returns a legal object name that a person would recognise the resource
// by. mg is of a served kind, and has its group and kind set.
func NameFor(mg common.Managed) string {
	k, _ := catalog.For(mg.GetObjectKind().GroupVersionKind().GroupKind())
	id, own := catalog.ProviderOf(k).ShortName(meta.GetExternalName(mg)), ""
	for path, rule := range rulesOf(k) {
		if rule.name != "" {
			value, _ := parametersOf(mg)[path].(string)
			own = strings.Replace(rule.name, "*", value, 1)
		}
	}
	return cmp.Or(slug(own), slug(id), kind.Fingerprint(meta.GetExternalName(mg)))
}

// name gives each object a name that stands for no other resource, here or in the state.
func (im *importer) name(ctx context.Context, items []item) error {
	uses, storedAs, listed := map[key]int{}, map[key]string{}, map[string]bool{}
	for n, i := range items {
		kindName := i.kind.Info().MarkedAs
		if !listed[kindName] {
			stored, err := im.state.Select(ctx, i.kind.Info().GVK(im.InNamespace != ""), client.InNamespace(im.InNamespace))
			if err != nil && !apimeta.IsNoMatchError(err) {
				return err
			}
			for _, o := range stored {
				uses[key{kindName, o.GetName()}]++
				storedAs[key{kindName, o.GetAnnotations()[common.AnnotationLocation] + " " + meta.GetExternalName(o)}] = o.GetName()
			}
			listed[kindName] = true
		}
		// An object of a kind whose list spans regions records its own region too.
		name := cmp.Or(storedAs[key{kindName, i.at.String() + " " + i.id()}], storedAs[key{kindName, i.Location.String() + " " + i.id()}])
		if items[n].stored = name != ""; name == "" {
			name = i.likelyName()
			uses[key{kindName, name}]++
		}
		i.Object.SetName(name)
	}
	for _, i := range items {
		if !i.stored && uses[i.objectKey()] > 1 {
			i.Object.SetName(i.Object.GetName() + "-" + kind.Fingerprint(i.resourceKey().name))
		}
	}
	return nil
}

// likelyName is, for a resource that Trimtab has marked, its owner's, so that its installation knows it again.
func (i item) likelyName() string {
	kindName, _, name := i.Mark.Split()
	if kindName != i.kind.Info().MarkedAs || len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = NameFor(i.Object)
	}
	// An external name that repeats the object's counts as not given.
	if i.kind.Info().CloudNamed && name == i.id() {
		name += "-imported"
	}
	return name
}
