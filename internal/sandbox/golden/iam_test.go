package golden

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/iam"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const readOnly = "arn:aws:iam::aws:policy/ReadOnlyAccess"

func trust(service string) string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"` + service + `"},"Action":"sts:AssumeRole"}]}`
}

func allow(action string) string {
	return `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"` + action + `","Resource":"*"}]}`
}

func newRole(r *recorder) *resource[v1beta1.RoleParameters, v1beta1.RoleObservation] {
	return newResource(r, iam.Role(), iam.NewRoleClient(r.aws(sandbox.DefaultAccount)), "monitor", v1beta1.RoleParameters{
		AssumeRolePolicyDocument: trust("rds.amazonaws.com"), Description: new("Monitors databases"), MaxSessionDuration: new(int32(7200)),
		Path: new("/shop/"), PermissionsBoundary: new(readOnly), Tags: tagsBefore,
	})
}

func newUser(r *recorder) *resource[v1beta1.UserParameters, v1beta1.UserObservation] {
	return newResource(r, iam.User(), iam.NewUserClient(r.aws(sandbox.DefaultAccount)), "app",
		v1beta1.UserParameters{Path: new("/shop/"), PermissionsBoundary: new(readOnly), Tags: tagsBefore})
}

func role(r *recorder) {
	s := newRole(r).start()
	s.edit("update", func(p *v1beta1.RoleParameters) {
		p.AssumeRolePolicyDocument, p.Description, p.PermissionsBoundary, p.Tags = trust("monitoring.rds.amazonaws.com"), new("Monitors"), new(""), tagsAfter
	})
	s.edit("set a boundary and the session's length", func(p *v1beta1.RoleParameters) {
		p.PermissionsBoundary, p.MaxSessionDuration = new(readOnly), new(int32(3600))
	})
	s.delete("delete")
}

func user(r *recorder) {
	s := newUser(r).start()
	s.edit("update", func(p *v1beta1.UserParameters) {
		p.Path, p.PermissionsBoundary, p.Tags = new("/payments/"), new(""), tagsAfter
	})
	s.edit("set a boundary", func(p *v1beta1.UserParameters) { p.PermissionsBoundary = new(readOnly) })
	s.delete("delete")
}

func policy(r *recorder) {
	s := newResource(r, iam.Policy(), iam.NewPolicyClient(r.aws(sandbox.DefaultAccount)), "", v1beta1.PolicyParameters{
		Name: "describe", Document: allow("rds:DescribeDBClusters"), Description: new("Reads clusters"), Path: new("/shop/"), Tags: tagsBefore,
	}).start()
	s.edit("update", func(p *v1beta1.PolicyParameters) { p.Document, p.Tags = allow("rds:Describe*"), tagsAfter })
	s.delete("delete")
}

func accessKey(r *recorder) {
	newUser(r).provision()
	s := newResource(r, iam.AccessKey(), iam.NewAccessKeyClient(r.aws(sandbox.DefaultAccount)), "", v1beta1.AccessKeyParameters{UserName: "app"}).start()
	s.edit("update", func(p *v1beta1.AccessKeyParameters) { p.Status = "Inactive" })
	s.delete("delete")
}

func rolePolicy(r *recorder) {
	newRole(r).provision()
	s := newResource(r, iam.RolePolicy(), iam.NewRolePolicyClient(r.aws(sandbox.DefaultAccount)), "monitor:metrics",
		v1beta1.RolePolicyParameters{RoleName: "monitor", Document: runtime.RawExtension{Raw: []byte(allow("logs:PutLogEvents"))}}).start()
	s.edit("update", func(p *v1beta1.RolePolicyParameters) { p.Document.Raw = []byte(allow("logs:*")) })
	s.delete("delete")
}

func roleAttachment(r *recorder) {
	newRole(r).provision()
	newResource(r, iam.RolePolicyAttachment(), iam.NewRolePolicyAttachmentClient(r.aws(sandbox.DefaultAccount)), "",
		v1beta1.RolePolicyAttachmentParameters{RoleName: "monitor", PolicyARN: readOnly}).start().delete("delete")
}

func userAttachment(r *recorder) {
	newUser(r).provision()
	newResource(r, iam.UserPolicyAttachment(), iam.NewUserPolicyAttachmentClient(r.aws(sandbox.DefaultAccount)), "",
		v1beta1.UserPolicyAttachmentParameters{UserName: "app", PolicyARN: readOnly}).start().delete("delete")
}
