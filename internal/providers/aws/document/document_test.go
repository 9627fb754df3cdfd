package document

import (
	"strings"
	"testing"
)

func policyOf(statements string) string {
	return `{"Version": "2012-10-17", "Statement": ` + statements + `}`
}

func TestDocumentsCompareByMeaning(t *testing.T) {
	const (
		read  = `{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::a/*"}`
		write = `{"Effect": "Allow", "Action": "s3:PutObject", "Resource": "*"}`
	)
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"one statement, bare or listed": {read, "[" + read + "]", true},
		"order of statements":           {"[" + read + "," + write + "]", "[" + write + "," + read + "]", true},
		"order and case of actions":     {`{"Action": ["s3:a", "s3:B"]}`, `{"Action": ["S3:b", "s3:a", "s3:a"]}`, true},
		"an empty Sid":                  {`{"Sid": "", "Action": "*"}`, `{"Action": ["*"]}`, true},
		"an account and its root":       {`{"Principal": {"AWS": "012345678901"}}`, `{"Principal": {"AWS": ["arn:aws-cn:iam::012345678901:root"]}}`, true},
		"everyone":                      {`{"Principal": "*"}`, `{"Principal": {"AWS": "*"}}`, true},
		"quoted condition values":       {`{"Condition": {"Bool": {"k": true, "n": 10}}}`, `{"Condition": {"Bool": {"n": ["10"], "k": "true"}}}`, true},

		"case of resources":    {read, strings.Replace(read, ":::a", ":::A", 1), false},
		"effect":               {read, strings.Replace(read, "Allow", "Deny", 1), false},
		"NotAction":            {read, strings.Replace(read, "Action", "NotAction", 1), false},
		"a further statement":  {read, "[" + read + "," + write + "]", false},
		"a Sid":                {`{"Sid": "a"}`, `{"Sid": "b"}`, false},
		"type of principal":    {`{"Principal": {"Service": "a"}}`, `{"Principal": {"Federated": "a"}}`, false},
		"a condition":          {`{"Condition": {"StringEquals": {"k": "a"}}}`, `{"Condition": {"StringEquals": {"k": "A"}}}`, false},
		"a field we never saw": {`{"Action": "*"}`, `{"Action": "*", "Unless": "x"}`, false},
	} {
		want, have := policyOf(c.a), policyOf(c.b)
		if same := Respell(want, have) == want; same != c.same {
			t.Errorf("%s: the same is %t, want %t", name, same, c.same)
		}
	}
}

func TestAMissingVersionIsTheOlderOne(t *testing.T) {
	const bare = `{"Statement": {"Action": "*"}}`
	current := policyOf(`{"Action": "*"}`)
	if Respell(bare, strings.Replace(current, "2012", "2008", 1)) != bare || Respell(bare, current) == bare {
		t.Error("a document without a Version must equal one of 2008-10-17, and no other")
	}
}

func TestDocumentAsAnEditorSavesItIsTheSame(t *testing.T) {
	clean := policyOf(`{"Action": "*"}`)
	saved := "\uFEFF\r\n" + strings.ReplaceAll(clean, ", ", ",\r\n") + "\r\n"
	if err := Check("document", saved); err != nil || Respell(saved, clean) != saved {
		t.Errorf("the saved form differs from the clean one; error: %v", err)
	}
}

func TestBadDocumentsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"Statement\": [\n{},\n]}": "not valid JSON, at its line 4",
		policyOf(`{}`) + "}":           "not valid JSON",
		" ":                            "not valid JSON",
		`{"Version": "2012-10-17"}`:    "no Statement",
		policyOf(`{"Actions": "*"}`):   `unknown field "Actions"`,
		policyOf(`{"Principal": {"AWS": 123456789012}}`): "quote account ids",
	} {
		if err := Check("document", text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "spec.forProvider.document") {
			t.Errorf("%s: got %v, want the field and %q", text, err, want)
		}
	}
}
