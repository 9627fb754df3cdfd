package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

func TestKilledRotationLeavesTheWorkingPasswordInTheStore(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(storedCluster("orders"))
	old := s.cloud.RDS.Password("orders")

	s.killAfter("ModifyDBCluster", "apply", "-f", s.Write("db.yaml", atRevision(storedCluster("orders"), "2")))
	working := s.cloud.RDS.Password("orders")
	if working == old || !s.entries().Holds(working) {
		t.Fatalf("the password went from %q to %q, and the store holds %v", old, working, s.entries())
	}
	s.OK("apply", "-f", "db.yaml").Omits(old, working)
	s.expectInEntry("orders")
	expectValue(t, "the password", new(s.cloud.RDS.Password("orders")), working)
}

func TestRacingJobsLoseNoPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	names := []string{"a", "b", "c", "d", "e", "f"}
	before := map[string]string{}
	for _, revision := range []string{"1", "2"} {
		manifests := secretsManagerStore
		for _, name := range names {
			manifests += atRevision(strings.TrimSuffix(storedCluster(name), secretsManagerStore), revision)
		}
		s.race("apply", "-f", s.Write("db.yaml", manifests))
		for _, name := range names {
			if working := s.cloud.RDS.Password(name); working != "" && !s.entries().Holds(working) {
				t.Errorf("revision %s: the password of %s is not in the store", revision, name)
			}
		}

		s.OK("apply", "-f", "db.yaml")
		for _, name := range names {
			s.expectInEntry(name)
			if s.cloud.RDS.Password(name) == before[name] {
				t.Errorf("revision %s did not change the password of %s", revision, name)
			}
			before[name] = s.cloud.RDS.Password(name)
		}
	}
}

func TestOldCopyAndOldExportCatchUpWithTheStore(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(atRevision(storedCluster("orders"), "1"))
	laptop, backup := s.copyOfState(), s.Write("backup.yaml", s.OK("export").Stdout)
	s.given(atRevision(storedCluster("orders"), "2"))

	s.OK("apply", "--state", laptop, "-f", s.Write("old.yaml", atRevision(storedCluster("orders"), "1")))
	s.expectInEntry("orders")
	s.expectInSecret(laptop)

	s.OK("apply", "--state", "restored", "-f", backup)
	s.expectInEntry("orders")
	s.expectInSecret("restored")
	s.expectCalls("ModifyDBCluster", 0)
}

func TestOldExportDoesNotOverwriteTheOnlyCopyOfANewerPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(atRevision(cluster("orders"), "1"))
	backup := s.Write("backup.yaml", s.OK("export").Stdout)
	s.given(atRevision(cluster("orders"), "2"))

	s.OK("apply", "-f", backup)
	s.expectCalls("ModifyDBCluster", 0)
	s.expectInSecret(".trimtab")
}

func TestStateThatLacksThePasswordSaysThatAnotherHasSetIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	first, second := atRevision(cluster("orders"), "1"), atRevision(cluster("orders"), "2")
	s.given(first)
	laptop := s.copyOfState()
	s.given(second)

	for _, manifest := range []string{first, second} {
		s.OK("apply", "--state", laptop, "-f", s.Write("db.yaml", manifest)).Prints("another state").Omits("no copy")
		s.expectNoWrites()
	}
	if known := s.secretKnown("--state", laptop); known.Status != "False" {
		t.Errorf("SecretKnown is %+v, want False", known)
	}
}

// leaveRoomForTags fills the cluster orders with a third party's tags, but for room.
func (s *site) leaveRoomForTags(room int) {
	s.editOrders(func(c *types.DBCluster) {
		c.TagList = slices.DeleteFunc(slices.Clone(c.TagList), func(tag types.Tag) bool { return strings.HasPrefix(*tag.Key, "cost-") })
		for len(c.TagList) < sim.MaxTags-room {
			c.TagList = append(c.TagList, types.Tag{Key: new(fmt.Sprint("cost-", len(c.TagList))), Value: new("centre")})
		}
	})
}

func TestRotationWithNoRoomForItsTagsIsRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	old := s.cloud.RDS.Password("orders")
	s.Write("db.yaml", atRevision(cluster("orders"), "2"))

	s.leaveRoomForTags(0)
	s.Run("plan", "-f", "db.yaml").Exits(1).Prints("! DBCluster/orders", "tags")
	s.Run("apply", "-f", "db.yaml").Exits(1).Prints("tags")
	s.expectNoWrites()

	s.leaveRoomForTags(3)
	s.OK("apply", "-f", "db.yaml")
	s.expectInSecret(".trimtab")
	if s.cloud.RDS.Password("orders") == old {
		t.Error("the password has not changed")
	}
}

func TestDeadPasswordIsNotCalledVerifiedWhenTheMarkIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	s.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Times: 1, After: func(sim.Call) {
		s.cloud.Inject(sim.Fault{Operation: "AddTagsToResource", Failure: sim.Deny})
	}})
	s.Run("apply", "-f", s.Write("db.yaml", atRevision(cluster("orders"), "2"))).Exits(1).Prints("AccessDenied")

	working, secrets := s.cloud.RDS.Password("orders"), stores.InState(t, s.User, ".trimtab")
	if !secrets.Holds(working) {
		t.Error("the working password is in no Secret")
	}
	if known := s.secretKnown(); secrets["shop/orders"]["password"] != working && known != (secretCondition{"SecretKnown", "False", "InDoubt"}) {
		t.Errorf("a dead password is published, and the condition is %+v", known)
	}

	s.cloud.ClearFaults()
	s.OK("apply", "-f", "db.yaml")
	s.expectInSecret(".trimtab")
}

func TestRenamedEntryStaysUntilTheNewOneIsWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(storedCluster("orders"))
	s.Write("db.yaml", strings.Replace(storedCluster("orders"), "To: {name: orders}", "To: {name: sales}", 1))

	allow := s.cloud.Inject(sim.Fault{Operation: "CreateSecret", Failure: sim.Deny})
	s.Run("apply", "-f", "db.yaml").Exits(1).Prints("AccessDenied")
	s.expectInEntry("orders")

	allow()
	s.OK("apply", "-f", "db.yaml")
	if entries := s.entries(); entries["orders"] != nil || entries["sales"]["password"] != s.cloud.RDS.Password("orders") {
		t.Errorf("the entry has not moved: the store holds %v", entries)
	}
}

func TestEntryOfAKilledApplyGoesOnceItsNameIsPutRight(t *testing.T) {
	t.Parallel()
	mistyped := strings.Replace(storedCluster("orders"), "To: {name: orders}", "To: {name: odrers}", 1)
	for _, when := range []string{"first apply", "edit"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			if when == "edit" {
				s.given(storedCluster("orders"))
			}
			s.killAt([]string{"apply", "-f", s.Write("db.yaml", mistyped)}, func(kill func(sim.Call)) sim.Fault {
				return sim.Fault{Operation: "CreateSecret", Match: func(c sim.Call) bool { return strings.Contains(c.Body, "odrers") }, After: kill}
			})
			if s.entries()["odrers"] == nil {
				t.Fatal("the apply was killed too soon")
			}

			s.OK("apply", "-f", s.Write("db.yaml", storedCluster("orders")))
			if s.expectInEntry("orders"); s.entries()["odrers"] != nil {
				t.Error("a copy of the password is left under the mistyped name")
			}
		})
	}
}

func TestExportAndDeleteNameBothEntriesOfAnUnfinishedMove(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(storedCluster("orders"))
	s.killAfter("CreateSecret", "apply", "-f", s.Write("db.yaml", strings.Replace(storedCluster("orders"), "To: {name: orders}", "To: {name: sales}", 1)))

	s.OK("export").Prints("out of the entry orders in StoreConfig/default is unfinished")
	s.OK("delete", "-f", "db.yaml", "--yes").Prints("removes orders in StoreConfig/default", "removes sales in StoreConfig/default")
	if left := s.entries(); len(left) > 0 {
		t.Errorf("the store still holds %v", left.Names())
	}
}

func TestPasswordComesBackFromTheStoreThatAKilledApplyMovedItTo(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	otherStore := strings.NewReplacer("name: default", "name: other", "defaultScope: shop", "defaultScope: other").Replace(secretsManagerStore)
	s.given(storedCluster("orders") + otherStore)
	password := s.cloud.RDS.Password("orders")
	moved := strings.Replace(storedCluster("orders"), "To: {name: orders}", "To: {name: orders, configRef: {name: other}}", 1)
	s.killAt([]string{"apply", "-f", s.Write("moved.yaml", moved+otherStore)}, func(kill func(sim.Call)) sim.Fault {
		return sim.Fault{Operation: "DeleteSecret", Match: func(c sim.Call) bool { return strings.Contains(c.Body, "shop/orders") }, After: kill}
	})
	if s.entries().Holds(password) {
		t.Fatal("the apply was killed too soon")
	}

	s.OK("apply", "-f", "db.yaml")
	s.expectInEntry("orders")
	expectValue(t, "the password", new(s.cloud.RDS.Password("orders")), password)
	if left := stores.InSecretsManager(t, s.cloud).Under("other/"); len(left) > 0 {
		t.Errorf("the other store still holds %v", left.Names())
	}
}

func TestJobWithNoStateOrStoreSendsASuppliedPasswordEachTime(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(clusterWithPassword("the-first-one"))

	s.Write("db.yaml", clusterWithPassword("the-second-one"))
	s.Run("plan", "-f", "db.yaml", "--detailed-exitcode").Exits(2).Prints("~ DBCluster/orders", "(sensitive").Omits("the-first-one", "the-second-one")
	s.OK("apply", "-f", "db.yaml").Omits("the-first-one", "the-second-one")
	expectValue(t, "the password", new(s.cloud.RDS.Password("orders")), "the-second-one")
}

func TestJobWithAStoreSendsASuppliedPasswordOnlyWhenItHasChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(inStore(clusterWithPassword("the-first-one")))
	s.OK("apply", "-f", "db.yaml")
	s.expectNoWrites()

	s.given(inStore(clusterWithPassword("the-second-one")))
	expectValue(t, "the password", new(s.cloud.RDS.Password("orders")), "the-second-one")
	s.expectInEntry("orders")
}

func TestStoreThatRefusesANewPasswordIsNotAskedInATightLoop(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.cloud.Inject(sim.Fault{Operation: "CreateSecret", Failure: sim.Deny})
	s.Run("apply", "-f", s.Write("db.yaml", storedCluster("orders"))).Exits(1).Prints("no more progress", "AccessDenied")
	s.expectCalls("CreateDBCluster", 0)
	if calls := s.cloud.Calls("CreateSecret"); calls > 10 {
		t.Errorf("the store was asked %d times", calls)
	}
}
