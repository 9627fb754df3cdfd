package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// object is a document on its way through the steps of All.
type object struct {
	*run
	source Document
	key    objectKey
	title  string
	// mapping is nil for an object that passes through, and ours is what it becomes otherwise.
	mapping *mapping
	ours    schema.GroupVersionKind

	// metadata and spec are those of the result. The source's parameters are taken apart into translated.
	metadata, spec, parameters, translated *yaml.Node
	// status is the source's status.atProvider.
	status *yaml.Node
	// controller is the uid of the object that composed this one.
	controller string
	region     string

	// annotated is the source's external name, and id is ours. Fields of other objects name the resource as knownAs.
	annotated, id, knownAs string
	// fresh says that the resource does not exist yet.
	fresh bool
	// extras are further objects that this one splits into.
	extras []Document

	paused, failed, leftOut bool
}

func (r *run) read(d Document) *object {
	o := &object{run: r, source: d, metadata: member(d.Root, "metadata"), translated: newMapping()}
	gvk := schema.FromAPIVersionAndKind(text(member(d.Root, "apiVersion")), text(member(d.Root, "kind")))
	o.key.name = text(member(o.metadata, "name"))
	if o.key.kind, o.key.namespaced = kindOf(gvk); o.key.namespaced && gvk.Kind != clusterConfig {
		o.key.namespace = cmp.Or(text(member(o.metadata, "namespace")), metav1.NamespaceDefault)
	}
	o.title = strings.TrimSuffix(gvk.Kind+"/"+strings.TrimPrefix(o.key.namespace+"/"+o.key.name, "/"), "/")
	o.spec, o.status = member(d.Root, "spec"), member(d.Root, "status", "atProvider")
	o.parameters = member(o.spec, "forProvider")
	o.region = text(member(o.parameters, "region"))
	o.annotated = text(member(o.metadata, "annotations", meta.AnnotationKeyExternalName))
	o.fresh = r.New && o.annotated == "" && isZero(o.status)

	// A value with a blank has swallowed the next line, which may hold a password. The reader reports that.
	wellFormed := gvk.Kind != "" && gvk.Version != "" && !strings.ContainsAny(gvk.Group+gvk.Version+o.title, " \t\n")
	switch o.mapping, o.ours = mappingFor(gvk, o.spec); {
	case !wellFormed:
		o.mapping = nil
	case isUpjet(gvk.Group) && gvk.Kind == "ProviderConfigUsage":
		o.leftOut = true
	case o.mapping == nil && r.SkipUnserved && !isServed(gvk):
		o.unserved("Trimtab does not serve this kind")
	}
	o.cleanMetadata()

	kind := o.key
	kind.name = ""
	r.byKind[kind], r.byName[o.key] = append(r.byKind[kind], o), o
	if o.mapping == nil || !o.mapping.nameless {
		r.names[o.keyAs(cmp.Or(o.ours, gvk), o.key.name)] = o
	}
	return o
}

func (o *object) keyAs(gvk schema.GroupVersionKind, name string) objectKey {
	return objectKey{kind: shortKind{gvk.Group, gvk.Kind}, namespace: o.key.namespace, name: name}
}

func (o *object) finding(at *yaml.Node, field, format string, args ...any) Finding {
	line := o.source.Root.Line
	if at != nil && at.Line > 0 {
		line = at.Line
	}
	return Finding{File: o.source.File, Line: line, Object: o.title, Field: field, Message: fmt.Sprintf(format, args...)}
}

func (o *object) fail(at *yaml.Node, field, format string, args ...any) {
	o.failed, o.Problems = true, append(o.Problems, o.finding(at, field, format, args...))
}

func (o *object) note(at *yaml.Node, field, format string, args ...any) {
	o.Notes = append(o.Notes, o.finding(at, field, format, args...))
}

func (o *object) unserved(why string) {
	if o.leftOut = true; o.SkipUnserved {
		o.note(nil, "", "left out: %s", why)
	} else {
		o.fail(nil, "", "%s: %s", why, leaveBehind)
	}
}

// cleanMetadata removes what the API server and the old provider wrote.
func (o *object) cleanMetadata() {
	take(o.source.Root, "status")
	for _, owner := range items(take(o.metadata, "ownerReferences")) {
		if o.mapping != nil && isTrue(member(owner, "controller")) {
			o.controller = text(member(owner, "uid"))
			o.note(owner, "metadata.ownerReferences", "%s/%s composes this object, and would make it again: change its Composition too",
				text(member(owner, "kind")), text(member(owner, "name")))
		}
	}
	if deleted := take(o.metadata, "deletionTimestamp"); deleted != nil && o.mapping != nil {
		o.fail(deleted, "metadata.deletionTimestamp", "the object is being deleted: leave it out")
	}
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink", "generateName"} {
		take(o.metadata, name)
	}
	if finalizers := member(o.metadata, "finalizers"); finalizers != nil {
		finalizers.Content = slices.DeleteFunc(finalizers.Content, func(n *yaml.Node) bool { return strings.Contains(n.Value, "crossplane.io") })
	}
	annotations := member(o.metadata, "annotations")
	take(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	if o.mapping != nil {
		for _, name := range []string{
			meta.AnnotationKeyExternalName, meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded,
			meta.AnnotationKeyExternalCreateFailed, "upjet.crossplane.io/provider-meta",
		} {
			take(annotations, name)
		}
		paused := member(annotations, meta.AnnotationKeyReconciliationPaused)
		if o.paused = text(paused) == "true"; o.paused && o.mapping.host == nil {
			o.note(paused, "metadata.annotations", "the object stays paused: remove %s for Trimtab to act on it", meta.AnnotationKeyReconciliationPaused)
		}
	}
	for _, name := range []string{"annotations", "finalizers"} {
		if n := member(o.metadata, name); n != nil && n.Kind != yaml.ScalarNode && len(n.Content) == 0 {
			take(o.metadata, name)
		}
	}
}

func (o *object) observed(name string) string { return text(member(o.status, name)) }

// fields returns the object's parameters and their translation.
func (o *object) fields() fields { return fields{o, o.parameters, o.translated, "spec.forProvider"} }

func (o *object) declare() {
	if o.mapping.declare != nil {
		o.mapping.declare(o.fields())
	}
}

func (o *object) translate() {
	lacksPassword := o.mapping.password != "" && !o.fresh && member(o.parameters, o.mapping.password) == nil && !isTrue(member(o.parameters, "manageMasterUserPassword"))
	spec := &yaml.Node{Kind: yaml.MappingNode, Line: o.spec.Line}
	from := o.spec
	o.spec = spec
	fields{object: o}.within("spec", from, spec, func(f fields) {
		if o.mapping.spec != nil {
			o.mapping.spec(f)
			return
		}
		set(spec, "forProvider", o.translated)
		f.keep("deletionPolicy", "managementPolicies", "providerConfigRef", "writeConnectionSecretToRef", "publishConnectionDetailsTo")
		if f.drop("forProvider"); o.mapping.host == nil {
			f.within("forProvider", o.parameters, o.translated, o.mapping.parameters)
		}
	})
	if target := cmp.Or(member(spec, "writeConnectionSecretToRef"), member(spec, "publishConnectionDetailsTo")); target != nil && o.mapping.keys != "" {
		o.note(target, "", "keys change in the Secret %s: %s", text(member(target, "name")), o.mapping.keys)
		if lacksPassword {
			o.note(target, "", "the Secret %s gets no password, since the object names none: put today's into another Secret, and name that in %s", text(member(target, "name")), o.mapping.password)
		}
	}
}

// may reports whether the object's policies allow an action.
func (o *object) may(action string) bool {
	policies := member(o.spec, "managementPolicies")
	if action == "Delete" && text(member(o.spec, "deletionPolicy")) == "Orphan" {
		return false
	}
	return policies == nil || slices.ContainsFunc(items(policies), func(n *yaml.Node) bool { return n.Value == "*" || n.Value == action })
}

func (o *object) finish() {
	if o.mapping.check != nil {
		o.mapping.check(o)
	}
	if o.mapping.nameless && member(o.metadata, "name") != nil {
		set(o.metadata, "name", newText(o.freeName(o.ours, o.key.name)))
	}
}

// freeName returns name, with a number if another object of the kind has it.
func (o *object) freeName(gvk schema.GroupVersionKind, name string) string {
	free := name
	for i := 2; o.names[o.keyAs(gvk, free)] != nil; i++ {
		free = fmt.Sprintf("%s-%d", name, i)
	}
	o.names[o.keyAs(gvk, free)] = o
	return free
}

// split adds an object of another of our kinds, with this one's labels, config and policies.
func (o *object) split(kind, name, id string, parameters *yaml.Node) {
	gvk := o.ours.GroupVersion().WithKind(kind)
	metadata, spec := newMapping(), newMapping()
	set(metadata, "name", newText(o.freeName(gvk, name)))
	set(spec, "forProvider", parameters)
	for _, name := range []string{"namespace", "labels", "annotations"} {
		set(metadata, name, clone(member(o.metadata, name)))
	}
	for _, name := range []string{"deletionPolicy", "managementPolicies", "providerConfigRef"} {
		set(spec, name, clone(member(o.spec, name)))
	}
	o.extras = append(o.extras, o.document(gvk, id, metadata, spec))
}

func (o *object) documents() []Document {
	switch {
	case o.mapping == nil:
		return []Document{o.source}
	case o.mapping.host != nil:
		return nil
	case o.fresh && o.id == o.key.name:
		// Without the annotation, a resource that has the name after all is refused and not adopted.
		o.id = ""
	}
	return append([]Document{o.document(o.ours, o.id, o.metadata, o.spec)}, o.extras...)
}

func (o *object) document(gvk schema.GroupVersionKind, id string, metadata, spec *yaml.Node) Document {
	if id != "" {
		if member(metadata, "annotations") == nil {
			set(metadata, "annotations", newMapping())
		}
		set(member(metadata, "annotations"), meta.AnnotationKeyExternalName, newText(id))
	}
	root := newMapping()
	set(root, "apiVersion", newText(gvk.GroupVersion().String()))
	set(root, "kind", newText(gvk.Kind))
	set(root, "metadata", metadata)
	set(root, "spec", spec)
	place(root, o.source.Root.Line)
	return Document{File: o.source.File, Root: root}
}

// orphan has the resource outlive the object.
func (o *object) orphan() {
	switch {
	case !o.may("Delete"):
	case !o.key.namespaced:
		set(o.spec, "deletionPolicy", newText("Orphan"))
	default:
		policies := newList()
		for _, action := range []string{"Observe", "Create", "Update", "LateInitialize"} {
			if o.may(action) {
				policies.Content = append(policies.Content, newText(action))
			}
		}
		set(o.spec, "managementPolicies", policies)
	}
}
