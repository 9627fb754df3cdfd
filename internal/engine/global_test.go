package engine_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// world is a global database whose primary is east.
type world struct {
	*estate
	global, east, west *tenant
}

func newWorld(t *testing.T) world {
	w := world{estate: newEstate(t)}
	// In the worst order, and all at once.
	w.add("DBInstance", "west-a", memberFields+"west, region: eu-west-1")
	w.west = w.declare("DBCluster", "west", "region: eu-west-1, engine: aurora-postgresql, skipFinalSnapshot: true, globalClusterIdentifier: world")
	w.add("DBInstance", "east-a", memberFields+"east")
	w.east = w.declare("DBCluster", "east", copyFields+", masterUsername: app, globalClusterIdentifier: world")
	w.global = w.declare("GlobalCluster", "world", `engine: aurora-postgresql, engineVersion: "15.6"`)
	w.settle()
	w.allPublish()
	w.takeWrites()
	return w
}

// allPublish gives each object a poll, and expects the working password in every Secret.
func (w world) allPublish() {
	w.Helper()
	w.later(time.Hour)
	w.settle()
	w.opens("east")
	w.opens("west")
	w.holdsPasswordOf("world", "east")
}

func (w world) primaryIs(id string) {
	w.Helper()
	for _, m := range w.cloud.RDS.Globals()[0].GlobalClusterMembers {
		if db, _ := w.cloud.RDS.Cluster(id); *m.IsWriter != (*m.DBClusterArn == *db.DBClusterArn) {
			w.Fatalf("%s is the primary: %v", *m.DBClusterArn, *m.IsWriter)
		}
	}
}

func (w world) sent(operation, parameter string) (values []string) {
	for _, call := range w.cloud.Log(operation) {
		if call.Status == http.StatusOK {
			values = append(values, call.Params.Get(parameter))
		}
	}
	return values
}

func TestEveryRegionPublishesThePasswordAfterARotationOnEitherSide(t *testing.T) {
	w := newWorld(t)
	first := w.cloud.RDS.Password("east")
	w.annotate(w.east, common.AnnotationPasswordRevision, "2")
	w.settle()
	w.allPublish()
	second := w.cloud.RDS.Password("east")

	w.ask(w.global, kind.FailOver, "drill to=eu-west-1")
	w.settle()
	w.primaryIs("west")
	w.edit(w.west, "autogeneratePassword: true")
	w.annotate(w.west, common.AnnotationPasswordRevision, "3")
	w.settle()
	w.allPublish()
	if third := w.cloud.RDS.Password("west"); first == second || second == third {
		t.Error("a rotation changed nothing")
	}
	w.wrote(writes{"ModifyDBCluster": 2, "SwitchoverGlobalCluster": 1})
	w.quiet()
}

func TestSwitchoverMadeOutsideIsNoDrift(t *testing.T) {
	w := newWorld(t)
	url, err := w.cloud.Listen(t.Context(), "127.0.0.1:0")
	w.must(err)
	outsider := rds.New(rds.Options{Region: "us-east-1", BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("outsider", "secret", "")})
	_, err = outsider.SwitchoverGlobalCluster(t.Context(), &rds.SwitchoverGlobalClusterInput{
		GlobalClusterIdentifier: new("world"), TargetDbClusterIdentifier: new("arn:aws:rds:eu-west-1:" + sandbox.DefaultAccount + ":cluster:west"),
	})
	w.must(err)
	w.takeWrites()
	w.quiet()
	w.primaryIs("west")
	w.allPublish()
}

func TestDisasterEndsWithWorkingDetailsAndNothingFightsAfterwards(t *testing.T) {
	w := newWorld(t)
	returns := w.cloud.Inject(sim.Fault{Match: func(c sim.Call) bool { return c.Region == "us-east-1" }, Failure: sim.HTML})
	await := func(done func() bool) {
		t.Helper()
		for deadline := w.clock.Now().Add(20 * time.Minute); !done(); w.step() {
			if w.clock.Now().After(deadline) {
				t.Fatalf("the global database is %s: %s", w.global.outlook(), w.global.says())
			}
		}
	}
	w.ask(w.global, kind.FailOver, "careful to=eu-west-1")
	await(func() bool { return w.global.outlook() == common.OutlookWaiting })
	w.expect(w.global, common.OutlookWaiting, "allow a loss of data")
	w.primaryIs("east")

	w.ask(w.global, kind.FailOver, "disaster to=eu-west-1 allow-data-loss")
	await(func() bool { return w.global.outlook() == common.OutlookSettled })
	w.primaryIs("west")
	w.opens("west")
	w.holdsPasswordOf("world", "west")
	if got := w.detail("world", "endpoint"); got != *w.cloud.RDS.Globals()[0].Endpoint {
		t.Errorf("published the endpoint %q", got)
	}
	w.wrote(writes{"FailoverGlobalCluster": 1})

	returns()
	w.quiet()
	w.allPublish()
	w.primaryIs("west")
}

func TestGlobalDatabaseIsUpgradedInTheOrderThatRDSNeeds(t *testing.T) {
	w := newWorld(t)
	w.edit(w.global, `engineVersion: "15.10"`)
	w.settle()
	if order := w.sent("ModifyDBCluster", "DBClusterIdentifier"); !slices.Equal(order, []string{"west", "east"}) {
		t.Errorf("upgraded %q", order)
	}
	w.wrote(writes{"ModifyDBCluster": 2})
	w.edit(w.global, `engineVersion: "16.4", allowMajorVersionUpgrade: true`)
	w.settle()
	w.wrote(writes{"CreateDBClusterSnapshot": 1, "ModifyGlobalCluster": 1})
	w.runs("east", "16.4")
	w.runs("west", "16.4")
	w.quiet()
}

func TestGlobalDatabaseIsDeletedSecondariesFirst(t *testing.T) {
	w := newWorld(t)
	w.delete(w.objects...)
	w.settle()
	if order := w.sent("DeleteDBCluster", "DBClusterIdentifier"); len(order) != 2 || len(w.cloud.RDS.Globals()) > 0 {
		t.Errorf("deleted %q", order)
	}
	if left := w.sent("RemoveFromGlobalCluster", "DbClusterIdentifier"); len(left) != 2 || left[0][len(left[0])-4:] != "west" {
		t.Errorf("they left in the order %q", left)
	}
}

func TestPromotedSecondaryLeavesWithItsPassword(t *testing.T) {
	w := newWorld(t)
	w.ask(w.west, kind.Promote, "alone")
	w.rest()
	w.wrote(writes{"RemoveFromGlobalCluster": 1})
	w.expect(w.west, common.OutlookStuck, "globalClusterIdentifier", "remove the field")
	w.notices(w.west, "has been promoted")
	w.edit(w.west, "globalClusterIdentifier: null")
	w.annotate(w.east, common.AnnotationPasswordRevision, "2")
	w.settle()
	if w.allPublish(); w.cloud.RDS.Password("east") == w.cloud.RDS.Password("west") {
		t.Error("it still follows")
	}
}
