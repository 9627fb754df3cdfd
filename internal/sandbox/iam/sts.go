package iam

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// AccessRole exists in every account, may do anything, and trusts every caller
// and web identity. Only STS knows it, and a role of that name made in IAM replaces it.
const AccessRole = "OrganizationAccountAccessRole"

const (
	minSession    = 900
	trustEveryone = `{"Statement":{"Effect":"Allow","Action":"sts:*","Principal":{"AWS":"*","Federated":"*"}}}`
)

var externalIDPattern = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)

func denied(format string, args ...any) error {
	return sim.Errorf(http.StatusForbidden, "AccessDenied", format, args...)
}

func (s *Service) handleSessions() {
	query.Handle(&s.STS, s.callerIdentity)
	query.Handle(&s.STS, s.assumeRole)
	query.Handle(&s.STS, s.assumeRoleWithWebIdentity)
}

// signer returns the credentials that signed a request; they are empty for a key that the sandbox did not issue.
func (s *Service) signer(c sim.Caller) sim.Credentials {
	return *cmp.Or(s.world.Keys().Get("", c.AccessKey), &sim.Credentials{})
}

func requireSignature(r *sim.Request) error {
	if r.Account == "" {
		return sim.Errorf(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	}
	return nil
}

func (s *Service) callerIdentity(r *sim.Request, _ *sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, error) {
	return &sts.GetCallerIdentityOutput{Account: &r.Account, Arn: &r.ARN, UserId: new(cmp.Or(s.signer(r.Caller).UserID, r.Account))}, requireSignature(r)
}

func (s *Service) assumeRole(r *sim.Request, in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
	callerRole := s.signer(r.Caller).RoleARN
	switch err := requireSignature(r); {
	case err != nil:
		return nil, err
	case in.ExternalId != nil && !externalIDPattern.MatchString(*in.ExternalId), len(in.Tags) > sim.MaxTags:
		return nil, invalid("The external id is malformed, or there are more than %d session tags.", sim.MaxTags)
	case callerRole != "" && aws.ToInt32(in.DurationSeconds) > hour:
		return nil, invalid("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	actions := []string{"sts:AssumeRole"}
	if len(in.Tags) > 0 {
		actions = append(actions, "sts:TagSession")
	}
	if in.SourceIdentity != nil {
		actions = append(actions, "sts:SetSourceIdentity")
	}
	names := []string{"*", r.ARN, r.GlobalARN("iam", "root"), callerRole}
	user, credentials, err := s.startSession(r, in.RoleArn, in.RoleSessionName, in.DurationSeconds, actions, func(st statement) bool {
		return st.takesExternalID(aws.ToString(in.ExternalId)) &&
			slices.ContainsFunc(st.Principal["AWS"], func(name string) bool { return slices.Contains(names, name) })
	})
	return &sts.AssumeRoleOutput{AssumedRoleUser: user, Credentials: credentials, SourceIdentity: in.SourceIdentity}, err
}

// assumeRoleWithWebIdentity takes any token as proof of any identity provider.
func (s *Service) assumeRoleWithWebIdentity(r *sim.Request, in *sts.AssumeRoleWithWebIdentityInput) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	if len(aws.ToString(in.WebIdentityToken)) < 4 {
		return nil, sim.Errorf(http.StatusBadRequest, "InvalidIdentityToken", "The web identity token is too short.")
	}
	user, credentials, err := s.startSession(r, in.RoleArn, in.RoleSessionName, in.DurationSeconds, []string{"sts:AssumeRoleWithWebIdentity"},
		func(st statement) bool { return len(st.Principal["Federated"]) > 0 })
	return &sts.AssumeRoleWithWebIdentityOutput{AssumedRoleUser: user, Credentials: credentials}, err
}

// trustingRole returns the role that an ARN names, if its trust policy allows all the actions.
func (s *Service) trustingRole(target arn.ARN, actions []string, applies func(statement) bool) *principal {
	role := s.roles.Get(target.AccountID, baseName(target.Resource))
	if role == nil && s.isImplied(target.String()) {
		role = &principal{Name: path.Base(target.Resource), ID: "AROA" + target.AccountID, ARN: target.String(), Trust: trustEveryone, MaxSession: maxSession}
	}
	if role == nil || !strings.EqualFold(role.ARN, target.String()) || !s.world.Reached(role.Usable) {
		return nil
	}
	trust, _ := parseDocument(role.Trust, true) // It was checked when it was stored.
	if slices.ContainsFunc(actions, func(action string) bool { return !allows(trust.Statements, action, applies) }) {
		return nil
	}
	return role
}

func (s *Service) startSession(r *sim.Request, roleARN, name *string, duration *int32, actions []string, applies func(statement) bool) (*types.AssumedRoleUser, *types.Credentials, error) {
	target, err := arn.Parse(aws.ToString(roleARN))
	if err = cmp.Or(err, checkName(aws.ToString(name), 64)); err != nil {
		return nil, nil, err
	}
	role := s.trustingRole(target, actions, applies)
	if role == nil {
		return nil, nil, denied("%s is not authorized to perform %s on %s", cmp.Or(r.ARN, "The web identity"), strings.Join(actions, ", "), target)
	}
	seconds := *cmp.Or(duration, new(int32(hour)))
	if seconds < minSession || seconds > role.MaxSession {
		return nil, nil, invalid("DurationSeconds must be from %d to the role's MaxSessionDuration, %d.", minSession, role.MaxSession)
	}
	if !role.Created.IsZero() {
		role.LastUsed.LastUsedDate, role.LastUsed.Region = new(s.world.Now().Truncate(time.Second)), new(cmp.Or(r.Region, "us-east-1"))
		s.roles.Put(target.AccountID, role.key(), role)
	}
	c := s.world.Issue(sim.Credentials{
		Account: target.AccountID, RoleARN: role.ARN, UserID: role.ID + ":" + *name, Expires: s.world.Now().Add(time.Duration(seconds) * time.Second),
		ARN: arn.ARN{Partition: target.Partition, Service: "sts", AccountID: target.AccountID, Resource: "assumed-role/" + role.Name + "/" + *name}.String(),
	})
	return &types.AssumedRoleUser{Arn: &c.ARN, AssumedRoleId: &c.UserID},
		&types.Credentials{AccessKeyId: &c.AccessKeyID, SecretAccessKey: &c.SecretAccessKey, SessionToken: &c.SessionToken, Expiration: &c.Expires}, nil
}
