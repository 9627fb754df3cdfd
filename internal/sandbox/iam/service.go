// Package iam simulates AWS IAM and STS: roles, users, managed and inline policies, access
// keys and role sessions.
package iam

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var (
	namePattern = regexp.MustCompile(`^[\w+=,.@-]+$`)
	pathPattern = regexp.MustCompile(`^/([!-~]{1,510}/)?$`)
)

// Service is the simulated IAM. Its tables are keyed by account and lower-case name.
type Service struct {
	query.API
	// STS issues sessions for the roles.
	STS query.API

	world    *sim.World
	roles    principals
	users    principals
	policies *sim.Table[policy]

	access
	implyRoles bool
}

// New adds IAM and STS to a world.
func New(w *sim.World) *Service {
	s := &Service{
		world:    w,
		roles:    principals{sim.NewTable[principal](w, "iam/roles").Lagging(), "role", "AROA"},
		users:    principals{sim.NewTable[principal](w, "iam/users").Lagging(), "user", "AIDA"},
		policies: sim.NewTable[policy](w, "iam/policies").Lagging(),
	}
	s.API = query.API{
		Service: "iam", Namespace: "https://iam.amazonaws.com/doc/2010-05-08/", InvalidCode: "ValidationError",
		IsList: func(operation string, _ url.Values) bool {
			return slices.Contains([]string{"ListRoles", "ListUsers", "ListPolicies", "GetAccountAuthorizationDetails"}, operation)
		},
	}
	s.STS = query.API{Service: "sts", Namespace: "https://sts.amazonaws.com/doc/2011-06-15/", InvalidCode: "ValidationError"}
	s.access = newAccess(w)
	s.handleRoles()
	s.handleUsers()
	s.handleKeys()
	s.handlePolicies()
	s.handleInlinePolicies()
	s.handleSessions()
	s.handleUnserved()
	query.Handle(&s.API, s.authorizationDetails)
	return s
}

func invalid(format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, "ValidationError", format, args...)
}

func conflict(code, format string, args ...any) error {
	return sim.Errorf(http.StatusConflict, code, format, args...)
}

func noSuchEntity(what, name string) error {
	return sim.Errorf(http.StatusNotFound, "NoSuchEntity", "The %s %s cannot be found.", what, name)
}

func checkName(name string, limit int) error {
	if len(name) > limit || !namePattern.MatchString(name) {
		return invalid("A name has 1 to %d letters, digits and characters of _+=,.@-", limit)
	}
	return nil
}

func checkPath(path string) error {
	if !pathPattern.MatchString(path) {
		return invalid("A path begins and ends with a slash, and holds only printable ASCII characters.")
	}
	return nil
}

// baseName is the table id of the entity that an ARN names.
func baseName(arn string) string { return strings.ToLower(arn[strings.LastIndex(arn, "/")+1:]) }

// page cuts a page from items that are sorted by key, and shows each.
func page[T, U any](r *sim.Request, items []T, key func(T) string, marker *string, size *int32, show func(T) U) ([]U, *string, error) {
	n := *cmp.Or(size, new(int32(100)))
	if n < 1 || n > 1000 {
		return nil, nil, invalid("MaxItems must be from 1 to 1000.")
	}
	items, next, err := sim.Page(r, items, key, aws.ToString(marker), int(n))
	shown := make([]U, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	if next == "" {
		return shown, nil, err
	}
	return shown, &next, err
}

func withoutTags(tags []types.Tag, keys ...string) []types.Tag {
	return slices.DeleteFunc(slices.Clone(tags), func(t types.Tag) bool { return slices.Contains(keys, *t.Key) })
}

func withTags(tags, added []types.Tag) ([]types.Tag, error) {
	for _, t := range added {
		key, value := aws.ToString(t.Key), aws.ToString(t.Value)
		if !sim.ValidTag(key, value) {
			return nil, invalid("The tag %q has a reserved prefix, an illegal character, or too long a key or value.", key)
		}
		tags = append(withoutTags(tags, key), types.Tag{Key: &key, Value: &value})
	}
	if len(tags) > sim.MaxTags {
		return nil, conflict("LimitExceeded", "An entity can have at most %d tags.", sim.MaxTags)
	}
	return tags, nil
}
