package live_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/live"
)

func options(t *testing.T, out *strings.Builder, only ...string) live.Options {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(out)
		}
	})
	return live.Options{Trimtab: binary.Path(t), Examples: binary.Root("examples"), Only: only, In: strings.NewReader(""), Out: out}
}

// account returns a second sandbox, to stand for a real account.
func account(t *testing.T) (*sandbox.Cloud, *live.Account) {
	cloud, err := sandbox.New(sandbox.Options{Transition: new(20 * time.Millisecond)})
	must(t, err)
	t.Cleanup(func() { _ = cloud.Close() })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	// The sandbox checks the signatures of a key that it issued.
	key, err := cloud.Mint(sandbox.DefaultAccount)
	must(t, err)
	return cloud, &live.Account{
		Credentials: credentials.NewStaticCredentialsProvider(key.AccessKeyID, key.SecretAccessKey, ""), Endpoint: url,
		Environ: []string{"HOME=" + t.TempDir(), binary.LessGC, "TRIMTAB_CONTEXT=production"}, Inputs: live.Inputs{Region: "eu-west-1"},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prints(t *testing.T, out *strings.Builder, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("nothing printed matches %s", pattern)
		}
	}
}

// The example that this leaves out has the same run in the sandbox in the next test.
func TestEveryExampleLivesAndGoesHoldingOnlyThePrintedPermissions(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(binary.Root("examples"))
	must(t, err)
	var out strings.Builder
	o := options(t, &out)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "vault" && entry.Name() != "application" && entry.Name() != "environments" {
			o.Only = append(o.Only, entry.Name())
		}
	}
	must(t, live.Run(t.Context(), o))
	for _, name := range o.Only {
		prints(t, &out, name+" in the sandbox: passed")
	}
	prints(t, &out, "cloud-sql in the sandbox: Google still holds the connection")
}

func TestAnInterruptedRunInAnAccountCleansUpAndReportsWhatDiffered(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	cloud, mine := account(t)
	o := options(t, &out, "vault")
	// A final snapshot, and the secret with its password, outlive the deletion.
	text, err := os.ReadFile(binary.Root("examples", "vault", "vault.yaml"))
	must(t, err)
	o.Examples, o.Real, o.In = t.TempDir(), mine, strings.NewReader("yes\n")
	must(t, os.Mkdir(filepath.Join(o.Examples, "vault"), 0o700))
	must(t, os.WriteFile(filepath.Join(o.Examples, "vault", "vault.yaml"), bytes.ReplaceAll(text, []byte("skipFinalSnapshot: true"), nil), 0o600))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cloud.Inject(sim.Fault{Operation: "DescribeDBEngineVersions", Code: "UnheardOf", Times: 1})
	cloud.Inject(sim.Fault{Operation: "CreateDBCluster", After: func(sim.Call) { interrupt() }})
	if err := live.Run(ctx, o); err == nil || err.Error() != "vault in your account: apply: interrupted" {
		t.Fatalf("got %v, want only the interruption", err)
	}

	prints(t, &out, `As arn:aws:iam::123456789012:root in eu-west-1`, `DBCluster live-\w+-invoices, and its final snapshot`, `vault in the sandbox: passed`,
		`rds DescribeDBEngineVersions: errors that the sandbox did not give: 400 UnheardOf`)
	secrets, err := cloud.Secrets.Values("eu-west-1")
	must(t, err)
	if clusters, snapshots := cloud.RDS.Clusters(), cloud.RDS.Snapshots(); len(clusters)+len(snapshots)+len(secrets) > 0 {
		t.Errorf("%d clusters, %d snapshots and %d secrets are left", len(clusters), len(snapshots), len(secrets))
	}
	if cloud.Calls("DeleteDBClusterSnapshot") == 0 || cloud.Calls("CreateSecret") == 0 {
		t.Error("the run left nothing to sweep")
	}
}

func TestNothingIsMadeWithoutAYesOrWithMadeUpValues(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	cloud, mine := account(t)
	o := options(t, &out)
	o.Real, o.In = mine, strings.NewReader("y\n")
	if err := live.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "nothing was made") {
		t.Errorf("got %v, want a refusal", err)
	}
	prints(t, &out, "Skipping aurora, which needs -subnets", "Skipping share, which needs -other-account",
		"Skipping private-service-access, which needs -project", `User live-\w+-payments-deployer`)
	if stats := cloud.Stats(); stats.Total != 1 || stats.Operations["GetCallerIdentity"] != 1 {
		t.Errorf("the calls were %v, want one to find the account", stats.Operations)
	}
}
