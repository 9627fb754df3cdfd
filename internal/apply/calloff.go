package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

var errTooLate = errors.New("its deletion went ahead before it could be called off: run the command again")

// callOffDeletions brings back objects that are being deleted. Kubernetes cannot
// take a deletion back, so each is let go with its resource and its Secrets left
// as they are, and stored again.
func (r *run) callOffDeletions(ctx context.Context, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	if err := r.Server.Collect(ctx); err != nil {
		return err
	}
	return each(ctx, tasks, func(ctx context.Context, t *task) error {
		for _, step := range []func(context.Context, *task) error{r.haltDeletion, r.detachDependants, r.storeAgain} {
			if err := step(ctx, t); err != nil {
				return t.blame(fmt.Errorf("call off its deletion: %w", err))
			}
		}
		return nil
	})
}

// haltDeletion makes sure that no controller is about to send the deletion.
func (r *run) haltDeletion(ctx context.Context, t *task) error {
	if !t.Cloud {
		return nil
	}
	halted := *t
	halted.Work.Permit = decide.Permit{Plan: notStarted + r.id, Action: decide.None, Deleting: true}
	if err := r.requestLook(ctx, []*task{&halted}); err != nil || !r.Shared {
		return err
	}
	live, err := r.poll(ctx, t, func(u *unstructured.Unstructured) bool { return released(u) || answered(u, StatusOf(u)) })
	if err != nil {
		return err
	}
	if engine.DeletionAccepted(StatusOf(live).Trimtab) {
		return errTooLate
	}
	return nil
}

// detachDependants has the garbage collector take the object off the owners of
// its Secret and its published config, so that they outlive it.
func (r *run) detachDependants(ctx context.Context, t *task) error {
	err := r.client.Delete(ctx, t.blank(), client.Preconditions{UID: &t.uid}, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	if client.IgnoreNotFound(err) == nil {
		_, err = r.poll(ctx, t, func(u *unstructured.Unstructured) bool {
			return !slices.Contains(u.GetFinalizers(), metav1.FinalizerOrphanDependents)
		})
	}
	return err
}

func (r *run) storeAgain(ctx context.Context, t *task) error {
	var again *unstructured.Unstructured
	var others []string
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := r.fetch(ctx, t)
		if err != nil {
			return err
		}
		again, others = live.DeepCopy(), slices.DeleteFunc(live.GetFinalizers(), plan.IsOurFinalizer)
		live.SetFinalizers(others)
		return r.client.Patch(ctx, live, client.MergeFromWithOptions(again, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return err
	}
	if len(others) > 0 {
		return fmt.Errorf("the resource stays, but the object is still held by %s: apply again once it has gone", strings.Join(others, ", "))
	}

	// From here on the object is only in memory, so an interrupt must not stop this.
	ctx = context.WithoutCancel(ctx)
	report, _, _ := unstructured.NestedMap(again.Object, "status", "trimtab")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		unstructured.RemoveNestedField(again.Object, "metadata", field)
	}
	if t.Action == plan.Create {
		// The deletion did go through, and the new resource is no replacement for one that vanished.
		delete(report, "resourceID")
		meta.RemoveAnnotations(again, common.AnnotationLocation, meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded)
	}
	if t.Cloud {
		r.instruct(again, decide.Permit{Plan: notStarted + r.id, Action: decide.None}, r.id)
	}
	if err := r.client.Create(ctx, again); err != nil {
		return err
	}
	if t.Cloud {
		r.restoreStatus(ctx, again, report)
		r.dropUsage(ctx, t)
	}
	t.uid = again.GetUID()
	return nil
}

// restoreStatus brings back what only the status recorded, such as a selector's
// choice. An object works without it, as one from a backup does.
func (r *run) restoreStatus(ctx context.Context, u *unstructured.Unstructured, report map[string]any) {
	for _, ofTheDeletion := range []string{"write", "finalSnapshot", "permit", "outlook"} {
		delete(report, ofTheDeletion)
	}
	before := u.DeepCopy()
	_ = unstructured.SetNestedMap(u.Object, report, "status", "trimtab") // It came from an object.
	_ = r.client.Status().Patch(ctx, u, client.MergeFrom(before))
}

// dropUsage removes the old object's record of its config. One that stays only
// counts as a user until that config is deleted.
func (r *run) dropUsage(ctx context.Context, t *task) {
	usage := t.blank()
	usage.SetGroupVersionKind(binding.FamilyOf(t.GVK().Group).GVK(binding.KindUsage))
	usage.SetName(string(t.uid))
	_ = r.client.Delete(ctx, usage)
}

// poll reads an object until it is as done wants it.
func (r *run) poll(ctx context.Context, t *task, done func(*unstructured.Unstructured) bool) (*unstructured.Unstructured, error) {
	for {
		live, err := r.fetch(ctx, t)
		switch {
		case client.IgnoreNotFound(err) != nil:
			return nil, err
		case err != nil || live.GetUID() != t.uid:
			return nil, errTooLate
		case done(live):
			return live, nil
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-r.Clock.After(frame / 5):
		}
	}
}
