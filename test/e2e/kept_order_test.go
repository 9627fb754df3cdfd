package e2e

import (
	"slices"
	"strings"
	"testing"
)

// An object without a finalizer can vanish at any moment, and would leave its kept password behind.
func TestPasswordIsKeptOnlyOnceTheObjectIsHeld(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(`
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: orders}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true}
  writeConnectionSecretToRef: {namespace: default, name: orders}
`)...)
	writes := e.APIWrites()
	held := slices.IndexFunc(writes, func(w string) bool { return strings.HasSuffix(w, "/dbclusters/orders") })
	kept := slices.IndexFunc(writes, func(w string) bool { return strings.HasSuffix(w, "/secrets") })
	if held < 0 || kept < held {
		t.Errorf("the password was stored before the finalizer: %v", writes)
	}
}
