package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// notStarted stands in a permit for the plan of an object that this command stores and does not work on.
const notStarted = "not-started-"

var errChangedSincePlan = errors.New("someone else has changed it since the plan was made: run the command again")

// store writes the manifests that need it, says what became of each, and
// returns the objects that the controller has work on.
func (r *run) store(ctx context.Context, steps []plan.Step) (toReconcile []*task, err error) {
	tasks := make([]*task, len(steps))
	for i, s := range steps {
		tasks[i] = newTask(s)
	}
	writes := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.Work.Store && !t.Work.CallOff })
	if len(writes) > 0 {
		if err := r.prepare(ctx, writes); err != nil {
			return nil, err
		}
	}
	request := uuid.NewString()
	for now := StageNamespaces; now <= StageManaged; now++ {
		batch := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.stage() != now })
		err := each(ctx, batch, func(ctx context.Context, t *task) error { return r.write(ctx, t, request) })
		for _, t := range batch {
			if t.given != nil || (!t.Work.Store && t.Action != plan.Blocked) {
				r.User.Result("%s %s", t.Object(), t.verb())
			}
			if t.Work.Reconcile {
				toReconcile = append(toReconcile, t)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return toReconcile, nil
}

func (t *task) verb() string {
	switch {
	case t.Work.Stored == nil:
		return "created"
	case t.Work.Edits || t.Work.CallOff:
		return "configured"
	}
	return "unchanged"
}

// prepare has the server try what the offline checks cannot vouch for, so that
// one error applies nothing. Only then does it make the first writes.
func (r *run) prepare(ctx context.Context, tasks []*task) error {
	if err := r.connect(ctx); err != nil {
		return err
	}
	declared, needed := sets.New[string](), sets.New[string]()
	for _, t := range tasks {
		if needed.Insert(t.Work.Namespaces...); t.stage() == StageNamespaces {
			declared.Insert(t.Name)
		}
	}
	refusals := make([]error, len(tasks))
	_ = each(ctx, indexes(tasks), func(ctx context.Context, i int) error {
		t := tasks[i]
		if t.Work.Store && t.Work.Edits && t.Work.Clearing == nil && (t.Work.Stored != nil || (!r.Embedded && !declared.Has(t.Namespace))) {
			if err := r.serverSideApply(ctx, t.Work.Manifest.DeepCopy(), client.DryRunAll); err != nil {
				refusals[i] = t.blame(err)
			}
		}
		return nil
	})
	if err := errors.Join(refusals...); err != nil {
		return fmt.Errorf("nothing was applied:\n%w", err)
	}
	if err := r.callOffDeletions(ctx, slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.Work.CallOff })); err != nil {
		return err
	}
	return r.createNamespaces(ctx, needed.Difference(declared))
}

func indexes[T any](items []T) []int {
	all := make([]int, len(items))
	for i := range all {
		all[i] = i
	}
	return all
}

func (r *run) write(ctx context.Context, t *task, request string) error {
	if !t.Work.Store {
		return nil
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		u := t.Work.Manifest.DeepCopy()
		if permit := t.Work.Permit; t.Cloud {
			if !t.Work.Reconcile {
				permit.Plan = notStarted + r.id
			}
			r.instruct(u, permit, request)
			if err := r.requireAsPlanned(ctx, t, u); err != nil {
				return err
			}
		}
		if err := r.clear(ctx, t, u); err != nil {
			return err
		}
		if err := r.serverSideApply(ctx, u); err != nil {
			return err
		}
		u.SetManagedFields(nil)
		delete(u.Object, "status")
		t.given, t.uid = u, u.GetUID()
		return nil
	})
	if err != nil {
		return t.blame(err)
	}
	return nil
}

// clear sends the step's clearing patch under the same condition and permit as u.
func (r *run) clear(ctx context.Context, t *task, u *unstructured.Unstructured) error {
	if t.Work.Clearing == nil {
		return nil
	}
	patch := t.Work.Clearing.DeepCopy()
	patch.SetResourceVersion(u.GetResourceVersion())
	if permit, has := engine.PermitOf(u); has {
		permit.Plan = notStarted + r.id // The permit that comes with the rest of the edit has to be a new one.
		engine.SetPermit(patch, permit)
	}
	data, err := json.Marshal(patch.Object)
	if err != nil {
		return err
	}
	u.SetResourceVersion("")
	return r.client.Patch(ctx, t.blank(), client.RawPatch(types.MergePatchType, data))
}

// requireAsPlanned makes the write of u conditional on the object that the plan
// was made against, or on one that already says the same as u.
func (r *run) requireAsPlanned(ctx context.Context, t *task, u *unstructured.Unstructured) error {
	if !r.Shared || t.Work.CallOff {
		return nil
	}
	live, err := r.fetch(ctx, t)
	switch planned := t.Work.Stored; {
	case apierrors.IsNotFound(err) && planned == nil:
		return nil
	case client.IgnoreNotFound(err) != nil:
		return err
	case err != nil || meta.WasDeleted(live):
		return errChangedSincePlan
	case (planned == nil || live.GetUID() != planned.GetUID() || live.GetGeneration() != planned.GetGeneration()) && !stillAsks(live, u):
		return errChangedSincePlan
	}
	u.SetResourceVersion(live.GetResourceVersion())
	return nil
}

func (r *run) serverSideApply(ctx context.Context, u *unstructured.Unstructured, options ...client.ApplyOption) error {
	options = append(options, client.FieldOwner(plan.FieldManager), client.ForceOwnership)
	err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), options...)
	if apimeta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster does not serve %s of %s: install Trimtab there with that kind switched on", u.GetKind(), u.GetAPIVersion())
	}
	return err
}

// createNamespaces makes, in the embedded plane, those that are missing.
func (r *run) createNamespaces(ctx context.Context, needed sets.Set[string]) error {
	if !r.Embedded {
		return nil
	}
	var existing corev1.NamespaceList
	if err := r.client.List(ctx, &existing); err != nil {
		return fmt.Errorf("list namespaces: %w", err)
	}
	for _, ns := range existing.Items {
		if meta.WasDeleted(&ns) && needed.Has(ns.Name) {
			return fmt.Errorf("namespace %s is being deleted: finish that with `trimtab delete namespace %[1]s`, then apply again", ns.Name)
		}
		needed.Delete(ns.Name)
	}
	return each(ctx, sets.List(needed.Delete("")), func(ctx context.Context, name string) error {
		if err := r.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
		return nil
	})
}
