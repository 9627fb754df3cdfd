package catalog

import (
	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	nsv1beta1 "github.com/trimtab-cloud/trimtab/apis/namespaced/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/iam"
)

func iamKinds() []engine.Kind {
	return []engine.Kind{
		engine.AWS(iam.Role(), iam.NewRoleClient, &v1beta1.Role{}, &nsv1beta1.Role{}),
		engine.AWS(iam.User(), iam.NewUserClient, &v1beta1.User{}, &nsv1beta1.User{}),
		engine.AWS(iam.Policy(), iam.NewPolicyClient, &v1beta1.Policy{}, &nsv1beta1.Policy{}),
		engine.AWS(iam.AccessKey(), iam.NewAccessKeyClient, &v1beta1.AccessKey{}, &nsv1beta1.AccessKey{}),
		engine.AWS(iam.RolePolicyAttachment(), iam.NewRolePolicyAttachmentClient, &v1beta1.RolePolicyAttachment{}, &nsv1beta1.RolePolicyAttachment{}),
		engine.AWS(iam.UserPolicyAttachment(), iam.NewUserPolicyAttachmentClient, &v1beta1.UserPolicyAttachment{}, &nsv1beta1.UserPolicyAttachment{}),
	}
}
