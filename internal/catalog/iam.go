package catalog

import (
	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	nsv1beta1 "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/iam"
)

func iamKinds() []engine.Kind {
	return []engine.Kind{
		engine.NewKind(aws.Provider{}, iam.Role(), iam.NewRoleClient, &v1beta1.Role{}, &nsv1beta1.Role{}),
		engine.NewKind(aws.Provider{}, iam.User(), iam.NewUserClient, &v1beta1.User{}, &nsv1beta1.User{}),
		engine.NewKind(aws.Provider{}, iam.Policy(), iam.NewPolicyClient, &v1beta1.Policy{}, &nsv1beta1.Policy{}),
		engine.NewKind(aws.Provider{}, iam.AccessKey(), iam.NewAccessKeyClient, &v1beta1.AccessKey{}, &nsv1beta1.AccessKey{}),
		engine.NewKind(aws.Provider{}, iam.RolePolicy(), iam.NewRolePolicyClient, &v1beta1.RolePolicy{}, &nsv1beta1.RolePolicy{}),
		engine.NewKind(aws.Provider{}, iam.RolePolicyAttachment(), iam.NewRolePolicyAttachmentClient, &v1beta1.RolePolicyAttachment{}, &nsv1beta1.RolePolicyAttachment{}),
		engine.NewKind(aws.Provider{}, iam.UserPolicyAttachment(), iam.NewUserPolicyAttachmentClient, &v1beta1.UserPolicyAttachment{}, &nsv1beta1.UserPolicyAttachment{}),
	}
}
