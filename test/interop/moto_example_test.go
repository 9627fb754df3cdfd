//go:build interop

package interop

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

// defaultSubnets returns the subnets of moto's default VPC.
func defaultSubnets(t *testing.T, server *moto.Server) (ids []string) {
	t.Helper()
	out, err := ec2.NewFromConfig(server.Config).DescribeSubnets(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, subnet := range out.Subnets {
		ids = append(ids, *subnet.SubnetId)
	}
	return ids
}

func auroraExample(t *testing.T, subnets []string) string {
	t.Helper()
	var manifests []string
	for _, name := range []string{"members.yaml", "cluster.yaml", "groups.yaml"} {
		text, err := os.ReadFile(binary.Root("examples", "aurora", name))
		if err != nil {
			t.Fatal(err)
		}
		manifests = append(manifests, string(text))
	}
	return strings.NewReplacer("subnet-0aaaaaaaaaaaaaaaa", subnets[0], "subnet-0bbbbbbbbbbbbbbbb", subnets[1]).Replace(strings.Join(manifests, "---\n"))
}

func TestAuroraExampleOnMoto(t *testing.T) {
	t.Parallel()
	server := moto.Start(t)
	api := rds.NewFromConfig(server.Config)
	u := binary.NewUser(t, binary.AWSEnv(server.URL)...)
	example := auroraExample(t, defaultSubnets(t, server))
	file := u.Write("aurora.yaml", example)

	u.OK("apply", "-f", file)
	var published struct{ Password string }
	if err := json.Unmarshal([]byte(u.OK("connection", "dbcluster", "orders", "-o", "json").Stdout), &published); err != nil {
		t.Fatal(err)
	}
	var sent []string
	for _, call := range server.TakeWrites() {
		sent = append(sent, call.Form["MasterUserPassword"]...)
	}
	if len(sent) != 1 || sent[0] != published.Password {
		t.Errorf("%d passwords were sent, want the published one alone", len(sent))
	}
	clusters, err := api.DescribeDBClusters(t.Context(), nil)
	if err != nil || len(clusters.DBClusters) != 1 || len(clusters.DBClusters[0].DBClusterMembers) != 2 {
		t.Fatalf("moto holds %+v (%v), want one cluster with two members", clusters, err)
	}

	// moto accepts this change and never makes it. Nothing else may be written but the mark, which lists the new field.
	u.Write(file, strings.Replace(example, "storageEncrypted: true", "storageEncrypted: true\n    enableIAMDatabaseAuthentication: true", 1))
	u.Run("apply", "-f", file).Exits(1).Prints("1 of 6 not", "did not make it", "enableIAMDatabaseAuthentication")
	if writes := server.TakeWrites(); len(writes) != 2 || writes[1].Form.Get("EnableIAMDatabaseAuthentication") != "true" {
		t.Errorf("wrote %v, want the ignored change once", writes)
	}

	u.OK("delete", "-f", file, "--yes").Prints("left the final snapshot orders-final-")
	snapshots, err := api.DescribeDBClusterSnapshots(t.Context(), &rds.DescribeDBClusterSnapshotsInput{SnapshotType: new("manual")})
	if err != nil || len(snapshots.DBClusterSnapshots) != 1 {
		t.Errorf("moto holds the snapshots %+v (%v), want the final one", snapshots, err)
	}
	if clusters, err := api.DescribeDBClusters(t.Context(), nil); err != nil || len(clusters.DBClusters) > 0 {
		t.Errorf("delete left %+v (%v)", clusters, err)
	}
}

func TestProductionExampleOnMoto(t *testing.T) {
	t.Parallel()
	server := moto.Start(t)
	u, example := binary.NewUser(t, binary.AWSEnv(server.URL)...), binary.Root("examples", "production")
	u.OK("apply", "-f", example)
	u.OK("plan", "-f", example, "--detailed-exitcode")
	u.OK("delete", "-f", example, "--yes").Prints("left the final snapshot orders-final-")

	if vpcs, err := ec2.NewFromConfig(server.Config).DescribeVpcs(t.Context(), nil); err != nil || len(vpcs.Vpcs) != 1 || !*vpcs.Vpcs[0].IsDefault {
		t.Errorf("moto holds %+v (%v), want its default VPC alone", vpcs, err)
	}
	keys := kms.NewFromConfig(server.Config)
	listed, err := keys.ListKeys(t.Context(), nil)
	if err != nil || len(listed.Keys) == 0 {
		t.Fatalf("moto holds the keys %+v (%v)", listed, err)
	}
	for _, key := range listed.Keys {
		if out, err := keys.DescribeKey(t.Context(), &kms.DescribeKeyInput{KeyId: key.KeyId}); err != nil || !out.KeyMetadata.Enabled {
			t.Errorf("the snapshot's key is %+v (%v)", out, err)
		}
	}
}
