package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// StaysFor starts the notice of a deleted object whose resource is kept for what needs it.
const StaysFor = "it stays in the cloud, since it is needed by "

// Needed is what a plan has to know of the deletion of a kind.Guardian's resource.
type Needed struct {
	Dependants []kind.Dependant
	Backups    []string
	// Unchecked is why Backups could not be listed. That does not matter if the plan itself leaves one.
	Unchecked error
}

// SomeOf joins names for a message, and counts those that are too many for it.
func SomeOf(names []string) string {
	if more := len(names) - namedUsers; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namedUsers], ", "), more)
	}
	return strings.Join(names, ", ")
}

// guard keeps a resource that others need: it waits for those that run, and lets the
// object go alone if there are backups. A preview only reports both, since the plan knows what else goes.
func (p *pass[P, O]) guard(ctx context.Context) (err error) {
	guardian, guards := p.cloud.Client.(kind.Guardian[P, O])
	if !guards {
		return nil
	}
	unchecked := func(err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("it is not deleted while what needs it cannot be checked: %w", p.classify(err))
	}
	n := &p.needed
	if n.Dependants, err = guardian.Dependants(ctx, *p.remote); err != nil {
		return unchecked(err)
	}
	if len(n.Dependants) > 0 && !p.env.Preview {
		return awaitDependants(n.Dependants)
	}
	n.Backups, err = guardian.Backups(ctx, *p.remote, n.Dependants)
	n.Unchecked = unchecked(err)
	switch permit, bound := p.permit(); {
	case p.env.Preview && len(n.Dependants) > 0:
	case p.env.Preview:
		return n.Unchecked
	case len(n.Backups) > 0:
		p.keepFor(SomeOf(n.Backups))
	case bound && permit.Keeps:
		p.keepFor("the backups that the plan named") // A list may not show the newest yet.
	default:
		return n.Unchecked
	}
	return nil
}

func awaitDependants(dependants []kind.Dependant) error {
	class, names := kind.NotYet, make([]string, len(dependants))
	for i, d := range dependants {
		if names[i] = d.Name; !d.Deleting {
			class = kind.Blocked
		}
	}
	return kind.Awaiting(class.Errorf("the deletion waits, since it is still needed by %s", SomeOf(names)))
}

// keepFor turns a deletion into a release, once the mark says why the resource stays.
func (p *pass[P, O]) keepFor(what string) {
	p.report.Notices = []string{StaysFor + what}
	if p.mark.Owner == p.owner && !p.mark.Orphan {
		p.mark.Orphan, p.mark.Needed = true, true
	}
	if p.decision.Action = decide.Release; p.rewritesMark() {
		p.decision.Action = decide.Update
	}
}

// awaitNamed holds a create back while another object has yet to make a resource that the spec names.
func (p *pass[P, O]) awaitNamed(ctx context.Context) error {
	if p.def.Awaits == nil || p.env.Preview {
		return nil
	}
	for _, t := range p.def.Awaits(p.want) {
		k, _ := p.targets[t.Kind].(Kind) // Only NewKind makes a target.
		gvk := k.Info().GVK(p.mg.GetNamespace() != "")
		empty, _ := scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		list, _ := empty.(client.ObjectList)
		err := p.env.Reader.List(ctx, list, client.InNamespace(p.mg.GetNamespace()))
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apimeta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return fmt.Errorf("read %s objects: %w", gvk.Kind, err)
		}
		objects, _ := apimeta.ExtractList(list)
		if i := slices.IndexFunc(objects, func(o runtime.Object) bool { return p.isYetToMake(k, o.(common.Managed), t.ID) }); i >= 0 {
			return kind.Blocked.Errorf("%s: %w %s/%s to be Ready", t.Field, binding.ErrWaiting, gvk.Kind, objects[i].(common.Managed).GetName())
		}
	}
	return nil
}

// isYetToMake takes the same config and region to mean the same place, since the other object may not have connected yet.
func (p *pass[P, O]) isYetToMake(k Kind, other common.Managed, id string) bool {
	traits, cloud := k.Traits(other), string(p.info.Cloud)
	return traits.ID == id && traits.Region == p.cloud.location.Region && binding.ProviderConfigOf(cloud, other) == binding.ProviderConfigOf(cloud, p.mg) &&
		PolicyOf(other).Create && !meta.WasDeleted(other) && !common.Serves(other.GetCondition(xpv2.TypeReady))
}
