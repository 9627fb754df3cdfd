package aws

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// maxPolicySize is IAM's limit for a managed policy, in characters other than white space.
	maxPolicySize = 6144
	// policyVersion is the one in which ${*} stands for an asterisk.
	policyVersion = "2012-10-17"
)

// policyText keeps IAM from reading a name's own characters as wildcards or variables.
var policyText = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}", kind.AnyText, "*", kind.AnyChar, "?")

type policyDocument struct {
	Version   string
	Statement []policyStatement
}

type policyStatement struct {
	Effect           string
	Action, Resource []string
	// Condition holds values by operator and key.
	Condition map[string]map[string]string `json:",omitempty"`
}

// Documents implements kind.Authority. It returns identity policies, each short enough to be a managed one.
func (Provider) Documents(_ string, needs []kind.Need) (documents []kind.Document) {
	current := policyDocument{Version: policyVersion}
	flush := func() {
		if len(current.Statement) > 0 {
			documents, current.Statement = append(documents, kind.Document{Text: encode(current)}), nil
		}
	}
	for _, s := range statementsOf(needs) {
		for rest := s.Resource; len(rest) > 0; {
			s.Resource = []string{}
			room, n := maxPolicySize-len(encode(policyDocument{policyVersion, append(slices.Clip(current.Statement), s)})), 0
			for ; n < len(rest); n++ {
				if room -= len(encode(rest[n])) + len(","); room < 0 {
					break
				}
			}
			if n == 0 && len(current.Statement) > 0 {
				flush()
				continue
			}
			n = max(n, 1) // A name that fits no policy is IAM's to refuse.
			s.Resource, rest = rest[:n], rest[n:]
			current.Statement = append(current.Statement, s)
		}
	}
	flush()
	return documents
}

func encode[T string | policyDocument](v T) []byte {
	text, _ := json.Marshal(v) // Strings always marshal.
	return text
}

// statementsOf gives one statement to the actions that have the same resources and condition.
func statementsOf(needs []kind.Need) (statements []policyStatement) {
	type use struct {
		action string
		only   kind.Condition
	}
	names := map[use][]string{}
	for _, n := range needs {
		names[use{n.Action, n.Only}] = append(names[use{n.Action, n.Only}], n.Name)
	}
	type scope struct {
		resources string
		only      kind.Condition
	}
	places := map[scope]int{}
	for _, u := range slices.SortedFunc(maps.Keys(names), func(a, b use) int {
		return cmp.Or(cmp.Compare(a.action, b.action), cmp.Compare(a.only.Key, b.only.Key), cmp.Compare(a.only.Value, b.only.Value))
	}) {
		s := policyStatement{Effect: "Allow"}
		for _, name := range withoutCovered(names[u]) {
			s.Resource = append(s.Resource, policyText.Replace(name))
		}
		if u.only != (kind.Condition{}) {
			s.Condition = map[string]map[string]string{u.only.Operator: {u.only.Key: policyText.Replace(u.only.Value)}}
		}
		key := scope{strings.Join(s.Resource, kind.AnyText), u.only}
		if _, exists := places[key]; !exists {
			places[key], statements = len(statements), append(statements, s)
		}
		statements[places[key]].Action = append(statements[places[key]].Action, u.action)
	}
	return statements
}

// withoutCovered sorts names, and drops those that another takes in with all of their type.
func withoutCovered(names []string) []string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	wide := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name != kind.AnyText && !strings.HasSuffix(name, ":"+kind.AnyText) && !strings.HasSuffix(name, "/"+kind.AnyText)
	})
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(wide, func(other string) bool { return other != name && covers(other, name) })
	})
}

// covers reports whether an ARN that ends in a wildcard matches all that another does.
func covers(wide, name string) bool {
	const parts = 6
	w, n := strings.SplitN(wide, ":", parts), strings.SplitN(name, ":", parts)
	if len(w) < parts || len(n) < parts {
		return wide == kind.AnyText
	}
	for i := range parts - 1 {
		if w[i] != n[i] && w[i] != kind.AnyText {
			return false
		}
	}
	return strings.HasPrefix(n[parts-1], strings.TrimSuffix(w[parts-1], kind.AnyText))
}
