//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

const motoCluster = `
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %s}
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: app
    autogeneratePassword: true
    backupRetentionPeriod: 7
    applyImmediately: true
    skipFinalSnapshot: true
  writeConnectionSecretToRef: {namespace: shop, name: db}
`

const motoConfig = `---
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: shop}
stringData:
  credentials: |
    [default]
    aws_access_key_id = testing
    aws_secret_access_key = testing
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials:
    source: Secret
    secretRef: {namespace: shop, name: aws, key: credentials}
  endpoint:
    url: {type: Static, static: %q}
`

func TestClusterLifecycleOnMoto(t *testing.T) {
	server := moto.Start(t)
	t.Run("by AWS_ENDPOINT_URL", func(t *testing.T) {
		clusterLifecycle(t, server, binary.NewUser(t, binary.AWSEnv(server.URL)...), "ambient", "")
	})
	t.Run("by ProviderConfig", func(t *testing.T) {
		clusterLifecycle(t, server, binary.NewUser(t), "configured", fmt.Sprintf(motoConfig, server.URL))
	})
}

func clusterLifecycle(t *testing.T, server *moto.Server, u *binary.User, name, config string) {
	t.Helper()
	api := rds.NewFromConfig(server.Config)
	clusters := func() []types.DBCluster {
		out, err := api.DescribeDBClusters(t.Context(), &rds.DescribeDBClustersInput{})
		if err != nil {
			t.Fatal(err)
		}
		return out.DBClusters
	}
	file := u.Write("db.yaml", fmt.Sprintf(motoCluster, name)+config)
	server.TakeWrites()

	u.OK("apply", "-f", file)
	writes := server.TakeWrites()
	if len(writes) != 1 || writes[0].Operation != "CreateDBCluster" {
		t.Fatalf("the first apply wrote %v, want one CreateDBCluster", writes)
	}
	var published struct{ Endpoint, Password string }
	if err := json.Unmarshal([]byte(u.OK("connection", "dbcluster", name, "-o", "json").Stdout), &published); err != nil {
		t.Fatal(err)
	}
	if want := *clusters()[0].Endpoint; published.Endpoint != want {
		t.Errorf("published the endpoint %q, want %q", published.Endpoint, want)
	}
	if published.Password == "" || published.Password != writes[0].Form.Get("MasterUserPassword") {
		t.Error("the published password is not the one that was sent")
	}

	u.OK("apply", "-f", file)
	if writes := server.TakeWrites(); len(writes) > 0 {
		t.Errorf("the second apply wrote %v", writes)
	}

	if _, err := api.ModifyDBCluster(t.Context(), &rds.ModifyDBClusterInput{DBClusterIdentifier: &name, BackupRetentionPeriod: new(int32(2))}); err != nil {
		t.Fatal(err)
	}
	u.OK("apply", "-f", file)
	if got, writes := *clusters()[0].BackupRetentionPeriod, server.TakeWrites(); got != 7 || len(writes) != 1 {
		t.Errorf("after drift the retention is %d, by %d writes; want 7, by one", got, len(writes))
	}

	u.OK("delete", "-f", file, "--yes")
	if left := u.OK("get", "managed,secrets,providerconfigs,providerconfigusages", "-A", "-o", "name").Stdout; left != "" || len(clusters()) > 0 {
		t.Errorf("delete left %d clusters, and:\n%s", len(clusters()), left)
	}
}
