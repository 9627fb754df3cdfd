//go:build interop

package interop

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

func TestImportAndPlanOnMoto(t *testing.T) {
	t.Parallel()
	server := moto.Start(t)
	api, id := rds.NewFromConfig(server.Config), new("legacy")
	if _, err := api.CreateDBCluster(t.Context(), &rds.CreateDBClusterInput{
		DBClusterIdentifier: id, Engine: new("aurora-postgresql"), EngineVersion: new("15.10"), BackupRetentionPeriod: new(int32(7)),
		MasterUsername: new("app"), MasterUserPassword: new("made-elsewhere"), Tags: []types.Tag{{Key: new("team"), Value: new("no")}},
	}); err != nil {
		t.Fatal(err)
	}

	u := binary.NewUser(t, binary.AWSEnv(server.URL)...)
	observed := u.Write("observed.yaml", u.OK("import", "dbcluster", "legacy").Prints("crossplane.io/external-name: legacy", "- Observe").Stdout)
	managed := u.Write("managed.yaml", u.OK("import", "dbclusters", "--all", "--tag", "team=no", "--manage").Omits("Observe").Stdout)
	for _, file := range []string{observed, managed} {
		u.OK("validate", "-f", file).Omits("Warning")
		u.OK("plan", "-f", file, "--detailed-exitcode").Prints("No changes")
	}
	u.Run("import", "dbcluster", "absent").Exits(1).Prints(`"absent" was not found in us-east-1`)

	if _, err := api.ModifyDBCluster(t.Context(), &rds.ModifyDBClusterInput{DBClusterIdentifier: id, BackupRetentionPeriod: new(int32(2))}); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{observed, managed} {
		u.Run("plan", "-f", file, "--detailed-exitcode").Exits(2).Prints("~ DBCluster/legacy", "backupRetentionPeriod: 2 -> 7")
	}
	if writes := server.TakeWrites(); len(writes) > 0 {
		t.Errorf("import and plan wrote %v", writes)
	}
}
