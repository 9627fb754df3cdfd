package publish

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// InUse returns a Blocked error that names the users, while deleting mg's
// resource would take away the credentials or the rights of a published config.
func (p *Publisher) InUse(ctx context.Context, mg common.Managed) error {
	s, err := p.source(mg, kind.Owner{})
	if err != nil {
		return err
	}
	switch s.gvk.Kind {
	case "AccessKey", "Role":
		return p.awsInUse(ctx, s, binding.Source{Managed: mg, Kind: s.gvk.Kind})
	case "RolePolicyAttachment":
		return p.rightsInUse(ctx, s, "Role", declared(mg, "roleName"))
	case "UserPolicyAttachment":
		return p.rightsInUse(ctx, s, "AccessKey", declared(mg, "userName"))
	}
	return p.sqlInUse(ctx, s)
}

// declared returns a field of spec.forProvider, or what its reference last led to.
func declared(mg common.Managed, field string) string {
	for _, ref := range mg.GetStatus().Trimtab.References {
		if ref.Field == field {
			return ref.Value
		}
	}
	return binding.StringField(mg, "spec.forProvider."+field)
}

// rightsInUse looks at the sources that act as an attachment's role or user.
func (p *Publisher) rightsInUse(ctx context.Context, attachment source, sourceKind, principal string) error {
	sources, err := p.clouds.Sources(ctx, attachment.family(), attachment.GetNamespace())
	if err != nil {
		return err
	}
	for _, candidate := range sources {
		name := meta.GetExternalName(candidate)
		if sourceKind == "AccessKey" {
			name = declared(candidate.Managed, "userName")
		}
		sameAccount := candidate.GetAnnotations()[common.AnnotationLocation] == attachment.GetAnnotations()[common.AnnotationLocation]
		if candidate.Kind == sourceKind && sameAccount && strings.EqualFold(name, principal) {
			if err := p.awsInUse(ctx, attachment, candidate); err != nil {
				return err
			}
		}
	}
	return nil
}

// awsInUse looks at every config that publisher controls, under an earlier name too.
func (p *Publisher) awsInUse(ctx context.Context, leaving source, publisher binding.Source) error {
	configs, err := p.clouds.ProviderConfigs(ctx, leaving.family(), leaving.GetNamespace())
	if err != nil {
		return err
	}
	var keys []binding.ConfigKey
	for _, cfg := range configs {
		if metav1.IsControlledBy(cfg, publisher) {
			keys = append(keys, leaving.family().Key(binding.KindProviderConfig, cfg.GetNamespace(), cfg.GetName()))
		}
	}
	slices.SortFunc(keys, func(a, b binding.ConfigKey) int { return strings.Compare(a.Name, b.Name) })
	for _, key := range keys {
		users, err := p.clouds.Users(ctx, p.client, key)
		if err != nil {
			return err
		}
		users = slices.DeleteFunc(users, func(u config.Usage) bool { return u.GetUse().ResourceReference.UID == leaving.GetUID() })
		if len(users) > 0 {
			return kind.Blocked.Errorf("%s, which %s publishes, is still used by %s", key, publisher, binding.NameUsers(users))
		}
	}
	return nil
}
