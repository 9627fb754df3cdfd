package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestApplyOfConfigsAloneTriesThemAfreshAndChangesNoResource(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 7")))
	must(t, cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))
	cloud.ResetCalls()

	file := u.Write("config.yaml", strings.Replace(config, "URL", endpoint(u), 1))
	u.OK("apply", "-f", file).Prints("ProviderConfig/default: Ready, in account "+sandbox.DefaultAccount, "1 config Ready")
	u.OK("get", "providerconfig.aws").Prints(sandbox.DefaultAccount)
	if n := cloud.Calls("DescribeDBClusters"); n != 0 {
		t.Errorf("looked at the cluster %d times, want it left alone", n)
	}

	cloud.Inject(sim.Fault{Failure: sim.BadCredentials})
	u.Run("apply", "-f", file).Exits(1).Prints("ProviderConfig/default unchanged", "1 of 1 not Ready", "InvalidClientTokenId")
}

func TestApplyStartsControllersOnlyForKindsThatHaveObjects(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")))
	log, err := os.ReadFile(filepath.Join(u.Dir, ".trimtab", "trimtab.log"))
	must(t, err)
	started := slices.Compact(regexp.MustCompile(`managed/[a-z.]+`).FindAllString(string(log), -1))
	if want := []string{"managed/dbcluster.rds.aws.crossplane.io"}; !slices.Equal(started, want) {
		t.Errorf("started %v, want %v", started, want)
	}
}

func TestApplyOfASecretAloneNamesWhatHasYetToFollowIt(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	db := strings.Replace(cluster("orders"), "autogeneratePassword: true", "masterUserPasswordSecretRef: {namespace: shop, name: token, key: value}", 1)
	u.OK("apply", "-f", u.Write("db.yaml", db+secret))
	u.OK("apply", "-f", u.Write("secret.yaml", strings.Replace(secret, "swordfish", "barracuda", 1))).Prints("DBCluster/orders reads Secret/shop/token")
}
