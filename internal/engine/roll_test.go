package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	bigger         = "dbInstanceClass: db.r6g.xlarge"
	newCertificate = "caCertificateIdentifier: rds-ca-ecc384-g1"
)

// trio settles the cluster db with the members a, b and c. Its window opens on Sunday, and the estate starts on a Tuesday.
func (e *estate) trio() (db *tenant, members []*tenant) {
	e.Helper()
	db = e.declare("DBCluster", "db", clusterFields+`, preferredMaintenanceWindow: "sun:05:00-sun:05:30"`)
	e.settle()
	for _, tier := range []int{2, 1, 0} {
		members = append(members, e.add("DBInstance", "abc"[tier:tier+1], fmt.Sprint(memberFields, "db, promotionTier: ", tier)))
	}
	slices.Reverse(members)
	e.settle()
	e.takeWrites()
	return db, members
}

func (e *estate) editAll(objects []*tenant, fields string) {
	for _, o := range objects {
		e.edit(o, fields)
	}
}

func (e *estate) writes(member string) {
	e.Helper()
	db, _ := e.cloud.RDS.Cluster("db")
	for _, m := range db.DBClusterMembers {
		if *m.IsClusterWriter != (*m.DBInstanceIdentifier == member) {
			e.Fatalf("%s is the writer: %v, want only %s", *m.DBInstanceIdentifier, *m.IsClusterWriter, member)
		}
	}
}

// rolled checks what the clients of db went through: these members down in this order, and > for a failover.
func (e *estate) rolled(want string) {
	e.Helper()
	a := e.cloud.RDS.Availability("db")
	var got []string
	for _, spell := range a.Spells {
		if spell.Failover {
			got = append(got, ">")
		} else {
			got = append(got, spell.Member)
		}
	}
	if strings.Join(got, " ") != want || a.MostDown != 1 || len(a.NoReader) > 0 || len(a.NoWriter) != a.Failovers {
		e.Fatalf("the cluster went through %q, want %q; %d were down at once, and it had no reader in %v", got, want, a.MostDown, a.NoReader)
	}
}

func (e *estate) allAre(class string) {
	e.Helper()
	for _, m := range e.cloud.RDS.Instances() {
		if *m.DBInstanceClass != class || *m.DBInstanceStatus != "available" {
			e.Fatalf("%s is a %s and %s, want a %s", *m.DBInstanceIdentifier, *m.DBInstanceClass, *m.DBInstanceStatus, class)
		}
	}
}

func TestMemberWithTheBestTierIsMadeFirst(t *testing.T) {
	e := newEstate(t)
	e.trio()
	e.writes("a")
}

// rolls are the three ways to restart every member.
func rolls() map[string]func(e *estate, db *tenant, members []*tenant) {
	return map[string]func(*estate, *tenant, []*tenant){
		"resize":      func(e *estate, _ *tenant, members []*tenant) { e.editAll(members, bigger) },
		"certificate": func(e *estate, _ *tenant, members []*tenant) { e.editAll(members, newCertificate) },
		"restart":     func(e *estate, db *tenant, _ []*tenant) { e.ask(db, kind.Restart, "first") },
	}
}

func TestRollTakesOneMemberAtATimeAndFailsOverOnce(t *testing.T) {
	for name, begin := range rolls() {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			db, members := e.trio()
			begin(e, db, members)
			e.settle()
			e.rolled("b c > a")
			e.writes("b")
			if got := e.takeWrites(); got["ModifyDBInstance"]+got["RebootDBInstance"] != 3 || len(got) != 2 {
				t.Errorf("wrote %v", got)
			}
			e.quiet()
		})
	}
}

func TestRollIsTheSameWhereverTheProcessIsKilled(t *testing.T) {
	// A restart records each step twice more than a change does.
	for name, writes := range map[string]int{"resize": 8, "certificate": 8, "restart": 17} {
		for i := range 2 * writes {
			t.Run(fmt.Sprint(name, " ", i/2, []string{" before", " after"}[i%2]), func(t *testing.T) {
				e := newEstate(t)
				db, members := e.trio()
				killed := e.killAt(i/2, i%2 == 0)
				rolls()[name](e, db, members)
				if e.rest(); db.outlook() == common.OutlookStuck {
					e.expect(db, common.OutlookStuck, "It is not sent again")
					e.ask(db, kind.Restart, "second")
				}
				e.settle()
				if e.rolled("b c > a"); !killed() {
					t.Error("there was no such write")
				}
			})
		}
	}
}

func TestEditInMidRollKeepsToOneMemberAtATime(t *testing.T) {
	for name, c := range map[string]struct{ class, spells string }{
		"further": {"db.r6g.2xlarge", "b b c > a"},
		"back":    {"db.r6g.large", "b b"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			_, members := e.trio()
			for e.editAll(members, bigger); len(e.cloud.RDS.Availability("db").Spells) == 0; {
				e.step()
			}
			e.editAll(members, "dbInstanceClass: "+c.class)
			e.settle()
			e.rolled(c.spells)
			e.allAre(c.class)
		})
	}
}

func TestRestartAndResizeAtOnceTakeTurns(t *testing.T) {
	e := newEstate(t)
	db, members := e.trio()
	e.ask(db, kind.Restart, "first")
	e.editAll(members, bigger)
	e.settle()
	if e.allAre("db.r6g.xlarge"); e.cloud.RDS.Availability("db").MostDown != 1 {
		t.Errorf("got %+v", e.cloud.RDS.Availability("db"))
	}
}

func TestRollWaitsForTheWindowAndThenRunsToItsEnd(t *testing.T) {
	e := newEstate(t)
	_, members := e.trio()
	e.editAll(members, bigger+", applyImmediately: false")
	e.rest()
	e.expect(members[1], common.OutlookWaiting, "maintenance window", "sun:05:00")
	e.later(24 * time.Hour)
	e.wrote(writes{})

	e.later(time.Date(2030, 1, 6, 5, 29, 0, 0, time.UTC).Sub(e.clock.Now()))
	e.settle()
	e.rolled("b c > a")
	e.allAre("db.r6g.xlarge")
}

func TestRollHaltsWhenAMemberDoesNotComeBack(t *testing.T) {
	for name, begin := range rolls() {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			db, members := e.trio()
			for begin(e, db, members); len(e.cloud.RDS.Availability("db").Spells) == 0; {
				e.step()
			}
			e.must(e.cloud.RDS.SetInstanceStatus("b", "incompatible-network"))
			e.rest()
			e.later(time.Hour)
			halted := members[2]
			if name == "restart" {
				halted = db
			}
			e.expect(halted, common.OutlookStuck, "halt", " b ", "incompatible-network")
			e.rolled("b")
		})
	}
}

func TestPlanOfARollListsItsStepsAndThatOfOneMemberAnOutage(t *testing.T) {
	e := newEstate(t)
	_, members := e.trio()
	e.editAll(members, bigger)
	if got := strings.Join(e.preview(members[0]).Steps, "; "); !strings.HasPrefix(got, "wait for b, then c; fail over to b; ") {
		t.Errorf("the writer's steps are %q", got)
	}
	e.delete(members[1:]...)
	e.edit(members[0], "dbInstanceClass: db.r6g.large")
	e.settle()
	e.edit(members[0], bigger)
	if got := fmt.Sprint(e.preview(members[0]).Outages); !strings.Contains(got, "the whole database is down") {
		t.Errorf("the outages are %s", got)
	}
}

func TestRefusedFailoverLeavesTheWriterAlone(t *testing.T) {
	e := newEstate(t)
	_, members := e.trio()
	allow := e.cloud.Inject(sim.Fault{Operation: "FailoverDBCluster", Failure: sim.Deny})
	e.editAll(members, bigger)
	e.rest()
	e.expect(members[0], common.OutlookStuck, "FailoverDBCluster")
	e.rolled("b c")
	allow()
	e.edit(members[0], "")
	e.settle()
	e.rolled("b c > a")
}

// A command that cannot ask the cloud deletes the objects one by one, and a controller may see the first alone.
func TestProtectionKeepsEveryMemberFromAPlanThatDeletesThemAll(t *testing.T) {
	for name, c := range map[string]struct {
		plans   []string
		refused bool
	}{
		"one plan":        {[]string{"this", "this", "this"}, true},
		"an earlier plan": {[]string{"earlier", "this", "this"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			_, members := e.trio()
			e.must(e.cloud.RDS.EditCluster("db", func(c *types.DBCluster) { c.DeletionProtection = new(true) }))
			for i, m := range members {
				engine.SetPermit(m, decide.Permit{Plan: c.plans[i], Action: decide.Delete, Deleting: true, Unread: true})
			}
			e.delete(members[2])
			if e.rest(); c.refused {
				e.expect(members[2], common.OutlookStuck, "deletion protection", "`trimtab delete` on only those")
			}
			if _, left := e.cloud.RDS.Instance("c"); left != c.refused {
				t.Errorf("the member is left: %t", left)
			}
		})
	}
}
