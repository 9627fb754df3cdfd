package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestRefusedCallsHaveNoEffect(t *testing.T) {
	for failure, want := range map[sim.Failure][2]string{
		sim.Throttle:       {"Throttling", "ThrottlingException"},
		sim.ServerError:    {"InternalFailure", "InternalServiceError"},
		sim.Deny:           {"AccessDenied", "AccessDeniedException"},
		sim.BadCredentials: {"InvalidClientTokenId", "UnrecognizedClientException"},
	} {
		f := start(t, sandbox.Options{})
		f.Inject(sim.Fault{Failure: failure, Times: 2})
		equal(t, string(failure), [2]string{
			code(f.db.CreateDBCluster(t.Context(), clusterInput("db"))),
			code(secretsmanager.NewFromConfig(f.config).ListSecrets(t.Context(), nil)),
		}, want)
		equal(t, "the create once the fault is spent", code(f.db.CreateDBCluster(t.Context(), clusterInput("db"))), "")
	}
}

func TestLostResponseComesAfterTheEffect(t *testing.T) {
	f := start(t, sandbox.Options{})
	var before, after int
	f.Inject(sim.Fault{
		Operation: "CreateDBCluster", Failure: sim.LoseResponse,
		Before: func(sim.Call) { before = len(f.RDS.Clusters()) }, After: func(sim.Call) { after = len(f.RDS.Clusters()) },
	})
	if code(f.db.CreateDBCluster(t.Context(), clusterInput("db"))) == "" {
		t.Error("the answer arrived")
	}
	f.ClearFaults()
	equal(t, "clusters in the hooks", []int{before, after}, []int{0, 1})
	equal(t, "a repeat", code(f.db.CreateDBCluster(t.Context(), clusterInput("DB"))), "DBClusterAlreadyExistsFault")
}

func TestSeededFaultsRepeat(t *testing.T) {
	run := func() (outcomes string) {
		f := start(t, sandbox.Options{})
		f.Inject(sim.Fault{Failure: sim.Throttle, Rate: 0.3, Seed: 7})
		for range 30 {
			outcomes += code(f.db.DescribeDBClusters(t.Context(), nil)) + ","
		}
		return outcomes
	}
	first := run()
	equal(t, "a second run", run(), first)
	if n := strings.Count(first, "Throttling"); n < 3 || n > 18 {
		t.Errorf("%d of 30 calls were throttled", n)
	}
}

func TestListFaultsSpareLookUps(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("a")
	f.create("b")

	remove := f.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
	ids, marker := f.list(rds.DescribeDBClustersInput{})
	equal(t, "the first page", ids, nil)
	ids, _ = f.list(rds.DescribeDBClustersInput{Marker: marker})
	equal(t, "the second page", ids, []string{"a", "b"})
	remove()

	remove = f.Inject(sim.Fault{Failure: sim.TruncateList})
	ids, _ = f.list(rds.DescribeDBClustersInput{})
	equal(t, "a truncated list", append(ids, *f.cluster("b").DBClusterIdentifier), []string{"a", "b"})
	remove()

	f.Inject(sim.Fault{Failure: sim.StaleList})
	f.list(rds.DescribeDBClustersInput{})
	f.create("c")
	ids, _ = f.list(rds.DescribeDBClustersInput{})
	equal(t, "a stale list", ids, []string{"a", "b"})
	equal(t, "a look-up", *f.cluster("c").Status, "available")
}

func TestCallsAreCountedAndLogged(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db")
	f.cluster("db")
	call := f.Cloud.Log("CreateDBCluster")[0]
	equal(t, "the logged call", []string{call.AccessKey, call.Scope(), call.Params.Get("MasterUsername")}, []string{"any", "123456789012/eu-west-1", "app"})

	answer := httptest.NewRecorder()
	f.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodDelete, sandbox.StatsPath, nil))
	var stats sim.Stats
	equal(t, "decoding", json.Unmarshal(answer.Body.Bytes(), &stats), nil)
	equal(t, "stats", stats, sim.Stats{Total: 2, Writes: 1, Operations: map[string]int{"CreateDBCluster": 1, "DescribeDBClusters": 1}})
	equal(t, "calls after the reset", f.Stats().Total, 0)
}

func TestAccountsAndRegionsAreApart(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db")
	key := must(f.Mint("210987654321"))
	other := rds.NewFromConfig(f.signedWith(key.AccessKeyID, key.SecretAccessKey, ""))
	equal(t, "in another account", *must(other.CreateDBCluster(t.Context(), clusterInput("db"))).DBCluster.DBClusterArn,
		"arn:aws:rds:eu-west-1:210987654321:cluster:db")
	elsewhere := must(f.db.DescribeDBClusters(t.Context(), nil, func(o *rds.Options) { o.Region = "us-east-1" }))
	equal(t, "clusters in another region", len(elsewhere.DBClusters), 0)
}

func TestStateSurvivesATornWriteAndIsShared(t *testing.T) {
	dir := t.TempDir()
	first := start(t, sandbox.Options{Dir: dir})
	first.create("a")
	journal := must(os.OpenFile(filepath.Join(dir, "cloud.jsonl"), os.O_APPEND|os.O_WRONLY, 0))
	must(journal.WriteString(`[{"Table":"rds/clu`))
	equal(t, "closing", journal.Close(), nil)

	second := start(t, sandbox.Options{Dir: dir})
	equal(t, "the stored password", second.RDS.Password("a"), password)
	second.create("b")
	ids, _ := first.list(rds.DescribeDBClustersInput{})
	equal(t, "what the first cloud sees", ids, []string{"a", "b"})
}

func TestOutdatedStateIsCompactedUnderOtherUsers(t *testing.T) {
	dir := t.TempDir()
	size := func() int64 { return must(os.Stat(filepath.Join(dir, "cloud.jsonl"))).Size() }
	first := start(t, sandbox.Options{Dir: dir})
	first.create("a")
	for range 1100 {
		equal(t, "an edit", first.RDS.EditCluster("a", func(*types.DBCluster) {}), nil)
	}
	before := size()
	second := start(t, sandbox.Options{Dir: dir})
	if after := size(); after > before/100 {
		t.Errorf("the state went from %d to %d bytes", before, after)
	}
	first.create("b")
	equal(t, "clusters", len(second.RDS.Clusters()), 2)
}

func TestDamagedStateIsReported(t *testing.T) {
	dir := t.TempDir()
	equal(t, "writing", os.WriteFile(filepath.Join(dir, "cloud.jsonl"), []byte("nonsense\n"), 0o600), nil)
	if _, err := sandbox.New(sandbox.Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "cloud.jsonl") {
		t.Errorf("got %v, want an error that names the file", err)
	}
}

func BenchmarkCreateAndList(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				cloud := must(sandbox.New(sandbox.Options{Dir: b.TempDir(), Transition: new(time.Duration(0))}))
				call := func(form string) string {
					r := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/", strings.NewReader(form))
					r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=any/20260302/eu-west-1/rds/aws4_request")
					answer := httptest.NewRecorder()
					cloud.ServeHTTP(answer, r)
					equal(b, "status", answer.Code, http.StatusOK)
					_, marker, _ := strings.Cut(answer.Body.String(), "<Marker>")
					marker, _, _ = strings.Cut(marker, "<")
					return marker
				}
				for i := range n {
					call(fmt.Sprintf("Action=CreateDBCluster&DBClusterIdentifier=db%d&Engine=aurora-mysql&MasterUsername=app&MasterUserPassword=%s", i, password))
				}
				for marker := call("Action=DescribeDBClusters"); marker != ""; {
					marker = call("Action=DescribeDBClusters&Marker=" + marker)
				}
				equal(b, "closing", cloud.Close(), nil)
			}
		})
	}
}
