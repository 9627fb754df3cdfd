package state

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// openStore makes or opens a directory for writes, until stop.
func openStore(t testing.TB, d Directory) (s *Store, stop func()) {
	t.Helper()
	d.NoSync = true
	lock, err := d.TryLock(t.Context())
	must(t, err)
	journal, _, contents, err := lock.Open(t.Context())
	must(t, err)
	return NewStore(contents, journal), func() { must(t, errors.Join(journal.Close(), lock.Release())) }
}

func load(t testing.TB, d Directory) Contents {
	t.Helper()
	_, c, err := d.Load(t.Context())
	must(t, err)
	return c
}

func read(t testing.TB, d Directory, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(d.path(name))
	must(t, err)
	return data
}

func directoryOf(t *testing.T, files map[string]string) Directory {
	t.Helper()
	d := Directory{Path: t.TempDir()}
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
		must(t, os.WriteFile(d.path(name), []byte(content), 0o600))
	}
	return d
}

// used returns a directory in which a password was set twice, and another key deleted.
func used(t *testing.T) Directory {
	t.Helper()
	d := Directory{Path: t.TempDir(), Installation: "prod"}
	s, stop := openStore(t, d)
	defer stop()
	for _, write := range [][2]string{{"password", "first"}, {"gone", "soon"}, {"password", "second"}, {"other", "kept"}, {"gone", ""}} {
		set(t, s, write[0], write[1])
	}
	return d
}

// These bytes are format 2 as docs/state.md describes it. A change that they fail needs a new format.
func TestFormat2Opens(t *testing.T) {
	t.Parallel()
	journal, err := hex.DecodeString("7472696d746162206a6f75726e616c0a8100000000000000040000000000000073572d27" +
		"0362511b010000000300000002000000000000000000000000000000616f6e65" +
		"05317f5e0100000003000000030000000000000000000000000100006274776f" +
		"f16357da01000000000000000400000000000000000000000000000061")
	must(t, err)
	info, got, err := directoryOf(t, map[string]string{
		infoFile: `{"format": 2, "installation": "prod", "mode": "real", "checksum": "4a39cbff"}`, journalFile: string(journal),
	}).Load(t.Context())
	must(t, err)
	want := Contents{Revision: 4, Objects: map[string]Object{"b": {Key: "b", Value: []byte("two"), Revision: 3, Expires: 1 << 40}}}
	if diff := cmp.Diff(want, got); diff != "" || info != (Info{2, "prod", Real}) {
		t.Errorf("got %v:\n%s", info, diff)
	}
}

func TestEveryChangedByteAndEveryCutIsDetected(t *testing.T) {
	t.Parallel()
	whole := read(t, used(t), journalFile)
	for at := range whole {
		if _, _, err := decodeJournal(whole[:at]); err == nil {
			t.Errorf("a cut at %d passed", at)
		}
		for bit := range 8 {
			changed := slices.Clone(whole)
			changed[at] ^= 1 << bit
			if _, _, err := decodeJournal(changed); err == nil {
				t.Errorf("a change to bit %d of byte %d passed", bit, at)
			}
		}
	}
}

func TestAChangedByteNeverRenamesTheInstallation(t *testing.T) {
	t.Parallel()
	d := used(t)
	want, err := d.Read(t.Context())
	must(t, err)
	whole := read(t, d, infoFile)
	for at := range whole {
		changed := slices.Clone(whole)
		changed[at]--
		must(t, os.WriteFile(d.path(infoFile), changed, 0o600))
		if got, err := d.Read(t.Context()); !errors.Is(err, ErrDamaged) && got != want {
			t.Errorf("%s gave %v, %v", changed, got, err)
		}
	}
}

func TestAWriteThatIsKilledAtAnyByteLosesNothingElse(t *testing.T) {
	t.Parallel()
	d := used(t)
	whole, before := read(t, d, journalFile), load(t, d)
	record := AppendRecord(nil, Object{Key: "new", Value: []byte("value"), Revision: before.Revision + 1})
	for written := range len(record) + 1 {
		must(t, os.WriteFile(d.path(journalFile), slices.Concat(whole, record[:written]), 0o600))
		s, stop := openStore(t, d)
		set(t, s, "next", "1")
		stop()
		after := load(t, d).Objects
		// The whole record may have been acknowledged, with the header's update lost in a power cut.
		if _, kept := after["new"]; kept != (written == len(record)) || after["next"].Deleted() || string(after["password"].Value) != "second" {
			t.Fatalf("after %d bytes: %v", written, after)
		}
	}
}

func TestAFirstStartThatIsKilledAtAnyStepBeginsAgain(t *testing.T) {
	t.Parallel()
	journal := string(encodeJournal(NewContents()))
	const format1 = `{"format": 1, "installation": "prod", "mode": "real"}`
	for name, files := range map[string]map[string]string{
		"locked":                   {},
		"half a journal":           {".gitignore": "*\n", journalFile + unfinished: journal[:9]},
		"a journal":                {journalFile: journal},
		"half a name":              {journalFile: journal, infoFile + unfinished: `{"form`},
		"format 1, only a sandbox": {infoFile: strings.Replace(format1, "real", "sandbox", 1)},
		"format 1, no database":    {infoFile: format1, "etcd/member/snap/db": "", logFile: "no space left on device"},
		"format 1, half converted": {infoFile: format1, "etcd/member/snap/db": "", journalFile: journal},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files[lockFile] = ""
			d := directoryOf(t, files)
			s, stop := openStore(t, d)
			set(t, s, "a", "1")
			stop()
			if info, c, err := d.Load(t.Context()); err != nil || len(c.Objects) != 1 || info.Format != Format || (files[infoFile] != "" && info.Installation != "prod") {
				t.Errorf("got %v, %v, %v", info, c, err)
			}
		})
	}
}

func TestADirectoryThatLacksAPartNeverStartsFresh(t *testing.T) {
	t.Parallel()
	whole := used(t)
	info, journal := string(read(t, whole, infoFile)), string(read(t, whole, journalFile))
	const format1 = `{"format": 1, "installation": "prod", "mode": "real"}`
	for name, files := range map[string]map[string]string{
		"no journal":            {infoFile: info, lockFile: ""},
		"an empty journal":      {infoFile: info, journalFile: ""},
		"no name":               {journalFile: journal, lockFile: ""},
		"half a name":           {infoFile: info[:20], journalFile: journal},
		"format 1, no name":     {"etcd/member/snap/db": "", lockFile: ""},
		"only a log":            {lockFile: "", logFile: ""},
		"format 1, no etcd":     {infoFile: format1, lockFile: ""},
		"format 1, a copy":      {infoFile: format1, "etcd/member/snap/db": ""},
		"format 1, used before": {infoFile: format1, "etcd/member/snap/db": "", lockFile: "", logFile: "level=INFO msg=timing step=plane took=1s\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := directoryOf(t, files)
			// A writer that has been refused must not make the directory look new.
			if _, err := d.Init(t.Context()); err == nil {
				if lock, err := d.TryLock(t.Context()); err == nil {
					if _, _, _, err := lock.Open(t.Context()); !errors.Is(err, ErrDamaged) {
						t.Errorf("a writer got %v", err)
					}
					must(t, lock.Release())
				}
			}
			if _, _, err := d.Load(t.Context()); !errors.Is(err, ErrDamaged) {
				t.Errorf("a reader got %v", err)
			}
		})
	}
}

func TestAnotherFormatOrModeIsRefused(t *testing.T) {
	t.Parallel()
	sandbox := used(t)
	sandbox.Mode = Sandbox
	for want, d := range map[string]Directory{
		"use a newer trimtab": directoryOf(t, map[string]string{infoFile: `{"format": 3}`}),
		"holds other files":   directoryOf(t, map[string]string{"notes.txt": ""}),
		"is for real clouds":  sandbox,
	} {
		if _, err := d.Init(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSalvageKeepsWhatFollowsTheDamage(t *testing.T) {
	t.Parallel()
	d := used(t)
	want := load(t, d).Objects
	delete(want, "other")
	must(t, os.WriteFile(d.path(journalFile), []byte(strings.Replace(string(read(t, d, journalFile)), "kept", "kelp", 1))[10:], 0o600))
	must(t, os.Remove(d.path(infoFile)))
	_, got, err := d.Salvage(t.Context())
	must(t, err)
	if diff := cmp.Diff(want, got.Objects); diff != "" {
		t.Error(diff)
	}
}

// The writer counts up in "a" and then in "b", so in any one moment a is b or b+1.
func TestReadersSeeOneMomentAndEveryAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	d := Directory{Path: t.TempDir()}
	s, stop := openStore(t, d)
	defer stop()
	const rounds, padding = 200, 32 << 10
	var acknowledged atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := 1; n <= rounds; n++ {
			for _, key := range []string{"a", "b"} {
				found, _ := s.Get(key)
				if _, err := s.Write(Write{Key: key, Value: fmt.Appendf(nil, "%*d", padding, n), IfRevision: found.Revision}); err != nil {
					t.Error(err)
				}
			}
			acknowledged.Store(int64(n))
		}
	}()
	for atLeast := 0; atLeast < rounds; {
		atLeast = int(acknowledged.Load())
		objects := load(t, d).Objects
		a, _ := strconv.Atoi(strings.TrimSpace(string(objects["a"].Value)))
		b, _ := strconv.Atoi(strings.TrimSpace(string(objects["b"].Value)))
		if b < atLeast || (a != b && a != b+1) {
			t.Errorf("read %d and %d, after %d was acknowledged", a, b, atLeast)
		}
	}
	<-done
	if size := len(read(t, d, journalFile)); size > 2*compactSlack {
		t.Errorf("the journal of two objects has grown to %d bytes", size)
	}
}

func TestRevisionsNeverGoBack(t *testing.T) {
	t.Parallel()
	c := load(t, used(t)) // Its last write is a deletion, of which a rewrite keeps no record.
	if rewritten, _, err := decodeJournal(encodeJournal(c)); err != nil || rewritten.Revision != 6 {
		t.Errorf("got revision %d, %v", rewritten.Revision, err)
	}
}

func TestDeletingTheLockFileAdmitsNoSecondWriter(t *testing.T) {
	t.Parallel()
	d := used(t)
	_, stop := openStore(t, d)
	defer stop()
	must(t, os.Remove(d.path(lockFile)))
	if _, err := d.TryLock(t.Context()); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestAWriteToADeletedDirectoryIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	d := used(t)
	s, stop := openStore(t, d)
	defer stop()
	must(t, os.RemoveAll(d.Path))
	if _, err := s.Write(Write{Key: "new", Value: []byte("password")}); err == nil || !strings.Contains(err.Error(), "removed or replaced") {
		t.Errorf("got %v", err)
	}
}
