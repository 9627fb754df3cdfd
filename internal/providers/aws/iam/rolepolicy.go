package iam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

var inlineID = regexp.MustCompile(`^([\w+=,.@-]{1,64}:)?[\w+=,.@-]{1,128}$`)

type (
	inlineSpec    = v1beta1.RolePolicyParameters
	inlineStatus  = v1beta1.RolePolicyObservation
	inlineRemote  = kind.Remote[inlineSpec, inlineStatus]
	inlineRequest = kind.Request[inlineSpec]
)

// splitInline takes ROLE:POLICY, or the policy's name alone.
func splitInline(id string) (role, name string) {
	if role, name, qualified := strings.Cut(id, ":"); qualified {
		return role, name
	}
	return "", id
}

// RolePolicy defines the RolePolicy kind. An inline policy has no tags, so its role's mark stands for its own.
func RolePolicy() kind.Definition[inlineSpec, inlineStatus] {
	return kind.Definition[inlineSpec, inlineStatus]{
		Qualify: func(id string, want inlineSpec) string {
			role, name := splitInline(id)
			if role = cmp.Or(role, want.RoleName); role == "" {
				return ""
			}
			return role + ":" + name
		},
		Validate: func(id string, want inlineSpec) error {
			if id != "" && !inlineID.MatchString(id) {
				return fmt.Errorf("%q is no inline policy's name, which has up to 128 letters, digits and characters of _+=,.@-: rename the object or set crossplane.io/external-name", id)
			}
			return document.Check("document", string(want.Document.Raw))
		},
		CheckNewID: func(id string, want inlineSpec) error {
			if role, _ := splitInline(id); role != "" && namePattern.MatchString(want.RoleName) && !strings.EqualFold(role, want.RoleName) {
				return fmt.Errorf("the external name %q is of another role than %q: correct one of the two", id, want.RoleName)
			}
			return nil
		},
		Respell: func(want, have inlineSpec) inlineSpec {
			have.Document.Raw = []byte(document.Respell(string(want.Document.Raw), string(have.Document.Raw)))
			return have
		},
		Grants: func(_ string, want inlineSpec) string { return roleIdentity(want.RoleName) },
		Ties: func(want inlineSpec, _ *inlineRemote, _ kind.Delta[inlineSpec]) []kind.Tie {
			return []kind.Tie{aws.ToRole.Tie("roleName", kind.AddsTo, want.RoleName)}
		},
		CostlyList:  true,
		Permissions: inlinePermissions(),
	}
}

type inlineClient struct {
	api   *iam.Client
	roles roleClient
}

// NewRolePolicyClient reaches the inline policies of the account's roles.
func NewRolePolicyClient(s *aws.Session) kind.Client[inlineSpec, inlineStatus] {
	api := aws.Client(s, iam.NewFromConfig)
	return inlineClient{api, roleClient{api}}
}

func (c inlineClient) Get(ctx context.Context, id string, _ inlineSpec) (inlineRemote, error) {
	role, name := splitInline(id)
	if role == "" {
		return c.inAnyRole(ctx, name)
	}
	r, err := c.read(ctx, role, name)
	if err == nil {
		r.Mark, err = c.roles.mark(ctx, role)
	}
	return r, err
}

func (c inlineClient) read(ctx context.Context, role, name string) (inlineRemote, error) {
	out, err := c.api.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
	if err != nil {
		return inlineRemote{}, missing(err, "get the policy %q of role %q", name, role)
	}
	return observeInline(sdk.ToString(out.RoleName), sdk.ToString(out.PolicyName), out.PolicyDocument)
}

func observeInline(role, name string, encoded *string) (inlineRemote, error) {
	r := inlineRemote{ID: role + ":" + name, Phase: kind.Available, Have: inlineSpec{RoleName: role}, Status: inlineStatus{PolicyName: name, RoleName: role}}
	text, err := decodeDocument(encoded)
	r.Have.Document.Raw = []byte(text)
	return r, err
}

// inAnyRole is for an import that gives only the policy's name.
func (c inlineClient) inAnyRole(ctx context.Context, name string) (found inlineRemote, _ error) {
	for row, err := range c.list(ctx, func(other string) bool { return strings.EqualFold(other, name) }) {
		if err != nil {
			return found, err
		}
		if found.ID != "" {
			return found, kind.Invalid.Errorf("several roles have a policy %q: name one, such as %s or %s", name, found.ID, row.ID)
		}
		found = row
	}
	if found.ID == "" {
		return found, kind.ErrNotFound
	}
	return found, nil
}

func (c inlineClient) List(ctx context.Context) iter.Seq2[inlineRemote, error] {
	return c.list(ctx, func(string) bool { return true })
}

func (c inlineClient) list(ctx context.Context, keep func(name string) bool) iter.Seq2[inlineRemote, error] {
	return expand(ctx, c.roles.names, func(role string) (rows []inlineRemote, _ error) {
		names, err := c.roles.inline(ctx, role)
		if names = slices.DeleteFunc(names, func(name string) bool { return !keep(name) }); len(names) == 0 {
			return nil, err
		}
		mark, err := c.roles.mark(ctx, role)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			row, err := c.read(ctx, role, name)
			if row.Mark = mark; err == nil {
				rows = append(rows, row)
			} else if !errors.Is(err, kind.ErrNotFound) {
				return nil, err
			}
		}
		return rows, nil
	})
}

func (c inlineClient) Create(ctx context.Context, r inlineRequest) (kind.Result, error) {
	role, name := splitInline(r.ID)
	_, err := c.api.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &role, PolicyName: &name, PolicyDocument: document.Sendable(string(r.Want.Document.Raw))})
	return kind.Result{}, aws.Wrap(err, "put the policy %q into role %q", name, role)
}

func (c inlineClient) Update(ctx context.Context, r inlineRequest, _ inlineRemote, _ kind.Delta[inlineSpec]) (kind.Result, error) {
	return c.Create(ctx, r)
}

func (c inlineClient) Delete(ctx context.Context, r inlineRequest, _ inlineRemote) (kind.Result, error) {
	role, name := splitInline(r.ID)
	_, err := c.api.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &name})
	return kind.Result{}, missing(err, "delete the policy %q of role %q", name, role)
}
