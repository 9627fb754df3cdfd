package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestProtectionCoversAClustersLastMember(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(_ *testing.T, s *site) {
		protected := cluster("orders", "deletionProtection: true")
		s.given(protected+ordersMember("orders-a"), "--set", "prod")
		s.Write("db.yaml", protected)

		if s.mode != inCluster {
			s.Run("plan", "-f", "db.yaml", "--set", "prod", "--prune").Exits(1).Prints("! DBInstance/orders-a", "last member")
		}
		s.Run("apply", "-f", "db.yaml", "--set", "prod", "--prune", "--yes").Exits(1).Prints("DBInstance/orders-a", "deletion protection")
		s.liveMember("orders-a")
		s.expectNoWrites()
	})
}

func TestPruningAnUnprotectedClustersLastMemberIsAnOutage(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders")+ordersMember("orders-a"), "--set", "prod")
		s.Write("db.yaml", cluster("orders"))

		const outage = "is left with no member"
		if s.mode != inCluster {
			s.OK("plan", "-f", "db.yaml", "--set", "prod", "--prune").Prints("- DBInstance/orders-a", outage, "interrupts 1 resource")
		}
		s.Run("apply", "-f", "db.yaml", "--set", "prod", "--prune", "--yes", "--no-outage").Exits(1).Prints(outage)
		s.expectNoWrites()

		s.OK("apply", "-f", "db.yaml", "--set", "prod", "--prune", "--yes").Prints(outage)
		if left := s.cloud.RDS.Instances(); len(left) > 0 {
			t.Errorf("%d members are left", len(left))
		}
		s.liveCluster("orders")
	})
}

func protect(c *types.DBCluster) { c.DeletionProtection = new(true) }

func TestProtectionSwitchedOnInTheCloudKeepsClusterAndMembers(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(_ *testing.T, s *site) {
		s.given(cluster("orders") + ordersMember("orders-a") + ordersMember("orders-b"))
		s.editOrders(protect)

		s.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("DBCluster/orders", "rotection")
		s.expectNoWrites()
		s.liveCluster("orders")
		s.liveMember("orders-a")
		s.liveMember("orders-b")
		if s.mode == withState || s.mode == underUp {
			s.OK("get", "managed", "-o", "yaml").Omits("deletionTimestamp")
		}
	})
}

func TestOnlyAnApplyLiftsProtection(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "deletionProtection: false") + ordersMember("orders-a"))
		s.editOrders(protect)

		deletion := s.Run("delete", "-f", "db.yaml", "--yes")
		s.expectNoWrites()
		deletion.Exits(1).Prints("DBCluster/orders", "rotection")

		s.OK("apply", "-f", "db.yaml")
		expectValue(t, "the protection", s.liveCluster("orders").DeletionProtection, false)
		s.liveMember("orders-a")

		s.OK("delete", "-f", "db.yaml", "--yes")
		checkClusters(t, s.cloud)
	})
}

func TestDeleteFindsAMarkedClusterThatTheStateDoesNotHold(t *testing.T) {
	t.Parallel()
	for name, holdsOthers := range map[string]bool{"no state": false, "a state of other objects": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.given(cluster("orders")+ordersMember("orders-a"), "--installation", "ci")
			if holdsOthers {
				s.OK("apply", "-f", s.Write("secret.yaml", secret), "--state", "second", "--installation", "ci")
			}
			s.OK("delete", "-f", "db.yaml", "--yes", "--state", "second", "--installation", "ci").Prints("found by its mark").Omits("already gone")
			checkClusters(t, s.cloud)

			s.cloud.ResetCalls()
			s.OK("delete", "-f", "db.yaml", "--yes", "--state", "second", "--installation", "ci").Prints("already gone")
			s.expectNoWrites()
			if s.cloud.Calls("DescribeDBClusters") == 0 {
				t.Error("it was called gone without a look at the cloud")
			}
		})
	}
}

func TestDeleteFailsOnAnotherInstallationsCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"), "--installation", "first")
	s.OK("apply", "-f", s.Write("secret.yaml", secret), "--state", "second")

	s.Run("delete", "-f", "db.yaml", "--yes", "--state", "second").Exits(1).Prints("belongs to", "first").Omits("already gone")
	s.expectNoWrites()
}

func TestDeleteWithExpiredCredentialsFails(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, inCluster}, func(_ *testing.T, s *site) {
		s.given(cluster("orders"))
		s.cloud.Inject(sim.Fault{Failure: sim.ExpiredCredentials})
		s.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("ExpiredToken").Omits("already gone", "Deleted")
		s.liveCluster("orders")
	})
	t.Run("after an apply that never reached the cloud", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, withState)
		s.given(cluster("orders"), "--installation", "ci")
		s.cloud.Inject(sim.Fault{Failure: sim.ExpiredCredentials})
		s.Run("apply", "-f", "db.yaml", "--state", "second", "--installation", "ci").Exits(1)
		s.Run("delete", "-f", "db.yaml", "--yes", "--state", "second", "--installation", "ci").Exits(1).Prints("ExpiredToken").Omits("already gone", "Deleted")
		s.liveCluster("orders")
	})
}

func TestStatelessPruneNeverLeavesRevokedAccessInSilence(t *testing.T) {
	t.Parallel()
	const admin, readOnly = "arn:aws:iam::aws:policy/AdministratorAccess", "arn:aws:iam::aws:policy/ReadOnlyAccess"
	const byReference = "userNameRef: {name: deployer}"
	user := iamObject("User", "deployer", "")
	attachment := func(name, policy string) string {
		return iamObject("UserPolicyAttachment", name, byReference+", policyArn: "+policy)
	}
	key := withSpecLine(iamObject("AccessKey", "deployer", byReference), "writeConnectionSecretToRef: {namespace: shop, name: deployer}")
	old := user + attachment("rights", admin) + key
	prune := []string{"apply", "-f", "new.yaml", "--set", "prod", "--prune", "--yes"}
	access := func(s *site) (isAdmin bool, keys []string) {
		inventory, err := s.cloud.IAM.Inventory()
		must(s.t, err)
		return slices.ContainsFunc(inventory.Attachments, func(a string) bool { return strings.HasSuffix(a, admin) }), inventory.Keys
	}
	expectRevoked := func(s *site) {
		s.t.Helper()
		if isAdmin, keys := access(s); isAdmin || len(keys) > 0 {
			s.t.Errorf("AdministratorAccess attached: %t; keys left: %v", isAdmin, keys)
		}
	}

	for name, c := range map[string]struct{ replacement, namesUser string }{
		"a new attachment":            {"reader", "userName: deployer"},
		"an edited attachment":        {"rights", "userName: deployer"},
		"a user named by a reference": {"reader", byReference},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, stateless)
			dropped := strings.ReplaceAll(attachment("rights", admin)+key, byReference, c.namesUser)
			s.given(user+dropped, "--set", "prod")
			_, keys := access(s)
			s.Write("new.yaml", user+attachment(c.replacement, readOnly))

			s.Run(prune...).Exits(1).Prints("AdministratorAccess", keys[0], "trimtab delete -f")
			s.expectCalls("DetachUserPolicy", 0)
			s.expectCalls("DeleteAccessKey", 0)

			// What the message advises: the old manifests of the two objects, while their user stays.
			if c.namesUser == byReference {
				s.Run("delete", "--yes", "-f", s.Write("dropped.yaml", dropped)).Exits(1).Prints("give names or ids in their place")
			}
			s.OK("delete", "--yes", "-f", s.Write("dropped.yaml", strings.ReplaceAll(dropped, byReference, "userName: deployer")))
			expectRevoked(s)
			s.expectCalls("DeleteUser", 0)
			s.OK(prune...)
		})
	}
	t.Run("delete of all the old manifests", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, stateless)
		s.given(old, "--set", "prod")
		s.OK("delete", "--yes", "-f", "db.yaml")
		expectRevoked(s)
	})
	t.Run("a state revokes it", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, withState)
		s.given(old, "--set", "prod")
		s.Write("new.yaml", user+attachment("reader", readOnly))
		s.OK(prune...)
		expectRevoked(s)
	})
}

func TestStatelessPruneFindsARegionsLastCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(cluster("east")+strings.Replace(cluster("west"), "us-east-1", "eu-west-1", 1), "--set", "prod")
	prune := []string{"apply", "-f", s.Write("db.yaml", cluster("east")), "--set", "prod", "--prune", "--yes"}

	allow := s.cloud.Inject(sim.Fault{Operation: "DescribeSourceRegions", Failure: sim.Deny})
	s.Run(prune...).Prints("cannot know", "--prune-region")
	s.expectNoWrites()
	allow()

	s.OK(prune...).Prints("- DBCluster/west")
	checkClusters(t, s.cloud, "east")
}

func markedToKeep(c types.DBCluster) bool {
	return slices.ContainsFunc(c.TagList, func(tag types.Tag) bool { return *tag.Key == "trimtab.io/on-delete" && *tag.Value == "orphan" })
}

func TestStaleStateDoesNotDeleteWhatTheMarkSaysToKeep(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"deletionPolicy: Orphan", "managementPolicies: [Observe]"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.given(cluster("orders")+secret, "--set", "prod", "--installation", "ci")
			must(t, os.CopyFS(filepath.Join(s.Dir, "stale"), os.DirFS(filepath.Join(s.Dir, ".trimtab"))))

			keeping := s.Write("keeping.yaml", withSpecLine(cluster("orders"), policy))
			s.OK("plan", "-f", keeping, "--set", "prod").Prints("trimtab.io/on-delete")
			s.OK("apply", "-f", keeping, "--set", "prod")
			if !markedToKeep(s.liveCluster("orders")) {
				t.Fatal("the mark does not say to keep the cluster")
			}
			s.cloud.ResetCalls()

			prune := []string{"apply", "-f", s.Write("other.yaml", secret), "--set", "prod", "--prune", "--yes"}
			s.Run("delete", "dbcluster", "orders", "--yes", "--state", "stale").Exits(1).Prints("mark says to keep it")
			s.Run(append(prune, "--state", "stale")...).Exits(1).Prints("mark says to keep it")
			s.Run("delete", "-f", "db.yaml", "--yes", "--state", "fresh", "--installation", "ci").Exits(1).Prints("mark says to keep it")
			s.OK(append(prune, "--state", "fresh", "--installation", "ci", "--prune-region", "us-east-1")...)
			s.liveCluster("orders")
			s.expectNoWrites()
		})
	}
}
