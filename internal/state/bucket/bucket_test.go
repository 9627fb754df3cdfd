package bucket

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

func noise(dice *rand.Rand, size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(dice.Uint32())
	}
	return string(data)
}

func TestEveryVersionIsWhatItsCommandLeftThoughRequestsFail(t *testing.T) {
	inBoth(t, func(s *site) {
		dice := rand.New(rand.NewPCG(14, 0))
		s.cloud.Inject(sim.Fault{Failure: sim.ServerError, Rate: 0.04, Seed: 1})
		s.cloud.Inject(sim.Fault{Failure: sim.LoseResponse, Rate: 0.04, Seed: 2})
		model, versions := map[string]string{}, []map[string]string{nil}
		for run := range 25 {
			c := s.start(s.bucket())
			model["run"] = fmt.Sprint(run)
			c.set("run", model["run"])
			for range dice.IntN(40) {
				key := fmt.Sprint("key-", dice.IntN(200))
				if delete(model, key); dice.IntN(4) > 0 {
					model[key] = noise(dice, 1+dice.IntN(maxTail/6))
				}
				if c.set(key, model[key]); dice.IntN(8) == 0 {
					c.confirm()
					s.expect(s.bucket(), model)
				}
			}
			c.end()
			versions = append(versions, maps.Clone(model))
			if parts := c.Bucket.lock.writer.files.stored.Parts; len(parts) > maxParts {
				s.Fatalf("run %d leaves %d parts", run, len(parts))
			}
		}
		for number := 1; number < len(versions); number++ {
			b := s.bucket()
			b.Version = number
			s.expect(b, versions[number])
		}
	})
}

func TestBytesWrittenGrowWithTheObjects(t *testing.T) {
	perObject := func(objects int) int64 {
		s, dice := newSite(t, "s3", sandbox.Options{}), rand.New(rand.NewPCG(1, 0))
		c := s.start(s.bucket())
		for i := range objects {
			if c.set(fmt.Sprint("key-", i), noise(dice, 4000)); i%10 == 0 {
				c.confirm()
			}
		}
		c.end()
		return s.written.Load() / int64(objects)
	}
	if few, many := perObject(300), perObject(3000); many > few*3/2 {
		t.Errorf("each of 300 objects costs %d bytes, and each of 3,000 costs %d", few, many)
	}
}

func TestChangedOrMissingByteIsDamage(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	s.start(s.bucket()).set("large", strings.Repeat("x", 2*maxTail)).end()
	s.start(s.bucket()).set("password", "swordfish").end()
	files, err := s.store.Objects("acme")
	must(t, err)
	b := s.bucket()
	read := func() error {
		_, _, loadErr := b.Load(t.Context())
		_, logErr := b.History(t.Context(), 0)
		return errors.Join(loadErr, logErr)
	}
	checked := 0
	for name, whole := range files {
		if bytes.Contains(whole, []byte("swordfish")) {
			t.Errorf("%s shows the password", name)
		}
		if name == "prod/"+noticeFile || name == "prod/"+versionFile(0) {
			continue // Only their presence is read.
		}
		variants := [][]byte{nil, whole[:len(whole)-1], append(bytes.Clone(whole), 0), files["prod/"+versionFile(0)]}
		for at := 0; at < len(whole); at += 7 {
			changed := bytes.Clone(whole)
			changed[at] ^= 1
			variants = append(variants, changed)
		}
		for i, variant := range variants {
			must(t, s.store.Set("acme", name, variant))
			if err := read(); !errors.Is(err, state.ErrDamaged) || !strings.Contains(err.Error(), strings.TrimPrefix(name, "prod/")) {
				t.Fatalf("variant %d of %s: got %v", i, name, err)
			}
		}
		if strings.Contains(name, partsFolder) {
			if _, left, err := b.Salvage(t.Context()); err != nil || string(left.Objects["password"].Value) != "swordfish" {
				t.Errorf("salvage gives %d objects, and %v", len(left.Objects), err)
			}
		}
		must(t, s.store.Set("acme", name, whole))
		checked++
	}
	if err := read(); err != nil || checked != 3 {
		t.Errorf("after %d files: %v", checked, err)
	}
}

func TestOnlyAnEmptyPrefixOfABucketIsNoState(t *testing.T) {
	inBoth(t, func(s *site) {
		if _, err := s.bucket().Read(s.Context()); !errors.Is(err, state.ErrNoState) {
			s.Errorf("an empty prefix: got %v", err)
		}
		stop := s.cloud.Inject(sim.Fault{Failure: sim.Deny})
		_, denied := s.bucket().Read(s.Context())
		stop()
		s.address.Bucket = "amce"
		_, mistyped := s.bucket().Read(s.Context())
		for want, err := range map[string]error{"denial": denied, "the bucket amce does not exist": mistyped} {
			if err == nil || errors.Is(err, state.ErrNoState) || !strings.Contains(err.Error(), want) {
				s.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func TestStoreThatIgnoresAConditionIsRefused(t *testing.T) {
	for _, header := range []string{"If-Match", "If-None-Match"} {
		s := newSite(t, "s3", sandbox.Options{})
		s.tamper = func(r *http.Request) { r.Header.Del(header) }
		for range 2 {
			if _, err := s.bucket().TryLock(t.Context()); err == nil || !strings.Contains(err.Error(), "ignores the conditions") {
				t.Errorf("without %s: got %v", header, err)
			}
		}
	}
}

func TestWritesSlowDownForCloudStorage(t *testing.T) {
	s := newSite(t, "gs", sandbox.Options{Awkward: true, Transition: new(time.Second)})
	s.start(s.bucket()).set("a", "1").confirm().set("a", "2").confirm().end()
	s.expect(s.bucket(), map[string]string{"a": "2"})
	refused := 0
	for _, call := range s.cloud.Log("objects.insert") {
		if call.Status == http.StatusTooManyRequests {
			refused++
		}
	}
	if refused > 2 {
		t.Errorf("%d writes came too soon", refused)
	}
}

func TestNewKeyOpensAllVersionsAndTheOldOneNone(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	large := strings.Repeat("x", 2*maxTail)
	s.start(s.bucket()).set("a", large).end()
	old, c := s.bucket(), s.start(s.bucket())
	before := c.Bucket.lock.head.key
	s.identity = newIdentity(t)
	must(t, c.writer.Rekey(t.Context(), keysOf(t, s.identity)))
	c.end()
	s.start(s.bucket()).set("a", large+"y").end()

	if _, err := old.Read(t.Context()); !errors.Is(err, seal.ErrWrongKey) {
		t.Errorf("the old key: got %v", err)
	}
	now, err := s.bucket().readHead(t.Context())
	must(t, err)
	if _, err := old.readSealed(t.Context(), before, now.Parts[len(now.Parts)-1].file()); err == nil {
		t.Error("whoever kept the state's old key can read a new part")
	}
	first := s.bucket()
	first.Version = 1
	s.expect(first, map[string]string{"a": large})
}
