package catalog

import (
	"context"
	"fmt"
	"maps"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// loginMemory lets a server's objects share one read of a store. It is shorter than a refused password is waited out.
const loginMemory = 10 * time.Second

// logins finds an administrator's password where no Secret has it: in the server's store, or in the cloud's own secret.
type logins struct {
	clouds    *binding.Clouds
	publisher *publish.Publisher
	recent    *cache.Expiring
}

func (l logins) complete(ctx context.Context, server binding.Source, details kind.Details) (_ kind.Login, err error) {
	k, _ := For(server.GroupKind)
	db, _ := k.Database(server.Managed)
	if details == nil {
		owner := kind.NewOwner(server.GetAnnotations()[common.AnnotationInstallation], k.Info().MarkedAs, server.GetNamespace(), server.GetName())
		details, err = l.remember(string(server.GetUID())+server.GetStatus().Trimtab.PasswordID, func() (kind.Details, error) {
			return l.publisher.Published(ctx, server.Managed, owner)
		})
	}
	if err == nil && db.CloudSecret != "" {
		var secret kind.Details
		secret, err = l.remember(string(server.GetUID())+db.CloudSecret, func() (kind.Details, error) { return l.cloudSecret(ctx, k, server, db.CloudSecret) })
		given := details
		details = kind.Details{}
		maps.Copy(details, given)
		// Whoever can edit the connection Secret must not get this password sent elsewhere.
		details[xpv2.CredentialsSecretEndpointKey], details[xpv2.CredentialsSecretPasswordKey] = kind.Secret(db.Host), secret[xpv2.CredentialsSecretPasswordKey]
	}
	if err != nil {
		err = fmt.Errorf("read the password of %s: %w", server, err)
	}
	return kind.Login{Details: details, Host: db.Host, NoWriter: db.NoWriter}, err
}

func (l logins) remember(key string, read func() (kind.Details, error)) (kind.Details, error) {
	if known, has := l.recent.Get(key); has {
		return known.(kind.Details), nil
	}
	details, err := read()
	if err == nil && len(details) > 0 {
		l.recent.Set(key, details, loginMemory)
	}
	return details, err
}

func (l logins) cloudSecret(ctx context.Context, k engine.Kind, server binding.Source, id string) (kind.Details, error) {
	session, err := l.clouds.ConnectRegional(ctx, binding.ProviderConfigOf(string(k.Info().Cloud), server.Managed), k.Traits(server.Managed).Region)
	if err != nil {
		return nil, err
	}
	details, _, err := session.(kind.StoreSession).Store(&config.StoreSpec{SecretsManager: &config.SecretsManagerStore{}}).Read(ctx, id)
	return details, err
}
