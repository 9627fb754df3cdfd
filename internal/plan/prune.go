package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// selectVisible treats a kind that the user may not list as empty.
func selectVisible(ctx context.Context, state *preview.State, gvk schema.GroupVersionKind, options ...client.ListOption) ([]client.Object, error) {
	objects, err := state.Select(ctx, gvk, options...)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return objects, err
}

// remaining is what stays after the apply.
type remaining struct {
	// users names one user of each object that is used.
	users map[manifest.Key]manifest.Key
	// managers names the object of the files that stands for each resource.
	managers   map[resource]*entry
	namespaces map[string]bool
}

// prune plans the deletion of the set's members that the files no longer hold.
func (p *planner) prune(ctx context.Context) ([]Step, error) {
	members, err := p.storedMembers(ctx)
	if err != nil {
		return nil, err
	}
	stays, err := p.remaining(ctx, members)
	if err != nil {
		return nil, err
	}
	if p.ByMarks {
		marked, err := p.markedMembers(ctx, stays)
		if err != nil {
			return nil, err
		}
		members = append(members, marked...)
	}
	var steps []Step
	for _, o := range members {
		if _, is := o.(*corev1.Namespace); !is || !stays.namespaces[o.GetName()] {
			steps = append(steps, Step{Pruned: o})
		}
	}
	pending := make([]*Step, len(steps))
	for i := range steps {
		pending[i] = &steps[i]
	}
	return steps, each(ctx, pending, func(ctx context.Context, s *Step) error {
		pruned := s.Pruned
		*s = p.examineDeletion(ctx, pruned, stays)
		s.Pruned = pruned
		return nil
	})
}

// storedMembers leaves out what the controller keeps or publishes, which is in
// the set only because a backup of it was applied.
func (p *planner) storedMembers(ctx context.Context) (members []client.Object, err error) {
	if p.Stored == nil {
		return nil, nil
	}
	for _, gvk := range append(crds.Kinds(), corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("Namespace")) {
		objects, err := p.state.Select(ctx, gvk, client.MatchingLabels{common.LabelSet: p.Set})
		if apierrors.IsForbidden(err) {
			p.warnings = append(p.warnings, fmt.Sprintf("%s objects are not pruned, because you may not list them in all namespaces", gvk.Kind))
		} else if err != nil {
			return nil, err
		}
		members = append(members, slices.DeleteFunc(objects, func(o client.Object) bool {
			return p.entries[manifest.KeyOf(o)] != nil || o.GetLabels()[common.LabelKept] != "" || metav1.GetControllerOfNoCopy(o) != nil
		})...)
	}
	return members, nil
}

// remaining looks at the files, and at the stored objects of other sets.
func (p *planner) remaining(ctx context.Context, members []client.Object) (remaining, error) {
	r := remaining{users: map[manifest.Key]manifest.Key{}, managers: map[resource]*entry{}, namespaces: map[string]bool{metav1.NamespaceDefault: true}}
	leaving := map[manifest.Key]bool{}
	for _, o := range members {
		leaving[manifest.KeyOf(o)] = true
	}
	for _, e := range p.ordered {
		if r.namespaces[e.applied.GetNamespace()] = true; e.managed != nil && e.step.ExternalName != "" {
			r.managers[e.resource()] = e
		}
	}
	for _, gvk := range crds.Kinds() {
		objects, err := selectVisible(ctx, p.state, gvk)
		if err != nil {
			return r, err
		}
		k, _ := catalog.For(gvk.GroupKind())
		for _, o := range objects {
			if !leaving[manifest.KeyOf(o)] && (k != nil || metav1.GetControllerOfNoCopy(o) == nil) {
				r.add(o, k)
			}
		}
	}
	return r, p.keepNamespacesOfSecrets(ctx, members, leaving, r)
}

// keepNamespacesOfSecrets keeps a namespace from taking along Secrets that are not the set's.
func (p *planner) keepNamespacesOfSecrets(ctx context.Context, members []client.Object, leaving map[manifest.Key]bool, r remaining) error {
	for _, o := range members {
		if _, is := o.(*corev1.Namespace); !is || r.namespaces[o.GetName()] {
			continue
		}
		secrets, err := p.state.Select(ctx, corev1.SchemeGroupVersion.WithKind("Secret"), client.InNamespace(o.GetName()))
		if err != nil {
			return err
		}
		r.namespaces[o.GetName()] = slices.ContainsFunc(secrets, func(s client.Object) bool {
			return !leaving[manifest.KeyOf(s)] && len(s.GetOwnerReferences()) == 0 && s.GetLabels()[common.LabelKept] == ""
		})
	}
	return nil
}

func (r remaining) add(o client.Object, k engine.Kind) {
	key := manifest.KeyOf(o)
	use := func(target manifest.Key) {
		r.namespaces[target.Namespace] = true
		if first, used := r.users[target]; !used || key.String() < first.String() {
			r.users[target] = key
		}
	}
	r.namespaces[key.Namespace] = true
	for _, u := range usesOf(o, k) {
		use(u.Target)
	}
	if mg, is := o.(common.Managed); is {
		for _, ref := range mg.GetStatus().Trimtab.References {
			use(manifest.Key{GroupKind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: key.Namespace, Name: ref.Name})
		}
		for _, published := range manifest.Publishes(mg) {
			r.namespaces[published.Namespace] = true
		}
	}
}

func (p *planner) examineDeletion(ctx context.Context, o client.Object, stays remaining) Step {
	s, provides := newStep(o, Delete), []manifest.Key{manifest.KeyOf(o)}
	if mg, is := o.(common.Managed); is {
		s, provides = p.examineManagedDeletion(ctx, mg, stays), append(provides, manifest.Publishes(mg)...)
	}
	for _, key := range provides {
		if user, used := stays.users[key]; used {
			s.block(fmt.Sprintf("%s stays and uses %s: change that object, or put this one back in the files", user, key))
		}
	}
	return s
}

func (p *planner) examineManagedDeletion(ctx context.Context, stored common.Managed, stays remaining) Step {
	k, _ := catalog.For(manifest.KeyOf(stored).GroupKind)
	mg := engine.Copy(stored)
	if mg.GetDeletionTimestamp() == nil {
		mg.SetDeletionTimestamp(new(metav1.Now()))
	}
	s := newStep(mg, Release)
	s.Cloud, s.ExternalName, s.Location = true, meta.GetExternalName(mg), mg.GetAnnotations()[common.AnnotationLocation]
	if paused(mg) {
		s.block(reasonPaused)
	}
	if paused(mg) || !engine.PolicyOf(mg).Delete {
		return s
	}
	_, pass := p.look(ctx, k, mg)
	f := pass.Findings()
	s = describe(mg, f)
	s.Adopts = false
	if s.Action == Blocked && !f.Unread && kind.ClassOf(f.Cause) != kind.Invalid {
		s.Action, s.Reason = Delete, "waits while "+s.Reason // What holds it may be going too.
	}
	if heir := stays.managers[resourceOf(k, s.Location, f.ID)]; heir != nil && s.Action != Release {
		if heir.findings.Remark {
			return Step{Action: Release, APIVersion: s.APIVersion, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, Cloud: true,
				ExternalName: f.ID, Location: s.Location, Reason: heir.step.Object() + " takes the resource over"}
		}
		s.block(fmt.Sprintf("%s stays and names the same resource: apply this object with an orphaning policy before you remove it", heir.step.Object()))
	}
	if stored.GetResourceVersion() == "" {
		s.Notes = append(s.Notes, "found by its mark: no stored object records it")
	}
	return s
}
