package manifest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

func TestDocumentWithNoSchemaIsKeptAsTyped(t *testing.T) {
	t.Parallel()
	inline := object{kind: "RolePolicy", name: "a", fields: "document: {Version: 2012-10-17, " +
		"Statement: [{Effect: Allow, Condition: {Bool: {secure: true}, StringEquals: {account: [012345678901, 1.10]}}}]}"}
	objects, warnings, err := manifest.Input{Stdin: strings.NewReader(inline.String())}.Load([]string{"-"})
	if err != nil || len(warnings) != 2 {
		t.Fatalf("got %v and the warnings %v, want one for each number", err, warnings)
	}
	const want = `{"Statement":[{"Condition":{"Bool":{"secure":true},"StringEquals":{"account":["012345678901","1.10"]}},"Effect":"Allow"}],"Version":"2012-10-17"}`
	if got, _ := json.Marshal(objects[0].Object["spec"]); !strings.Contains(string(got), want) {
		t.Errorf("got %s", got)
	}
	for document, refusal := range map[string]string{
		"&loop {Statement: [*loop]}": "contains itself", `'{"Statement": {}}'`: "expected a mapping", "{Rules: {}}": `unknown field "Rules"`,
	} {
		inline.fields = "document: " + document
		if _, err := validate(inline); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %q", document, err, refusal)
		}
	}
}
