package cli_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func restoredFrom(snapshot string) string {
	return "restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: " + snapshot + "}}"
}

func TestDowngradeIsBlockedEvenBesideAReferenceToANewObject(t *testing.T) {
	t.Parallel()
	role := iamObject("Role", "monitor", `assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [`+
		`{"Effect": "Allow", "Principal": {"Service": "monitoring.rds.amazonaws.com"}, "Action": "sts:AssumeRole"}]}'`)
	inModes(t, []mode{withState, stateless}, func(_ *testing.T, s *site) {
		s.given(cluster("orders", `engineVersion: "15.4"`))
		s.Write("db.yaml", cluster("orders", `engineVersion: "14.9"`, "monitoringInterval: 60", "monitoringRoleArnRef: {name: monitor}")+role)

		s.Run("plan", "-f", "db.yaml").Exits(1).Prints("! DBCluster/orders", "engineVersion", "14.9")
		s.expectNoWrites()
		s.Run("apply", "-f", "db.yaml").Exits(1).Prints("engineVersion")
		s.expectCalls("ModifyDBCluster", 0)
	})
}

func TestPlanBlocksACreateThatRDSWouldRefuse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ manifests, names string }{
		"version":  {cluster("orders", `engineVersion: "15.99"`), "15.99"},
		"class":    {strings.Replace(ordersMember("orders-a"), "db.r6g.large", "r6g.huge", 1) + cluster("orders"), "dbInstanceClass"},
		"db class": {strings.Replace(ordersMember("orders-a"), "db.r6g.large", "db.r6g.huge", 1) + cluster("orders"), "db.r6g.huge"},
		"engine":   {strings.Replace(cluster("orders"), "aurora-postgresql", "aurora-postgres", 1), `"aurora-postgres"`},
		"key":      {cluster("orders", "storageEncrypted: true", "kmsKeyID: ${KMS_ARN}"), "kmsKeyID"},
		"snapshot": {cluster("orders", restoredFrom("missing")), `"missing"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.Run("plan", "-f", s.Write("db.yaml", c.manifests)).Exits(1).Prints(c.names)
			s.expectNoWrites()

			s.Run("apply", "-f", "db.yaml").Exits(1).Prints(c.names)
			s.expectCalls("CreateDBInstance", 0)
			if !strings.Contains(c.manifests, "DBInstance") {
				s.expectNoWrites()
			}
		})
	}
}

func TestPlanBlocksAMajorUpgradeThatKeepsTheOldFamilysGroups(t *testing.T) {
	t.Parallel()
	manifests := func(version, major string) string {
		return cluster("orders", `engineVersion: "`+version+`"`, "allowMajorVersionUpgrade: true",
			"dbClusterParameterGroupNameRef: {name: cluster-"+major+"}", "dbInstanceParameterGroupName: member-"+major) +
			ordersMember("orders-a", "dbParameterGroupNameRef: {name: member-"+major+"}") +
			parameterGroup("DBClusterParameterGroup", "cluster-"+major, major) + parameterGroup("DBParameterGroup", "member-"+major, major)
	}
	inModes(t, []mode{withState, stateless}, func(_ *testing.T, s *site) {
		s.given(manifests("15.4", "15"))
		s.Write("db.yaml", manifests("16.4", "15"))
		s.Run("plan", "-f", "db.yaml").Exits(1).Prints("! DBCluster/orders", "aurora-postgresql15", "aurora-postgresql16")
		s.Run("apply", "-f", "db.yaml").Exits(1).Prints("aurora-postgresql16")
		s.expectNoWrites()

		s.OK("plan", "-f", s.Write("db.yaml", manifests("16.4", "16"))).Prints("outage")
	})
}

func TestPlanChecksOnlyWhatItSendsAndNotesAFailedLookUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.cloud.Inject(sim.Fault{Operation: "DescribeDBEngineVersions", Failure: sim.Deny})
	s.cloud.Inject(sim.Fault{Operation: "DescribeOrderableDBInstanceOptions", Failure: sim.Deny})
	manifests := cluster("orders", `engineVersion: "15.4"`, "backupRetentionPeriod: 7") + ordersMember("orders-a")
	s.OK("plan", "-f", s.Write("db.yaml", manifests)).Prints("note: engineVersion was not checked", "note: dbInstanceClass was not checked")
	s.given(manifests)

	s.OK("plan", "-f", s.Write("db.yaml", strings.Replace(manifests, "Period: 7", "Period: 14", 1))).Prints("7 -> 14").Omits("not checked")
	s.expectCalls("DescribeDBEngineVersions", 0)
	s.expectCalls("DescribeOrderableDBInstanceOptions", 0)
}

func TestRestoreOntoALiveClusterIsRefused(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless}, func(t *testing.T, s *site) {
		s.given(cluster("orders"))
		_, err := s.outsideRDS().CreateDBClusterSnapshot(t.Context(),
			&rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("orders"), DBClusterSnapshotIdentifier: new("monday")})
		must(t, err)
		s.cloud.ResetCalls()

		s.Write("db.yaml", cluster("orders", restoredFrom("monday")))
		for _, command := range []string{"plan", "apply"} {
			s.Run(command, "-f", "db.yaml").Exits(1).Prints("restoreFrom").Omits("No changes")
		}
		s.expectNoWrites()
	})
}
