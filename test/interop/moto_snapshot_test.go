//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

const motoRestore = `---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBClusterSnapshot
metadata: {name: monday}
spec:
  forProvider: {region: us-east-1, dbClusterIdentifierRef: {name: orders}}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: copy}
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifierRef: {name: monday}}}
  writeConnectionSecretToRef: {namespace: shop, name: copy}
`

func TestSnapshotIsRestoredByReferenceOnMoto(t *testing.T) {
	server := moto.Start(t)
	u := binary.NewUser(t, binary.AWSEnv(server.URL)...)
	file := u.Write("db.yaml", fmt.Sprintf(motoCluster, "orders")+motoRestore)
	u.OK("apply", "-f", file)

	// moto shows no password, so the copy's is the only one that it was ever sent.
	var sent, operations []string
	for _, write := range server.TakeWrites() {
		if operations = append(operations, write.Operation); write.Form.Has("MasterUserPassword") {
			sent = append(sent, write.Form.Get("MasterUserPassword"))
		}
	}
	u.OK("rotate", "dbcluster", "orders")
	server.TakeWrites()
	u.OK("apply", "-f", file)
	var published struct{ Password string }
	if err := json.Unmarshal([]byte(u.OK("connection", "dbcluster", "copy", "-o", "json").Stdout), &published); err != nil {
		t.Fatal(err)
	}
	if len(sent) != 1 || published.Password != sent[0] {
		t.Errorf("the copy does not publish the snapshot's password, after %v", operations)
	}
	if writes := server.TakeWrites(); len(writes) > 0 {
		t.Errorf("the second apply wrote %v", writes)
	}
}
