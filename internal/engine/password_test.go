package engine_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	clocktest "k8s.io/utils/clock/testing"

	rds "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/aws/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// job returns another run on the same cloud, with no state, whose clock is wrong by fast.
func (b *bench) job(revision string, fast time.Duration) *bench {
	j := &bench{T: b.T, cloud: b.cloud, kind: b.kind, clock: clocktest.NewFakePassiveClock(b.clock.Now().Add(fast))}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The SDK compares the date with the real clock, so it is the date that is shifted.
		w.Header().Set("Date", time.Now().Add(-fast).UTC().Format(http.TimeFormat))
		b.cloud.ServeHTTP(w, r)
	}))
	b.Cleanup(front.Close)
	j.connect(front.URL)
	j.db = b.kind.New(false).(*rds.DBCluster)
	j.db.Name, j.db.UID, j.db.Spec = b.db.Name, b.db.UID, *b.db.Spec.DeepCopy()
	j.annotate(common.AnnotationPasswordRevision, revision)
	return j
}

func (b *bench) annotate(key, value string) { meta.AddAnnotations(b.db, map[string]string{key: value}) }

// inScope has the cluster publish to one scope of Secrets Manager.
func (b *bench) inScope(scope string) *bench {
	store := &v1alpha1.StoreConfig{Spec: config.StoreSpec{
		Type: config.StoreSecretsManager, DefaultScope: scope, SecretsManager: &config.SecretsManagerStore{Region: "us-east-1"},
	}}
	store.Name = "default"
	b.must(b.env.Reader.(*preview.State).Create(b.Context(), store))
	b.db.Spec.PublishConnectionDetailsTo = &common.StoreTarget{Name: "db"}
	return b
}

func (b *bench) expectPasswordIn(scope string) {
	b.Helper()
	values, err := b.cloud.Secrets.Values("us-east-1")
	b.must(err)
	if !strings.Contains(values[scope+"/db"], b.cloud.RDS.Password("db")) {
		b.Fatalf("the entry in %s lacks the cloud's password", scope)
	}
}

func TestRevisionThatWasActedOnRotatesNothingFromAnyState(t *testing.T) {
	b := newBench(t)
	for _, revision := range []string{"1", "2", "3"} {
		b.job(revision, 0).passUntil(common.OutlookSettled)
	}
	b.calls("ModifyDBCluster", 2)
	b.cloud.ResetCalls()
	for _, revision := range []string{"1", "2"} {
		old := b.job(revision, 0)
		old.passUntil(common.OutlookSettled)
		if notices := strings.Join(old.db.Status.Trimtab.Notices, "\n"); b.cloud.Writes() > 0 || !strings.Contains(notices, "rotates nothing") {
			t.Fatalf("revision %s made the writes %v, with the notices %q", revision, b.cloud.Stats().Operations, notices)
		}
	}
	b.job("0", 0).passUntil(common.OutlookSettled)
	b.calls("ModifyDBCluster", 1)
}

func TestPasswordMovesToAScopeThatNeverHeldItOnlyWithConsent(t *testing.T) {
	for name, start := range map[string]func(*bench) *bench{
		"with no state": func(b *bench) *bench { return b.job("1", 0) },
		"with a copy":   func(b *bench) *bench { return b },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t).inScope("shop")
			b.db.Spec.WriteConnectionSecretToReference = &xpv2.SecretReference{Namespace: "shop", Name: "db"}
			b.annotate(common.AnnotationPasswordRevision, "1")
			b.passUntil(common.OutlookSettled)

			typo := start(b).inScope("shpo")
			typo.pass()
			typo.annotate(common.AnnotationPasswordRevision, "2")
			typo.passUntil(common.OutlookStuck)
			typo.calls("ModifyDBCluster", 0)
			b.expectPasswordIn("shop")

			_, token, _ := strings.Cut(typo.says(), common.AnnotationRecreate+"=")
			typo.annotate(common.AnnotationPasswordRevision, "1")
			typo.annotate(common.AnnotationRecreate, token)
			typo.passUntil(common.OutlookSettled)
			typo.pass()
			typo.calls("ModifyDBCluster", 1)
			b.expectPasswordIn("shpo")
		})
	}
}

func TestMistypedScopeGetsNoEntry(t *testing.T) {
	b := newBench(t).inScope("shop")
	b.passUntil(common.OutlookSettled)
	typo := b.job("", 0).inScope("shpo")
	typo.pass()
	typo.pass()
	values, err := b.cloud.Secrets.Values("us-east-1")
	b.must(err)
	if _, made := values["shpo/db"]; made || !strings.Contains(typo.db.GetCondition(common.TypeSecretKnown).Message, "not in this store") {
		t.Errorf("an entry was made: %t, and it says %+v", made, typo.db.Status.Conditions)
	}
}

func TestRunsTakeTurnsWhateverTheirOwnClocksSay(t *testing.T) {
	for name, fast := range map[string]time.Duration{"second is ahead": 2 * time.Minute, "second is behind": -2 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.job("1", 0).passUntil(common.OutlookSettled)
			b.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Failure: sim.LoseResponse, Times: 1})
			b.job("2", -fast).pass()

			second := b.job("3", fast)
			second.wait(20 * time.Second)
			second.pass()
			second.calls("ModifyDBCluster", 1)
			second.wait(20 * time.Second)
			second.passUntil(common.OutlookSettled)
			second.calls("ModifyDBCluster", 2)
		})
	}
}
