// Package cli_test runs the built trimtab binary as a user would.
package cli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func quickstart() string { return binary.Root("examples", "quickstart") }

// cluster returns a DBCluster's manifest, with more lines of forProvider.
func cluster(name string, fields ...string) string {
	return fmt.Sprintf(`---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: %s
spec:
  writeConnectionSecretToRef: {namespace: shop, name: %[1]s}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: app
    autogeneratePassword: true
    applyImmediately: true
    skipFinalSnapshot: true
    %s
`, name, strings.Join(fields, "\n    "))
}

const secret = `---
apiVersion: v1
kind: Secret
metadata: {name: token, namespace: shop}
stringData: {value: swordfish}
`

// withCloud returns a user whose ambient AWS settings lead to a simulated cloud
// that the test controls.
func withCloud(t *testing.T) (*binary.User, *sandbox.Cloud) {
	t.Helper()
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	must(t, err)
	t.Cleanup(func() { must(t, cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	return binary.NewUser(t, binary.AWSEnv(url)...), cloud
}

func details(t *testing.T, u *binary.User, args ...string) map[string]string {
	t.Helper()
	var got map[string]string
	must(t, json.Unmarshal([]byte(u.OK(append([]string{"connection", "-o", "json"}, args...)...).Stdout), &got))
	return got
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// timedOut runs a command that cannot finish, with a longer --timeout each time until gotThere says
// that this machine had enough time to reach what holds the command up.
func timedOut(run func(...string) binary.Result, gotThere func(binary.Result) bool, args ...string) (result binary.Result, timeout time.Duration) {
	for timeout = 2 * time.Second; ; timeout *= 2 {
		result = run(slices.Concat(args, []string{"--timeout", timeout.String()})...).Exits(1)
		if gotThere(result) || timeout > time.Minute {
			return result, timeout
		}
	}
}

// hang keeps the cloud from ever answering an operation. reached reports whether it has been called.
func hang(cloud *sandbox.Cloud, operation string) (reached func() bool) {
	var called atomic.Bool
	cloud.Inject(sim.Fault{Operation: operation, Delay: time.Hour, Match: func(sim.Call) bool { called.Store(true); return true }})
	return called.Load
}

// endpoint returns where withCloud pointed the user.
func endpoint(u *binary.User) string {
	for _, entry := range u.Env {
		if url, ok := strings.CutPrefix(entry, "AWS_ENDPOINT_URL="); ok {
			return url
		}
	}
	return ""
}
