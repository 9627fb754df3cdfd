package document

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Answer is what a policy alone can tell of a request. The lesser of two is their "and", and the greater their "or".
type Answer int

// The answers.
const (
	No Answer = iota
	// Maybe depends on something that only AWS knows, such as a source address or a role's path.
	Maybe
	Yes
)

func answer(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

func (a Answer) not() Answer { return Yes - a }

// Request is a direct call on the resource that has a policy.
type Request struct {
	// Caller is the ARN that STS gives the identity.
	Caller arn.ARN
	Action string
	// Resource is the resource's ARN, or empty if it has yet to be made.
	Resource string
}

// Admits evaluates a resource's policy. One that admits an account leaves the rest to that account's IAM policies.
func Admits(text string, r Request) (Answer, error) {
	d, err := parse(text)
	allowed, denied := No, No
	for _, s := range d.Statement {
		if applies := min(s.coversAction(r), s.coversResource(r), s.coversCaller(r), s.conditionsHold(r)); s.Effect == "Deny" {
			denied = max(denied, applies)
		} else if s.Effect == "Allow" {
			allowed = max(allowed, applies)
		}
	}
	return min(allowed, denied.not()), err
}

func like(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matches, _ := regexp.MatchString("(?s)^"+expression+"$", text) // It is all quoted.
	return matches
}

// listed evaluates an element such as Action together with its opposite, such as NotAction.
func listed(names, allBut []string, matches func(string) bool) Answer {
	if len(allBut) > 0 {
		return answer(!slices.ContainsFunc(allBut, matches))
	}
	return answer(slices.ContainsFunc(names, matches))
}

func (s statement) coversAction(r Request) Answer {
	return listed(s.Action, s.NotAction, func(pattern string) bool { return like(strings.ToLower(pattern), strings.ToLower(r.Action)) })
}

func (s statement) coversResource(r Request) Answer {
	covers := listed(s.Resource, s.NotResource, func(pattern string) bool { return like(pattern, r.Resource) })
	if r.Resource == "" && len(s.Resource) > 0 && covers == No {
		return Maybe
	}
	return covers
}

func (s statement) coversCaller(r Request) Answer {
	isCaller := func(name string) bool {
		return name == "*" || rootARN.ReplaceAllString(name, "$1") == r.Caller.AccountID || r.isCaller(name)
	}
	if len(s.NotPrincipal) == 0 {
		return listed(s.Principal["AWS"], nil, isCaller)
	}
	// To be left out, a caller has to be listed in every form that it has.
	return max(answer(!slices.ContainsFunc(s.NotPrincipal["AWS"], isCaller)), Maybe)
}

// isCaller also takes a session for its role. STS leaves out the role's path, and a name is unique without it.
func (r Request) isCaller(name string) bool {
	named, err := arn.Parse(name)
	if err != nil || named.AccountID != r.Caller.AccountID {
		return false
	}
	session, isSession := strings.CutPrefix(r.Caller.Resource, "assumed-role/")
	return named.Resource == r.Caller.Resource ||
		(isSession && strings.HasPrefix(named.Resource, "role/") && strings.EqualFold(path.Base(named.Resource), path.Dir(session)))
}

func (s statement) conditionsHold(r Request) Answer {
	all := Yes
	for operator, keys := range s.Condition {
		for key, values := range keys {
			all = min(all, r.holds(operator, strings.ToLower(key), values))
		}
	}
	return all
}

// holds knows the keys that say who calls, and that no service calls on its behalf.
func (r Request) holds(operator, key string, values []conditionValue) Answer {
	if !slices.Contains([]string{"StringEquals", "StringLike", "ArnEquals", "ArnLike"}, strings.Replace(operator, "Not", "", 1)) {
		return Maybe
	}
	matches := No
	for _, v := range values {
		switch value := string(v); {
		case key == "kms:viaservice":
		case strings.ContainsAny(value, "*?$"):
			matches = max(matches, Maybe)
		case key == "kms:calleraccount" || key == "aws:principalaccount":
			matches = max(matches, answer(value == r.Caller.AccountID))
		case key == "aws:principalarn":
			matches = max(matches, answer(r.isCaller(value)))
		default:
			return Maybe
		}
	}
	if strings.Contains(operator, "Not") {
		return matches.not()
	}
	return matches
}
