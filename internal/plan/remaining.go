package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// remaining is what stays after the command.
type remaining struct {
	// graph relates all objects, those that leave too.
	graph *graph.Graph
	// managers has the object of the files that stands for each resource.
	managers map[resource]*entry
	// tenants has, for each namespace, one object that stays and needs it.
	tenants map[string]graph.Key
}

// allObjects returns the managed objects and the configs, stored or in the files. They must not be changed.
func (p *planner) allObjects(ctx context.Context) (all []client.Object, err error) {
	for _, gvk := range crds.Kinds() {
		if gvk.Kind == binding.KindUsage {
			continue
		}
		objects, err := p.selectVisible(ctx, gvk)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (p *planner) managers() map[resource]*entry {
	managers := map[resource]*entry{}
	for _, e := range p.declared {
		if !p.Delete && e.managed != nil && e.step.ExternalName != "" {
			managers[e.resource()] = e
		}
	}
	return managers
}

func (p *planner) remaining(ctx context.Context) (remaining, error) {
	r := remaining{managers: p.managers(), tenants: map[string]graph.Key{}}
	occupy := func(namespace string, by graph.Key) {
		if first, occupied := r.tenants[namespace]; !occupied || by.Compare(first) < 0 {
			r.tenants[namespace] = by
		}
	}
	objects, err := p.allObjects(ctx)
	var nodes []graph.Node
	for _, o := range objects {
		e := p.entries[graph.KeyOf(o)]
		if p.Delete && e != nil && !e.leaves {
			continue // It is in the files only.
		}
		n := graph.WithLiterals(o)
		if nodes = append(nodes, n); n.Published || (e != nil && e.leaves) {
			continue
		}
		occupy(n.Key.Namespace, n.Key)
		for _, u := range n.Uses {
			occupy(u.Target.Namespace, n.Key)
		}
		for _, published := range n.Publishes {
			occupy(published.Namespace, n.Key)
		}
	}
	for _, e := range p.declared {
		if !p.Delete {
			occupy(e.key.Namespace, e.key)
		}
	}
	r.graph = graph.New(nodes)
	return r, err
}

// examineNamespace keeps a namespace from taking along what the plan does not list.
func (p *planner) examineNamespace(ctx context.Context, e *entry, stays remaining) error {
	name, named := e.key.Name, len(p.Named) > 0
	why := ""
	if tenant, occupied := stays.tenants[name]; occupied {
		why = fmt.Sprintf("%s needs it", tenant)
	} else if name == metav1.NamespaceDefault || name == metav1.NamespaceSystem {
		why = "Kubernetes never deletes it"
	} else if !meta.WasDeleted(e.applied) {
		secrets, err := p.state.Select(ctx, corev1.SchemeGroupVersion.WithKind("Secret"), client.InNamespace(name))
		if err != nil {
			return err
		}
		// A kept password may go with a resource of this plan, so that is checked once those have gone.
		secrets = slices.DeleteFunc(secrets, func(s client.Object) bool {
			return p.entries[graph.KeyOf(s)] != nil || len(s.GetOwnerReferences()) > 0 || (isRecord(s) && !named)
		})
		if len(secrets) > 0 {
			why = fmt.Sprintf("it holds %s", graph.KeyOf(slices.MinFunc(secrets, func(a, b client.Object) int { return graph.KeyOf(a).Compare(graph.KeyOf(b)) })))
		}
	}
	switch {
	case why == "":
	case named:
		e.step.block("the namespace stays: " + why)
	default:
		e.step.Action, e.step.Notes = None, []string{"the namespace stays: " + why}
	}
	return nil
}

// warnOfOthers names what a command leaves alone, and a running controller would not.
func (p *planner) warnOfOthers(ctx context.Context) error {
	if p.Controlled || p.Stored == nil {
		return nil
	}
	objects, err := p.allObjects(ctx)
	editsSecret := slices.ContainsFunc(p.declared, func(e *entry) bool { return e.key.IsSecret() && e.step.Work.Edits })
	for _, o := range objects {
		mg, is := o.(common.Managed)
		if !is || p.entries[graph.KeyOf(o)] != nil {
			continue
		}
		key := graph.KeyOf(mg)
		switch {
		case meta.WasDeleted(mg):
			p.warn("%s is not part of this command, and its deletion is unfinished: it is left alone. `trimtab delete` finishes that, and applying its manifest calls it off", key)
		case !engine.Quiet(mg) && !engine.Paused(mg):
			p.warn("%s is not part of this command, and is not Ready and Synced: it is left alone. Apply its manifest to carry on", key)
		}
		if !editsSecret || p.Delete {
			continue
		}
		for _, use := range graph.Of(mg).Uses {
			if secret := p.entries[use.Target]; use.Target.IsSecret() && secret != nil && secret.step.Work.Edits {
				p.warn("%s reads %s, and follows it only once you apply its manifest or run `trimtab up`", key, use.Target)
			}
		}
	}
	return err
}
