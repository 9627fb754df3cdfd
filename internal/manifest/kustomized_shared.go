package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kustomize"
)

// overlay is the objects of one build.
type overlay struct {
	byKey map[graph.Key]*draft
	// inherited holds those from a base, under their kind and namespace. renamed holds objects under their written names.
	inherited map[graph.Key][]*draft
	renamed   map[graph.Key]*draft
}

// findShared refuses what a base would have all its overlays share.
func (l *loader) findShared() {
	overlays := map[*kustomize.Result]*overlay{}
	for _, d := range l.drafts {
		if build := d.origin.build; build != nil {
			if overlays[build] == nil {
				overlays[build] = &overlay{map[graph.Key]*draft{}, map[graph.Key][]*draft{}, map[graph.Key]*draft{}}
			}
			overlays[build].add(d)
		}
	}
	for _, d := range l.drafts {
		own := overlays[d.origin.build]
		k, managed := catalog.For(d.key.GroupKind)
		if own == nil || !managed || !d.origin.Inherited || l.stopped() {
			continue
		}
		if claims := d.origin.claims; len(claims.errors)+len(claims.warnings) > 0 && !own.hasOwnConfig(d) {
			l.add(claims, d.title)
		}
		for _, link := range k.Info().Links {
			eachHolder(d.root, "", strings.Split("spec.forProvider."+link.Path, "."), func(holder value, path, field string) {
				if fault := own.checkValue(d, link, holder, field); fault != "" {
					l.fail(d.problem(path+field, "%s", fault))
				}
			})
		}
		for _, use := range d.allUses {
			if use.Via == graph.Selector && !d.selectsInEveryOverlay(use) && own.selected(use) != nil {
				l.checkSelector(d, use, overlays)
			}
		}
	}
}

func (o *overlay) add(d *draft) {
	key := d.key
	o.byKey[key] = d
	if key.Name = ""; d.origin.Inherited {
		o.inherited[key] = append(o.inherited[key], d)
	}
	if key.Name = d.origin.WrittenName; d.origin.Renamed {
		o.renamed[key] = d
	}
}

// selected returns an object from a base that a selector matches, or nil.
func (o *overlay) selected(use graph.Use) *draft {
	selector := labels.SelectorFromValidatedSet(use.MatchLabels)
	for _, d := range o.inherited[use.Target] {
		if selector.Matches(d.labels) {
			return d
		}
	}
	return nil
}

// checkInherited notes the names in a base that every overlay would claim, unless the overlay has its own region.
func (d *draft) checkInherited(k engine.Kind) {
	o, held := d.origin, holdingsOf(k, d.managed)
	if !o.Inherited || held.region != "" && k.Info().Regional && o.build.Patched(o.Object, "spec", "forProvider", "region") {
		return
	}
	external, found := meta.GetExternalName(d.managed), &d.origin.claims
	for _, h := range held.names {
		switch name := strings.Trim(h.What, `"`); {
		case o.build.In(strings.ReplaceAll(h.Key, strings.ToLower(name), "")):
			// It counts within something that is the overlay's own.
		case h.Type == engine.HoldsResource && external != "" && strings.Contains(h.Key, strings.ToLower(external)) && o.Wrote(meta.AnnotationKeyExternalName, external):
			found.fail(d.problem("metadata.annotations."+meta.AnnotationKeyExternalName,
				"every overlay of this base would manage %s: remove the annotation, and set it by a patch in the overlay that owns the resource", h.What))
		case o.Renamed && o.Wrote("", name) && !o.build.In(name):
			found.warn(d.problem("", "the name %q gets no prefix or suffix, so it is the same in every overlay: set it by a patch in each", name))
		}
	}
}

// hasOwnConfig reports whether an object may be in another account or server than its twins in other
// overlays. A config that the base holds does not become the overlay's own by getting a prefix.
func (o *overlay) hasOwnConfig(d *draft) bool {
	i := slices.IndexFunc(d.allUses, func(u graph.Use) bool { return u.Field == "spec.providerConfigRef" })
	if i < 0 {
		return false
	}
	key, build := d.allUses[i].Target, d.origin.build
	config := o.byKey[key]
	redirected := !build.Renames("default", key.Name) && build.Patched(d.origin.Object, "spec", "providerConfigRef", "name")
	switch inServer := catalog.InServer(d.key.Group); {
	case redirected && (config == nil || len(o.inherited[graph.Key{GroupKind: key.GroupKind, Namespace: key.Namespace}]) > 1):
		// The overlay has chosen a config outside the build, or one of several in the base.
		return true
	case config == nil:
		// What the base names outside the build is shared, unless the overlay looks for it elsewhere.
		elsewhere := key.Name != "default" && !d.origin.Wrote("name", key.Name) || key.Namespace != "" && d.origin.Moved
		return elsewhere && (inServer || !build.StandsIn(key.Kind, key.Name))
	case config.isOverlays("spec"):
		return true
	default:
		// A server's address is in a Secret, which is the overlay's own unless the base holds it.
		return inServer && slices.ContainsFunc(config.allUses, func(u graph.Use) bool {
			if secret := o.byKey[u.Target]; secret != nil {
				return secret.isOverlays("data") || secret.isOverlays("stringData")
			}
			return config.origin.Moved || !config.origin.Wrote("name", u.Target.Name)
		})
	}
}

// isOverlays reports whether an overlay added the object, or patched one of its fields.
func (d *draft) isOverlays(field string) bool {
	o := d.origin
	return !o.Inherited && (o.Renamed || o.Moved) || o.build.Patched(o.Object, field)
}

// eachHolder visits each mapping that holds the last field of a path, which has [] after each list.
func eachHolder(v value, at string, path []string, visit func(holder value, at, field string)) {
	name, isList := strings.CutSuffix(path[0], "[]")
	switch next := v.member(name); {
	case next.content == nil:
	case len(path) == 1:
		visit(v, at, name)
	case isList:
		for i, entry := range next.entries() {
			eachHolder(entry, fmt.Sprintf("%s%s[%d].", at, name, i), path[1:], visit)
		}
	default:
		eachHolder(next, at+name+".", path[1:], visit)
	}
}

// entries returns those of a list, or else the value itself if there is one.
func (v value) entries() []value {
	if entries, isList := v.content.(list); isList || v.content == nil {
		return entries
	}
	return []value{v}
}

// checkValue says what is wrong with an id or a name in a base that keeps an overlay from reaching its own object.
func (o *overlay) checkValue(d *draft, link binding.Link, holder value, field string) (fault string) {
	const remedy = "or, to share that resource, set the value by a patch in each overlay"
	key := graph.Key{GroupKind: link.Target, Namespace: d.key.Namespace}
	if key.Namespace != "" {
		key.Group = binding.NamespacedGroup(key.Group)
	}
	for _, given := range holder.member(field).entries() {
		if key.Name = given.text(); key.Name == "" || !d.origin.Wrote("", key.Name) {
			continue
		}
		if target, pointer := o.pointedAt(d, link, holder); target != nil && target.externalName() != key.Name {
			return fmt.Sprintf("%q is the same in every overlay, though %s leads to this one's %s: remove the value %s", key.Name, pointer, target.title, remedy)
		}
		if target := o.renamed[key]; target != nil && target != d && target.externalName() != key.Name && !overridden(link, holder) {
			return fmt.Sprintf("%q is the same in every overlay, though this one has renamed it to %s: use %s instead %s", key.Name, target.title, lastOf(link.RefPath()), remedy)
		}
	}
	return ""
}

// pointedAt returns one of the overlay's own objects that a holder's reference or selector leads to, and that field's name.
func (o *overlay) pointedAt(d *draft, link binding.Link, holder value) (target *draft, pointer string) {
	if overridden(link, holder) {
		return nil, ""
	}
	for _, use := range d.allUses {
		path := strings.TrimPrefix(use.Field, "spec.forProvider.")
		written := holder.member(lastOf(path))
		switch {
		case written.content == nil:
		case path == link.SelectorPath():
			target = o.selected(use)
		case path == link.RefPath() && slices.ContainsFunc(written.entries(), func(ref value) bool { return ref.member("name").text() == use.Target.Name }):
			target = o.byKey[use.Target]
		}
		if target != nil && (target.origin.Renamed || target.origin.Inherited) {
			return target, written.name
		}
	}
	return nil, ""
}

// overridden reports whether a reference's or a selector's policy has it replace the value.
func overridden(link binding.Link, holder value) bool {
	pointers := holder.member(lastOf(link.RefPath())).entries()
	if len(pointers) == 0 {
		pointers = holder.member(lastOf(link.SelectorPath())).entries()
	}
	return slices.ContainsFunc(pointers, func(p value) bool { return p.member("policy").member("resolve").text() == "Always" })
}

func lastOf(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func (d *draft) externalName() string {
	return d.root.member("metadata").member("annotations").member(meta.AnnotationKeyExternalName).text()
}

// checkSelector is for one that an overlay has narrowed to its own objects, with a label that a copy of the overlay may still have.
func (l *loader) checkSelector(d *draft, use graph.Use, overlays map[*kustomize.Result]*overlay) {
	var others []string
	for build, other := range overlays {
		if found := other.selected(use); found != nil && build != d.origin.build && found.key != overlays[d.origin.build].selected(use).key {
			others = append(others, found.title)
		}
	}
	clusterWide := d.key.Namespace == "" || !d.origin.Moved
	switch {
	case len(others) > 0:
		l.fail(d.problem(use.Field, "also selects %s of another overlay: give each overlay a label of its own, or use a reference", slices.Min(others)))
	case d.origin.Renamed && clusterWide && !slices.ContainsFunc(slices.Collect(maps.Values(use.MatchLabels)), d.origin.build.Resemble):
		l.warn(d.problem(use.Field, "no label in it is like this overlay's prefix or suffix, so it may select another overlay's %s: name a label after the overlay, or use a reference", use.Target.Kind))
	}
}
