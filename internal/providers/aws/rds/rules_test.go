package rds

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// checkError wants no error for an empty text, and else an error that holds it.
func checkError(t *testing.T, subject string, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || (err != nil && !strings.Contains(err.Error(), text)) {
		t.Errorf("%s: got error %v, want %q", subject, err, text)
	}
}

func TestVersionsMatchByWholePartsAndNeverGoBack(t *testing.T) {
	const postgres, mysql, v3 = "aurora-postgresql", "aurora-mysql", "8.0.mysql_aurora.3."
	for _, c := range []struct {
		engine, have, want string
		meets              bool
		refusal            string
	}{
		{postgres, "15.4", "15", true, ""},
		{postgres, "15.10", "15.4", true, ""},
		{postgres, "15.4", "15.10", false, ""},
		{postgres, "15.4", "16.1", false, "allowMajorVersionUpgrade"},
		{postgres, "16.1", "15.8", false, "cannot go back"},
		{postgres, "15.4", "1", false, "cannot go back"},
		{postgres, "9.6.22", "10", false, "allowMajorVersionUpgrade"},
		{mysql, v3 + "05.2", "8.0", true, ""},
		{mysql, v3 + "10.0", v3 + "05.2", true, ""},
		{mysql, v3 + "05.2", v3 + "10.0", false, ""},
		{mysql, "5.7.mysql_aurora.2.12.1", v3 + "05.2", false, "allowMajorVersionUpgrade"},
		{mysql, v3 + "05.2", "5.7", false, "cannot go back"},
		{"mysql", "8.4.3", "8.0", false, "cannot go back"},
	} {
		subject := c.have + " to " + c.want
		if got := sameVersion(c.engine)(c.want, c.have); got != c.meets {
			t.Errorf("%s: match = %t", subject, got)
		}
		if !c.meets {
			want := clusterSpec{EngineVersion: &c.want}
			have := cluster{Have: clusterSpec{Engine: c.engine, EngineVersion: &c.have}, Status: clusterStatus{EngineVersion: c.have}}
			checkError(t, subject, checkClusterUpdate(want, have, kind.Delta[clusterSpec]{Set: want}), c.refusal)
		}
	}
}

func TestIllegalNamesAndPasswordsAreRefused(t *testing.T) {
	for id, refusal := range map[string]string{
		"a": "", "Orders-1": "", strings.Repeat("a", 63): "", strings.Repeat("a", 64): "up to 63",
		"1st": "letter first", "a.b": "external-name", "a--b": "single hyphens", "a-": "no hyphen last",
	} {
		checkError(t, id, validateCluster(id, clusterSpec{}), refusal)
	}
	for password, refusal := range map[kind.Secret]string{
		"testPassword!123": "", "tiny": "8 to 41", kind.Secret(strings.Repeat("a", 42)): "8 to 41",
		"pass/word": "printable", "pass word": "printable", "pässwort": "printable", "hunter2hunter2\n": "line break",
	} {
		err := checkPassword("aurora-mysql", password)
		checkError(t, string(password), err, refusal)
		if err != nil && strings.Contains(err.Error(), string(password)) {
			t.Errorf("the refusal quotes the password: %v", err)
		}
	}
}

func TestAKeyMatchesItsOwnARNOnly(t *testing.T) {
	const arn = "arn:aws:kms:us-east-1:111111111111:key/1234"
	for want, same := range map[string]bool{"1234": true, "alias/db": true, "234": false, arn + "5": false} {
		if got := sameKey(want, arn); got != same {
			t.Errorf("%s: match = %t", want, got)
		}
	}
}

func TestAClusterThatStillServesStaysReady(t *testing.T) {
	for status, serves := range map[string]bool{
		"available": true, "modifying": true, "backing-up": true, "update-iam-db-auth": true, "configuring-iam-database-auth": true,
		"storage-optimization": true, "creating": false, "upgrading": false, "stopped": false, "cloning-failed": false, "deleting": false,
	} {
		if phase, _ := phaseOf("cluster", status); phase.Serves() != serves {
			t.Errorf("%s is %s", status, phase)
		}
	}
	if phase, message := phaseOf("cluster", "defragmenting"); !phase.Passing() || !strings.Contains(message, "defragmenting") {
		t.Errorf("an unknown status is %s (%s), want a wait that names it", phase, message)
	}
}

func TestAStandAloneInstanceIsNeverDeleted(t *testing.T) {
	have := must(readInstance(types.DBInstance{DBInstanceIdentifier: new("legacy"), Engine: new("postgres")}))
	checkError(t, "delete", clusterMember().CheckDelete(instanceSpec{}, have), "stand-alone")
}

func TestFinalSnapshotNamesDifferBetweenIncarnations(t *testing.T) {
	first, second := finalSnapshot(clusterSpec{}, cluster{ID: "db", UID: "cluster-A"}), finalSnapshot(clusterSpec{}, cluster{ID: "db", UID: "cluster-B"})
	if first == second || !identifier.MatchString(first) {
		t.Errorf("got %q and %q, want two legal names", first, second)
	}
}

func TestAnEmptyAnswerDoesNotProveAbsence(t *testing.T) {
	_, err := aws.One(instanceGroupNoun, "settings", func(func(groupRow, error) bool) {})
	if err == nil || errors.Is(err, kind.ErrNotFound) {
		t.Errorf("got %v, want an error that is no proof", err)
	}
}
