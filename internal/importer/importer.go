// Package importer writes manifests for cloud resources that already exist.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

const defaultConfig = "default"

// Options say what to import.
type Options struct {
	preview.Options
	Kinds []engine.Kind
	// IDs are looked for in each of Kinds. With none, every resource is imported.
	IDs []string
	// Tags must all be on a resource, as tags or labels. A nil value matches any.
	Tags map[string]*string
	// Region and Project default to those of the provider config or the environment.
	Region, Project string
	// ProviderConfig is the name of the config to read with, and to refer to.
	ProviderConfig string
	// InNamespace gives objects of the namespaced kinds.
	InNamespace string
	// Manage leaves out the policy that only observes.
	Manage bool
	// Only leaves out the members and groups of a database that IDs names.
	Only bool
}

// Result is what an import found.
type Result struct {
	// Objects are manifests, sorted.
	Objects  []*unstructured.Unstructured
	Warnings []string
	// Locations are the accounts, regions and projects that were read, sorted.
	Locations []string
}

// item is a resource on its way to a manifest.
type item struct {
	kind engine.Kind
	engine.Found
	// at is where it was read.
	at kind.Location
	// named says that the user gave its id, stored that the state has an object
	// for it, and keepsSecret that its secret is kept in a record.
	named, stored, keepsSecret bool
	// omitted are the fields whose values a manifest cannot hold.
	omitted []string
}

func (i item) id() string { return meta.GetExternalName(i.Object) }

func (i item) String() string { return fmt.Sprintf("%s %q", i.kind.Info().Cluster.Kind, i.id()) }

// A key tells a resource or an object from those of every other kind, in any API group.
type key struct{ kind, name string }

func (i item) resourceKey() key { return key{i.kind.Info().MarkedAs, i.at.String() + " " + i.place()} }

// place tells apart the resources of one name that a list of all regions returns.
func (i item) place() string {
	if i.kind.Info().Regional || i.Location.Region == "" {
		return i.id()
	}
	return i.Location.Region + "/" + i.id()
}

func (i item) objectKey() key { return key{i.kind.Info().MarkedAs, i.Object.GetName()} }

type importer struct {
	Options
	Result
	state *preview.State
	// found holds those of IDs that some kind has.
	found sets.Set[string]
	// leftOut says why a resource that IDs names has no manifest.
	leftOut []error
	sites   map[siteKey]site
}

func newImporter(o Options) *importer {
	return &importer{Options: o, state: preview.New(o.Options), found: sets.New[string](), sites: map[siteKey]site{}}
}

// Import reads the clouds and writes nothing.
func Import(ctx context.Context, o Options) (Result, error) {
	im := newImporter(o)
	var items []item
	for _, k := range o.Kinds {
		found, err := im.read(ctx, k)
		if err != nil {
			return Result{}, fmt.Errorf("read %s resources: %w", k.Info().Cluster.Kind, err)
		}
		items = append(items, found...)
	}
	err := im.checkFound()
	if items = oneKindEach(items); err == nil && len(o.IDs) > 0 && !o.Only {
		items, err = im.withParts(ctx, items)
	}
	if err == nil {
		items, err = im.arrange(ctx, items)
	}
	if err != nil {
		return Result{}, err
	}
	if items = im.choose(items); len(im.leftOut) > 0 {
		return Result{}, errors.Join(im.leftOut...)
	}
	im.write(items)
	return im.Result, nil
}

// arrange sorts the items, keeps one for each resource, and names them.
func (im *importer) arrange(ctx context.Context, items []item) ([]item, error) {
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.kind.Info().MarkedAs, b.kind.Info().MarkedAs), cmp.Compare(a.resourceKey().name, b.resourceKey().name))
	})
	items = slices.CompactFunc(items, func(a, b item) bool { return a.resourceKey() == b.resourceKey() })
	return items, im.name(ctx, items)
}

// write adds the items' manifests, with references between them.
func (im *importer) write(items []item) {
	targets := newTargets(items)
	for _, i := range items {
		targets.link(i)
		im.Objects = append(im.Objects, im.manifest(i))
		if im.Manage && im.ownedByAnother(i) {
			im.Warnings = append(im.Warnings, im.howToTake(i))
		}
	}
}

// oneKindEach keeps, of a resource that several kinds stand for, the kind that its mark names, or else the first.
func oneKindEach(items []item) []item {
	resource := func(i item) key { return key{i.kind.Info().Resource.String(), i.id()} }
	chosen := map[key]item{}
	for _, i := range items {
		if first, seen := chosen[resource(i)]; !seen || catalog.MarkedBySibling(first.kind, i.Mark) {
			chosen[resource(i)] = i
		}
	}
	return slices.DeleteFunc(items, func(i item) bool { return chosen[resource(i)].kind != i.kind })
}

func (im *importer) howToTake(i item) string {
	advice := fmt.Sprintf("%s belongs to %s: to take it over, annotate its manifest with %s=true", i, i.Mark.Owner, common.AnnotationTakeOwnership)
	if _, theirs, _ := i.Mark.Split(); im.InNamespace != "" && im.InNamespace != theirs && im.InNamespace != i.Mark.Consent.Heir {
		advice += fmt.Sprintf(", and have its owner hand it over with %s=%s", common.AnnotationHandOverTo, im.InNamespace)
	}
	return advice
}

// ownedByAnother ignores the mark of an unrelated kind, which a resource without one of its own has from its parent.
func (im *importer) ownedByAnother(i item) bool {
	if catalog.MarkedBySibling(i.kind, i.Mark) {
		return true
	}
	kindName, _, _ := i.Mark.Split()
	return kindName == i.kind.Info().MarkedAs && i.Mark.Owner != kind.NewOwner(im.Installation, kindName, im.InNamespace, i.Object.GetName())
}

// Blank returns an object with nothing but a namespace and a provider config.
func Blank(k engine.Kind, config binding.ConfigKey, namespace string) common.Managed {
	mg := k.New(config.Namespaced)
	switch mg := mg.(type) {
	case resource.LegacyManaged:
		mg.SetProviderConfigReference(&xpv2.Reference{Name: config.Name})
	case resource.ModernManaged:
		mg.SetNamespace(cmp.Or(namespace, "default"))
		mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: config.Kind, Name: config.Name})
	}
	return mg
}

func (im *importer) checkFound() error {
	var missing []error
	for _, id := range im.IDs {
		if !im.found.Has(id) {
			missing = append(missing, fmt.Errorf("%q was not found in %s: check --region or --project, or list what there is with --all",
				id, strings.Join(im.Locations, " or ")))
		}
	}
	return errors.Join(missing...)
}

// choose drops what is on its way out, what Trimtab cannot manage and what the tags rule out.
func (im *importer) choose(items []item) []item {
	var chosen []item
	for _, i := range items {
		if tags, tagged := tagsOf(i); tagged && !im.matches(tags) {
			continue
		}
		switch err := im.admit(&i); {
		case err == nil:
			chosen = append(chosen, i)
		case i.named:
			im.leftOut = append(im.leftOut, fmt.Errorf("%s cannot be imported: %w", i, err))
		default:
			im.Warnings = append(im.Warnings, fmt.Sprintf("%s is left out: %s", i, err))
		}
	}
	if len(im.Tags) == 0 {
		return chosen
	}
	return withUntagged(chosen)
}

// admit says why a resource can have no manifest, if it cannot.
func (im *importer) admit(i *item) error {
	if i.Phase == kind.Deleting {
		return errors.New("it is being deleted")
	}
	if _, err := i.kind.Check(i.Object); err != nil {
		return err
	}
	if err := catalog.CheckImport(i.Object); err != nil {
		return err
	}
	return im.fitSchema(i)
}

// withUntagged keeps, of the kinds that have no tags, what a tagged resource
// refers to, such as its network, and what refers to one, such as an attachment.
func withUntagged(items []item) []item {
	all, byKey := newTargets(items), map[key]item{}
	for _, i := range items {
		byKey[i.objectKey()] = i
	}
	tagged := func(i item) bool { _, has := tagsOf(i); return has }
	chosen := map[key]bool{}
	for _, i := range items {
		trial := item{kind: i.kind, at: i.at, Found: engine.Found{Object: engine.Copy(i.Object)}}
		all.link(trial)
		for _, m := range binding.Mentions(trial.Object, i.kind.Info().Links) {
			k, served := catalog.For(m.Kind)
			if !served {
				continue
			}
			if target, found := byKey[key{k.Info().MarkedAs, m.Name}]; found && tagged(target) != tagged(i) {
				chosen[i.resourceKey()], chosen[target.resourceKey()] = true, true
			}
		}
	}
	return slices.DeleteFunc(items, func(i item) bool { return !tagged(i) && !chosen[i.resourceKey()] })
}

func (im *importer) matches(tags map[string]string) bool {
	for name, want := range im.Tags {
		if have, present := tags[name]; !present || want != nil && have != *want {
			return false
		}
	}
	return true
}
