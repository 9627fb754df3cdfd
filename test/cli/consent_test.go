package cli_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestApplyOnATerminalAsksBeforeAnOutage(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "port: 5432"))
		s.Write("db.yaml", cluster("orders", "port: 5433"))

		s.answer("", "apply", "-f", "db.yaml").Exits(1).Prints("DBCluster/orders", "port", "outage")
		s.expectNoWrites()
		if s.mode == withState || s.mode == underUp {
			s.OK("get", "dbcluster", "orders", "-o", "yaml").Omits("port: 5433")
		}

		s.answer("y", "apply", "-f", "db.yaml").Exits(0)
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)
	})
}

func TestApplyOnATerminalAsksNothingWithYesOrWithNoOutage(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, inCluster}, func(t *testing.T, s *site) {
		onTerminal := func(manifest string, flags ...string) {
			t.Helper()
			p, _ := s.StartOnTerminal(s.withFlags(append([]string{"apply", "-f", s.Write("db.yaml", manifest)}, flags...))...)
			p.Wait().Exits(0).Omits("[y/N]")
		}
		onTerminal(cluster("orders", "port: 5432"))
		onTerminal(cluster("orders", "port: 5433"), "--yes")
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)
	})
}

func TestApplyOffATerminalGoesOnWithAnOutageUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "port: 5432"), "--no-outage")
		edited := cluster("orders", "port: 5433")
		if s.mode != inCluster { // There the outage comes to light only once the controller is at work.
			edited += cluster("other")
		}
		s.Write("db.yaml", edited)

		s.Run("apply", "-f", "db.yaml", "--no-outage", "--yes").Exits(1).Prints("DBCluster/orders", "port", "--no-outage")
		s.expectNoWrites()
		if s.mode == withState || s.mode == underUp {
			s.OK("get", "dbcluster", "-o", "yaml").Omits("port: 5433", "name: other")
		}

		s.OK("apply", "-f", "db.yaml").Prints("outage").Omits("[y/N]")
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)
	})
}

func TestBlockedObjectHoldsBackItsDependantsAndNothingElse(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", `engineVersion: "15.4"`))
		s.Write("db.yaml", cluster("orders", `engineVersion: "14.9"`)+ordersMember("orders-a")+cluster("other"))

		s.Run("apply", "-f", "db.yaml").Exits(1).Prints("engineVersion", "DBInstance/orders-a", "it needs DBCluster/orders, which is blocked")
		checkClusters(t, s.cloud, "orders", "other")
		s.expectCalls("CreateDBInstance", 0)
		s.expectCalls("ModifyDBCluster", 0)
		if s.mode != stateless {
			s.OK("get", "managed", "-o", "name").Omits("orders-a")
		}
	})
}

func TestImmediateChangeThatReleasesAQueuedOneIsAnOutage(t *testing.T) {
	t.Parallel()
	version := func(v string, fields ...string) string {
		return cluster("orders", append(fields, `engineVersion: "`+v+`"`)...)
	}
	larger := func(fields ...string) string {
		return strings.Replace(ordersMember("orders-a", fields...), "db.r6g.large", "db.r6g.xlarge", 1)
	}
	for name, c := range map[string]struct {
		queues, releases, target string
		running                  func(*site) string
	}{
		"upgrade": {
			queues:   inWindow(version("15.5")) + ordersMember("orders-a"),
			releases: version("15.5", "backupRetentionPeriod: 14") + ordersMember("orders-a"),
			target:   "15.5",
			running:  func(s *site) string { return *s.liveCluster("orders").EngineVersion },
		},
		"change of class": {
			queues:   version("15.4") + inWindow(larger()),
			releases: version("15.4") + larger("promotionTier: 5"),
			target:   "db.r6g.xlarge",
			running:  func(s *site) string { return *s.liveMember("orders-a").DBInstanceClass },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inModes(t, []mode{withState, stateless, inCluster}, func(t *testing.T, s *site) {
				s.given(version("15.4") + ordersMember("orders-a"))
				s.given(c.queues)
				if c.running(s) == c.target {
					t.Fatal("the change did not wait for the window")
				}

				s.Write("db.yaml", c.releases)
				released := "starts the queued " + name + " to " + c.target
				if s.mode != inCluster {
					s.OK("plan", "-f", "db.yaml").Prints("outage", released, "interrupts 1 resource")
				}
				s.Run("apply", "-f", "db.yaml", "--no-outage").Exits(1).Prints(released)
				s.expectNoWrites()

				s.OK("apply", "-f", "db.yaml").Prints(released)
				if got := c.running(s); got != c.target {
					t.Errorf("it runs %s, want %s", got, c.target)
				}
			})
		})
	}
}

func TestOutageThatBecomesNecessaryAfterThePlanIsHeld(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "port: 5432", "backupRetentionPeriod: 7"))
		// The first write shows that the plan is made. It is turned down, so the controller has to look again.
		s.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Times: 1, Code: "InvalidDBClusterStateFault", After: func(sim.Call) {
			s.editOrders(func(c *types.DBCluster) { c.Port = new(int32(6000)) })
		}})
		s.Write("db.yaml", cluster("orders", "port: 5432", "backupRetentionPeriod: 14"))

		s.Run("apply", "-f", "db.yaml", "--yes").Exits(1).Prints("the plan did not show", "outage", "port")
		s.expectCalls("ModifyDBCluster", 1)
		expectValue(t, "the port", s.liveCluster("orders").Port, 6000)

		s.OK("apply", "-f", "db.yaml").Prints("port: 6000 -> 5432")
		expectValue(t, "the port", s.liveCluster("orders").Port, 5432)
	})
}
