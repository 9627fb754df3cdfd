package kind

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMarkSurvivesTagsOfLegalLength(t *testing.T) {
	m := Mark{Owner: NewOwner("prod", "DBCluster", "shop", strings.Repeat("n", 253)), Set: "web", Orphan: true, PasswordID: "p", Revision: "2"}
	for i := range 100 {
		m.Declared = append(m.Declared, Fingerprint(strconv.Itoa(i)))
	}
	tags := m.Tags()
	for key, value := range tags {
		if len(value) > maxTagValue || !strings.HasPrefix(key, MarkPrefix) {
			t.Errorf("illegal tag %s of length %d", key, len(value))
		}
	}
	if d := cmp.Diff(m, MarkFromTags(tags)); d != "" {
		t.Error(d)
	}
}

func TestLongNamesKeepDistinctOwners(t *testing.T) {
	long := strings.Repeat("n", 252)
	if NewOwner("i", "Role", "ns", long+"a") == NewOwner("i", "Role", "ns", long+"b") {
		t.Fatal("two objects have one identity")
	}
}

func TestASecretNeverPrints(t *testing.T) {
	r := Request[int]{Password: "hunter22"}
	encoded, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	if text := fmt.Sprintf("%v %+v %#v %q %s", r, r, r, r.Password, encoded); strings.Contains(text, "hunter22") {
		t.Fatal(text)
	}
}

func TestAMarkKeepsItsLatestRevisionsInOneTag(t *testing.T) {
	var m Mark
	revision := func(n int) string { return strings.Repeat("r", MaxRevision-2) + strconv.Itoa(10+n) }
	for n := range 30 {
		m = MarkFromTags(m.AtRevision(revision(n)).AtRevision(revision(n)).Tags())
	}
	if tags := m.Tags(); len(tags) != 1 || len(tags[tagRevision]) > maxTagValue || m.Revision != revision(29) {
		t.Errorf("got the tags %v", tags)
	}
	for n := range 31 {
		if want := n >= 11 && n < 29; m.LeftBehind(revision(n)) != want {
			t.Errorf("revision %d is left behind: want %t", n, want)
		}
	}
}
