package jsonschema_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/jsonschema"
)

const cluster = `apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: orders, creationTimestamp: null}
spec:
  deletionPolicy: Orphan
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    port: 5432
    databaseName: null
    tags: [{key: team, value: shop}]
status: {atProvider: {}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(s *validator.Schema, manifest string) error {
	return s.Validate(must(validator.UnmarshalJSON(bytes.NewReader(must(yaml.YAMLToJSON([]byte(manifest)))))))
}

func TestSchemas(t *testing.T) {
	dir := t.TempDir()
	if kinds := must(jsonschema.WriteDir(dir)); kinds != len(crds.Kinds()) {
		t.Errorf("wrote %d kinds of %d", kinds, len(crds.Kinds()))
	}
	// Compiling also holds each schema to the meta-schema.
	compiler := validator.NewCompiler()
	all := must(compiler.Compile(filepath.Join(dir, jsonschema.AllFile)))
	one := must(compiler.Compile(filepath.Join(dir, "rds.aws.crossplane.io", "dbcluster_v1alpha1.json")))

	t.Run("TheExamplesPass", func(t *testing.T) {
		files := append(must(filepath.Glob("../../examples/*/*.yaml")), must(filepath.Glob("../../examples/*/base/*.yaml"))...)
		if len(files) < 10 {
			t.Fatalf("found only %q", files)
		}
		for _, file := range files {
			for document := range strings.SplitSeq(string(must(os.ReadFile(file))), "\n---\n") {
				if err := check(all, document); err != nil {
					t.Errorf("%s: %v", file, err)
				}
			}
		}
	})

	t.Run("FaultsAreFlagged", func(t *testing.T) {
		for _, s := range []*validator.Schema{all, one} {
			if err := check(s, cluster); err != nil {
				t.Fatal(err)
			}
			for _, fault := range []struct{ from, to, flagged string }{
				{"port:", "prot:", "'prot' not allowed"},
				{"value: shop", "valeu: shop", "'valeu' not allowed"},
				{"status:", "stauts:", "'stauts' not allowed"},
				{"creationTimestamp", "lables", "'lables' not allowed"},
				{"5432", "many", "/spec/forProvider/port"},
				{"Orphan", "Keep", "/spec/deletionPolicy"},
				{"    region: us-east-1\n", "", "missing property 'region'"},
				{"name: orders, ", "", "missing property 'name'"},
				{"DBCluster", "DBClutser", "/kind"},
			} {
				if err := check(s, strings.Replace(cluster, fault.from, fault.to, 1)); err == nil || !strings.Contains(err.Error(), fault.flagged) {
					t.Errorf("%q for %q: got %v, want %s", fault.to, fault.from, err, fault.flagged)
				}
			}
		}
	})

	t.Run("OtherGroupsPass", func(t *testing.T) {
		if err := check(all, "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: b}}"); err != nil {
			t.Error(err)
		}
	})
}
