package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// annotated adds an annotation to the first manifest, which has none.
func annotated(manifest, key, value string) string {
	return strings.Replace(manifest, "metadata:\n", fmt.Sprintf("metadata:\n  annotations: {%s: %q}\n", key, value), 1)
}

func atRevision(manifest, revision string) string {
	return annotated(manifest, "trimtab.io/password-revision", revision)
}

// leavingSnapshot has a cluster leave the final snapshot orders-last.
func leavingSnapshot(manifest string) string {
	return strings.Replace(manifest, "skipFinalSnapshot: true", "finalDBSnapshotIdentifier: orders-last", 1)
}

// inStore is storedCluster for any manifest that starts with the cluster orders.
func inStore(manifest string) string {
	return withSpecLine(manifest, "publishConnectionDetailsTo: {name: orders}") + secretsManagerStore
}

// entries returns what the store of secretsManagerStore holds.
func (s *site) entries() stores.Contents {
	s.t.Helper()
	return stores.InSecretsManager(s.t, s.cloud).Under("shop/")
}

// keptSecrets returns the Secrets in the default state's crossplane-system.
func (s *site) keptSecrets() stores.Contents {
	s.t.Helper()
	return stores.InState(s.t, s.User, ".trimtab").Under("crossplane-system/")
}

// expectInEntry fails the test unless a cluster's entry in the store has the password that works.
func (s *site) expectInEntry(name string) {
	s.t.Helper()
	if got, want := s.entries()[name]["password"], s.cloud.RDS.Password(name); got != want || got == "" {
		s.t.Errorf("the entry %s has the password %q, and the cloud %q", name, got, want)
	}
}

// expectInSecret is expectInEntry for the connection Secret of orders in a state directory.
func (s *site) expectInSecret(state string) {
	s.t.Helper()
	if got, want := stores.InState(s.t, s.User, state)["shop/orders"]["password"], s.cloud.RDS.Password("orders"); got != want || got == "" {
		s.t.Errorf("the Secret in %s has the password %q, and the cloud %q", state, got, want)
	}
}

type secretCondition struct{ Type, Status, Reason string }

// secretKnown returns that condition of the cluster orders.
func (s *site) secretKnown(flags ...string) secretCondition {
	s.t.Helper()
	var o struct {
		Status struct{ Conditions []secretCondition }
	}
	must(s.t, json.Unmarshal([]byte(s.OK(append([]string{"get", "dbcluster", "orders", "-o", "json"}, flags...)...).Stdout), &o))
	for _, c := range o.Status.Conditions {
		if c.Type == "SecretKnown" {
			return c
		}
	}
	return secretCondition{}
}

// copyOfState copies the default state directory to the one named laptop.
func (s *site) copyOfState() string {
	s.t.Helper()
	must(s.t, os.CopyFS(filepath.Join(s.Dir, "laptop"), os.DirFS(filepath.Join(s.Dir, ".trimtab"))))
	return "laptop"
}

// killBefore runs a command, and kills it when it first calls an operation. The call has no effect.
func (s *site) killBefore(operation string, args ...string) {
	s.t.Helper()
	s.killAt(args, func(kill func(sim.Call)) sim.Fault { return sim.Fault{Operation: operation, Before: kill} })
}

// killAfter is killBefore once the call has taken effect. The command never sees the answer.
func (s *site) killAfter(operation string, args ...string) {
	s.t.Helper()
	s.killAt(args, func(kill func(sim.Call)) sim.Fault { return sim.Fault{Operation: operation, After: kill} })
}

func (s *site) killAt(args []string, fault func(kill func(sim.Call)) sim.Fault) {
	s.t.Helper()
	started := make(chan *binary.Process, 1)
	process := sync.OnceValue(func() *binary.Process { return <-started })
	defer s.cloud.Inject(fault(func(sim.Call) {
		process().Kill()
		panic(http.ErrAbortHandler)
	}))()
	started <- s.Start(args...)
	process().Wait().Exits(-1)
}

// race runs a command twice at once. Neither run writes until both have made their plans.
func (s *site) race(args ...string) {
	s.t.Helper()
	var planned sync.WaitGroup
	var runs []*binary.Process
	planned.Add(2)
	for _, key := range []string{"first", "second"} {
		arrive := sync.OnceFunc(planned.Done)
		defer s.cloud.Inject(sim.Fault{
			Match:  func(c sim.Call) bool { return c.Write && c.AccessKey == key },
			Before: func(sim.Call) { arrive(); planned.Wait() },
		})()
		run := s.With("AWS_ACCESS_KEY_ID=" + key).Start(s.withFlags(args)...)
		go func() { <-run.Ended(); arrive() }()
		runs = append(runs, run)
	}
	for _, run := range runs {
		if r := run.Wait(); r.Code != 0 {
			r.Exits(1)
		}
	}
}
