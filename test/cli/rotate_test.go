package cli_test

import (
	"strings"
	"testing"
)

func TestRotateSetsANewPasswordThatTheNextApplyLeavesAlone(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, inCluster}, func(t *testing.T, s *site) {
		manifest, rotate := cluster("orders"), []string{"rotate", "dbcluster", "orders"}
		if s.mode == stateless {
			manifest, rotate = storedCluster("orders"), append(rotate, "-f", "db.yaml")
		}
		s.given(atRevision(manifest, "1"))
		seen := map[string]bool{s.cloud.RDS.Password("orders"): true}
		expectNew := func(after string) {
			t.Helper()
			if seen[s.cloud.RDS.Password("orders")] {
				t.Fatalf("the password is not new after %s", after)
			}
			seen[s.cloud.RDS.Password("orders")] = true
		}

		s.OK(rotate...).Omits(s.cloud.RDS.Password("orders"))
		expectNew("rotate")
		if s.mode == stateless {
			s.expectInEntry("orders")
		} else {
			s.expectInSecret(".trimtab")
		}
		s.cloud.ResetCalls()
		s.OK("apply", "-f", "db.yaml")
		s.expectNoWrites()

		s.OK(rotate...)
		expectNew("a second rotate")
		s.given(atRevision(manifest, "2"))
		expectNew("a new revision")
	})
}

func TestRotateSendsASuppliedPasswordAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(clusterWithPassword("the-supplied-one"))
	s.OK("rotate", "dbcluster/orders").Omits("the-supplied-one")
	s.expectCalls("ModifyDBCluster", 1)
	expectValue(t, "the password", new(s.cloud.RDS.Password("orders")), "the-supplied-one")
}

func TestRotateRefusesWhatItCannotRotateOrWouldAlsoChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	byRDS := strings.Replace(cluster("managed"), "autogeneratePassword", "manageMasterUserPassword", 1)
	s.given(cluster("orders", "deletionProtection: false") + byRDS + iamObject("User", "app", ""))
	s.editOrders(protect)

	s.Run("rotate", "dbcluster", "managed").Exits(1).Prints("DBCluster/managed", "password")
	s.Run("rotate", "user", "app").Exits(1).Prints("User/app", "password")
	s.Run("rotate", "dbcluster", "orders").Exits(1).Prints("DBCluster/orders", "deletionProtection")
	s.Run("rotate", "dbcluster", "absent").Exits(1).Prints("absent")
	s.expectNoWrites()
}

func TestRotateWithNoStateAsksForTheFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(cluster("orders"))
	s.Run("rotate", "dbcluster", "orders").Exits(1).Prints("-f")
	s.expectNoWrites()
}
