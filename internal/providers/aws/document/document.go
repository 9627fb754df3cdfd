// Package document reads the policy language that IAM and KMS share, and compares policies by meaning.
package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/charset"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var rootARN = regexp.MustCompile(`^arn:[\w-]+:iam::(\d{12}):root$`)

// many is a JSON array, or one bare item.
type many[T any] []T

func (m *many[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return decodeStrictly(data, (*[]T)(m))
}

// conditionValue is a string, or a number or boolean, which IAM takes as its text.
type conditionValue string

func (v *conditionValue) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = conditionValue(data)
	return nil
}

// principals are by type, such as AWS or Service.
type principals map[string]many[string]

func (p *principals) UnmarshalJSON(data []byte) error {
	if string(data) == `"*"` {
		data = []byte(`{"AWS":"*"}`)
	}
	return json.Unmarshal(data, (*map[string]many[string])(p))
}

type statement struct {
	Sid, Effect             string
	Principal, NotPrincipal principals                                 `json:",omitempty"`
	Action, NotAction       many[string]                               `json:",omitempty"`
	Resource, NotResource   many[string]                               `json:",omitempty"`
	Condition               map[string]map[string]many[conditionValue] `json:",omitempty"`
}

type document struct {
	Version, ID string
	Statement   many[statement]
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Sendable drops what IAM refuses around a document. A byte order mark gets here when
// a template, such as Helm's .Files.Get, pastes a policy file into the manifest.
func Sendable(text string) *string { return new(strings.TrimSpace(charset.String(text))) }

func parse(text string) (d document, err error) {
	data := []byte(*Sendable(text))
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return d, err
	}
	return d, decodeStrictly(data, &d)
}

// Check refuses what cannot be compared. The rest of the grammar is IAM's to judge.
func Check(field, text string) error {
	d, err := parse(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count((*Sendable(text))[:syntax.Offset], "\n")
		return fmt.Errorf("spec.forProvider.%s is not valid JSON, at its line %d: %w", field, line, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("spec.forProvider.%s holds a JSON %s where a policy cannot have one: check its shape, and quote account ids", field, wrong.Value)
	}
	if err == nil && len(d.Statement) == 0 {
		err = errors.New("it has no Statement")
	}
	return aws.Wrap(err, "spec.forProvider.%s is not an IAM policy", field)
}

// Respell returns want if have means the same.
func Respell(want, have string) string {
	a, errA := parse(want)
	b, errB := parse(have)
	if errA == nil && errB == nil && a.version() == b.version() && a.ID == b.ID && slices.Equal(a.meaning(), b.meaning()) {
		return want
	}
	return have
}

// version fills in the default, as IAM does in a trust policy.
func (d document) version() string { return cmp.Or(d.Version, "2008-10-17") }

// meaning is the set of a document's statements, each in one fixed spelling.
func (d document) meaning() []string {
	statements := make([]string, len(d.Statement))
	for i, s := range d.Statement {
		s.Action, s.NotAction = setOf(s.Action, strings.ToLower), setOf(s.NotAction, strings.ToLower)
		s.Resource, s.NotResource = setOf(s.Resource, same), setOf(s.NotResource, same)
		for _, p := range []principals{s.Principal, s.NotPrincipal} {
			for typ, names := range p {
				p[typ] = setOf(names, func(name string) string { return rootARN.ReplaceAllString(name, "$1") })
			}
		}
		for _, tests := range s.Condition {
			for key, values := range tests {
				tests[key] = setOf(values, same)
			}
		}
		text, _ := json.Marshal(s) // Strings always encode.
		statements[i] = string(text)
	}
	return setOf(statements, same)
}

func same[T any](v T) T { return v }

func setOf[T ~string](items []T, spell func(T) T) []T {
	set := make([]T, len(items))
	for i, item := range items {
		set[i] = spell(item)
	}
	slices.Sort(set)
	return slices.Compact(set)
}
