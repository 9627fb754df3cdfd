package cli_test

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestEveryCommandHasAnExampleAndAManualEntry(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	manual, err := os.ReadFile(binary.Root("docs", "commands.md"))
	must(t, err)
	commands := regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(u.OK("__complete", "").Stdout, -1)
	if len(commands) < 9 {
		t.Fatalf("completion offers only %v", commands)
	}
	for _, match := range commands {
		if name := match[1]; name != "help" {
			u.OK(name, "--help").Prints("Examples:")
			if !strings.Contains(string(manual), "`"+name) {
				t.Errorf("docs/commands.md does not mention %s", name)
			}
		}
	}
}

func TestMistakesAreNamedAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t)
	u.Write("secret.yaml", secret)
	for args, want := range map[string]string{
		"apply":                                      "-f PATH",
		"apply -f secret.yaml other.yaml":            "its own -f",
		"apply -f secret.yaml --state .":             "holds other files",
		"apply -f secret.yaml --installation A_b":    "lower-case",
		"apply -f secret.yaml --sandbox --context x": "cannot go with",
		"get":                         "run `trimtab apply` first",
		"get -o xml":                  "use one of",
		"get --kubeconfig missing":    "read the kubeconfig",
		"delete dbcluster":            "name one object",
		"delete -f secret.yaml --yes": "no state",
		"sandbox --listen 0.0.0.0:0":  "only on loopback",
	} {
		u.Run(strings.Fields(args)...).Exits(1).Prints(want)
	}
	u.Env = append(u.Env, "TRIMTAB_LOG_LEVEL=loud")
	u.Run("version").Exits(1).Prints("TRIMTAB_LOG_LEVEL")
	u.OK("version", "--log-level", "debug").Prints("Kubernetes v1.")

	if entries, _ := os.ReadDir(u.Dir); len(entries) != 1 {
		t.Errorf("the directory holds %v, want the manifest alone", entries)
	}
}

func TestAwkwardPasswordSurvivesEveryConnectionFormat(t *testing.T) {
	t.Parallel()
	const password = "a!b$(echo)`c`;#?&%:\\d"
	u, _ := withCloud(t)
	db := strings.Replace(cluster("orders", "databaseName: shop"), "autogeneratePassword: true", "masterUserPasswordSecretRef: {namespace: shop, name: token, key: value}", 1)
	u.OK("apply", "-f", u.Write("db.yaml", db+strings.Replace(secret, "swordfish", strconv.Quote(password), 1)))

	u.Stdin = u.OK("connection", "dbcluster", "orders", "-o", "env", "--prefix", "DB_").Prints("DB_READER_ENDPOINT=").Stdout + `printf %s "$DB_PASSWORD"`
	if got := u.StartProgram("sh").Wait().Exits(0).Stdout; got != password {
		t.Errorf("the shell read %q, want %q", got, password)
	}
	link, err := url.Parse(strings.TrimSpace(u.OK("connection", "dbcluster", "orders", "-o", "url").Stdout))
	must(t, err)
	if got, _ := link.User.Password(); got != password || link.Scheme != "postgresql" || link.Port() != "5432" || link.Path != "/shop" {
		t.Errorf("got the URL %s", link)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	const text = "x\u009b2J\u202e"
	cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Code: "Invalid" + text})
	fromCloud := u.Write("db.yaml", cluster("orders"))
	fromUser := u.Write("named.yaml", strings.Replace(cluster("orders"), "metadata:", "metadata:\n  annotations: {crossplane.io/external-name: "+strconv.Quote(text)+"}", 1))
	for _, args := range [][]string{{"apply", "-f", fromUser}, {"apply", "-f", fromCloud}, {"describe", "dbcluster", "orders"}} {
		u.Run(args...).Prints(`\u009b2J\u202e`).Omits("\u009b", "\u202e")
	}
}

func TestSandboxCommandServesUntilInterrupted(t *testing.T) {
	t.Parallel()
	server := binary.NewUser(t).Start("sandbox", "--listen", "127.0.0.1:0").Await("is running")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.FirstLine()+sandbox.StatsPath, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("got %s", response.Status)
	}
	server.Stop(os.Interrupt).Exits(0)
}
