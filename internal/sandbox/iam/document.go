package iam

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var accountPattern = regexp.MustCompile(`^\d{12}$`)

// list is a JSON array, or one bare item. It is written back in the shorter form.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]T)(l))
}

func (l list[T]) MarshalJSON() ([]byte, error) {
	if len(l) == 1 {
		return json.Marshal(l[0])
	}
	return json.Marshal([]T(l))
}

// principalSet holds principals by type. The bare "*" reads as everyone in AWS.
type principalSet map[string]list[string]

func (p *principalSet) UnmarshalJSON(data []byte) error {
	if string(data) == `"*"` {
		data = []byte(`{"AWS":"*"}`)
	}
	return json.Unmarshal(data, (*map[string]list[string])(p))
}

type statement struct {
	Sid                     *string `json:",omitempty"`
	Effect                  string
	Principal, NotPrincipal principalSet                                `json:",omitempty"`
	Action, NotAction       list[string]                                `json:",omitempty"`
	Resource, NotResource   list[string]                                `json:",omitempty"`
	Condition               map[string]map[string]list[json.RawMessage] `json:",omitempty"`
}

type document struct {
	Version    string          `json:",omitempty"`
	ID         string          `json:"Id,omitempty"`
	Statements list[statement] `json:"Statement"`
}

func malformed(format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, "MalformedPolicyDocument", format, args...)
}

func (s statement) hasPrincipal() bool { return len(s.Principal)+len(s.NotPrincipal) > 0 }

// decodeDocument reads a policy of any type.
func decodeDocument(text string) (document, error) {
	var d document
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil || decoder.More() || len(d.Statements) == 0 {
		return d, malformed("Syntax errors in policy.")
	}
	for _, s := range d.Statements {
		if (s.Effect != "Allow" && s.Effect != "Deny") || len(s.Action)+len(s.NotAction) == 0 {
			return d, malformed("Each statement needs an Effect of Allow or Deny, and an Action.")
		}
	}
	return d, nil
}

// parseDocument reads a trust policy, which has principals, or an identity policy, which has resources.
func parseDocument(text string, trust bool) (document, error) {
	d, err := decodeDocument(text)
	if err != nil {
		return d, err
	}
	for _, s := range d.Statements {
		if hasResource := len(s.Resource)+len(s.NotResource) > 0; s.hasPrincipal() != trust || hasResource == trust {
			return d, malformed("A trust policy has a Principal and no Resource; any other policy has the opposite.")
		}
	}
	return d, nil
}

// resolvePrincipals spells each account as its root. It returns the first role or user of the caller's account that is not known yet.
func (s *Service) resolvePrincipals(c sim.Caller, d document) (unknown string) {
	for _, st := range d.Statements {
		for i, name := range st.Principal["AWS"] {
			if accountPattern.MatchString(name) {
				st.Principal["AWS"][i] = sim.Caller{Account: name, Region: c.Region}.GlobalARN("iam", "root")
			}
			for _, t := range []principals{s.roles, s.users} {
				if !strings.HasPrefix(name, c.GlobalARN("iam", t.kind+"/")) {
					continue
				}
				if p := t.Get(c.Account, baseName(name)); p == nil || !s.world.Reached(p.Usable) {
					return name
				}
			}
		}
	}
	return ""
}

// trustPolicy checks a role's trust policy and returns it as IAM rewrites it.
func (s *Service) trustPolicy(c sim.Caller, text string) (string, error) {
	d, err := parseDocument(text, true)
	if err != nil {
		return "", err
	}
	if name := s.resolvePrincipals(c, d); name != "" {
		return "", malformed("Invalid principal in policy: %q", name)
	}
	if s.world.Awkward() {
		d.respell()
	}
	rewritten, err := json.Marshal(d)
	return string(rewritten), err
}

// respell changes all that IAM may change without changing the meaning.
func (d *document) respell() {
	d.Version = cmp.Or(d.Version, "2008-10-17")
	for i := range d.Statements {
		st := &d.Statements[i]
		st.Sid = cmp.Or(st.Sid, new(""))
		slices.Reverse(st.Action)
		slices.Reverse(st.Resource)
		for _, names := range st.Principal {
			slices.Reverse(names)
		}
		for _, tests := range st.Condition {
			for _, values := range tests {
				slices.Reverse(values)
				for j, v := range values {
					if v[0] != '"' {
						values[j], _ = json.Marshal(string(v)) // A string always marshals.
					}
				}
			}
		}
	}
}

// shownPolicy is a managed or an inline policy's document as a read returns it.
func (s *Service) shownPolicy(text string) *string {
	if d, err := parseDocument(text, false); err == nil && s.world.Awkward() {
		d.respell()
		respelt, _ := json.MarshalIndent(d, "", "    ") // It has just been read from JSON.
		text = string(respelt)
	}
	return encoded(text)
}

// encoded is how IAM returns a document: percent-encoded, spaces too.
func encoded(text string) *string { return new(strings.ReplaceAll(url.QueryEscape(text), "+", "%20")) }

func (s statement) covers(action string) bool {
	matches := func(pattern string) bool {
		ok, err := path.Match(strings.ToLower(pattern), strings.ToLower(action))
		return ok && err == nil
	}
	if len(s.NotAction) > 0 {
		return !slices.ContainsFunc(s.NotAction, matches)
	}
	return slices.ContainsFunc(s.Action, matches)
}

// takesExternalID applies the one condition that the sandbox evaluates in a trust policy.
func (s statement) takesExternalID(id string) bool {
	for key, values := range s.Condition["StringEquals"] {
		if strings.EqualFold(key, "sts:ExternalId") {
			return slices.ContainsFunc(values, func(raw json.RawMessage) bool {
				var wanted string
				return json.Unmarshal(raw, &wanted) == nil && wanted == id
			})
		}
	}
	return true
}

// allows reports whether, of the statements that apply to an action, some allow it and none denies it.
func allows(statements []statement, action string, applies func(statement) bool) bool {
	allowed := false
	for _, s := range statements {
		if s.covers(action) && applies(s) {
			if s.Effect == "Deny" {
				return false
			}
			allowed = true
		}
	}
	return allowed
}
