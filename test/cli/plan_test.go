package cli_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// filesUnder returns the mode, time and content of all that is in a directory.
func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = info.Mode().String() + info.ModTime().String() + string(content)
		return err
	}))
	return files
}

func TestPlanWithNoStateInEachFormat(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t, "TRIMTAB_SANDBOX=true")
	u.OK("validate", "-f", quickstart()).Prints("4 objects valid.")
	u.Run("plan", "-f", quickstart(), "--detailed-exitcode").Exits(2).Omits("\x1b", "(none)").
		Prints("+ DBCluster/orders\n    region: \"us-east-1\"\n", "resourceARNs: [(known after apply)]", "Plan: 4 to create, 0 to update, 0 to delete.")
	u.OK("plan", "-f", quickstart(), "-o", "markdown").Prints("### Plan: 4 to create", "```diff\n+ DBCluster/orders\n")

	var p struct {
		FormatVersion int
		Summary       map[string]int
	}
	must(t, json.Unmarshal([]byte(u.OK("plan", "-f", quickstart(), "-o", "json").Stdout), &p))
	if p.FormatVersion != 1 || p.Summary["create"] != 4 {
		t.Errorf("got %+v", p)
	}
	if left, _ := os.ReadDir(u.Dir); len(left) > 0 {
		t.Errorf("plan left %v", left)
	}

	noPassword := u.Write("db.yaml", strings.Replace(cluster("orders"), "autogeneratePassword: true", "port: 5432", 1))
	u.Run("validate", "-f", noPassword).Exits(1).Prints("db.yaml:2: DBCluster/orders: a new cluster needs a password")
	u.Run("plan", "-f", noPassword, "--detailed-exitcode").Exits(1).Prints("! DBCluster/orders  [blocked]", "needs a password", "apply would fail")
}

func TestPlanLeavesTheStateDirectoryAsItWas(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	file := u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 7"))
	u.OK("apply", "-f", file)
	must(t, cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))

	before := filesUnder(t, u.Dir)
	cloud.ResetCalls()
	u.Run("plan", "-f", file, "--detailed-exitcode").Exits(2).Prints("backupRetentionPeriod: 1 -> 7  [drift: changed outside Trimtab]")
	if !cmp.Equal(before, filesUnder(t, u.Dir)) || cloud.Writes() > 0 {
		t.Errorf("plan changed the state directory, or made %d cloud writes", cloud.Writes())
	}
}
