package cli_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
)

func TestASetAddsToAnotherSetsClusterOnlyIfItSaysSo(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless}, addToAnotherSet)
}

func addToAnotherSet(_ *testing.T, s *site) {
	// An overlay with a namePrefix renames the objects, and leaves their references as they are.
	member := ordersMember("dev-orders-a")
	if s.mode == stateless {
		member = strings.Replace(member, "dbClusterIdentifierRef: {name: orders}", "dbClusterIdentifier: orders", 1)
	}
	s.given(cluster("orders"), "--set", "prod")
	s.Write("dev.yaml", member)
	for _, command := range []string{"plan", "apply"} {
		s.Run(command, "-f", "dev.yaml", "--set", "dev").Exits(1).Prints("DBInstance/dev-orders-a", `set "prod"`, "trimtab.io/adds-to-sets=prod")
	}
	s.expectNoWrites()

	s.Write("dev.yaml", strings.Replace(member, "metadata:", "metadata:\n  annotations: {trimtab.io/adds-to-sets: prod}", 1)+
		cluster("dev-orders", "restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: orders, useLatestRestorableTime: true}}"))
	s.OK("apply", "-f", "dev.yaml", "--set", "dev")
	s.liveMember("dev-orders-a")
	s.liveCluster("dev-orders")

	// A member that exists needs no annotation to stay.
	s.OK("plan", "-f", s.Write("dev.yaml", member), "--set", "dev")
}

// inNamespace makes a manifest of an RDS kind namespaced.
func inNamespace(manifest, namespace string) string {
	return strings.NewReplacer("rds.aws.", "rds.aws.m.", "metadata:", "metadata:\n  namespace: "+namespace, "{namespace: shop, ", "{").Replace(manifest)
}

func TestOneApplyGivesAPermissionAndUsesIt(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{stateless, underUp}, func(_ *testing.T, s *site) {
		owner := inNamespace(cluster("orders"), "shop")
		clone := inNamespace(cluster("copy", "restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: orders, useLatestRestorableTime: true}}"), "audit")
		s.given(owner)
		s.Run("apply", "-f", s.Write("db.yaml", clone+owner)).Exits(1).Prints("trimtab.io/allow-namespaces=audit")
		s.expectNoWrites()

		s.Write("db.yaml", clone+strings.Replace(owner, "metadata:", "metadata:\n  annotations: {trimtab.io/allow-namespaces: audit}", 1))
		s.OK("apply", "-f", "db.yaml").Prints("DBCluster/audit/copy")
		s.liveCluster("copy")
		s.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
	})
}

func TestAPruneSparesSomeonesRestoreThatBearsACopyOfTheMark(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(cluster("orders")+cluster("stays"), "--set", "prod")
	_, err := s.outsideRDS().RestoreDBClusterToPointInTime(t.Context(), &rds.RestoreDBClusterToPointInTimeInput{
		DBClusterIdentifier: new("forensics"), SourceDBClusterIdentifier: new("orders"), UseLatestRestorableTime: new(true), Tags: s.liveCluster("orders").TagList,
	})
	must(t, err)

	s.OK("apply", "-f", s.Write("db.yaml", cluster("stays")), "--set", "prod", "--prune", "--prune-region", "us-east-1", "--yes").
		Prints(`"forensics" is not in the files, and is not pruned`)
	s.expectCalls("DeleteDBCluster", 1)
	expectValue(t, "the restore's name", s.liveCluster("forensics").DBClusterIdentifier, "forensics")
}
