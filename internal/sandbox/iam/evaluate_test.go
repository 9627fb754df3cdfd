package iam

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestAPolicyIsEvaluatedByActionResourceAndCondition(t *testing.T) {
	const cluster = "arn:aws:rds:us-east-1:123456789012:cluster:"
	allow := func(resource, more string) string {
		return `{"Effect":"Allow","Action":"rds:Delete*","Resource":"` + resource + `"` + more + `}`
	}
	cases := map[string]struct {
		statements, name string
		want             bool
	}{
		"its own name":                  {allow(cluster+"orders", ""), "orders", true},
		"a longer name":                 {allow(cluster+"orders", ""), "orders-2", false},
		"any region":                    {allow("arn:aws:rds:*:*:cluster:o*s", ""), "orders", true},
		"another region":                {allow("arn:aws:rds:eu-*:*:cluster:*", ""), "orders", false},
		"one character":                 {allow(cluster+"order?", ""), "orders", true},
		"one character for two":         {allow(cluster+"orde?", ""), "orders", false},
		"an escaped asterisk":           {allow(cluster+"o${*}", ""), "orders", false},
		"an asterisk in the name":       {allow(cluster+"o${*}", ""), "o*", true},
		"a variable":                    {allow(cluster+"${aws:username}*", ""), "orders", false},
		"another action":                {`{"Effect":"Allow","Action":"rds:Describe*","Resource":"*"}`, "orders", false},
		"a denial":                      {allow("*", "") + `,{"Effect":"Deny","Action":"*","Resource":"` + cluster + `orders"}`, "orders", false},
		"a denial of all others":        {allow("*", "") + `,{"Effect":"Deny","Action":"*","NotResource":"` + cluster + `orders"}`, "orders", true},
		"a condition that holds":        {allow("*", `,"Condition":{"StringLike":{"Test:Team":["a","sh*"]}}`), "orders", true},
		"a wildcard in an exact test":   {allow("*", `,"Condition":{"StringEquals":{"test:team":"sh*"}}`), "orders", false},
		"a negated condition":           {allow("*", `,"Condition":{"StringNotEquals":{"test:team":"shop"}}`), "orders", false},
		"a key that the request lacks":  {allow("*", `,"Condition":{"StringEquals":{"test:other":"x"}}`), "orders", false},
		"a key that need not be in use": {allow("*", `,"Condition":{"StringEqualsIfExists":{"test:other":"x"}}`), "orders", true},
	}
	for name, c := range cases {
		check := sim.Check{Action: "rds:DeleteDBCluster", Resource: cluster + c.name, Context: map[string]string{"test:team": "shop"}}
		if got, err := Allows([]string{`{"Version":"2012-10-17","Statement":[` + c.statements + `]}`}, check); got != c.want || err != nil {
			t.Errorf("%s: got %t and %v, want %t", name, got, err, c.want)
		}
	}
	if _, err := Allows([]string{`{"Statement":` + allow(strings.Repeat("x", maxPolicySize), "") + `}`}, sim.Check{}); err == nil {
		t.Error("a policy over the limit was taken")
	}
}
