package cli_test

import (
	"io"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestLoserOfACreateStartsNoOutageOnTheWinnersCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	arrived, resume := make(chan struct{}), make(chan struct{})
	s.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Times: 1, Before: func(sim.Call) { close(arrived); <-resume }})
	loser := s.Start("apply", "--no-outage", "-f", s.Write("loser.yaml", cluster("orders", "port: 5433")))
	<-arrived
	winner := s.Run("apply", "-f", s.Write("winner.yaml", cluster("orders", "port: 5432")))
	close(resume)
	winner.Exits(0)

	loser.Wait().Exits(1)
	s.expectCalls("ModifyDBCluster", 0)
	expectValue(t, "the port", s.liveCluster("orders").Port, 5432)
}

func TestPruneStopsAtAnObjectThatWasAppliedSinceItsPlan(t *testing.T) {
	t.Parallel()
	s := newSite(t, underUp)
	s.given(cluster("kept")+cluster("orders"), "--set", "prod")
	prune, keyboard := s.StartOnTerminal("apply", "--set", "prod", "--prune", "-f", s.Write("fewer.yaml", cluster("kept")))
	prune.Await("[y/N]")
	s.OK("apply", "--set", "prod", "-f", s.Write("edit.yaml", cluster("orders", "backupRetentionPeriod: 14")))
	_, err := io.WriteString(keyboard, "y\n")
	must(t, err)

	prune.Wait().Exits(1).Prints("DBCluster/orders", "changed it since the plan")
	s.liveCluster("orders")
	s.OK("get", "dbcluster", "orders", "-o", "yaml").Omits("deletionTimestamp")
}

func TestStaleStateDoesNotDestroyDataThatTheCurrentOneWouldKeep(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	stale := s.copyOfState()
	s.given(leavingSnapshot(cluster("orders")))
	s.Run("delete", "dbcluster", "orders", "--yes", "--state", stale).Exits(1).Prints("mark says to take a final snapshot")
	s.expectNoWrites()

	s.given(cluster("orders"))
	s.OK("delete", "dbcluster", "orders", "--yes")
	s.given(cluster("orders"))
	s.Run("delete", "dbcluster", "orders", "--yes", "--state", stale).Exits(1).Prints("made anew")
	s.expectNoWrites()
}

func TestClusterWithAMemberOutsideTheStateIsNotPlannedToGo(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless}, func(t *testing.T, s *site) {
		s.given(cluster("orders") + ordersMember("orders-a"))
		_, err := s.outsideRDS().CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
			DBInstanceIdentifier: new("reports"), DBClusterIdentifier: new("orders"), Engine: new("aurora-postgresql"), DBInstanceClass: new("db.r6g.large"),
		})
		must(t, err)
		s.cloud.ResetCalls()

		s.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("members that this command does not delete: reports;")
		s.expectNoWrites()
	})
}

func TestDeclaringAgainWhatTheCloudHasDeletedSaysThatItIsNew(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	s.killAfter("DeleteDBCluster", "delete", "dbcluster", "orders", "--yes")

	s.OK("plan", "-f", "db.yaml").Prints("+ DBCluster/orders", "none of its data").Omits("called off")
}
