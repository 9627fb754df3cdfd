package cli_test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

func TestNewDatabaseIsEncryptedAndPrivateUnlessTheSpecSaysOtherwise(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.Write("db.yaml", cluster("orders")+ordersMember("orders-a")+ordersMember("orders-b", "publiclyAccessible: true")+cluster("plain", "storageEncrypted: false"))
	s.OK("plan", "-f", "db.yaml").Prints("storageEncrypted: true", "publiclyAccessible: false")
	s.OK("apply", "-f", "db.yaml")

	expectValue(t, "the encryption of orders", s.liveCluster("orders").StorageEncrypted, true)
	expectValue(t, "the encryption of plain", s.liveCluster("plain").StorageEncrypted, false)
	expectValue(t, "public access to orders-a", s.liveMember("orders-a").PubliclyAccessible, false)
	expectValue(t, "public access to orders-b", s.liveMember("orders-b").PubliclyAccessible, true)
	// RDS's own default depends on the subnet group, so the request has to say it.
	for _, call := range s.cloud.Log("CreateDBInstance") {
		if !call.Params.Has("PubliclyAccessible") {
			t.Errorf("the create of %s leaves public access to RDS", call.Params.Get("DBInstanceIdentifier"))
		}
	}
}

func TestRemovingPublicAccessClosesTheMemberAsAnOutage(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders") + ordersMember("orders-a", "publiclyAccessible: true") + ordersMember("orders-b"))
		// No spec ever opened this one, so none closes it.
		must(t, s.cloud.RDS.EditInstance("orders-b", func(m *types.DBInstance) { m.PubliclyAccessible = new(true) }))
		s.Write("db.yaml", cluster("orders")+ordersMember("orders-a")+ordersMember("orders-b"))

		if s.mode != inCluster {
			s.Run("plan", "-f", "db.yaml", "--detailed-exitcode").Exits(2).Prints("publiclyAccessible: true -> false  [outage", "interrupts 1 resource")
		}
		s.Run("apply", "-f", "db.yaml", "--no-outage").Exits(1).Prints("publiclyAccessible")
		s.expectNoWrites()

		s.OK("apply", "-f", "db.yaml")
		expectValue(t, "public access to orders-a", s.liveMember("orders-a").PubliclyAccessible, false)
		expectValue(t, "public access to orders-b", s.liveMember("orders-b").PubliclyAccessible, true)
	})
}

func TestRemovedFieldIsShownAsNoLongerManaged(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "backupRetentionPeriod: 14", "enableCloudwatchLogsExports: [postgresql]"))
		s.Write("db.yaml", cluster("orders"))

		s.Run("plan", "-f", "db.yaml", "--detailed-exitcode").Exits(2).
			Prints("backupRetentionPeriod: no longer managed; it stays 14", `enableCloudwatchLogsExports: no longer managed; it stays ["postgresql"]`)
		s.OK("apply", "-f", "db.yaml")
		s.expectCalls("ModifyDBCluster", 0)
		if got := s.liveCluster("orders"); *got.BackupRetentionPeriod != 14 || !slices.Equal(got.EnabledCloudwatchLogsExports, []string{"postgresql"}) {
			t.Errorf("got a retention of %d and the logs %v, want them as they were", *got.BackupRetentionPeriod, got.EnabledCloudwatchLogsExports)
		}

		s.OK("plan", "-f", "db.yaml", "--detailed-exitcode").Omits("no longer managed")
	})
}

func TestFieldThatMatchedWhenItWasDeclaredIsMissedWhenItIsRemoved(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	plain := cluster("orders") + ordersMember("orders-a")
	s.given(plain)
	must(t, s.cloud.RDS.EditInstance("orders-a", func(m *types.DBInstance) { m.PubliclyAccessible = new(true) }))
	s.given(cluster("orders", "port: 5432") + ordersMember("orders-a", "publiclyAccessible: true"))

	s.OK("apply", "-f", s.Write("db.yaml", plain)).Prints("port: no longer managed", "publiclyAccessible: true -> false")
	expectValue(t, "public access to orders-a", s.liveMember("orders-a").PubliclyAccessible, false)
}
