package bucket

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

func (s *site) at(prefix string) *Bucket {
	defer func(was string) { s.address.Prefix = was }(s.address.Prefix)
	s.address.Prefix = prefix
	return brief(s.bucket())
}

func (s *site) move(from, to string) error {
	source, target := s.at(from), s.at(to)
	target.Keys, target.Installation = source.Keys, ""
	return state.Move(s.Context(), source, target, source.Keys, func(state.Place, error) {})
}

func (s *site) usable(prefix string) bool {
	b := s.at(prefix)
	_, c, err := b.Load(s.Context())
	return err == nil && len(c.Objects) > 0 && c.CheckNotMoved(b) == nil
}

func TestAMoveThatIsCutShortLeavesOneStateAndCanBeRepeated(t *testing.T) {
	for allowed, done := 0, false; !done; allowed++ {
		s := newSite(t, "s3", sandbox.Options{})
		s.start(s.at("old")).set("a", "1").end()
		allow := s.cloud.Inject(sim.Fault{Operation: "PutObject", Skip: allowed, Failure: sim.Deny})
		done = s.move("old", "new") == nil
		if allow(); s.usable("old") && s.usable("new") {
			t.Fatalf("after %d writes, both places can be used", allowed)
		}
		want := map[string]string{"a": "1"}
		if s.usable("old") {
			s.start(s.at("old")).set("a", "2").end()
			want["a"] = "2"
		}
		must(t, s.move("old", "new"))
		s.expect(s.at("new"), want)
		s.expect(s.at("old"), map[string]string{"moved": "s3://acme/new"})
		if info, err := s.at("new").Read(t.Context()); err != nil || info.Installation != "prod" {
			t.Fatalf("got %+v, %v", info, err)
		}
	}
}

func TestMovingBackRevivesNoRevokedKey(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	former := newIdentity(t)
	var team []string
	for _, text := range []string{s.identity, former} {
		identity, err := age.ParseX25519Identity(text)
		must(t, err)
		team = append(team, identity.Recipient().String())
	}
	first := s.at("old")
	var err error
	first.Keys, err = seal.NewKeys(seal.Settings{Identities: s.identity, Recipients: team})
	must(t, err)
	s.start(first).set("a", "1").end()
	must(t, s.move("old", "new"))
	c := s.start(s.at("new"))
	must(t, c.writer.Rekey(t.Context(), keysOf(t, s.identity)))
	c.end()
	must(t, s.move("new", "old"))

	revoked := s.at("old")
	revoked.Keys = keysOf(t, former)
	if _, _, err := revoked.Load(t.Context()); !errors.Is(err, seal.ErrWrongKey) {
		t.Errorf("got %v", err)
	}
	s.expect(s.at("old"), map[string]string{"a": "1"})
}

func TestAStoppedCommandGivesUpOnAWriteThatStalls(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	defer close(ended)
	s.tamper = func(r *http.Request) {
		if strings.Contains(r.URL.Path, partsFolder) {
			stop()
			<-ended
		}
	}
	err := state.WithWriter(ctx, s.bucket(), nil, func(w state.Writer, _ state.Info, c state.Contents) error { return w.Replace(ctx, c) })
	if err == nil || !strings.Contains(err.Error(), "did not take its last write") {
		t.Errorf("got %v", err)
	}
}
