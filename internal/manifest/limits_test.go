package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"

// numbered repeats text with its number in place of each §.
func numbered(text string, n int) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "§", fmt.Sprint(i)))
	}
	return all.String()
}

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	bomb := "apiVersion: v1\nkind: Namespace\nstatus:\n  m0: &m0 {name: a}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("  m%d: &m%[1]d {<<: [*m%d, *m%[2]d, *m%[2]d]}\n", i, i-1)
	}
	nested := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	for name, c := range map[string]struct{ text, limit string }{
		"merges that multiply":    {bomb + "metadata: *m39\n", "1536 KiB"},
		"a merge of itself":       {"apiVersion: v1\nkind: Namespace\nmetadata: &m {<<: *m}\n", "1536 KiB"},
		"a large value":           {namespace + "  labels: {a: " + strings.Repeat("a", manifest.MaxObjectBytes) + "}", "1536 KiB"},
		"a large value, late":     {"# " + strings.Repeat("a", 2*manifest.MaxObjectBytes) + "\n---\n" + namespace + "  labels: {a: " + strings.Repeat("a", manifest.MaxObjectBytes) + "}", "1536 KiB"},
		"a large value, repeated": {"- &o {apiVersion: v1, kind: Namespace, metadata: {name: " + strings.Repeat("a", 1<<20) + "}}\n" + strings.Repeat("- *o\n", 200), "128 MiB"},
		"small values, repeated":  {"- &o {apiVersion: v1, kind: Namespace, metadata: {finalizers: [" + strings.Repeat("a,", 4000) + "]}}\n" + strings.Repeat("- *o\n", 2001), "8000000 keys and values"},
		"objects in a list":       {"- &o {apiVersion: v1, kind: Namespace}\n" + strings.Repeat("- *o\n", manifest.MaxObjects), "50000 objects"},
		"objects in a flow list":  {"[&o {apiVersion: v1, kind: Namespace}" + strings.Repeat(", *o", manifest.MaxObjects) + "]", "50000 objects"},
		"documents":               {strings.Repeat("---\n"+namespace, manifest.MaxObjects+1), "50000 objects"},
		"JSON objects":            {strings.Repeat("{}", manifest.MaxObjects+1), "50000 objects"},
		"entries":                 {"[" + strings.Repeat("a,", manifest.MaxEntries+1) + "]", "3000000 lines"},
		"lines that end in CR":    {strings.Repeat("\r", manifest.MaxEntries+2), "3000000 lines"},
		"nested flow lists":       {"[" + strings.Repeat(nested+",", 6001) + "]", "6000000 brackets"},
		"nested block lists":      {strings.Repeat(strings.Repeat("- ", 1000)+"\n", 6001), "6000000 brackets"},
		"one dense document":      {namespace + "status: [" + strings.Repeat(nested+",", 1500) + "]", "1000000 marks"},
		"a list in an object":     {namespace + "  finalizers: [" + strings.Repeat("a,", manifest.MaxListItems+1) + "]", "5000 entries"},
		"bytes":                   {strings.Repeat("a", manifest.MaxBytes+1), "64 MiB"},
	} {
		if _, _, err := load(c.text); err == nil || !strings.Contains(err.Error(), "exceeds the limit of "+c.limit) {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestInputAtALimitIsRead(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"lines":  namespace + strings.Repeat("\n", manifest.MaxEntries-4),
		"list":   namespace + "  finalizers: [" + numbered("a/f§,", manifest.MaxListItems) + "]",
		"object": namespace + "  labels:\n" + numbered("    k§: ''\n", 120_000),
	} {
		if _, _, err := load(text); err != nil {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestProblemsAreFewAndShortHoweverBadTheInput(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"many objects": strings.Repeat("---\nhello\n", 5000),
		"many fields":  namespace + numbered("unknown§: a\n", 5000),
		"many labels":  namespace + "  labels:\n" + numbered("    '§ ': a\n", 5000),
	} {
		_, _, err := load(text)
		if problems, _ := errors.AsType[manifest.Problems](err); !problems.Cut() || len(problems) > manifest.MaxProblems+1 {
			t.Errorf("%s: got %d problems: %.200v", name, len(problems), err)
		}
	}
	if _, _, err := load(strings.Replace(namespace, "name: a", "name: "+strings.Repeat("A", 1<<20), 1)); err == nil || len(err.Error()) > 10_000 {
		t.Errorf("a long name gave %.200v", err)
	}
}

// longFiles returns one text in each form that is cut into pieces, and the line on which each has its last object.
func longFiles(objects int, last string) (texts map[string]string, lines map[string]int) {
	const document = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: n-§\n  annotations:\n    a: |\n      - kind: x\n      ---\n"
	const object = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n-§", "annotations": {"a": "- kind: x\n---\n"}}}`
	item := func(indent, text string) string {
		return indent + "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+indent+"  ") + "\n# a comment\n"
	}
	array := "[\n" + numbered(object+",\n", objects) + last + "]"
	texts = map[string]string{
		"documents":   numbered("---\n"+document, objects) + "---\n" + last,
		"block list":  "---\n" + numbered(item("", document), objects) + item("", last),
		"kubectl":     "apiVersion: v1\nitems:\n" + numbered(item("", document), objects) + item("", last) + "kind: List\nmetadata: {}\n",
		"indented":    "kind: List\nitems: # all\n" + numbered(item("  ", document), objects) + item("  ", last),
		"JSON stream": numbered(object+"\n", objects) + last,
		"JSON array":  array,
		"JSON List":   `{"items": ` + array + `, "kind": "List"}`,
	}
	texts["CRLF"] = strings.ReplaceAll(texts["kubectl"], "\n", "\r\n")
	lines = map[string]int{}
	for name, text := range texts {
		lines[name] = 1 + strings.Count(text[:strings.LastIndex(text, last)], "\n")
	}
	return texts, lines
}

func TestLongFilesReadAsShortOnesDo(t *testing.T) {
	t.Parallel()
	const objects, last = 1500, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "last"}}`
	var want []map[string]any
	texts, _ := longFiles(objects, last)
	if err := json.Unmarshal([]byte(texts["JSON array"]), &want); err != nil {
		t.Fatal(err)
	}
	for name, text := range texts {
		if diff := cmp.Diff(want, mustLoad(t, text)); diff != "" {
			t.Errorf("%s: %.500s", name, diff)
		}
	}
	texts, lines := longFiles(objects, strings.Replace(last, `"name"`, `"nam"`, 1))
	for name, text := range texts {
		if _, _, err := load(text); err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("<stdin>:%d: ", lines[name])) {
			t.Errorf("%s: got %.200v, want a problem on line %d", name, err, lines[name])
		}
	}
}

func TestAnchorsReachAcrossALongFile(t *testing.T) {
	t.Parallel()
	const item = "- {apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: %s}}\n"
	filler := func(prefix string) string { return numbered(fmt.Sprintf(item, prefix+"§", "*team"), 1500) }
	text := fmt.Sprintf(item, "first", "&team {team: a}") + filler("a") + fmt.Sprintf(item, "second", "&team {team: b}") + filler("b")
	objects, _, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		if want := map[byte]string{'f': "a", 'a': "a", 's': "b", 'b': "b"}[o.GetName()[0]]; o.GetLabels()["team"] != want {
			t.Fatalf("%s has the labels %v, want the team %s", o.GetName(), o.GetLabels(), want)
		}
	}
	if _, _, err := load(text + fmt.Sprintf(item, "last", "*absent")); err == nil || !strings.Contains(err.Error(), ":3003: a value that starts with *") {
		t.Errorf("an alias with no anchor gave %v", err)
	}
}

func TestLongListThatIsMalformedLosesNoObjectSilently(t *testing.T) {
	t.Parallel()
	items := func(indent string) string {
		return numbered(indent+"- {apiVersion: v1, kind: Namespace, metadata: {name: n-§}}\n", 1500)
	}
	for name, text := range map[string]string{
		"two lists with no ---": "kind: List\nitems:\n" + items("") + "kind: List\nitems:\n- {}\n",
		"an outdented entry":    "kind: List\nitems:\n" + items("  ") + "- {apiVersion: v1, kind: Namespace, metadata: {name: last}}\n",
		"an object after it":    items("") + namespace,
		"another kind":          "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\nitems:\n" + items(""),
		"an open quote":         "kind: List\nmetadata: 'a\nitems:\n" + items("") + "b: '\n",
	} {
		if objects, _, err := load(text); err == nil {
			t.Errorf("%s: read as %d objects", name, len(objects))
		}
	}
}
