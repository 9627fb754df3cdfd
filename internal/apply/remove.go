package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// finalizerPatience is for objects that cannot say whether their deletion is
// progressing. It covers a controller's start and its count of a config's users.
const finalizerPatience = 15 * time.Second

var errOccupied = errors.New("the namespace stays")

// remove deletes objects and waits for them. A stage that does not finish
// leaves the later ones untouched, so credentials outlive what needs them.
func (r *run) remove(ctx context.Context, steps []plan.Step) error {
	tasks := make([]*task, len(steps))
	for i, s := range steps {
		tasks[i] = newTask(s)
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	if err := each(ctx, tasks, r.requireUnchanged); err != nil {
		return fmt.Errorf("nothing was deleted: %w", err)
	}
	if err := r.storeStandIns(ctx, tasks); err != nil {
		return err
	}
	removed := 0
	for now := StageManaged; now >= StageNamespaces; now-- {
		var batch []*task
		for _, t := range tasks {
			if t.stage() != now {
				continue
			}
			if err := r.requireVacant(ctx, t); errors.Is(err, errOccupied) {
				r.User.Say("Note: %s: %s", t.Object(), err)
			} else if err != nil {
				return err
			} else {
				batch = append(batch, t)
			}
		}
		if err := r.removeBatch(ctx, batch, now); err != nil {
			return err
		}
		removed += len(batch)
	}
	r.User.Result("%s deleted.", Count(removed, "object"))
	return nil
}

// storeStandIns stores the objects for resources that were found by their marks, and what those act with.
func (r *run) storeStandIns(ctx context.Context, tasks []*task) error {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.Work.StandIn == nil })
	slices.SortStableFunc(tasks, func(a, b *task) int { return int(a.stage() - b.stage()) })
	namespaces := sets.New[string]()
	for _, t := range tasks {
		namespaces.Insert(t.Namespace)
	}
	if err := r.createNamespaces(ctx, namespaces); err != nil {
		return err
	}
	for _, t := range tasks {
		o := t.Work.StandIn
		if o.SetUID(""); t.Cloud {
			r.instruct(o, t.Work.Permit, r.id)
		}
		if err := r.client.Create(ctx, o); err != nil {
			return fmt.Errorf("store %s in order to delete it: %w", t.Object(), err)
		}
		t.uid = o.GetUID()
	}
	return nil
}

func (r *run) removeBatch(ctx context.Context, batch []*task, now Stage) error {
	if now == StageManaged {
		if err := r.requestLook(ctx, batch); err != nil {
			return err
		}
	}
	// A controller that saw a writer's deletion before its readers' would cause a failover.
	for _, last := range []bool{false, true} {
		err := each(ctx, batch, func(ctx context.Context, t *task) error {
			if t.Work.Last != last {
				return nil
			}
			return r.deleteAsPlanned(ctx, t)
		})
		if err != nil {
			return err
		}
	}
	last, err := r.await(ctx, batch, gone(now))
	for _, seen := range last {
		if seen.Done() && seen.Report.FinalSnapshot != "" {
			r.User.Result("%s left the final snapshot %s", seen.Key, OneLine(seen.Report.FinalSnapshot))
		}
		if notices := seen.Report.Notices; seen.Done() && len(notices) == 1 && strings.HasPrefix(notices[0], engine.StaysFor) {
			r.User.Result("%s: %s", seen.Key, OneLine(notices[0]))
		}
	}
	r.reportRemains(ctx, last)
	if err != nil {
		return err
	}
	if err := r.requireNoNamesakes(ctx, batch); err != nil {
		return err
	}
	r.awaitConnectionSecrets(ctx, batch)
	return nil
}

// without is the standing of an object that is gone.
func (g goal) without(t *task) Standing {
	if t.Action == plan.Release {
		return Standing{g.absent.Outlook, "Released, with nothing deleted in the cloud"}
	}
	return g.absent
}

func gone(now Stage) goal {
	g := goal{name: "deleted", patience: finalizerPatience, absent: Standing{common.OutlookSettled, "Deleted"}}
	g.present = func(_ *task, live *unstructured.Unstructured) Standing { return heldBy(live) }
	if now == StageManaged {
		g.patience, g.present = managedPatience, func(_ *task, live *unstructured.Unstructured) Standing {
			if !meta.WasDeleted(live) {
				return Standing{common.OutlookProgressing, NotYetSeen}
			}
			return StandingOf(live)
		}
	}
	return g
}

// requireNoNamesakes tells a deletion from one that another command called off,
// which also makes the object go.
func (r *run) requireNoNamesakes(ctx context.Context, deleted []*task) error {
	return each(ctx, deleted, func(ctx context.Context, t *task) error {
		if !r.Shared || !t.Cloud {
			return nil
		}
		if _, err := r.fetch(ctx, t); err != nil {
			return client.IgnoreNotFound(err)
		}
		return t.blame(errors.New("someone else has declared it again, so its resource may still exist"))
	})
}

// awaitConnectionSecrets gives the embedded garbage collector the time to remove
// them, so that `get` shows no leftovers. What it misses goes in a later run.
func (r *run) awaitConnectionSecrets(ctx context.Context, owners []*task) {
	began := r.Clock.Now()
	for _, t := range owners {
		mg, is := t.Work.Stored.(common.Managed)
		if !is || !r.Embedded {
			continue
		}
		key, writes := graph.ConnectionSecret(mg)
		for writes && r.Clock.Since(began) < finalizerPatience {
			var secret corev1.Secret
			if err := r.client.Get(ctx, key.ObjectKey(), &secret); err != nil || !metav1.IsControlledBy(&secret, mg) {
				break
			}
			<-r.Clock.After(frame / 5)
		}
	}
}

// requireVacant refuses to let a namespace take with it what the plan could not
// know of: any provider's cloud resources, and passwords kept for those that remain.
func (r *run) requireVacant(ctx context.Context, t *task) error {
	if t.stage() != StageNamespaces {
		return nil
	}
	kinds, err := r.Server.ManagedKinds()
	if err != nil {
		return err
	}
	for _, gvk := range append(kinds, corev1.SchemeGroupVersion.WithKind("Secret")) {
		list, options := &unstructured.UnstructuredList{}, []client.ListOption{client.InNamespace(t.Name)}
		if list.SetGroupVersionKind(gvk); gvk.Group == "" {
			options = append(options, client.HasLabels{common.LabelKept})
		}
		if err := r.client.List(ctx, list, options...); err != nil {
			return fmt.Errorf("list the %s objects of namespace %s: %w", gvk.Kind, t.Name, err)
		}
		for _, left := range list.Items {
			// What is already being deleted was confirmed before.
			if !meta.WasDeleted(&left) {
				return fmt.Errorf("%w: it holds cloud resources or their passwords, such as %s, so delete those first", errOccupied, graph.KeyOf(&left))
			}
		}
	}
	return nil
}
