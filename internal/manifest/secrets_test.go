package manifest_test

import (
	"strings"
	"testing"
)

// TestNoMistypedSecretIsQuoted puts each of YAML's marks into a password, in each place where one is typed.
func TestNoMistypedSecretIsQuoted(t *testing.T) {
	t.Parallel()
	places := []string{
		secret + "stringData:\n  password: §\n",
		secret + "data:\n  password: §\n",
		secret + "stringData: {password: §}\n",
		secret + "data: {password: §, password: §}\n",
		secret + "stringData: §\n",
		secret + "stringData:\npassword: §\n",
		secret + "stringData:\n  password: |\n§\n",
		secret + "stringData:\n  password: \"§\"\n",
		secret + "immutable: §\n",
		secret + "  stringData:\n    password: §\n",
		secret + "  password: §\n",
		secret + "  labels:\n    password: §\n",
		secret + "    §\n",
		"apiVersion: v1\nkind: Secret\nmetadata:\n  name: 'db\nstringData:\n  password: §'\n",
		"apiVersion: v1\nkind: 'Secret\nstringData:\n  password: §'\n",
		"apiVersion: v1\nstringData: {password: §}\n",
		"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: §}}\n",
		`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "§"}}`,
		"kind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: §}}]\n",
		cluster + secret + "stringData: {password: §}\n",
	}
	marks := []string{
		",", ", ", ":", ": ", "}", "},", "{", "[", "]", "*", "&", "!", "!!", "#", " #", "? ", "- ", "|", ">", "%", "@", "`", "'", `"`, `", "`, `"}, "`, `\`,
		"\t", "\n", "\n  ", "\n---\n", "<<: ", "\xff",
	}
	refused := 0
	for _, place := range places {
		for _, mark := range marks {
			for _, password := range []string{mark + "hunter", "hunter" + mark + "hunter", "a" + mark + "hunter: 12", "a" + mark + "hunter: a,hunter: b"} {
				text := strings.ReplaceAll(place, "§", password)
				_, warnings, err := load(text)
				said := warnings.Error()
				if err != nil {
					refused, said = refused+1, said+err.Error()
				}
				if strings.Contains(said, "hunter") {
					t.Fatalf("%s\ngave: %s", text, said)
				}
			}
		}
	}
	if refused < len(places)*len(marks) {
		t.Errorf("only %d inputs were refused", refused)
	}
}

func TestNoSuggestionHintsAtAPassword(t *testing.T) {
	for password, hint := range map[string]string{"typo": "type", "wind": "kind", "nome": "name"} {
		for _, text := range []string{secret + password + ": a\n", secret + "  " + password + ": a\n", secret + "---\n" + password + ": a\n"} {
			_, _, err := load(text)
			_, _, other := load(strings.Replace(text, password, "zzzz", 1))
			if err == nil || other == nil || err.Error() != other.Error() {
				t.Errorf("a password like %q gave %v, and another gave %v", hint, err, other)
			}
		}
	}
}

func TestPasswordTypedIntoAnotherKindIsNotQuoted(t *testing.T) {
	const text = "{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBCluster, metadata: {name: a}, spec: {forProvider: {region: a, engine: b, §}}}"
	for _, typed := range []string{"masterUserPassword: ab,hunter", "masterUserPassword:hunter"} {
		if _, _, err := load(strings.Replace(text, "§", typed, 1)); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gave %v", typed, err)
		}
	}
}

func TestPasswordThatLooksLikeATagIsNotReadAsEmpty(t *testing.T) {
	if _, _, err := load(secret + "stringData:\n  password: !!hunter\n"); err == nil || !strings.Contains(err.Error(), "quote it") {
		t.Errorf("got %v", err)
	}
}
