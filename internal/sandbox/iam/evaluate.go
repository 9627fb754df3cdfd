package iam

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// variablesVersion is the first version of the policy language in which ${*} is an asterisk.
const variablesVersion = "2012-10-17"

// Allows reports whether some identity policies, taken together, pass a check. One that IAM would refuse is an error.
func Allows(policies []string, check sim.Check) (bool, error) {
	documents, err := parsePolicies(policies)
	return err == nil && permits(documents, check), err
}

func parsePolicies(texts []string) (documents []document, err error) {
	for _, text := range texts {
		d, err := parseDocument(text, false)
		if err != nil {
			return nil, err
		}
		if len(strings.Join(strings.Fields(text), "")) > maxPolicySize {
			return nil, conflict("LimitExceeded", "Cannot exceed quota for PolicySize: %d", maxPolicySize)
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// permits reports whether some statement allows a check and none denies it.
func permits(documents []document, check sim.Check) bool {
	allowed := false
	for _, d := range documents {
		for _, s := range d.Statements {
			if s.covers(check.Action) && s.reaches(check, d.Version == variablesVersion) {
				if s.Effect == "Deny" {
					return false
				}
				allowed = true
			}
		}
	}
	return allowed
}

func (s statement) reaches(check sim.Check, variables bool) bool {
	names := func(pattern string) bool { return matchARN(pattern, check.Resource, variables) }
	if slices.ContainsFunc(s.NotResource, names) || (len(s.NotResource) == 0 && !slices.ContainsFunc(s.Resource, names)) {
		return false
	}
	for operator, keys := range s.Condition {
		for key, values := range keys {
			got, present := check.Context[strings.ToLower(key)]
			if !holds(operator, values, got, present, variables) {
				return false
			}
		}
	}
	return true
}

// holds evaluates Bool and the string and ARN operators, on keys that have one value. Any other operator is false.
func holds(operator string, values []json.RawMessage, got string, present, variables bool) bool {
	operator, ifExists := strings.CutSuffix(operator, "IfExists")
	operator, forAll := strings.CutPrefix(operator, "ForAllValues:")
	operator, forAny := strings.CutPrefix(operator, "ForAnyValue:")
	negated := strings.Contains(operator, "Not")
	if !present {
		return ifExists || forAll || (negated && !forAny)
	}
	var test func(pattern string) bool
	switch strings.Replace(operator, "Not", "", 1) {
	case "Bool":
		return slices.ContainsFunc(values, func(raw json.RawMessage) bool { return strings.Trim(string(raw), `"`) == got })
	case "StringEquals":
		test = func(pattern string) bool { return match(tokens(pattern, false, variables), []rune(got)) }
	case "StringLike":
		test = func(pattern string) bool { return match(tokens(pattern, true, variables), []rune(got)) }
	case "ArnEquals", "ArnLike":
		test = func(pattern string) bool { return matchARN(pattern, got, variables) }
	default:
		return false
	}
	return negated != slices.ContainsFunc(values, func(raw json.RawMessage) bool {
		var pattern string
		return json.Unmarshal(raw, &pattern) == nil && test(pattern)
	})
}

// matchARN compares each of an ARN's six parts on its own.
func matchARN(pattern, name string, variables bool) bool {
	const parts = 6
	want, got := strings.SplitN(pattern, ":", parts), strings.SplitN(name, ":", parts)
	if len(want) < parts || len(got) < parts {
		want, got = []string{pattern}, []string{name}
	}
	return slices.EqualFunc(want, got, func(pattern, part string) bool { return match(tokens(pattern, true, variables), []rune(part)) })
}

// The tokens of a pattern that are no character.
const (
	anyText rune = -1 - iota
	anyChar
	// unsetVariable matches nothing. The sandbox gives no policy variable a value.
	unsetVariable
)

func tokens(pattern string, wildcards, variables bool) (out []rune) {
	for text := []rune(pattern); len(text) > 0; text = text[1:] {
		token := text[0]
		switch end := slices.Index(text, '}'); {
		case variables && end > 1 && string(text[:2]) == "${":
			if token = unsetVariable; end == 3 && strings.ContainsRune("*?$", text[2]) {
				token = text[2]
			}
			text = text[end:]
		case wildcards && token == '*':
			token = anyText
		case wildcards && token == '?':
			token = anyChar
		}
		out = append(out, token)
	}
	return out
}

// match goes back only to the latest anyText, so its time is at most the product of the lengths.
func match(pattern, text []rune) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == anyText:
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == anyChar || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[p:], func(token rune) bool { return token != anyText })
}
