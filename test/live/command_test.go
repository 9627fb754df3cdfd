package live_test

import (
	"encoding/json"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestPermissionsPrintsOneChosenPolicyAndNothingElse(t *testing.T) {
	user, quickstart := binary.NewUser(t), binary.Root("examples", "quickstart")
	result := user.OK("permissions", "-f", quickstart, "--for", "plan", "--identity", "aws").
		Prints("# To plan as aws (this machine's credentials)", "rds:DescribeDBClusters").Omits(":Create", "compute.")
	if !json.Valid([]byte(result.Stdout)) {
		t.Errorf("standard output is not one JSON document:\n%s", result.Stdout)
	}
	user.Run("permissions", "-f", quickstart, "--identity", "nobody").Exits(1).Prints("these files act as aws, gcp")
}
