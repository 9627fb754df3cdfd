package providerconfig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpconfig "github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

const (
	finalizer = "in-use.crossplane.io"

	// poll notices a changed Secret or file. It costs no cloud call while they stay the same.
	poll = time.Minute
	// checkTimeout keeps an endpoint that does not answer from holding a worker.
	checkTimeout = 15 * time.Second
	// liveUsers is how many confirmed users end the search for abandoned usages, since the config stays anyway.
	liveUsers = 5
)

type reconciler struct {
	client client.Client
	live   client.Reader
	clouds *binding.Clouds
	stores *publish.Stores
}

func (r *reconciler) Reconcile(ctx context.Context, key binding.ConfigKey) (reconcile.Result, error) {
	wait, err := r.reconcile(ctx, key)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: countDelay}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: wait}, nil
}

func (r *reconciler) reconcile(ctx context.Context, key binding.ConfigKey) (time.Duration, error) {
	cfg, err := r.clouds.Config(ctx, key)
	if errors.Is(err, binding.ErrNoConfig) {
		_, err = r.users(ctx, r.client, key, false)
		return 0, err
	} else if err != nil {
		return 0, err
	}
	deleted := meta.WasDeleted(cfg)
	if !deleted && !meta.FinalizerExists(cfg, finalizer) {
		if err := setFinalizer(ctx, r.client, cfg, finalizer, true); err != nil {
			return 0, err
		}
	}
	users, err := r.users(ctx, r.client, key, deleted)
	if err == nil && deleted && len(users) == 0 {
		// The cache may not have the newest user yet.
		users, err = r.users(ctx, r.live, key, true)
	}
	if err != nil {
		return 0, err
	}
	if err := r.holdSecrets(ctx, key, cfg, len(users)); err != nil {
		return 0, err
	}
	if deleted && len(users) == 0 {
		return 0, setFinalizer(ctx, r.client, cfg, finalizer, false)
	}
	return r.report(ctx, key, cfg, users)
}

// report writes the status, and returns the time until the next look.
func (r *reconciler) report(ctx context.Context, key binding.ConfigKey, cfg config.Object, users []config.Usage) (time.Duration, error) {
	status := cfg.GetStatus()
	before := status.DeepCopy()
	status.Users = int64(len(users))
	ready := xpv2.Available()
	if meta.WasDeleted(cfg) {
		ready = xpv2.Deleting().WithMessage("still used by " + binding.NameUsers(users))
		status.SetConditions(xpconfig.Terminating().WithMessage(ready.Message))
	} else if err := r.check(ctx, key, status); err != nil {
		ready = xpv2.Unavailable().WithMessage(err.Error())
		if kind.ClassOf(err) == kind.Throttled {
			return countDelay, r.writeStatus(ctx, cfg, before)
		}
		status.Account, status.Project = "", ""
	}
	status.ObservedGeneration = cfg.GetGeneration()
	status.SetConditions(ready.WithObservedGeneration(cfg.GetGeneration()))

	wait := poll
	if ready.Reason != xpv2.ReasonAvailable {
		// A new key starts to work within seconds, so look again soon at first, and less often as the fault ages.
		wait = min(max(time.Since(status.GetCondition(xpv2.TypeReady).LastTransitionTime.Time)/4, time.Second), poll)
	}
	return wait, r.writeStatus(ctx, cfg, before)
}

func (r *reconciler) writeStatus(ctx context.Context, cfg config.Object, before *config.Status) error {
	if equality.Semantic.DeepEqual(before, cfg.GetStatus()) {
		return nil
	}
	return r.client.Status().Update(ctx, cfg)
}

// check signs in, and notes where that leads.
func (r *reconciler) check(ctx context.Context, key binding.ConfigKey, status *config.Status) error {
	ctx, cancel := context.WithTimeout(budget.Routine(ctx), checkTimeout)
	defer cancel()
	if key.Kind == binding.KindStoreConfig {
		return r.stores.Check(ctx, key)
	}
	return r.clouds.Check(ctx, key, status)
}

// users returns the config's usages, less those whose objects are gone, which it
// removes. It asks the API server about the usages that are being deleted, or with verifyAll about each.
func (r *reconciler) users(ctx context.Context, from client.Reader, key binding.ConfigKey, verifyAll bool) ([]config.Usage, error) {
	all, err := r.clouds.Users(ctx, from, key)
	if err != nil {
		return nil, err
	}
	users, confirmed := all[:0], 0
	for _, usage := range all {
		if confirmed < liveUsers && (verifyAll || meta.WasDeleted(usage)) {
			if r.isAbandoned(ctx, usage) {
				if err := removeUsage(ctx, r.client, usage.DeepCopyObject().(config.Usage)); err != nil {
					return nil, err
				}
				continue
			}
			confirmed++
		}
		users = append(users, usage)
	}
	return users, nil
}

// isAbandoned needs the API server's word that the object is gone.
func (r *reconciler) isAbandoned(ctx context.Context, usage config.Usage) bool {
	ref := usage.GetUse().ResourceReference
	user := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	err := r.live.Get(ctx, client.ObjectKey{Namespace: usage.GetNamespace(), Name: ref.Name}, user)
	if err != nil {
		return apierrors.IsNotFound(err) || apimeta.IsNoMatchError(err)
	}
	return ref.UID != "" && user.UID != ref.UID
}

func setFinalizer(ctx context.Context, c client.Client, o client.Object, name string, present bool) error {
	if meta.FinalizerExists(o, name) == present {
		return nil
	}
	patch := client.MergeFromWithOptions(o.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if present {
		meta.AddFinalizer(o, name)
	} else {
		meta.RemoveFinalizer(o, name)
	}
	if err := c.Patch(ctx, o, patch); err != nil {
		return fmt.Errorf("change the finalizers of %s: %w", client.ObjectKeyFromObject(o), err)
	}
	return nil
}
