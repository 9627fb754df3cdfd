package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktest "k8s.io/utils/clock/testing"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// bench is one cluster, with its Secrets in memory and a clock that moves only when told.
type bench struct {
	*testing.T
	cloud  *sandbox.Cloud
	clock  *clocktest.FakePassiveClock
	env    *engine.Env
	kind   engine.Kind
	db     *v1alpha1.DBCluster
	memory engine.Memory
	// refusal fails every Save.
	refusal error
}

func (b *bench) Save(context.Context, bool) error         { return b.refusal }
func (*bench) SaveTargets(context.Context) error          { return nil }
func (*bench) HoldConfigs(context.Context) error          { return nil }
func (*bench) FreeConfigs(context.Context) error          { return nil }
func (*bench) Uninstalling(context.Context) (bool, error) { return false, nil }

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{T: t, clock: clocktest.NewFakePassiveClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	var err error
	b.cloud, err = sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	b.must(err)
	t.Cleanup(func() { b.must(b.cloud.Close()) })
	url, err := b.cloud.Listen(t.Context(), "127.0.0.1:0")
	b.must(err)

	b.connect(url)
	b.kind, _ = catalog.For(schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: "DBCluster"})
	b.db = b.kind.New(false).(*v1alpha1.DBCluster)
	b.db.Name, b.db.UID, b.db.Spec.DeletionPolicy = "db", "uid", xpv2.DeletionDelete
	b.db.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	b.db.Spec.ForProvider = v1alpha1.DBClusterParameters{
		Region: "us-east-1", Engine: "aurora-postgresql", MasterUsername: new("app"), AutogeneratePassword: new(true),
		ApplyImmediately: new(true), SkipFinalSnapshot: new(true), BackupRetentionPeriod: new(int32(7)), Port: new(int32(5432)),
	}
	return b
}

// connect starts an empty state that reaches the cloud at url.
func (b *bench) connect(url string) {
	secrets := preview.New(preview.Options{})
	clouds, publisher := catalog.Connect(secrets, binding.CloudOptions{SandboxURL: url}, "system")
	b.env = &engine.Env{Reader: secrets, Clouds: clouds, Publisher: publisher, Installation: "test", Namespace: "system", NoBatch: true, Clock: b.clock}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) pass() engine.Outcome {
	b.Helper()
	outcome, err := b.kind.Reconcile(b.Context(), b.env, b.db, &b.memory, b)
	b.must(err)
	return outcome
}

// passUntil makes passes, with no time between them, until the outlook is the given one.
func (b *bench) passUntil(outlook common.Outlook) {
	b.Helper()
	for range 10 {
		if b.pass(); b.db.Status.Trimtab.Outlook == outlook {
			return
		}
	}
	b.Fatalf("not %s, but %s: %s", outlook, b.db.Status.Trimtab.Outlook, b.says())
}

func (b *bench) says() string { return b.db.GetCondition(xpv2.TypeSynced).Message }

func (b *bench) wait(d time.Duration) { b.clock.SetTime(b.clock.Now().Add(d)) }

func (b *bench) edit(change func(*v1alpha1.DBClusterParameters)) {
	change(&b.db.Spec.ForProvider)
	b.db.Generation++
}

func (b *bench) calls(operation string, want int) {
	b.Helper()
	if got := b.cloud.Calls(operation); got != want {
		b.Fatalf("got %d calls of %s, want %d; the object says: %s", got, operation, want, b.says())
	}
}

func (b *bench) delete() { b.db.DeletionTimestamp = new(metav1.NewTime(b.clock.Now())) }

func TestExamineDecidesAndWritesNothing(t *testing.T) {
	b := newBench(t)
	if f := b.kind.Examine(t.Context(), b.env, b.db); f.Action != decide.Create || b.cloud.Writes() > 0 {
		t.Errorf("got %s and %d writes", f.Action, b.cloud.Writes())
	}
}

func TestCreateIsNotSentUntilItsIntentIsStored(t *testing.T) {
	b := newBench(t)
	b.refusal = errors.New("the disk is full")
	b.pass()
	b.calls("CreateDBCluster", 0)
	b.refusal = nil
	b.passUntil(common.OutlookSettled)
	b.calls("CreateDBCluster", 1)
}

func TestRefusedWriteIsRepeatedOnlyAfterItsDelay(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	b.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Code: "InvalidParameterCombination"})
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = new(int32(14)) })
	b.passUntil(common.OutlookStuck)
	b.wait(4 * time.Minute)
	b.pass()
	b.calls("ModifyDBCluster", 1)
	b.wait(2 * time.Minute)
	b.pass()
	b.calls("ModifyDBCluster", 2)
}

func TestTimesRecordedUnderAClockThatRanAheadHoldNothingUp(t *testing.T) {
	b := newBench(t)
	b.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Code: "InternalFailure", Status: 500})
	b.pass()
	b.wait(-time.Hour)
	b.cloud.ClearFaults()
	b.passUntil(common.OutlookSettled)
	if meta.ExternalCreateIncomplete(b.db) {
		t.Error("the create is still taken to be open")
	}
}

// stallingClock is that of a process which is suspended between any two steps.
type stallingClock struct{ *clocktest.FakePassiveClock }

func (c stallingClock) Now() time.Time {
	c.SetTime(c.FakePassiveClock.Now().Add(2 * time.Minute))
	return c.FakePassiveClock.Now()
}

// A delay of zero or less would end the object's polls for good.
func TestAPassThatStallsStillAsksForTheNext(t *testing.T) {
	b := newBench(t)
	b.env.Clock = stallingClock{b.clock}
	for _, fault := range []sim.Fault{{Operation: "none"}, {Operation: "ModifyDBCluster", Code: "InvalidParameterCombination"}, {Failure: sim.Throttle}} {
		b.cloud.Inject(fault)
		b.edit(func(p *v1alpha1.DBClusterParameters) { *p.BackupRetentionPeriod++ })
		for range 4 {
			if next := b.pass().Next; next <= 0 {
				t.Fatalf("while %s, the next pass is due in %s", b.db.Status.Trimtab.Outlook, next)
			}
		}
	}
}

func TestOutageIsHeldUntilAPermitShowsIt(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.Port = new(int32(5433)) })
	engine.SetPermit(b.db, decide.Permit{Plan: "first", Action: decide.Update})
	b.passUntil(common.OutlookStuck)
	b.calls("ModifyDBCluster", 0)
	if held := b.db.Status.Trimtab.Permit.HeldOutages; len(held) != 1 || !strings.Contains(b.says(), "port changes") {
		t.Errorf("got %v: %s", held, b.says())
	}
	engine.SetPermit(b.db, decide.Permit{Plan: "second", Action: decide.Update, Outages: []string{"port"}})
	b.passUntil(common.OutlookSettled)
	b.calls("ModifyDBCluster", 1)
}

func TestPermitLapsesWithAnotherEditAndOnceTheObjectSettles(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.Port = new(int32(5433)) })
	engine.SetPermit(b.db, decide.Permit{Plan: "first", Action: decide.None})
	b.passUntil(common.OutlookStuck)
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.Port = new(int32(5434)) })
	b.passUntil(common.OutlookSettled)
	b.calls("ModifyDBCluster", 1)

	engine.SetPermit(b.db, decide.Permit{Plan: "second", Action: decide.None})
	b.passUntil(common.OutlookSettled)
	b.must(b.cloud.RDS.EditCluster("db", func(c *types.DBCluster) { c.Port = new(int32(1234)) }))
	b.pass()
	b.calls("ModifyDBCluster", 2)
}

func TestDeletionNeverLiftsProtection(t *testing.T) {
	b := newBench(t)
	b.db.Spec.ForProvider.DeletionProtection = new(false)
	b.passUntil(common.OutlookSettled)
	b.must(b.cloud.RDS.EditCluster("db", func(c *types.DBCluster) { c.DeletionProtection = new(true) }))
	b.cloud.ResetCalls()
	b.delete()
	b.passUntil(common.OutlookStuck)
	if b.cloud.Writes() > 0 {
		t.Errorf("made the writes %v", b.cloud.Stats().Operations)
	}
}

func TestChoiceToKeepAResourceReachesItsMarkAndOutranksAnOlderObject(t *testing.T) {
	for name, keep := range map[string]func(*bench){
		"only observing": func(b *bench) {
			b.db.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
			b.passUntil(common.OutlookSettled)
		},
		"orphaned and deleted at once": func(b *bench) {
			b.db.Spec.DeletionPolicy = xpv2.DeletionOrphan
			if b.delete(); !b.pass().Released {
				b.Fatalf("not released: %s", b.says())
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.passUntil(common.OutlookSettled)
			older := b.db.DeepCopy()
			keep(b)
			b.db = older
			b.delete()
			b.passUntil(common.OutlookStuck)
			b.calls("DeleteDBCluster", 0)
		})
	}
}

func TestObjectMayTakeBackItsOwnChoiceToKeep(t *testing.T) {
	b := newBench(t)
	b.db.Spec.DeletionPolicy = xpv2.DeletionOrphan
	b.passUntil(common.OutlookSettled)
	b.db.Spec.DeletionPolicy = xpv2.DeletionDelete
	b.delete()
	b.pass()
	b.calls("DeleteDBCluster", 1)
}

func TestNewlyDeclaredFieldCostsOnlyItsMarkAndARemovedOneIsReportedOnce(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	b.cloud.ResetCalls()
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.CopyTagsToSnapshot = new(true) })
	if b.passUntil(common.OutlookSettled); b.cloud.Writes() != 1 || b.cloud.Calls("AddTagsToResource") != 1 {
		t.Errorf("made the writes %v", b.cloud.Stats().Operations)
	}
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = nil })
	if dropped := b.pass().Dropped; len(dropped) != 1 || dropped[0].Path != "backupRetentionPeriod" || dropped[0].Have != "7" {
		t.Errorf("got %v", dropped)
	}
	if dropped := b.pass().Dropped; len(dropped) > 0 {
		t.Errorf("got %v again", dropped)
	}
	b.calls("ModifyDBCluster", 0)
}

func TestUpdateThatReleasesNothingDoesNotWaitForWhatIsQueued(t *testing.T) {
	b := newBench(t)
	b.db.Spec.ForProvider.ApplyImmediately = nil
	b.passUntil(common.OutlookSettled)
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = new(int32(14)) })
	b.passUntil(common.OutlookSettled)
	b.edit(func(p *v1alpha1.DBClusterParameters) {
		p.ApplyImmediately, p.Tags = new(true), []common.Tag{{Key: "team"}}
	})
	b.passUntil(common.OutlookSettled)
	b.calls("ModifyDBCluster", 1)
}

func TestNoEditTurnsAConfirmedReleaseIntoADeletion(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	engine.SetPermit(b.db, decide.Permit{Plan: "release", Action: decide.None, Deleting: true})
	b.delete()
	b.passUntil(common.OutlookStuck)
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = new(int32(14)) })
	b.pass()
	b.calls("DeleteDBCluster", 0)
	if !strings.Contains(b.says(), "deletion stays pending") {
		t.Errorf("it says: %s", b.says())
	}
}

// failFor makes passes, each when the last one asked for it, while the outlook is Progressing. It returns how long that took.
func (b *bench) failFor() time.Duration {
	b.Helper()
	began := b.clock.Now()
	for range 100 {
		next := b.pass().Next
		if b.db.Status.Trimtab.Outlook != common.OutlookProgressing {
			break
		}
		b.wait(next)
		b.memory = engine.Memory{} // A restart changes nothing.
	}
	return b.clock.Since(began)
}

func TestLongWaitForAnotherObjectDoesNotSlowTheRetryOfTheFirstError(t *testing.T) {
	b := newBench(t)
	b.referToSubnetGroup()
	for range 10 {
		b.pass()
	}
	unedited := b.db.Generation
	b.addSubnetGroup(xpv2.Available())
	b.db.Generation = unedited
	b.cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.Deny})
	if next := b.pass().Next; next != time.Second || b.db.Status.Trimtab.Outlook != common.OutlookProgressing {
		t.Errorf("it is %s, and tries again in %s", b.db.Status.Trimtab.Outlook, next)
	}
}

func TestErrorIsWaitedOutForAsLongAsItsRowSays(t *testing.T) {
	for _, c := range []struct {
		fault       sim.Fault
		least, most time.Duration
		outlook     common.Outlook
		says        string
	}{
		{sim.Fault{Code: "InvalidParameterValue", Message: "IAM role ARN value is invalid or does not include the required permissions"},
			5 * time.Minute, 6 * time.Minute, common.OutlookStuck, "trust policy"},
		{sim.Fault{Code: "InvalidDBParameterGroupState"}, 3 * time.Minute, 4 * time.Minute, common.OutlookWaiting, "InvalidDBParameterGroupState"},
		{sim.Fault{Code: "InvalidParameterValue"}, 0, 0, common.OutlookStuck, "InvalidParameterValue"},
		{sim.Fault{Code: "InvalidVPCNetworkStateFault"}, 0, 0, common.OutlookStuck, "check the subnets"},
		{sim.Fault{Code: "DBClusterQuotaExceededFault"}, 0, 0, common.OutlookStuck, "Service Quotas"},
		{sim.Fault{Code: "SomeNewStateInUseFault"}, 0, 0, common.OutlookStuck, "SomeNewStateInUseFault"},
	} {
		t.Run(c.fault.Code, func(t *testing.T) {
			b := newBench(t)
			c.fault.Operation = "CreateDBCluster"
			b.cloud.Inject(c.fault)
			took := b.failFor()
			if got := b.db.Status.Trimtab.Outlook; took < c.least || took > c.most || got != c.outlook || !strings.Contains(b.says(), c.says) {
				t.Errorf("%s after %s: %s", got, took, b.says())
			}
			if tries := b.cloud.Calls("CreateDBCluster"); tries > 25 {
				t.Errorf("tried %d times", tries)
			}
			b.cloud.ClearFaults()
			b.wait(time.Hour)
			if b.passUntil(common.OutlookSettled); b.db.Status.Trimtab.Write != nil {
				t.Error("the wait outlasts the error")
			}
		})
	}
}
