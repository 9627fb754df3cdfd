package cli_test

import (
	"os"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestDeclaringAnObjectAgainCallsOffItsFailedPrune(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("kept")+cluster("orders"), "--set", "prod")
		password := s.cloud.RDS.Password("orders")
		// A denial is retried for a while, so only one mode waits for that.
		refusal := "InvalidParameterCombination"
		if s.mode == withState {
			refusal = "AccessDenied"
		}
		allow := s.cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: refusal})
		s.Run("apply", "--set", "prod", "--prune", "--yes", "-f", s.Write("fewer.yaml", cluster("kept"))).Exits(1).Prints(refusal)

		// A running controller would rightly finish the deletion as soon as it is allowed to.
		if !s.hasController() {
			allow()
			s.cloud.ResetCalls()
		}
		if s.mode == withState || s.mode == underUp {
			s.Run("plan", "--set", "prod", "--prune", "-f", "db.yaml", "--detailed-exitcode").Exits(2).Prints("DBCluster/orders", "its deletion is called off")
		}
		s.OK("apply", "--set", "prod", "--prune", "-f", "db.yaml")
		if s.hasController() {
			s.cloud.ResetCalls()
			allow()
			s.OK("apply", "--set", "prod", "--prune", "-f", "db.yaml")
		}

		s.liveCluster("orders")
		s.expectNoWrites()
		if s.mode != stateless {
			s.OK("get", "dbcluster", "orders", "-o", "yaml").Omits("deletionTimestamp")
			if details(t, s.User, "dbcluster", "orders")["password"] != password {
				t.Error("the password did not survive")
			}
		}
	})
}

func TestInterruptedDeletionIsNamedAndLeftAloneByOtherFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	allow := s.cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: "InvalidDBClusterStateFault"})
	deletion := s.Start("delete", "dbcluster", "orders", "--yes")
	binary.Eventually(t, "the deletion is tried", func() bool { return s.cloud.Calls("DeleteDBCluster") > 0 })
	deletion.Stop(os.Interrupt).Exits(1)
	allow()
	s.cloud.ResetCalls()

	other := s.Write("other.yaml", cluster("other"))
	for _, command := range []string{"plan", "apply"} {
		s.OK(command, "-f", other).Prints("DBCluster/orders", "its deletion is unfinished", "left alone")
	}
	s.OK("delete", "-f", other, "--yes")
	checkClusters(t, s.cloud, "orders")
	s.expectCalls("DeleteDBCluster", 1)

	s.OK("delete", "dbcluster", "orders", "--yes")
	checkClusters(t, s.cloud)
}

func TestCreatingAMissingGroupDoesNotReleaseTheEditThatNeededIt(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", `engineVersion: "15.4"`, "port: 5432"))
		s.Write("db.yaml", cluster("orders", `engineVersion: "15.4"`, "port: 5433", "dbClusterParameterGroupNameRef: {name: tuned}"))
		s.Run("apply", "-f", "db.yaml").Exits(1).Prints("tuned")

		group := s.Write("group.yaml", parameterGroup("DBClusterParameterGroup", "tuned", "15"))
		s.OK("plan", "-f", group).Prints("Plan: 1 to create, 0 to update, 0 to delete.")
		s.OK("apply", "-f", group)
		s.expectCalls("ModifyDBCluster", 0)

		s.OK("apply", "-f", "db.yaml", "-f", group).Prints("outage")
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)
	})
}

func TestInterruptedEditIsNamedAndLeftAloneByOtherFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders", "port: 5432"))
	allow := s.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Code: "InvalidDBClusterStateFault"})
	edit := s.Start("apply", "-f", s.Write("db.yaml", cluster("orders", "port: 5433")))
	binary.Eventually(t, "the edit is tried", func() bool { return s.cloud.Calls("ModifyDBCluster") > 0 })
	edit.Stop(os.Interrupt).Exits(1)
	allow()
	s.cloud.ResetCalls()

	other := s.Write("other.yaml", cluster("other"))
	for _, command := range []string{"plan", "apply"} {
		s.OK(command, "-f", other).Prints("DBCluster/orders is not part of this command", "left alone")
	}
	s.expectCalls("ModifyDBCluster", 0)
}
