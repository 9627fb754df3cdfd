package providerconfig

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// holdSecrets keeps a finalizer on the Secrets of a config that has users, and on
// no others. The status lists a Secret from before it is held until after it is
// released, so that a crash or an edit leaves no finalizer behind.
func (r *reconciler) holdSecrets(ctx context.Context, key binding.ConfigKey, cfg config.Object, users int) error {
	var wanted []xpv2.SecretReference
	for _, sel := range cfg.Secrets() {
		if secret, err := binding.SecretKey(key.Namespace, sel); err == nil && users > 0 {
			wanted = append(wanted, xpv2.SecretReference{Namespace: secret.Namespace, Name: secret.Name})
		}
	}
	status := cfg.GetStatus()
	for _, ref := range status.HeldSecrets {
		if !slices.Contains(wanted, ref) {
			if err := r.hold(ctx, key, ref, false); err != nil {
				return err
			}
		}
	}
	if !slices.Equal(status.HeldSecrets, wanted) {
		status.HeldSecrets, status.Users = wanted, int64(users)
		if err := r.client.Status().Update(ctx, cfg); err != nil {
			return err
		}
	}
	for _, ref := range wanted {
		if err := r.hold(ctx, key, ref, true); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) hold(ctx context.Context, key binding.ConfigKey, ref xpv2.SecretReference, held bool) error {
	// A release is not repeated, so it cannot rest on a cached Secret.
	reader := r.live
	if held {
		reader = r.client
	}
	var secret corev1.Secret
	err := reader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
	if err != nil || (held && meta.WasDeleted(&secret)) {
		return client.IgnoreNotFound(err)
	}
	// Each config has its own finalizer, since several may share a Secret.
	name := "trimtab.io/config-" + kind.Fingerprint(key.Group(), key.String())
	return client.IgnoreNotFound(setFinalizer(ctx, r.client, &secret, name, held))
}
