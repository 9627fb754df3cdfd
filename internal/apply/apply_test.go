package apply_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	clocktest "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// stage is an API server in memory, a scripted controller and a user. Each frame
// of progress lets the controller make one pass, and moves the clock on by a second.
type stage struct {
	*testing.T
	client client.Client
	clock  *clocktest.FakeClock
	// controller sets an object's status, as a pass would.
	controller func(*v1alpha1.DBCluster)
	watch      cache.ReflectorStore
	connected  bool
	answer     error
	output     strings.Builder
}

func newStage(t *testing.T) *stage {
	return &stage{T: t, client: fake.NewClientBuilder().WithScheme(apis.NewScheme()).Build(), clock: clocktest.NewFakeClock(time.Unix(0, 0)), controller: settle}
}

func settle(db *v1alpha1.DBCluster) { db.Status.Trimtab.Outlook = common.OutlookSettled }

func stuck(db *v1alpha1.DBCluster, why string) {
	db.Status.Trimtab.Outlook = common.OutlookStuck
	db.SetConditions(xpv2.ReconcileError(errors.New(why)))
}

func (s *stage) Client(context.Context) (client.Client, error) {
	s.connected = true
	return s.client, nil
}

func (s *stage) Watch(_ context.Context, _ schema.GroupVersionKind, _ string, store cache.ReflectorStore, _ func(error)) error {
	s.watch = store
	return nil
}

func (*stage) Collect(context.Context) error                         { return nil }
func (*stage) Control(context.Context, string) (<-chan error, error) { return nil, nil }
func (*stage) Unanswered(graph.Key) bool                             { return false }
func (*stage) ManagedKinds() ([]schema.GroupVersionKind, error)      { return nil, nil }

func (s *stage) Result(format string, args ...any)        { fmt.Fprintf(&s.output, format+"\n", args...) }
func (s *stage) Say(format string, args ...any)           { s.Result(format, args...) }
func (s *stage) Progress(string, int) apply.Progress      { return s }
func (s *stage) AcceptOutages(context.Context, int) error { return s.answer }
func (*stage) Close()                                     {}

func (s *stage) Update(_, _ []apply.Sighting) {
	for _, db := range s.clusters() {
		db.Status.LastHandledReconcileAt, _ = meta.GetReconcileRequest(&db)
		db.Status.ObservedGeneration = db.Generation
		s.controller(&db)
		s.must(s.client.Update(s.Context(), &db))
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("DBClusterList"))
	s.must(s.client.List(s.Context(), list))
	var items []any
	for _, item := range list.Items {
		items = append(items, &item)
	}
	s.must(s.watch.Replace(items, ""))
	s.clock.Step(time.Second)
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) clusters() []v1alpha1.DBCluster {
	var list v1alpha1.DBClusterList
	s.must(s.client.List(s.Context(), &list))
	return list.Items
}

func (s *stage) holds(want ...string) {
	s.Helper()
	var got []string
	for _, db := range s.clusters() {
		got = append(got, db.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.Errorf("the server holds %v, want %v", got, want)
	}
}

func (s *stage) apply(steps ...plan.Step) error {
	return apply.Apply(s.Context(), &plan.Plan{Steps: steps}, apply.Options{Server: s, User: s, Clock: s.clock, Shared: true})
}

func (s *stage) fails(err error, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			s.Errorf("got %v, want %q in it", err, text)
		}
	}
}

func step(action plan.Action, name string, work plan.Work) plan.Step {
	work.Manifest = &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"forProvider": map[string]any{"port": int64(5432)}}}}
	work.Manifest.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("DBCluster"))
	work.Manifest.SetName(name)
	return plan.Step{Action: action, APIVersion: v1alpha1.GroupVersion.String(), Kind: "DBCluster", Name: name, Cloud: true, Work: work}
}

func creation(name string) plan.Step {
	return step(plan.Create, name, plan.Work{Store: true, Reconcile: true, Permit: decide.Permit{Action: decide.Create}})
}

func (s *stage) pruning(name string) plan.Step {
	stored := &v1alpha1.DBCluster{}
	stored.Name = name
	s.must(s.client.Create(s.Context(), stored))
	return step(plan.Delete, name, plan.Work{Stored: stored, Leaves: true, Remove: true, Permit: decide.Permit{Action: decide.Delete, Deleting: true}})
}

func TestPlanWithNothingToDoNeedsNoServer(t *testing.T) {
	s := newStage(t)
	s.must(s.apply(step(plan.None, "db", plan.Work{Stored: &v1alpha1.DBCluster{}})))
	if got := s.output.String(); s.connected || got != "DBCluster/db unchanged\n1 resource Ready and Synced.\n" {
		t.Errorf("connected: %v, and printed:\n%s", s.connected, got)
	}
}

func TestObjectIsStoredWithItsPermitAndThePruneComesLast(t *testing.T) {
	s := newStage(t)
	passes := 0
	s.controller = func(db *v1alpha1.DBCluster) {
		if db.Name != "new" {
			return
		}
		if permit, _ := engine.PermitOf(db); permit.Action != decide.Create || permit.Plan == "" {
			t.Errorf("got the permit %+v", permit)
		}
		// Progress may take much longer than a standstill is given.
		if db.Status.Trimtab.Outlook = common.OutlookProgressing; passes >= 30 {
			settle(db)
		} else {
			s.holds("new", "old")
		}
		passes++
	}
	s.must(s.apply(creation("new"), s.pruning("old")))
	s.holds("new")
}

func TestNothingIsPrunedUnlessAllElseConverges(t *testing.T) {
	s := newStage(t)
	s.controller = func(db *v1alpha1.DBCluster) { stuck(db, "over quota") }
	s.fails(s.apply(creation("a"), creation("b"), s.pruning("old")), "2 of 2 not Ready", "DBCluster/a and 1 other: over quota")
	s.holds("a", "b", "old")
}

func TestBlockedObjectIsNotStoredAndFailsTheCommandAfterTheRest(t *testing.T) {
	s := newStage(t)
	blocked := step(plan.Blocked, "bad", plan.Work{})
	blocked.Reason = "no such version"
	s.fails(s.apply(blocked, creation("good"), s.pruning("old")), "1 of 2 not Ready", "DBCluster/bad: no such version")
	s.holds("good", "old")
}

func TestBlockedDeletionStartsNothing(t *testing.T) {
	s := newStage(t)
	blocked := step(plan.Blocked, "old", plan.Work{Leaves: true})
	blocked.Reason = "it is protected"
	s.fails(s.apply(creation("new"), blocked), "nothing was applied or deleted", "it is protected")
	s.holds()
}

func TestCommandThatIsOvertakenFails(t *testing.T) {
	s := newStage(t)
	s.controller = func(db *v1alpha1.DBCluster) {
		db.Spec.ForProvider.Port, db.Generation, db.Status.ObservedGeneration = new(int32(1)), 9, 9
		settle(db)
	}
	s.fails(s.apply(creation("db")), "another command or user has changed it")
}

func TestObjectThatAppearedSinceThePlanIsNotOverwritten(t *testing.T) {
	s := newStage(t)
	theirs := &v1alpha1.DBCluster{}
	theirs.Name, theirs.Generation, theirs.Spec.ForProvider.Port = "db", 1, new(int32(1))
	s.must(s.client.Create(t.Context(), theirs))
	s.fails(s.apply(creation("db")), "changed it since the plan")
	if port := *s.clusters()[0].Spec.ForProvider.Port; port != 1 {
		t.Errorf("got the port %d", port)
	}
}

func TestHeldOutageIsOfferedOnlyWhereThePlanCouldNotForeseeIt(t *testing.T) {
	for name, c := range map[string]struct {
		deferred        bool
		answer          error
		failure, prints string
	}{
		"accepted":  {deferred: true, prints: "outage: port changes"},
		"refused":   {deferred: true, answer: errors.New("no"), failure: "the controller holds", prints: "outage: port changes"},
		"unplanned": {failure: "not planned"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.answer, s.controller = c.answer, func(db *v1alpha1.DBCluster) {
				if permit, _ := engine.PermitOf(db); slices.Contains(permit.Outages, "port") {
					settle(db)
					return
				}
				stuck(db, "not planned")
				db.Status.Trimtab.Permit.HeldOutages = []common.Outage{{Key: "port", Why: "port changes"}}
			}
			db := creation("db")
			db.Work.Deferred = c.deferred
			if err := s.apply(db); c.failure == "" {
				s.must(err)
			} else {
				s.fails(err, c.failure)
			}
			if !strings.Contains(s.output.String(), c.prints) {
				t.Errorf("got:\n%s", &s.output)
			}
		})
	}
}
