package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestCommandThatCannotWriteItsOutputExitsWithOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.Write("db.yaml", cluster("orders"))
	s.Write("more.yaml", cluster("more"))
	unread, closedPipe, err := os.Pipe()
	must(t, err)
	must(t, unread.Close())
	t.Cleanup(func() { must(t, closedPipe.Close()) })

	for _, line := range []string{
		"apply -f db.yaml", "connection dbcluster orders -o url", "connection dbcluster orders", "get", "describe dbcluster orders", "export",
		"import dbcluster orders", "plan -f more.yaml --detailed-exitcode", "validate -f db.yaml", "version", "--help", "completion bash",
		"sandbox --listen 127.0.0.1:0", "up",
	} {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), binary.Path(t), strings.Fields(line)...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, s.Env, closedPipe, &stderr
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 || strings.Count(stderr.String(), "write to standard output") != 1 {
			t.Errorf("%s: %s:\n%s", line, cmd.ProcessState, &stderr)
		}
	}
	// The apply did not stop at its first line of output.
	s.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
}

func TestCommandThatPrintsNothingOfWhatWasNamedExitsWithOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + ordersMember("orders-a") + iamObject("User", "app", ""))
	s.Run("get", "dbcluster", "absent", "-A").Exits(1).Prints(`"absent"`)
	s.Run("get", "dbcluster/orders", "-l", "team=absent", "-o", "yaml").Exits(1).Prints("--selector")
	s.OK("get", "dbcluster", "orders", "-A").Prints("orders")

	// A member reports its cluster's engine.
	s.editOrders(func(c *types.DBCluster) { c.Engine = new("postgres") })
	s.Run("import", "dbinstance", "orders-a").Exits(1).Prints("orders-a", "stand-alone")
	if got := s.Run("import", "user,dbinstance", "app", "orders-a").Exits(1).Stdout; got != "" {
		t.Errorf("a part of what was asked for was printed:\n%s", got)
	}
}

func TestServersRefusalOfASecretQuotesNoneOfIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	const key = "apiVersion: v1\nkind: Secret\nmetadata: {name: token}\ntype: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: '§'}\n"
	s.Run("apply", "-f", s.Write("secret.yaml", strings.Replace(key, "§", "Ω", 1))).Exits(1).Prints("Secret/default/token", "data", "withheld").Omits("Ω", "Î")
}
