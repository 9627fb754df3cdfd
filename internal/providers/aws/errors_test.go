package aws

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestEveryRowHasASourceAndCanBeReached(t *testing.T) {
	for _, table := range ErrorTables() {
		for _, row := range table.Rows {
			if row.Source == "" || ((row.Class == kind.NotYet || row.Class == kind.Passing) && row.Patience == 0) {
				t.Errorf("%s: %v lacks a source or a patience", table.Service, row.Codes)
			}
			for _, code := range row.Codes {
				answer := kind.Answer{Code: code, Message: row.Message, Operation: append(slices.Clone(row.Operations), "")[0]}
				if got := kind.RowFor(answer, table); got.Verdict() != row.Verdict() || got.Cure != row.Cure {
					t.Errorf("%s: an earlier row hides that of %s", table.Service, code)
				}
			}
		}
	}
}

func TestCodeMeansWhatItsOwnServiceSays(t *testing.T) {
	cloud, settings := newCloud(t)
	for _, c := range []struct {
		fault     sim.Fault
		published bool
		want      kind.Verdict
	}{
		{fault: sim.Fault{Code: "LimitExceededException"}, want: kind.Invalid.For(0)},
		{fault: sim.Fault{Code: "NewStateInUseException"}, want: kind.Invalid.For(0)},
		{fault: sim.Fault{Code: "NewException", Status: http.StatusBadGateway}, want: kind.Passing.For(serverFault)},
		{fault: sim.Fault{Failure: sim.Deny}, want: kind.Denied.For(deniedFor)},
		{fault: sim.Fault{Failure: sim.Deny}, published: true, want: kind.Denied.For(Lag)},
	} {
		settings.published = c.published
		api := Client(connect(t, NewConnector(Options{}), settings, "us-east-1"), secretsmanager.NewFromConfig)
		cloud.ResetCalls()
		remove := cloud.Inject(c.fault)
		_, err := api.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("a")})
		remove()
		if got := kind.VerdictOf(Classify(err)); got != c.want || cloud.Writes() != 1 {
			t.Errorf("%v: got %v after %d calls, want %v after one", err, got, cloud.Writes(), c.want)
		}
	}
}

func TestIAMHasItsOwnHostInEachPartition(t *testing.T) {
	for _, c := range []struct{ region, host, want string }{
		{"eu-west-1", "amazonaws.com", "https://iam.amazonaws.com"},
		{"cn-northwest-1", "amazonaws.com.cn", "https://iam.cn-north-1.amazonaws.com.cn"},
		{"us-gov-east-1", "amazonaws.com", "https://iam.us-gov.amazonaws.com"},
		{"us-iso-west-1", "c2s.ic.gov", "https://iam.us-iso-east-1.c2s.ic.gov"},
	} {
		if got, err := (&Endpoint{Protocol: "https", Host: c.host}).ResolveEndpoint("IAM", c.region); err != nil || got.URL != c.want {
			t.Errorf("%s: got %s, %v", c.region, got.URL, err)
		}
	}
}

func TestSecretIsReadAsWrittenThoughReadsLag(t *testing.T) {
	cloud, err := sandbox.New(sandbox.Options{Awkward: true, Transition: new(100 * time.Millisecond)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cloud.Close() }()
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	store := connect(t, NewConnector(Options{SandboxURL: url}), Settings{}, "us-east-1").Store(&config.StoreSpec{SecretsManager: &config.SecretsManagerStore{}})
	holds := func(written error, want kind.Secret) (version string) {
		t.Helper()
		d, version, err := store.Read(t.Context(), "a")
		if written != nil || err != nil || d["password"] != want {
			t.Fatalf("a read did not show the write: %v, %v", written, err)
		}
		return version
	}
	version := holds(store.Create(t.Context(), "a", kind.Details{"password": "first"}, nil), "first")
	holds(store.Write(t.Context(), "a", kind.Details{"password": "second"}, version), "second")
}
