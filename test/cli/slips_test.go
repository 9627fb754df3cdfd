package cli_test

import (
	"strings"
	"testing"
)

func TestDeleteInTheWrongRegionLeavesTheEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(storedCluster("orders"))
	typo := s.Write("typo.yaml", strings.Replace(storedCluster("orders"), "us-east-1", "us-east-2", 1))
	s.Run("delete", "-f", typo, "--yes").Exits(1).Prints("bears this object's mark")
	s.expectNoWrites()
}

func TestDeleteByAnOldBackupSparesANewerDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"), "--installation", "ci")
	backup := s.Write("backup.yaml", s.OK("export").Stdout)
	s.OK("delete", "-f", "db.yaml", "--yes")
	s.given(cluster("orders"))
	s.Run("delete", "-f", backup, "--yes", "--state", "empty", "--installation", "ci").Exits(1).Prints("made anew")
	s.expectNoWrites()
}

func TestRemovingTheStoreFromAManifestMovesThePasswordOut(t *testing.T) {
	t.Parallel()
	for name, manifest := range map[string]string{
		"default": storedCluster("orders"),
		"named":   strings.NewReplacer("To: {name: orders}", "To: {name: orders, configRef: {name: two}}", "{name: default}", "{name: two}").Replace(storedCluster("orders")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.given(manifest)
			s.OK("apply", "-f", s.Write("db.yaml", cluster("orders"))).Prints("removes orders in StoreConfig/")
			if left := s.entries(); len(left) > 0 || !s.keptSecrets().Holds(s.cloud.RDS.Password("orders")) {
				t.Errorf("the password has not moved to the state: the store holds %v", left.Names())
			}
		})
	}
}

func TestJobThatLacksTheStoreDoesNotReplaceItsPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	s.given(storedCluster("orders"))
	s.Run("apply", "-f", s.Write("old.yaml", atRevision(cluster("orders"), "1"))).Exits(1).Prints("outside store that this manifest does not name")
	typo := strings.Replace(storedCluster("orders"), "defaultScope: shop", "defaultScope: shpo", 1)
	s.Run("plan", "-f", s.Write("typo.yaml", typo), "--detailed-exitcode").Exits(2).Prints("Change the StoreConfig or configRef back")
	s.expectNoWrites()
}

func TestKeyForAMistypedUserDoesNotTakeTheLiveOnesPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t, stateless)
	keyOf := func(user string) string {
		return withSpecLine(iamObject("AccessKey", "deploy", "userName: "+user), "publishConnectionDetailsTo: {name: key}") +
			iamObject("User", "app", "") + iamObject("User", "api", "") + secretsManagerStore
	}
	s.given(keyOf("app"))
	s.Run("apply", "-f", s.Write("typo.yaml", keyOf("api"))).Exits(1).Prints("which still exists")
	s.expectNoWrites()
}
