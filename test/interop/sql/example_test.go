//go:build interop

package sql_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/postgres"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// sandboxUser has PostgreSQL on the PATH, and stops any server that a failed test leaves.
func sandboxUser(t *testing.T) *binary.User {
	bin := newestPostgres(t)
	u := binary.NewUser(t, "TRIMTAB_SANDBOX=true", "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Cleanup(func() {
		dirs, _ := filepath.Glob(filepath.Join(u.Dir, ".trimtab", "*", "postgres", "*"))
		for _, dir := range dirs {
			postgres.Server{Dir: dir, Bin: bin}.Stop()
		}
	})
	return u
}

func psql(t *testing.T, u *binary.User, role, command string) (string, error) {
	url := strings.TrimSpace(u.OK("connection", "role", role, "-o", "url").Stdout)
	output, err := exec.CommandContext(t.Context(), filepath.Join(newestPostgres(t), "psql"), url, "--no-psqlrc", "--tuples-only", "--command", command).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func TestApplicationExampleGivesJustItsRightsAndLeavesItsTablesInTheFinalSnapshot(t *testing.T) {
	t.Parallel()
	u, example := sandboxUser(t), binary.Root("examples", "application")
	allowed := func(role, command, want string) {
		t.Helper()
		if got, err := psql(t, u, role, command); err != nil || !strings.Contains(got, want) {
			t.Fatalf("%s: %s: %v: %s", role, command, err, got)
		}
	}
	denied := func(command string) {
		t.Helper()
		if got, err := psql(t, u, "app", command); err == nil || !strings.Contains(got, "permission denied") {
			t.Errorf("app: %s: %s", command, got)
		}
	}
	u.OK("apply", "-f", example).Omits("Warning")
	allowed("migrator", "CREATE TABLE orders.lines (n int, id serial)", "")
	allowed("app", "INSERT INTO orders.lines VALUES (7)", "")
	for _, command := range []string{"DELETE FROM orders.lines", "CREATE TABLE orders.own (n int)", "CREATE TEMP TABLE own (n int)", "CREATE ROLE own", "CREATE DATABASE own"} {
		denied(command)
	}
	u.OK("plan", "-f", example, "--detailed-exitcode")

	allowed("migrator", "GRANT DELETE ON orders.lines TO app", "")
	u.OK("plan", "-f", example).Prints("Grant/app-tables", "DELETE")
	u.OK("apply", "-f", example)
	denied("DELETE FROM orders.lines")

	deleted := u.OK("delete", "-f", example, "--yes").Prints("its server is deleted too")
	if left := u.OK("get", "managed,providerconfigs,providerconfigusages", "-A", "-o", "name").Stdout; left != "" {
		t.Errorf("delete left:\n%s", left)
	}
	server, err := os.ReadFile(filepath.Join(example, "server.yaml"))
	must(t, err)
	snapshot := regexp.MustCompile(`shop-final-[a-z0-9-]+`).FindString(deleted.Stdout + deleted.Stderr)
	restored := strings.Replace(string(server), "masterUsername: administrator", "restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: "+snapshot+"}}", 1)
	u.OK("apply", "-f", u.Write("restored.yaml", restored), "-f", filepath.Join(example, "database.yaml"), "-f", filepath.Join(example, "app.yaml"))
	allowed("app", "SELECT n FROM orders.lines", "7")
}

func TestServerPublishesAConfigWhereverItsPasswordIs(t *testing.T) {
	t.Parallel()
	u := sandboxUser(t)
	var manifests strings.Builder
	for name, spec := range map[string]string{
		"managed": "manageMasterUserPassword: true}, writeConnectionSecretToRef: {name: managed-admin}",
		"stored":  "autogeneratePassword: true}, publishConnectionDetailsTo: {name: stored-admin}",
	} {
		manifests.WriteString(strings.ReplaceAll(`---
{apiVersion: rds.aws.m.crossplane.io/v1alpha1, kind: DBCluster, metadata: {namespace: default, name: NAME},
 spec: {publishProviderConfigTo: {}, forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: boss, skipFinalSnapshot: true, `+spec+`}}
---
{apiVersion: rds.aws.m.crossplane.io/v1alpha1, kind: DBInstance, metadata: {namespace: default, name: NAME},
 spec: {forProvider: {region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifierRef: {name: NAME}}}}
---
{apiVersion: postgresql.sql.m.crossplane.io/v1alpha1, kind: Role, metadata: {namespace: default, name: NAME},
 spec: {providerConfigRef: {kind: ProviderConfig, name: NAME}, forProvider: {privileges: {login: true}, database: postgres}, writeConnectionSecretToRef: {name: NAME}}}
`, "NAME", name))
	}
	file := u.Write("db.yaml", manifests.String()+`---
{apiVersion: aws.m.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {namespace: default, name: default}, spec: {type: Kubernetes, defaultScope: default}}
`)
	u.With("PATH="+t.TempDir()).Run("apply", "-f", file).Exits(1).Prints("install the server")
	u.OK("apply", "-f", file)
	for _, name := range []string{"managed", "stored"} {
		if got, err := psql(t, u, name, "SELECT current_user"); got != name {
			t.Errorf("%s: %v: %s", name, err, got)
		}
	}
	u.OK("delete", "-f", file, "--yes")
}
