// Package importer writes manifests for cloud resources that already exist.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

const (
	defaultConfig = "default"
	readsAtOnce   = 8
)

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
	// omitted are the fields whose values a manifest cannot hold.
	omitted []string
}

func (i item) id() string { return meta.GetExternalName(i.Object) }

func (i item) String() string { return fmt.Sprintf("%s %q", i.kind.Info().Cluster.Kind, i.id()) }

// A key tells a resource or an object from those of every other kind, in any API group.
type key struct{ kind, name string }

func (i item) resourceKey() key { return key{i.kind.Info().MarkedAs, i.place()} }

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
	found sync.Map
	// leftOut says why a resource that IDs names has no manifest.
	leftOut []error
}

// Import reads the clouds and writes nothing.
func Import(ctx context.Context, o Options) (Result, error) {
	im := &importer{Options: o, state: preview.New(o.Options)}
	var items []item
	for _, k := range o.Kinds {
		found, err := im.read(ctx, k)
		if err != nil {
			return Result{}, fmt.Errorf("read %s resources: %w", k.Info().Cluster.Kind, err)
		}
		items = append(items, found...)
	}
	if err := im.checkFound(); err != nil {
		return Result{}, err
	}
	items = oneKindEach(items)
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.kind.Info().MarkedAs, b.kind.Info().MarkedAs), cmp.Compare(a.place(), b.place()))
	})
	items = slices.CompactFunc(items, func(a, b item) bool { return a.resourceKey() == b.resourceKey() })
	name(items)
	if items = im.choose(items); len(im.leftOut) > 0 {
		return Result{}, errors.Join(im.leftOut...)
	}
	targets := newTargets(items)
	for _, i := range items {
		targets.link(i)
		im.Objects = append(im.Objects, im.manifest(i))
		if im.Manage && im.ownedByAnother(i) {
			im.Warnings = append(im.Warnings, im.howToTake(i))
		}
	}
	return im.Result, nil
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

func (im *importer) read(ctx context.Context, k engine.Kind) ([]item, error) {
	config, err := im.config(ctx, k)
	if err != nil {
		return nil, err
	}
	like, region := Blank(k, config, im.InNamespace), ""
	if k.Info().Regional {
		region = im.Region
	}
	if err := im.locate(ctx, k, like, region); err != nil {
		return nil, err
	}
	var items []item
	ids := im.IDs
	if len(ids) == 0 {
		for found, err := range k.Survey(ctx, im.state.Env, like, region) {
			switch i := (item{kind: k, Found: found}); {
			case err != nil:
				return nil, err
			case found.Partial:
				ids = append(ids, i.id())
			default:
				items = append(items, i)
			}
		}
	}
	whole := make([]item, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for n, id := range ids {
		group.Go(func() error {
			found, err := k.Read(ctx, im.state.Env, like, region, id)
			// Among several kinds, one's id is often not even legal for another.
			if errors.Is(err, kind.ErrNotFound) || len(im.IDs) > 0 && len(im.Kinds) > 1 && kind.ClassOf(err) == kind.Invalid {
				return nil
			}
			whole[n] = item{kind: k, Found: found}
			if len(im.IDs) > 0 && err == nil {
				im.found.Store(id, true)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append(items, whole...), func(i item) bool { return i.Object == nil }), nil
}

// locate records where a kind is read, since a default region or project may surprise.
func (im *importer) locate(ctx context.Context, k engine.Kind, like common.Managed, region string) error {
	at, err := k.Locate(ctx, im.state.Env, like, region)
	if err != nil {
		return err
	}
	where := catalog.ProviderOf(k).Info().AccountNoun + " " + at.Account
	if at.Region != "" {
		where = at.Region + " of " + where
	}
	im.Locations = slices.Compact(slices.Sorted(slices.Values(append(im.Locations, where))))
	return nil
}

func (im *importer) checkFound() error {
	var missing []error
	for _, id := range im.IDs {
		if _, found := im.found.Load(id); !found {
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
		case len(im.IDs) > 0:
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
		trial := item{kind: i.kind, Found: engine.Found{Object: engine.Copy(i.Object)}}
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
