//go:build interop

package interop

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

// defaultSubnets returns the subnets of moto's default VPC. One call does not warrant EC2's large SDK.
func defaultSubnets(t *testing.T, server *moto.Server) []string {
	t.Helper()
	const form = "Action=DescribeSubnets&Version=2016-11-15"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, *server.Config.BaseEndpoint, strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	keys, err := server.Config.Credentials.Retrieve(t.Context())
	if err == nil {
		sum := sha256.Sum256([]byte(form))
		err = v4.NewSigner().SignHTTP(t.Context(), keys, request, hex.EncodeToString(sum[:]), "ec2", server.Config.Region, time.Now())
	}
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct {
		IDs []string `xml:"subnetSet>item>subnetId"`
	}
	if err := xml.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.IDs) < 2 {
		t.Fatalf("moto has the subnets %v (%v), want two", answer.IDs, err)
	}
	return answer.IDs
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
