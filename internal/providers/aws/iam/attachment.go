package iam

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	roleAttachmentSpec   = v1beta1.RolePolicyAttachmentParameters
	roleAttachmentStatus = v1beta1.RolePolicyAttachmentObservation
	userAttachmentSpec   = v1beta1.UserPolicyAttachmentParameters
	userAttachmentStatus = v1beta1.UserPolicyAttachmentObservation
)

// attachment is a role's or user's name, and a policy's ARN.
type attachment struct{ name, policy string }

// id is empty while a reference has yet to supply a part.
func (a attachment) id() string {
	if a.name == "" || a.policy == "" {
		return ""
	}
	return a.name + "/" + a.policy
}

// parseAttachment returns the attachment that an id names. Early versions of provider-aws wrote ids that name none.
func parseAttachment(id string) (a attachment, names bool) {
	name, policy, names := strings.Cut(id, "/arn:")
	return attachment{name, "arn:" + policy}, names
}

func (a attachment) check(id, namePath string) error {
	if err := cmp.Or(aws.CheckExpanded(namePath, a.name), aws.CheckExpanded("policyArn", a.policy)); err != nil {
		return err
	}
	if a.policy != "" && !policyARN.MatchString(a.policy) {
		return fmt.Errorf("policyArn: %q is no policy's ARN, such as arn:aws:iam::111122223333:policy/NAME", a.policy)
	}
	if named, names := parseAttachment(id); names && (!namePattern.MatchString(named.name) || !policyARN.MatchString(named.policy)) {
		return fmt.Errorf("the external name %q names no attachment: give the role's or user's name, a slash and the policy's ARN", id)
	}
	return nil
}

// checkNew refuses an id that names another attachment than this one.
func (a attachment) checkNew(id string) error {
	if named, names := parseAttachment(id); names && !strings.EqualFold(named.id(), a.id()) {
		return kind.Invalid.Errorf("the attachment cannot change from %q to %q: restore the old values or create a new object", named.id(), a.id())
	}
	return nil
}

func roleAttachmentOf(p roleAttachmentSpec) attachment { return attachment{p.RoleName, p.PolicyARN} }
func userAttachmentOf(p userAttachmentSpec) attachment { return attachment{p.UserName, p.PolicyARN} }

// IAM ignores the letter case of names.
func roleIdentity(name string) string { return "role/" + strings.ToLower(name) }
func userIdentity(name string) string { return "user/" + strings.ToLower(name) }

// RolePolicyAttachment defines the RolePolicyAttachment kind.
func RolePolicyAttachment() kind.Definition[roleAttachmentSpec, roleAttachmentStatus] {
	return kind.Definition[roleAttachmentSpec, roleAttachmentStatus]{
		UngroupedMark: true,
		Name:          func(want roleAttachmentSpec) string { return roleAttachmentOf(want).id() },
		Validate:      func(id string, want roleAttachmentSpec) error { return roleAttachmentOf(want).check(id, "roleName") },
		CheckNewID:    func(id string, want roleAttachmentSpec) error { return roleAttachmentOf(want).checkNew(id) },
		Grants:        func(_ string, want roleAttachmentSpec) string { return roleIdentity(want.RoleName) },
		Ties: func(want roleAttachmentSpec, _ *kind.Remote[roleAttachmentSpec, roleAttachmentStatus], _ kind.Delta[roleAttachmentSpec]) []kind.Tie {
			return []kind.Tie{aws.ToRole.Tie("roleName", kind.AddsTo, want.RoleName)}
		},
		CostlyList:  true,
		Permissions: attachmentPermissions("Role", "role", roleAttachmentOf),
	}
}

// UserPolicyAttachment defines the UserPolicyAttachment kind.
func UserPolicyAttachment() kind.Definition[userAttachmentSpec, userAttachmentStatus] {
	return kind.Definition[userAttachmentSpec, userAttachmentStatus]{
		UngroupedMark: true,
		Name:          func(want userAttachmentSpec) string { return userAttachmentOf(want).id() },
		Validate:      func(id string, want userAttachmentSpec) error { return userAttachmentOf(want).check(id, "userName") },
		CheckNewID:    func(id string, want userAttachmentSpec) error { return userAttachmentOf(want).checkNew(id) },
		Grants:        func(_ string, want userAttachmentSpec) string { return userIdentity(want.UserName) },
		Ties: func(want userAttachmentSpec, _ *kind.Remote[userAttachmentSpec, userAttachmentStatus], _ kind.Delta[userAttachmentSpec]) []kind.Tie {
			return []kind.Tie{aws.ToUser.Tie("userName", kind.AddsTo, want.UserName)}
		},
		CostlyList:  true,
		Permissions: attachmentPermissions("User", "user", userAttachmentOf),
	}
}

// NewRolePolicyAttachmentClient reaches the policies that are attached to the account's roles.
func NewRolePolicyAttachmentClient(s *aws.Session) kind.Client[roleAttachmentSpec, roleAttachmentStatus] {
	return attachmentClient[roleAttachmentSpec, roleAttachmentStatus]{
		holders: roleClient{aws.Client(s, iam.NewFromConfig)}, wanted: roleAttachmentOf,
		describe: func(a attachment) (roleAttachmentSpec, roleAttachmentStatus) {
			return roleAttachmentSpec{RoleName: a.name, PolicyARN: a.policy}, roleAttachmentStatus{AttachedPolicyARN: a.policy}
		},
	}
}

// NewUserPolicyAttachmentClient reaches the policies that are attached to the account's users.
func NewUserPolicyAttachmentClient(s *aws.Session) kind.Client[userAttachmentSpec, userAttachmentStatus] {
	return attachmentClient[userAttachmentSpec, userAttachmentStatus]{
		holders: userClient{aws.Client(s, iam.NewFromConfig)}, wanted: userAttachmentOf,
		describe: func(a attachment) (userAttachmentSpec, userAttachmentStatus) {
			return userAttachmentSpec{UserName: a.name, PolicyARN: a.policy}, userAttachmentStatus{AttachedPolicyARN: a.policy}
		},
	}
}

// holders are the roles, or the users. The reads return ErrNotFound if the named one is gone.
type holders interface {
	names(ctx context.Context) ([]string, error)
	mark(ctx context.Context, name string) (kind.Mark, error)
	attached(ctx context.Context, name string) ([]string, error)
	// listed is attached and mark from the account's list, if that has the holder.
	listed(ctx context.Context, name string) (arns []string, mark kind.Mark, has bool, err error)
	attach(ctx context.Context, name, arn string) error
	detach(ctx context.Context, name, arn string) error
}

func policyARNs(policies []types.AttachedPolicy) []string {
	arns := make([]string, len(policies))
	for i, p := range policies {
		arns[i] = sdk.ToString(p.PolicyArn)
	}
	return arns
}

type attachmentClient[P, O any] struct {
	holders  holders
	wanted   func(P) attachment
	describe func(attachment) (P, O)
}

// named returns the attachment that an id names or, if it names none, that the spec does.
func (c attachmentClient[P, O]) named(id string, want P) attachment {
	if a, names := parseAttachment(id); names {
		return a
	}
	return c.wanted(want)
}

func (c attachmentClient[P, O]) Get(ctx context.Context, id string, want P) (kind.Remote[P, O], error) {
	a := c.named(id, want)
	if a.id() == "" {
		return kind.Remote[P, O]{}, kind.Invalid.Errorf("%q names no attachment: give the role's or user's name, a slash and the policy's ARN", id)
	}
	// IAM has no call for one attachment, so the whole list of the one holder is the proof.
	rows, err := c.rows(ctx, a.name, func(arn string) bool { return strings.EqualFold(arn, a.policy) })
	if err != nil {
		return kind.Remote[P, O]{}, err
	}
	return rows[0], nil
}

func (c attachmentClient[P, O]) List(ctx context.Context) iter.Seq2[kind.Remote[P, O], error] {
	return expand(ctx, c.holders.names, func(name string) ([]kind.Remote[P, O], error) {
		return c.rows(ctx, name, func(string) bool { return true })
	})
}

// rows returns the holder's attachments that keep accepts, or ErrNotFound if there are none.
func (c attachmentClient[P, O]) rows(ctx context.Context, name string, keep func(arn string) bool) ([]kind.Remote[P, O], error) {
	arns, err := c.holders.attached(ctx, name)
	if err != nil {
		return nil, err
	}
	if arns = slices.DeleteFunc(arns, func(arn string) bool { return !keep(arn) }); len(arns) == 0 {
		return nil, kind.ErrNotFound
	}
	mark, err := c.holders.mark(ctx, name)
	rows := make([]kind.Remote[P, O], len(arns))
	for i, arn := range arns {
		rows[i] = c.observe(attachment{name, arn}, mark)
	}
	return rows, err
}

func (c attachmentClient[P, O]) observe(a attachment, mark kind.Mark) kind.Remote[P, O] {
	r := kind.Remote[P, O]{ID: a.id(), Mark: mark, Phase: kind.Available, Details: map[string]string{"policyArn": a.policy}}
	r.Have, r.Status = c.describe(a)
	return r
}

func (c attachmentClient[P, O]) Create(ctx context.Context, r kind.Request[P]) (kind.Result, error) {
	a := c.wanted(r.Want)
	return kind.Result{}, aws.Wrap(c.holders.attach(ctx, a.name, a.policy), "attach %s to %q", a.policy, a.name)
}

// Update has nothing to send: no field of an attachment can change.
func (attachmentClient[P, O]) Update(context.Context, kind.Request[P], kind.Remote[P, O], kind.Delta[P]) (kind.Result, error) {
	return kind.Result{}, nil
}

func (c attachmentClient[P, O]) Delete(ctx context.Context, _ kind.Request[P], have kind.Remote[P, O]) (kind.Result, error) {
	a := c.wanted(have.Have)
	return kind.Result{}, missing(c.holders.detach(ctx, a.name, a.policy), "detach %s from %q", a.policy, a.name)
}
