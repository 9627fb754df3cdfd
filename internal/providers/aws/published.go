package aws

import (
	"context"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	iamapi "github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// kindRole is also the name that marks give the kind.
	kindRole      = "Role"
	kindAccessKey = "AccessKey"

	// keyARN is the connection detail that holds a Role's ARN.
	keyARN = "arn"
	// keyCredentials is the connection detail that holds an AccessKey's credentials file.
	keyCredentials = "credentials"
)

// PublishingKinds implements kind.ConfigPublisher.
func (Provider) PublishingKinds() []schema.GroupVersionKind {
	iam := schema.GroupVersion{Group: "iam.aws.crossplane.io", Version: "v1beta1"}
	return []schema.GroupVersionKind{iam.WithKind(kindAccessKey), iam.WithKind(kindRole)}
}

// FillConfig implements kind.ConfigPublisher.
func (Provider) FillConfig(cfg config.Object, from kind.Publication) error {
	switch {
	case isRole(from.Object):
		*specOf(cfg) = roleConfig(from.Publisher, v1beta1.RoleARN(from.Details[keyARN]))
	case from.Secret == nil:
		return kind.Invalid.Errorf("publishProviderConfigTo needs writeConnectionSecretToRef, since the config reads that Secret")
	default:
		*specOf(cfg) = keyConfig(from)
	}
	return nil
}

func isRole(mg common.Managed) bool {
	_, is := mg.(common.Typed[iamapi.RoleParameters, iamapi.RoleObservation])
	return is
}

// roleConfig assumes a role, on top of the config that its object acts with.
func roleConfig(role kind.Publisher, arn v1beta1.RoleARN) v1beta1.ProviderConfigSpec {
	return v1beta1.ProviderConfigSpec{
		Credentials: v1beta1.Credentials{Source: v1beta1.SourceProviderConfig, ProviderConfigRef: &role.ActsWith},
		AssumeRole:  &v1beta1.AssumeRole{RoleARN: arn},
	}
}

// keyConfig reads an access key from its Secret, and calls the endpoint at which the key was made.
func keyConfig(key kind.Publication) v1beta1.ProviderConfigSpec {
	spec := v1beta1.ProviderConfigSpec{Credentials: v1beta1.Credentials{
		Source:    xpv2.CredentialsSourceSecret,
		Selectors: config.Selectors{SecretRef: &common.SecretKeySelector{Namespace: key.Secret.Namespace, Name: key.Secret.Name, Key: keyCredentials}},
	}}
	for _, cfg := range key.Chain {
		if spec.Endpoint = specOf(cfg).Endpoint; spec.Endpoint != nil {
			break
		}
	}
	return spec
}

// requiredMark allows the one way in which a namespaced config builds on a
// ClusterProviderConfig: to assume a role that the namespace manages with that
// config, and whose trust policy it can therefore write anyway. It returns the
// object whose mark the role has to bear, or "" for a config that stays in its scope.
func requiredMark(ctx context.Context, cfg kind.Config) (string, error) {
	spec, namespace := specOf(cfg.Object()), cfg.Object().GetNamespace()
	base := spec.Base()
	if base == nil || namespace == "" || base.Kind != "ClusterProviderConfig" {
		return "", nil
	}
	role, published := cfg.Publisher(ctx)
	if published && isRole(role.Object) && spec.AssumeRole != nil && spec.AssumeRole.RoleARN != "" &&
		equality.Semantic.DeepEqual(*spec, roleConfig(role, spec.AssumeRole.RoleARN)) {
		return kind.NewOwner("", kindRole, role.Object.GetNamespace(), role.Object.GetName()).Object, nil
	}
	return "", kind.Blocked.Errorf("a namespaced config cannot build on %s/%s, unless a Role that its namespace manages published it: use a Secret in namespace %s", base.Kind, base.Name, namespace)
}
