package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestImportTimeoutNamesTheCallThatHung(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	reached := hang(cloud, "DescribeDBClusters")
	result, timeout := timedOut(u.Run, func(binary.Result) bool { return reached() }, "import", "dbcluster", "orders")
	result.Prints("timed out after "+timeout.String(), "describe", "orders")
}

// unmanaged makes a cluster with a member and groups of its own, as another tool would. It returns its block in a Terraform state.
func unmanaged(t *testing.T, u *binary.User, region, password string) string {
	t.Helper()
	api := rds.New(rds.Options{Region: region, BaseEndpoint: new(endpoint(u)), Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")})
	name, engine, family := new("orders"), new("aurora-postgresql"), new("aurora-postgresql16")
	must(t, errorOf(api.CreateDBSubnetGroup(t.Context(), &rds.CreateDBSubnetGroupInput{DBSubnetGroupName: name, DBSubnetGroupDescription: name, SubnetIds: []string{"subnet-0a", "subnet-0b"}})))
	must(t, errorOf(api.CreateDBParameterGroup(t.Context(), &rds.CreateDBParameterGroupInput{DBParameterGroupName: name, DBParameterGroupFamily: family, Description: name})))
	made, err := api.CreateDBCluster(t.Context(), &rds.CreateDBClusterInput{
		DBClusterIdentifier: name, Engine: engine, EngineVersion: new("16"), DBSubnetGroupName: name, MasterUsername: new("app"), MasterUserPassword: &password,
	})
	must(t, err)
	must(t, errorOf(api.CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("orders-a"), DBClusterIdentifier: name, Engine: engine, DBInstanceClass: new("db.r6g.large"), DBParameterGroupName: name,
	})))
	return fmt.Sprintf(`{"mode": "managed", "type": "aws_rds_cluster", "name": %q, "instances": [{"attributes": {"cluster_identifier": "orders", "arn": %q, "master_password": %q}}]},
		{"mode": "managed", "type": "aws_db_subnet_group", "name": %[1]q, "instances": [{"attributes": {"name": "orders", "region": %[1]q}}]}`, region, *made.DBCluster.DBClusterArn, password)
}

func terraformState(blocks ...string) string {
	return `{"version": 4, "resources": [` + strings.Join(blocks, ", ") + `]}`
}

func TestImportOfAClusterBringsItsPartsButNoScaledReader(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	unmanaged(t, u, "us-east-1", "swordfish")
	cloud.RDS.ScaleTo(sim.Caller{Account: sandbox.DefaultAccount, Region: "us-east-1"}, "orders", 2)
	var scaled string
	for _, i := range cloud.RDS.Instances() {
		if *i.DBInstanceIdentifier != "orders-a" {
			scaled = *i.DBInstanceIdentifier
		}
	}
	whole := u.OK("import", "dbcluster", "orders").Prints("Printed 4 manifests", "dbClusterIdentifierRef", "dbSubnetGroupNameRef", "dbParameterGroupNameRef").Omits(scaled)
	u.OK("plan", "-f", u.Write("orders.yaml", whole.Stdout), "--detailed-exitcode")
	u.OK("import", "dbcluster", "orders", "--only").Prints("Printed 1 manifest")
	u.OK("import", "dbinstance", "--all").Prints("orders-a").Omits(scaled)
	u.Run("import", "dbinstance", scaled).Exits(1).Prints("an autoscaler added it")
}

func TestImportFromTerraformKeepsRegionsAndPasswordsApart(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	state := terraformState(unmanaged(t, u, "eu-west-1", "irish-secret"), unmanaged(t, u, "us-west-2", "oregon-secret"))
	move := []string{"import", "--from-terraform", u.Write("terraform.tfstate", state), "--manage", "--removed", "removed.tf"}
	u.Run(move...).Exits(1).Prints("aws_rds_cluster.eu-west-1", "--carry-passwords").Omits("-secret", "kind:")
	if _, err := os.Stat(filepath.Join(u.Dir, "removed.tf")); err == nil {
		t.Error("Terraform was told to let go of passwords that nothing keeps")
	}

	// An import from an old copy of the state is put right by the next, until an object uses its password.
	stale := strings.Replace(state, "irish-secret", "older-secret", 1)
	written := cloud.Stats().Writes
	u.OK("import", "--carry-passwords", "--from-terraform", u.Write("stale.tfstate", stale))
	imported := u.OK(append(move, "--carry-passwords")...).Omits("-secret")
	u.OK("apply", "-f", u.Write("estate.yaml", imported.Stdout))
	var got []string
	for _, name := range strings.Fields(u.OK("get", "dbcluster", "-o", "name").Stdout) {
		d := details(t, u, name)
		got = append(got, strings.Split(d["endpoint"], ".")[2]+" "+d["password"])
	}
	if slices.Sort(got); !slices.Equal(got, []string{"eu-west-1 irish-secret", "us-west-2 oregon-secret"}) || cloud.Stats().Writes != written {
		t.Errorf("published %q, after %d writes", got, cloud.Stats().Writes-written)
	}

	u.Write("terraform.tfstate", stale)
	u.Run(append(move, "--carry-passwords")...).Exits(1).Prints("another password is in use for aws_rds_cluster.eu-west-1").Omits("-secret")
	u.Write("removed.tf", "removed {}")
	u.Run(append(move, "--carry-passwords=false")...).Exits(1).Prints("name a new file")
}

func TestImportFromTerraformTakesNothingOfTheSameNameInAnotherAccount(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	state := terraformState(unmanaged(t, u, "us-east-1", "swordfish"))
	u.Stdin = strings.ReplaceAll(state, sandbox.DefaultAccount, "210987654321")
	u.Run("import", "--from-terraform", "-").Exits(1).Prints("it is in account 210987654321", "aws_db_subnet_group.us-east-1").Omits("kind:")
	u.Stdin = strings.ReplaceAll(state, `"cluster_identifier": "orders"`, `"cluster_identifier": "gone"`)
	u.Run("import", "--from-terraform", "-").Exits(1).Prints(`DBCluster "gone" is not in us-east-1`, "-refresh-only").Omits("kind:")
}

func TestImportFromTerraformOfGoogleResources(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t, "TRIMTAB_SANDBOX=true")
	u.OK("apply", "-f", binary.Root("examples", "cloud-sql"))
	var blocks []string
	for typ, attributes := range map[string]string{
		"sql_database_instance":         `"name": "orders", "region": "us-central1", "root_password": "outdated"`,
		"compute_network":               `"name": "store"`,
		"compute_subnetwork":            `"name": "store-apps", "region": "us-central1"`,
		"compute_global_address":        `"name": "store-services"`,
		"service_networking_connection": `"network": "store", "service": "servicenetworking.googleapis.com"`,
	} {
		blocks = append(blocks, fmt.Sprintf(`{"mode": "managed", "type": "google_%s", "name": "this", "instances": [{"attributes": {%s}}]}`, typ, attributes))
	}
	u.Stdin = terraformState(blocks...)
	// Trimtab has set the instance's password, so the state's is not worth asking about.
	u.OK("import", "--from-terraform", "-", "--manage").Omits("outdated", "Not imported").
		Prints("Printed 5 manifests", "privateNetworkRef", "reservedPeeringRangeRefs", "from = google_service_networking_connection.this")
}

func TestImportsOfOneNameNeverReachEachOthersResources(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	move := func(file string) string {
		return u.OK("import", "--manage", "--carry-passwords", "--from-terraform", file).Stdout
	}
	staging := u.Write("staging.tfstate", terraformState(unmanaged(t, u, "eu-west-1", "irish-secret")))
	production := u.Write("production.tfstate", terraformState(unmanaged(t, u, "us-east-1", "virginia-secret")))
	first, early := move(staging), u.Write("early.yaml", move(production))
	whole := u.Write("whole.yaml", u.OK("import", "dbcluster", "orders", "--region", "eu-west-1", "--manage").Stdout)
	u.OK("apply", "-f", u.Write("staging.yaml", first))
	u.OK("apply", "-f", whole, "--state", "second")
	u.Run("delete", "-f", early, "--yes").Exits(1).Prints(`stands for "eu-west-1/orders"`)
	u.OK("apply", "-f", u.Write("production.yaml", move(production)))

	u.OK("rotate", "dbcluster", "orders")
	if again := move(staging); again != first {
		t.Errorf("after a rotation the import gives:\n%s\nand it gave:\n%s", again, first)
	}
	u.Run("delete", "-f", whole, "--state", "second", "--yes").Exits(1).Prints("it has no mark, and its DB cluster belongs to")
	if left := len(cloud.RDS.Instances()); left != 2 {
		t.Errorf("%d of 2 members are left", left)
	}
}
