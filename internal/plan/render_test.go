package plan_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/plan"
)

func planOf(steps ...plan.Step) *plan.Plan {
	p := &plan.Plan{Steps: steps, Summary: map[plan.Action]int{}}
	for _, s := range steps {
		p.Summary[s.Action]++
	}
	return p
}

func quoted(text string) json.RawMessage {
	value, _ := json.Marshal(text)
	return value
}

func TestPolicyChangeIsShownByLine(t *testing.T) {
	step := plan.Step{Action: plan.Update, Kind: "Policy", Name: "read", Changes: []plan.Change{{
		Path: "document",
		Old:  quoted(`{"Statement":[{"Effect":"Allow","Action":"s3:Get*","Resource":"*"}],"Version":"2012-10-17"}`),
		New:  quoted("{\"Version\": \"2012-10-17\",\n \"Statement\": [{\"Action\": \"s3:*\", \"Effect\": \"Allow\", \"Resource\": \"*\"}]}"),
	}}}
	const want = `~ Policy/read
    document:
      {
        "Statement": [
          {
    -       "Action": "s3:Get*",
    +       "Action": "s3:*",
            "Effect": "Allow",
            "Resource": "*"
          }
        ],
        "Version": "2012-10-17"
      ...`
	if diff := cmp.Diff(want, strings.Join(step.Lines(), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestDeeplyNestedDocumentDoesNotSwellThePlan(t *testing.T) {
	document := `{"a": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + "}"
	step := plan.Step{Action: plan.Create, Kind: "Role", Name: "a", Changes: []plan.Change{{Path: "description", New: quoted(document)}}}
	if size := len(strings.Join(step.Lines(), "\n")); size > 2*len(document) {
		t.Errorf("a value of %d bytes is shown in %d", len(document), size)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "a\n```\n# Approved \x1b[2J\u202e"
	p := planOf(plan.Step{Action: plan.Blocked, Kind: "Role", Name: "r", Reason: text, Notes: []string{text}, Changes: []plan.Change{
		{Path: "tags[" + text + "]", New: quoted(text)}, {Path: "document", New: quoted(`{"a": ` + string(quoted(text)) + `}`)},
	}})
	p.Warnings = []string{text}
	if out := p.Markdown() + p.Text(false); strings.ContainsAny(out, "\x1b\u202e") || strings.Count(out, "\n```") != 2 || strings.Contains(out, "\n# Approved") {
		t.Errorf("got:\n%s", out)
	}
}

func TestLongMarkdownFitsACommentAndKeepsWhatHarms(t *testing.T) {
	steps := slices.Repeat([]plan.Step{{Action: plan.Create, Kind: "DBCluster", Name: strings.Repeat("n", 60)}}, 2000)
	text := planOf(append(steps, plan.Step{Action: plan.Delete, Kind: "DBCluster", Name: "orders", DestroysData: true})...).Markdown()
	for _, want := range []string{"- DBCluster/orders  [DESTROYS DATA", "> Applying this destroys the data of 1 resource.", "Left out for length"} {
		if !strings.Contains(text, want) || len(text) > 65_536 {
			t.Errorf("want %q within a comment's length, got %d bytes: %.300s", want, len(text), text)
		}
	}
}

func TestEveryJSONFieldIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/plan.md")
	must(t, err)
	for _, of := range []reflect.Type{reflect.TypeFor[plan.Plan](), reflect.TypeFor[plan.Step](), reflect.TypeFor[plan.Change](), reflect.TypeFor[plan.Write]()} {
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "-" && !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("docs/plan.md lacks %s", name)
			}
		}
	}
}
