package provider

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

func TestBadSettingsAreRefusedByFlag(t *testing.T) {
	for arg, want := range map[string]string{
		"--kinds=DBCluster,Bucket": `--kinds: "Bucket" is not one of`,
		"--shard=a in":             "--shard",
		"--installation=Prod":      "--installation",
		"--namespace=":             "--namespace",
		"--poll=0s":                "--poll",
		"--sandbox-url=sandbox":    "--sandbox-url",
		"--tenant-hosts=https://a": "--tenant-hosts",
		"--colour":                 "unknown flag",
		"run":                      `unexpected argument \"run\"`,
	} {
		var stderr strings.Builder
		code := Main([]string{arg}, &stderr)
		if got := stderr.String(); code != 1 || !strings.Contains(got, want) && !strings.Contains(strings.ReplaceAll(got, `\"`, `"`), want) {
			t.Errorf("%s: exit %d, %s; want 1 and %s", arg, code, got, want)
		}
	}
}

func TestOnlyNamespacedKindsAreServedUnlessAsked(t *testing.T) {
	for _, legacy := range []string{"", "true"} {
		t.Setenv("TRIMTAB_LEGACY_KINDS", legacy)
		o, err := parse([]string{"--kinds=resourceshare"}, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		co, err := o.controllerOptions()
		if err != nil || !co.Namespaced || co.Legacy != (legacy != "") || len(co.Kinds) != 1 || co.Clouds.Ambient || co.Clouds.TenantHosts == nil {
			t.Errorf("TRIMTAB_LEGACY_KINDS=%s gave %+v, %v", legacy, co, err)
		}
	}
}

func TestArgumentsOfTheReplacedProvidersAreAccepted(t *testing.T) {
	for _, args := range []string{
		"--debug --sync=1h --poll 10m --leader-election --max-reconcile-rate 100 --enable-management-policies --enable-external-secret-stores",
		"-d -l -s 1h --poll=10m --ess-tls-cert-dir /tls --namespace crossplane-system",
	} {
		o, err := parse(strings.Fields(args), io.Discard)
		if err != nil || o.LogLevel != slog.LevelDebug || o.Poll != 10*time.Minute || len(o.needless) < 3 {
			t.Errorf("%s: got %+v, %v", args, o, err)
		}
	}
}

func TestLeaseFollowsTheShardAndNotItsSpelling(t *testing.T) {
	lease := func(args ...string) string {
		o, _ := parse(args, io.Discard)
		co, err := o.controllerOptions()
		if err != nil {
			t.Fatal(err)
		}
		return o.managerOptions(co).LeaderElectionID
	}
	a := lease("--shard=team=a,tier=db")
	if b := lease("--shard=tier=db, team=a", "--legacy-kinds"); a != b {
		t.Errorf("one shard has leases %s and %s", a, b)
	}
	if a == lease("--shard=team=b,tier=db") || a == lease() {
		t.Errorf("another shard shares lease %s", a)
	}
}

type servedKinds map[string][]metav1.APIResource

func (s servedKinds) ServerResourcesForGroupVersion(gv string) (*metav1.APIResourceList, error) {
	if s[gv] == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, gv)
	}
	return &metav1.APIResourceList{APIResources: s[gv]}, nil
}

func TestGateStartsAControllerOnceWhenAllItsKindsAreServed(t *testing.T) {
	served := servedKinds{}
	g := &gate{discovery: served, log: logr.Discard()}
	gv := schema.GroupVersion{Group: "example.org", Version: "v1"}
	starts := 0
	g.register(func() error { starts++; return nil }, gv.WithKind("A"), gv.WithKind("B"))
	for _, step := range []struct {
		adds string
		want int
	}{{"A", 0}, {"B", 0}, {"C", 1}, {"D", 1}} {
		if err := g.open(); err != nil || starts != step.want {
			t.Fatalf("before %s is served: %d starts, %v; want %d", step.adds, starts, err, step.want)
		}
		served[gv.String()] = append(served[gv.String()], metav1.APIResource{Kind: step.adds})
	}
}

func TestGateLeavesAKindAloneWhileItsCRDIsAnotherProviders(t *testing.T) {
	for _, k := range catalog.All() {
		gvk, started := k.Info().Cluster, false
		served := servedKinds{gvk.GroupVersion().String(): {{Kind: gvk.Kind, Categories: []string{"managed"}}}}
		g := &gate{discovery: served, log: logr.Discard()}
		g.register(func() error { started = true; return nil }, gvk)
		if err, first := g.open(), k.Info().MarkedAs == gvk.Kind; err != nil || started != first {
			t.Errorf("%s: started: %t, %v", gvk.Kind, started, err)
		}
		served[gvk.GroupVersion().String()][0].Categories = []string{"managed", catalog.Category}
		if err := g.open(); err != nil || !started {
			t.Errorf("%s has not started on Trimtab's CRD: %v", gvk.Kind, err)
		}
	}
}

func TestSQLKindsAreServedOnlyOnRequest(t *testing.T) {
	for withSQL, want := range map[bool]int{false: 1, true: 2} {
		if kinds, err := pickKinds([]string{"Role"}, withSQL); err != nil || len(kinds) != want {
			t.Errorf("with SQL %t: got %d kinds named Role, %v", withSQL, len(kinds), err)
		}
	}
}
