package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestQuickstartFromApplyToDelete(t *testing.T) {
	t.Parallel()
	// Too long for a Unix socket, and awkward in a URL.
	state := filepath.Join(t.TempDir(), strings.Repeat("très-profond-深い 100% #?/", 12), "état")
	u := binary.NewUser(t, "TRIMTAB_STATE="+state)

	first := u.OK("apply", "--sandbox", "-f", quickstart()).Prints("DBCluster/orders created", "4 resources Ready and Synced").Omits("\x1b", "level=")
	password := details(t, u, "dbcluster", "orders")["password"]
	if password == "" {
		t.Fatal("the cluster has no password")
	}
	first.Omits(password)
	u.OK("get").Prints("dbcluster/orders", "resourceshare/orders-for-analytics", "globaladdress/storefront", "True").Omits("False")
	u.OK("describe", "dbcluster/orders").Prints("Ready", "Used by", "ResourceShare/orders-for-analytics", "Events").Omits(password)
	u.Run("apply", "-f", quickstart()).Exits(1).Prints("holds a sandbox: add --sandbox")
	u.Run("delete", "--sandbox", "-f", quickstart()).Exits(1).Prints("- DBCluster/orders  [DESTROYS DATA: no final snapshot]", "pass --yes")

	u.OK("delete", "--sandbox", "-f", quickstart(), "--yes").Prints("4 objects deleted")
	if left := u.OK("get", "managed,secrets", "-A", "-o", "name").Stdout; left != "" {
		t.Errorf("delete left:\n%s", left)
	}
}

func TestSecondApplyWritesNothingAndThirdRepairsDrift(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	file := u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 7"))
	u.OK("apply", "-f", file)

	cloud.ResetCalls()
	u.OK("apply", "-f", file).Prints("DBCluster/orders unchanged")
	if reads, writes := cloud.Calls("DescribeDBClusters"), cloud.Writes(); reads == 0 || writes != 0 {
		t.Errorf("an unchanged apply made %d reads and %d writes, want some and none", reads, writes)
	}

	must(t, cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))
	u.OK("apply", "-f", file)
	if got, _ := cloud.RDS.Cluster("orders"); *got.BackupRetentionPeriod != 7 {
		t.Errorf("apply succeeded with a retention of %d, want 7", *got.BackupRetentionPeriod)
	}
}

func TestApplyAndDeleteLeaveOtherFilesObjectsAlone(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	mine := u.Write("mine.yaml", cluster("mine"))
	u.OK("apply", "-f", mine, "-f", u.Write("other.yaml", cluster("other", "backupRetentionPeriod: 7")))
	must(t, cloud.RDS.EditCluster("other", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))

	u.OK("apply", "-f", mine)
	u.OK("delete", "--yes", "-f", mine)
	if n := cloud.Calls("ModifyDBCluster"); n != 0 {
		t.Errorf("made %d changes that no plan of the file would show", n)
	}
}

func TestApplyNeverActsOnTheSpecOfAnEarlierRun(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 7")))

	// The user changes the cloud by hand, then has the manifest follow.
	must(t, cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(30)) }))
	cloud.ResetCalls()
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 30"))).Prints("DBCluster/orders configured")
	if n := cloud.Writes(); n != 0 {
		t.Errorf("got %d cloud writes, want none", n)
	}
}

func TestApplyKeepsTheExternalNameAndSetThatAnEarlierManifestGave(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	named := strings.Replace(cluster("orders"), "metadata:", "metadata:\n  annotations: {crossplane.io/external-name: legacy, note: old}", 1)
	u.OK("apply", "-f", u.Write("db.yaml", named), "--set", "prod")
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")))

	u.OK("get", "dbcluster", "-l", "trimtab.io/set=prod", "-o", "yaml").Prints("crossplane.io/external-name: legacy").Omits("note: old")
	if n := len(cloud.RDS.Clusters()); n != 1 {
		t.Errorf("got %d clusters, want 1", n)
	}
}

func TestManifestWithAnErrorAppliesNothing(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	file := u.Write("db.yaml", cluster("good")+cluster("bad", "vpcSecurityGroupID: [sg-1]"))
	u.Run("apply", "-f", file).Exits(1).Prints("db.yaml:30", "DBCluster/bad", "spec.forProvider.vpcSecurityGroupID", "vpcSecurityGroupIDs")
	if _, err := os.Stat(filepath.Join(u.Dir, ".trimtab")); err == nil || len(cloud.Log()) > 0 {
		t.Errorf("a refused apply made a state directory, or the calls %v", cloud.Log())
	}
}

func TestChangeThatOnlyTheServerRefusesAppliesNothing(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.Stdin = secret + "immutable: true\n"
	u.OK("apply", "--sandbox", "-f", "-")

	u.Stdin = strings.Replace(secret, "token", "another", 1) + strings.Replace(u.Stdin, "swordfish", "marlin", 1)
	u.Run("apply", "--sandbox", "-f", "-").Exits(1).Prints("nothing was applied", "Secret/shop/token", "immutable").Omits("marlin")
	u.OK("get", "secrets", "-n", "shop").Prints("token").Omits("another")
}

func TestKeyRemovedFromStringDataLeavesTheSecret(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.OK("apply", "--sandbox", "-f", u.Write("secret.yaml", secret))
	u.OK("apply", "--sandbox", "-f", u.Write("secret.yaml", strings.Replace(secret, "value:", "renamed:", 1))).Prints("configured")
	u.OK("describe", "secret", "token", "-n", "shop").Prints("renamed:", "9 bytes").Omits("value:", "swordfish")
}

func TestCloudThatCannotBeUsedEndsInOneParagraph(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, u *binary.User, cause string) {
		t.Helper()
		result := u.Run("apply", "-f", u.Write("db.yaml", cluster("a")+cluster("b")+cluster("c"))).Exits(1).Omits("level=", "goroutine")
		_, message, _ := strings.Cut(result.Stderr, "Error: ")
		if !strings.Contains(message, "3 of 3 not Ready") || !strings.Contains(message, cause) || strings.Count(message, "\n") > 2 {
			t.Errorf("want two lines that name %q, got:\n%s", cause, result.Stderr)
		}
	}
	t.Run("wrong credentials", func(t *testing.T) {
		t.Parallel()
		u, cloud := withCloud(t)
		cloud.Inject(sim.Fault{Failure: sim.BadCredentials})
		check(t, u, "InvalidClientTokenId")
	})
	t.Run("unreachable endpoint", func(t *testing.T) {
		t.Parallel()
		// It hangs up on every call. A port that was merely closed could be taken by another test.
		closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		t.Cleanup(closed.Close)
		check(t, binary.NewUser(t, binary.AWSEnv(closed.URL)...), closed.Listener.Addr().String())
	})
}

func TestNextApplyCarriesOnAfterInterruptKillOrTimeout(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	cloud.SetTransition(time.Hour)
	file := u.Write("db.yaml", cluster("orders"))

	apply := u.Start("apply", "-f", file)
	binary.Eventually(t, "the cluster is being created", func() bool { return len(cloud.RDS.Clusters()) > 0 })
	apply.Stop(os.Kill)
	u.Start("apply", "-f", file).Await("is creating").Stop(os.Interrupt).Exits(1).Prints("Interrupted")
	u.Run("apply", "-f", file, "--timeout", "1ms").Exits(1).Prints("timed out after 1ms")

	cloud.SetTransition(0)
	cloud.Advance(2 * time.Hour)
	u.OK("apply", "-f", file)
	if n := cloud.Calls("CreateDBCluster"); n != 1 {
		t.Errorf("got %d creates, want 1", n)
	}
	if details(t, u, "dbcluster", "orders")["password"] != cloud.RDS.Password("orders") {
		t.Error("the published password is not the cloud's")
	}
}

func TestPausedObjectIsNotCalledReady(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	paused := strings.Replace(cluster("orders"), "metadata:", "metadata:\n  annotations: {crossplane.io/paused: 'true'}", 1)
	u.Run("apply", "-f", u.Write("db.yaml", paused)).Exits(1).Prints("DBCluster/orders: it is paused")
}

func TestAResourceThatIsMadeAnewIsSaidToHaveGone(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	file := u.Write("db.yaml", cluster("orders"))
	u.OK("apply", "-f", file)

	// To a second installation the cluster is another's.
	u.Run("apply", "-f", file, "--state", "other").Exits(1).Prints("belongs to")
	u.Run("delete", "-f", file, "--state", "other", "--yes").Exits(1).Prints("this state does not hold it", "belongs to")
	u.OK("describe", "dbcluster", "orders").Omits("has gone")

	outside := rds.New(rds.Options{Region: "us-east-1", BaseEndpoint: new(endpoint(u)), Credentials: credentials.NewStaticCredentialsProvider("outsider", "secret", "")})
	_, err := outside.DeleteDBCluster(t.Context(), &rds.DeleteDBClusterInput{DBClusterIdentifier: new("orders"), SkipFinalSnapshot: new(true)})
	must(t, err)
	token := recreateToken.FindStringSubmatch(u.Run("apply", "-f", file).Exits(1).Stderr)[1]
	u.OK("apply", "-f", u.Write(file, annotated(cluster("orders"), recreate, token)))
	u.OK("describe", "dbcluster", "orders").Prints("the resource has gone from the cloud")
}

func TestLastFieldOfASpecCanBeRemoved(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, underUp}, func(_ *testing.T, s *site) {
		for _, without := range []string{"spec: {forProvider: {}}", "spec: {forProvider: {tags: []}}"} {
			user := "{apiVersion: iam.aws.crossplane.io/v1beta1, kind: User, metadata: {name: app}, %s}"
			s.OK("apply", "-f", s.Write("user.yaml", fmt.Sprintf(user, "spec: {forProvider: {tags: [{key: team}]}}")))
			s.OK("apply", "-f", s.Write("user.yaml", fmt.Sprintf(user, without))).Prints("tags[team]")
			s.OK("plan", "-f", "user.yaml", "--detailed-exitcode")
		}
	})
}

func TestRefusedDeletionOfAReaderEndsTheCommand(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")+ordersMember("orders-a")+ordersMember("orders-b")))
	cloud.Inject(sim.Fault{Operation: "DeleteDBInstance", Code: "InvalidParameterCombination"})
	u.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("no more progress", "InvalidParameterCombination", "to spare a failover")
}
