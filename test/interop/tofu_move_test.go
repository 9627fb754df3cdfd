//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAnEstateMovesInFromOpenTofu(t *testing.T) {
	t.Parallel()
	u, cloud, _ := onInstantCloud(t)
	if err := os.Mkdir(filepath.Join(u.Dir, "network"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.Write("provider.tf", tofuFile(t, "estate/provider.tf"))
	u.Write("database.tf", tofuFile(t, "estate/database.tf"))
	u.Write("network/main.tf", tofuFile(t, "estate/network.tf"))
	tofu := attachTofu(t, u)
	tofu("get").Wait().Exits(0)
	// The cluster and then its members each make the provider sleep, so each gets the full time limit.
	tofu("apply", "-auto-approve").Await("aws_rds_cluster.orders: Creation complete").Wait().Exits(0)
	password, written := cloud.RDS.Password("orders"), cloud.Stats().Writes

	move := []string{"import", "--manage", "--removed", "removed.tf", "--carry-passwords", "--from-terraform"}
	imported := u.OK(append(move, "terraform.tfstate")...).Prints("Not imported: 1 resource", "aws_secretsmanager_secret.token").Omits(password, "Warning")
	want := []string{
		"AccessKey", "Alias", "DBCluster", "DBClusterParameterGroup", "DBInstance", "DBInstance", "DBParameterGroup", "DBSubnetGroup", "InternetGateway", "Key",
		"ResourceShare", "Role", "RolePolicy", "RolePolicyAttachment", "RouteTable", "SecurityGroup", "Subnet", "Subnet", "User", "VPC",
	}
	if got := kindsIn(imported.Stdout); !slices.Equal(got, want) {
		t.Errorf("imported %v, want %v", got, want)
	}
	imported.Prints("kmsKeyIDRef", "vpcSecurityGroupIDRefs", "roleARNRef", "resourceRefs", "gatewayIdRef", "subnetIdRef:", "10.0.8.0/24", "444455556666")
	piped := u.With()
	piped.Stdin = tofu("show", "-json").Wait().Exits(0).Stdout
	if again := piped.OK(append(move, "-")...).Stdout; again != imported.Stdout {
		t.Errorf("`show -json` gave:\n%s\nand the state file:\n%s", again, imported.Stdout)
	}

	manifests := u.Write("estate.yaml", imported.Stdout)
	u.OK("plan", "-f", manifests, "--detailed-exitcode")
	u.OK("apply", "-f", manifests)
	u.OK("connection", "dbcluster", "orders", "-o", "json").Prints(`"password": "` + password + `"`)
	secretKey := regexp.MustCompile(`"secret":"([^"]+)"`).FindStringSubmatch(piped.Stdin)[1]
	u.OK("connection", "accesskey", "reports-key", "-o", "json").Prints(secretKey, "aws_secret_access_key")
	imported.Omits(secretKey)

	u.Write("database.tf", "")
	letGo := tofu("apply", "-auto-approve").Wait().Exits(0).Prints("0 added, 0 changed, 0 destroyed")
	if left := tofu("state", "list").Wait().Exits(0).Stdout; strings.TrimSpace(left) != "aws_secretsmanager_secret.token" {
		t.Errorf("OpenTofu still holds:\n%s\nafter:\n%s", left, letGo.Stdout)
	}
	if stats := cloud.Stats(); stats.Writes != written {
		t.Errorf("the move made %d writes: %v", stats.Writes-written, stats.Operations)
	}
	u.OK("plan", "-f", manifests, "--detailed-exitcode")
}
