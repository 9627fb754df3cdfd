package cli_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// holdCreate keeps the next CreateDBCluster, and so its apply, from ending until release.
func holdCreate(t *testing.T, cloud *sandbox.Cloud) (arrived chan struct{}, release func()) {
	arrived, land := make(chan struct{}), make(chan struct{})
	release = sync.OnceFunc(func() { close(land) })
	t.Cleanup(release)
	cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Times: 1, Before: func(sim.Call) { close(arrived); <-land }})
	return arrived, release
}

func TestReadersAndAWatchSeeARunningApply(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testing.T) (*binary.User, *sandbox.Cloud){
		"directory": withCloud,
		"bucket": func(t *testing.T) (*binary.User, *sandbox.Cloud) {
			tm := newTeam(t, "s3")
			return tm.machine("laptop").With("TRIMTAB_STATE_LEASE=45s"), tm.cloud
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, cloud := setUp(t)
			table := u.Start("get", "-w").Await("no state")
			u.OK("apply", "-f", u.Write("orders.yaml", cluster("orders")))
			table.Await("dbcluster/orders")
			ready := u.Start("get", "dbclusters", "--watch", "-o", `jsonpath={.metadata.name}={.status.trimtab.outlook}{"\n"}`).Await("orders=Settled")

			arrived, release := holdCreate(t, cloud)
			apply := u.Start("apply", "-f", u.Write("billing.yaml", cluster("billing")))
			<-arrived
			table.Await("dbcluster/billing")
			ready.Await("billing=\n")
			for command, want := range map[string]string{
				"get":                         "billing",
				"describe dbcluster billing":  "billing",
				"connection dbcluster orders": "password",
				"export --unencrypted":        "name: billing",
				"plan -f orders.yaml":         "No changes",
				"import dbcluster orders":     "kind: DBCluster",
				"permissions -f orders.yaml":  "rds:CreateDBCluster",
			} {
				u.OK(strings.Fields(command)...).Prints(want).Omits("Waiting for")
			}
			release()
			apply.Wait().Exits(0).Omits("Waiting for")
			ready.Await("billing=Settled").Stop(os.Interrupt).Exits(0)

			u.OK("delete", "-f", "billing.yaml", "--yes")
			if printed := table.Await("DBCluster/billing is gone").Stop(os.Interrupt).Exits(0).Stdout; strings.Count(printed, "SYNCED") != 1 {
				t.Errorf("want one heading, got:\n%s", printed)
			}
		})
	}
}

func TestAWatchOfAClusterShowsOnlyWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	s := newSite(t, inCluster)
	watch := s.Start("get", "secrets", "-n", "shop", "-l", "!trimtab.io/kept", "-w", "-o", "name").Await("Watching")
	s.User.OK("apply", "-f", s.Write("other.yaml", strings.NewReplacer("shop", "other", "token", "elsewhere").Replace(secret)))
	s.User.OK("apply", "-f", s.Write("secret.yaml", secret))
	watch.Await("secret/token").Stop(os.Interrupt).Exits(0).Omits("elsewhere")
	s.Run("get", "secret", "missing", "-w").Exits(1).Prints("was not found")
}

func TestGetPrintsByJSONPath(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + cluster("billing"))
	for command, want := range map[string]string{
		"dbcluster orders -o jsonpath={.spec.forProvider.region}":         "us-east-1",
		"dbcluster orders -o jsonpath={.status.noSuchField}":              "",
		"dbclusters -o jsonpath={.items[*].metadata.name}":                "billing orders",
		"dbinstances -o jsonpath={.items[*].metadata.name}":               "",
		"dbcluster orders -o jsonpath-as-json={.spec.forProvider.region}": "[\n    \"us-east-1\"\n]\n",
	} {
		if got := s.OK(strings.Fields("get " + command)...).Stdout; got != want {
			t.Errorf("get %s: got %q, want %q", command, got, want)
		}
	}
	s.Run("get", "-o", "jsonpath").Exits(1).Prints("give a template")
	s.Run("get", "-o", "jsonpath={.items[").Exits(1).Prints("--output")
	s.Run("get", "-o", "json=x").Exits(1).Prints("use one of")
}
