package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestThreeOverlaysLiveSideBySideAndShareNothing(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	must(t, os.CopyFS(u.Dir, os.DirFS(binary.Root("examples", "environments"))))
	environments := []string{"dev", "staging", "production"}
	u.OK("validate", "-k", "dev", "-k", "staging", "-k", "production").Prints("22 objects valid").Omits("Warning")
	u.OK("apply", "-k", "production", "--set", "production").Prints("8 resources Ready")
	u.OK("apply", "-k", "staging", "--set", "staging").Prints("7 resources Ready")
	u.OK("plan", "-k", "dev", "--set", "dev", "--out", "dev.json")
	u.OK("apply", "--plan", "dev.json").Prints("7 resources Ready")

	// Each line is an object's name, its resource's id, and the objects that its references led to.
	listed := u.OK("get", "-o", `jsonpath={range .items[*]}{.kind}/{.metadata.annotations.crossplane\.io/external-name} {.metadata.name} {.status.trimtab.references[*].name}{"\n"}{end}`)
	resources, references := map[string]bool{}, 0
	for line := range strings.Lines(listed.Stdout) {
		words := strings.Fields(line)
		environment, _, _ := strings.Cut(words[1], "-")
		if slices.ContainsFunc(words[2:], func(target string) bool { return !strings.HasPrefix(target, environment+"-") }) {
			t.Errorf("a reference leaves its environment: %s", line)
		}
		resources[words[0]], references = true, references+len(words[2:])
	}
	if len(resources) != 22 || references != 25 {
		t.Errorf("got %d resources and %d references, want 22 and 25:\n%s", len(resources), references, listed.Stdout)
	}
	published, distinct := map[string]map[string]string{}, map[string]bool{}
	for _, environment := range environments {
		got := details(t, u, "dbcluster", environment+"-orders")
		published[environment], distinct[got["password"]], distinct[got["endpoint"]] = got, true, true
	}
	if len(distinct) != 6 {
		t.Error("two environments have one password or endpoint")
	}
	u.OK("get", "secrets").Prints("dev-orders-database", "staging-orders-database", "production-orders-database")

	// Staging drops its member, and dev goes altogether, whatever a variable names.
	staging, err := os.ReadFile(filepath.Join(u.Dir, "staging", "kustomization.yaml"))
	must(t, err)
	u.Write("staging/kustomization.yaml", string(staging)+
		"patches: [{patch: '{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, metadata: {name: orders-a}, $patch: delete}'}]\n")
	u.OK("apply", "-k", "staging", "--set", "staging", "--prune", "--yes").Prints("DBInstance/staging-orders-a").Omits("dev-", "production-")
	u.With("TRIMTAB_FILENAME=base").OK("delete", "-k", "dev", "--yes").Omits("staging-", "production-")
	u.OK("get").Omits("dev-", "dbinstance/staging-").Prints("production-orders-a", "production-orders-b")
	if n := len(cloud.RDS.Clusters()); n != 2 {
		t.Errorf("%d clusters are left, want 2", n)
	}
	for _, environment := range environments[1:] {
		u.OK("plan", "-k", environment, "--set", environment, "--prune", "--detailed-exitcode")
		if details(t, u, "dbcluster", environment+"-orders")["password"] != published[environment]["password"] {
			t.Errorf("the password of %s has changed", environment)
		}
	}
}

func TestKustomizeAndSchemaCommands(t *testing.T) {
	t.Parallel()
	u, dev := binary.NewUser(t), binary.Root("examples", "environments", "dev")
	u.OK("permissions", "-k", dev, "--for", "apply").Prints("cluster:dev-orders")
	u.Run("validate", "-f", dev).Exits(1).Prints("build it with -k " + dev)
	u.Run("validate", "-k", quickstart()).Exits(1).Prints("holds no kustomization.yaml")
	u.OK("kustomize-config").Prints("nameReference:", "path: spec/forProvider/kmsKeyIDRef/name")
	u.OK("schema").Prints(`"#/definitions/DBCluster.rds.aws.m.crossplane.io"`)
	u.OK("schema", "dbcluster").Prints(`"rds.aws.crossplane.io/v1alpha1"`)
	u.Run("schema", "role").Exits(1).Prints("role.iam.aws.crossplane.io, role.postgresql.sql.crossplane.io")
	u.OK("schema", "--out", "schemas")
	_, err := os.Stat(filepath.Join(u.Dir, "schemas", "trimtab.json"))
	must(t, err)
}
