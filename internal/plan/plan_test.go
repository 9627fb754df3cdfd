package plan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/google/go-cmp/cmp"
	clocktest "k8s.io/utils/clock/testing"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// account is a simulated cloud to plan against, with no state.
type account struct {
	*sandbox.Cloud
	url string
}

func newAccount(t testing.TB) account {
	t.Helper()
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	must(t, err)
	t.Cleanup(func() { must(t, cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	return account{cloud, url}
}

func (a account) plan(t testing.TB, text string) *plan.Plan {
	t.Helper()
	objects, _, err := manifest.Input{Stdin: strings.NewReader(text)}.Load([]string{"-"})
	must(t, err)
	p, err := plan.Make(t.Context(), objects, plan.Options{Options: preview.Options{
		Clouds: binding.CloudOptions{SandboxURL: a.url}, Installation: "test", Namespace: "crossplane-system",
	}, Clock: &skippingClock{FakeClock: clocktest.NewFakeClock(time.Unix(0, 0))}})
	must(t, err)
	return p
}

// skippingClock jumps to the end of each wait.
type skippingClock struct{ *clocktest.FakeClock }

func (c *skippingClock) After(d time.Duration) <-chan time.Time {
	defer c.Step(d)
	return c.FakeClock.After(d)
}

func cluster(name, metadata, fields string) string {
	return fmt.Sprintf(`---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %s, %s}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, %s}
`, name, metadata, fields)
}

// fleet makes n clusters with another client, and returns manifests that adopt them.
func (a account) fleet(t testing.TB, n int) string {
	t.Helper()
	api := rds.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &a.url, Credentials: credentials.NewStaticCredentialsProvider("any", "any", "")})
	var text strings.Builder
	for i := range n {
		name := fmt.Sprint("db-", i)
		_, err := api.CreateDBCluster(t.Context(), &rds.CreateDBClusterInput{
			DBClusterIdentifier: &name, Engine: new("aurora-postgresql"), MasterUsername: new("app"), MasterUserPassword: new("swordfish"),
		})
		must(t, err)
		text.WriteString(cluster(name, "annotations: {crossplane.io/external-name: "+name+"}", ""))
	}
	a.ResetCalls()
	return text.String()
}

func example(t testing.TB, name string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "..", "examples", name, "*.yaml"))
	must(t, err)
	var text string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		text += "---\n" + string(content)
	}
	return text
}

func TestThousandClustersAreReadInPages(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	p := a.plan(t, a.fleet(t, 1000))
	// Ten pages, and the two direct reads that come before a list pays.
	if calls := a.Calls("DescribeDBClusters"); p.Summary[plan.Adopt] != 1000 || calls > 12 {
		t.Errorf("got %v in %d reads, want 1000 adoptions in 12", p.Summary, calls)
	}
}

func TestExamplesAsPeopleSaveThemGiveTheSamePlan(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	for _, name := range []string{"quickstart", "aurora", "share", "private-service-access", "cloud-sql"} {
		clean := example(t, name)
		want := a.plan(t, clean)
		if want.Summary[plan.Create] != len(want.Steps) {
			t.Errorf("%s:\n%s", name, want.Text(false))
		}
		saved := "\ufeff# Données de l'équipe\n---\n---\n" + regexp.MustCompile(`(?m)^(\s*\w+):\x20`).ReplaceAllString(clean, "$1 :   ") + "\n---\n# fin"
		if diff := cmp.Diff(want.Text(false), a.plan(t, strings.ReplaceAll(saved, "\n", " \r\n")).Text(false)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestWhatApplyWouldRefuseIsBlocked(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.fleet(t, 1)
	const generated, twin = "autogeneratePassword: true", "annotations: {crossplane.io/external-name: twin}"
	const role = "---\n{apiVersion: iam.aws.crossplane.io/v1beta1, kind: Role, metadata: {name: monitor}, " +
		`spec: {forProvider: {assumeRolePolicyDocument: '{"Statement": [{"Effect": "Allow"}]}'}}}` + "\n"
	for want, text := range map[string]string{
		"already exists, and nothing marks it": cluster("db-0", "", generated),
		"would also be managed by DBCluster/a": cluster("a", twin, generated) + cluster("b", twin, generated),
		"which does not exist":                 cluster("a", "", generated+", dbSubnetGroupNameRef: {name: absent}"),
		"it is paused":                         cluster("a", "annotations: {crossplane.io/paused: 'true'}", generated),
		"needs a password":                     role + cluster("a", "", "monitoringRoleArnRef: {name: monitor}"),
		"it needs DBCluster/db-0, which is blocked": cluster("db-0", "", generated) + "---\n{apiVersion: ram.aws.crossplane.io/v1alpha1, kind: ResourceShare, " +
			"metadata: {name: s}, spec: {forProvider: {region: us-east-1, name: s, resourceRefs: [{kind: DBCluster, name: db-0}]}}}",
	} {
		if p := a.plan(t, text); p.Summary[plan.Blocked] == 0 || !strings.Contains(p.Text(false), want) {
			t.Errorf("want a block with %q, got:\n%s", want, p.Text(false))
		}
	}
}

func TestResourceWhoseCredentialsComeWithTheApplyIsNotBlocked(t *testing.T) {
	t.Parallel()
	p := newAccount(t).plan(t, example(t, "team-account"))
	if text := p.Text(false); p.Summary[plan.Create] != 5 || !strings.Contains(text, "it needs what AccessKey/payments-deployer has yet to publish") {
		t.Errorf("got:\n%s", text)
	}
}

func TestFailedReadIsRepeatedAndThenBlocks(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	files := a.fleet(t, 1)
	a.Inject(sim.Fault{Operation: "DescribeDBClusters", Code: "InternalFailure", Status: 500, Times: 3})
	if p := a.plan(t, files); p.Summary[plan.Adopt] != 1 {
		t.Errorf("got:\n%s", p.Text(false))
	}
	a.Inject(sim.Fault{Operation: "DescribeDBClusters", Code: "InternalFailure", Status: 500})
	if p := a.plan(t, files); p.Summary[plan.Blocked] != 1 || p.Steps[0].Work.Store {
		t.Errorf("got:\n%s", p.Text(false))
	}
}

func TestPermitListsWhatTheStepShows(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.fleet(t, 1)
	s := a.plan(t, cluster("db-0", "annotations: {crossplane.io/external-name: db-0}", "port: 5433, backupRetentionPeriod: 9")).Steps[0]
	want := decide.Permit{Action: decide.Update, Location: s.Location, Fields: []string{"backupRetentionPeriod", "port"}, Outages: []string{"port"}}
	if diff := cmp.Diff(want, s.Work.Permit); diff != "" || !s.Interrupts() {
		t.Errorf("%s\n%s", diff, strings.Join(s.Lines(), "\n"))
	}
}

func TestSavedPlanNamesWhatHasChanged(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.fleet(t, 1)
	files := cluster("db-0", "annotations: {crossplane.io/external-name: db-0}", "backupRetentionPeriod: 9")
	text, err := json.MarshalIndent(a.plan(t, files).Save(plan.Request{}), "", "  ")
	must(t, err)
	saved, err := plan.ReadSaved(strings.NewReader(string(text)))
	must(t, err)
	check := func(files, want string) {
		t.Helper()
		if got := strings.Join(saved.Differences(a.plan(t, files)), "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check("# A comment changes nothing.\n"+files, "")
	check(strings.Replace(files, ": 9", ": 8", 1), "changed in the files: spec.forProvider.backupRetentionPeriod")
	check(files+cluster("new", "", "autogeneratePassword: true"), "DBCluster/new is not in the saved plan")
	must(t, a.RDS.EditCluster("db-0", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(30)) }))
	check(files, "backupRetentionPeriod: 30 -> 9")
}

// BenchmarkPlan reads, checks and plans, with no state. The time includes the simulated cloud's.
func BenchmarkPlan(b *testing.B) {
	run := func(name string, manifests func(*testing.B, account) string) {
		b.Run(name, func(b *testing.B) {
			a, objects := newAccount(b), 0
			text := manifests(b, a)
			for b.Loop() {
				objects += len(a.plan(b, text).Steps)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(objects), "µs/object")
			b.ReportMetric(float64(a.Stats().Total)/float64(b.N), "calls/op")
		})
	}
	run("quickstart", func(b *testing.B, _ account) string { return example(b, "quickstart") })
	for _, n := range []int{1000, 10_000} {
		run(fmt.Sprint("existing-", n), func(b *testing.B, a account) string { return a.fleet(b, n) })
		run(fmt.Sprint("new-with-selectors-", n), func(*testing.B, account) string {
			var text strings.Builder
			for i := range n / 2 {
				text.WriteString(cluster(fmt.Sprint("db-", i), fmt.Sprintf("labels: {app: a%d}", i), "autogeneratePassword: true"))
				fmt.Fprintf(&text, "---\n{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, metadata: {name: db-%d}, spec: {forProvider: {region: us-east-1, "+
					"engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifierSelector: {matchLabels: {app: a%[1]d}}}}}\n", i)
			}
			return text.String()
		})
	}
}
