package providerconfig

import (
	"context"
	"errors"
	"fmt"
	"sync"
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
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

const (
	finalizer = "in-use.crossplane.io"

	// poll notices a changed Secret or file. It costs no cloud call while they stay the same.
	poll = time.Minute
	// checkLifetime is how long a check that does cost a call stays good.
	checkLifetime = 15 * time.Minute
	checkTimeout  = 15 * time.Second
	// liveUsers ends the search for abandoned usages: the config stays anyway.
	liveUsers = 5
)

type reconciler struct {
	client client.Client
	live   client.Reader
	clouds *binding.Clouds
	stores *publish.Stores

	checked sync.Map // ConfigKey to gcpCheck
}

// gcpCheck is a session that Google accepted.
type gcpCheck struct {
	session *gcp.Session
	at      time.Time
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
		r.checked.Delete(key)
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
	status.SetConditions(ready.WithObservedGeneration(cfg.GetGeneration()))

	wait := poll
	if ready.Reason != xpv2.ReasonAvailable {
		// A new key works within seconds; an old fault needs no hurry.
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
	switch {
	case key.Kind == binding.KindStoreConfig:
		return r.stores.Check(ctx, key)
	case key.Cloud == "aws":
		session, err := r.clouds.AWSWith(ctx, key, "")
		if err == nil {
			status.Account = session.Account
		}
		return err
	}
	session, err := r.clouds.GCPWith(ctx, key, "")
	if err != nil {
		return err
	}
	status.Project = session.Project
	if last, ok := r.checked.Load(key); ok && last.(gcpCheck).session == session && time.Since(last.(gcpCheck).at) < checkLifetime {
		return nil
	}
	if err := session.Check(ctx); err != nil {
		return err
	}
	r.checked.Store(key, gcpCheck{session, time.Now()})
	return nil
}

// users returns the config's usages, less those whose objects are gone, which it
// removes. It doubts the usages that are being deleted, or all.
func (r *reconciler) users(ctx context.Context, from client.Reader, key binding.ConfigKey, doubtAll bool) ([]config.Usage, error) {
	all, err := r.clouds.Users(ctx, from, key)
	if err != nil {
		return nil, err
	}
	users, confirmed := all[:0], 0
	for _, usage := range all {
		if confirmed < liveUsers && (doubtAll || meta.WasDeleted(usage)) {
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
