package etcdfiles

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

const firstSegment = walPath + "/0000000000000000-0000000000000000.wal"

func TestMain(m *testing.M) {
	wal.SegmentSizeBytes = segmentSize
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// server is a real etcd. Its database lags behind its log, as at a kill.
type server struct {
	*kubernetes.Client
	t      *testing.T
	etcd   *embed.Etcd
	random *rand.Rand
}

func startServer(t *testing.T) *server {
	t.Helper()
	c := embed.NewConfig()
	c.Dir, c.LogLevel, c.ListenClientUrls, c.ListenPeerUrls = t.TempDir(), "fatal", nil, nil
	c.TickMs, c.ElectionMs, c.BackendBatchInterval = 10, 50, time.Hour
	etcd, err := embed.StartEtcd(c)
	must(t, err)
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	s := &server{Client: &kubernetes.Client{Client: v3client.New(etcd.Server)}, t: t, etcd: etcd, random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// churn writes as an API server does, with some writes that lose a race and some that have a lease.
func (s *server) churn(writes, size int) {
	ctx := s.t.Context()
	lease, err := s.Grant(ctx, 3600)
	must(s.t, err)
	for range writes {
		key := fmt.Sprint("/registry/", s.random.IntN(20))
		found, err := s.Get(ctx, key, kubernetes.GetOptions{})
		must(s.t, err)
		revision, value := found.KV.GetModRevision(), fmt.Appendf(nil, "%*d", size, s.random.Int64())
		switch s.random.IntN(6) {
		case 0:
			_, err = s.OptimisticDelete(ctx, key, revision, kubernetes.DeleteOptions{})
		case 1:
			_, err = s.OptimisticPut(ctx, key, value, max(revision-1, 1), kubernetes.PutOptions{GetOnFailure: true})
		case 2:
			_, err = s.OptimisticPut(ctx, key, value, revision, kubernetes.PutOptions{LeaseID: lease.ID})
		default:
			_, err = s.OptimisticPut(ctx, key, value, revision, kubernetes.PutOptions{})
		}
		must(s.t, err)
	}
	_, err = s.Revoke(ctx, lease.ID)
	must(s.t, err)
}

// storePassword makes a write that is in both the log and the database.
func (s *server) storePassword() {
	_, err := s.Put(s.t.Context(), "/registry/password", "swordfish")
	must(s.t, err)
	s.etcd.Server.Backend().ForceCommit()
}

// kill returns a copy of the files as they are, and what they must be read as.
func (s *server) kill() (dir string, want Data) {
	all, err := s.KV.Get(s.t.Context(), "/", clientv3.WithPrefix())
	must(s.t, err)
	want = Data{Values: map[string]*mvccpb.KeyValue{}, Revision: all.Header.Revision}
	for _, kv := range all.Kvs {
		want.Values[string(kv.Key)] = kv
	}
	dir = s.t.TempDir()
	must(s.t, os.CopyFS(dir, os.DirFS(s.etcd.Config().Dir)))
	return dir, want
}

func same(a, b Data) bool {
	return a.Revision == b.Revision && maps.EqualFunc(a.Values, b.Values, func(a, b *mvccpb.KeyValue) bool {
		return bytes.Equal(a.Value, b.Value) && a.ModRevision == b.ModRevision && a.Lease == b.Lease
	})
}

func expect(t *testing.T, dir string, want Data) {
	t.Helper()
	if got, err := Read(dir); err != nil || !same(got, want) {
		t.Fatalf("got %d values at revision %d (%v), want %d at %d", len(got.Values), got.Revision, err, len(want.Values), want.Revision)
	}
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

func changePassword(data []byte) []byte {
	return bytes.ReplaceAll(data, []byte("swordfish"), []byte("swordfisk"))
}

func TestAKilledEtcdIsReadWhole(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	dir, _ := s.kill()
	if _, err := Read(dir); !errors.Is(err, ErrEmpty) {
		t.Errorf("a first start gave %v", err)
	}
	for range 3 {
		s.churn(40, 100)
		dir, want := s.kill()
		expect(t, dir, want)
		_, err := s.Compact(t.Context(), want.Revision, clientv3.WithCompactPhysical())
		must(t, err)
		dir, want = s.kill()
		expect(t, dir, want)
	}

	// The kill comes halfway through a write.
	_, want := s.kill()
	_, err := s.Put(t.Context(), "/registry/torn", string(bytes.Repeat([]byte("torn"), 4000)))
	must(t, err)
	dir, _ = s.kill()
	edit(t, filepath.Join(dir, firstSegment), func(data []byte) []byte {
		clear(data[(bytes.Index(data, []byte("torntorn"))/4096+1)*4096:])
		return data
	})
	expect(t, dir, want)
}

func TestAChangedValueIsDetectedAfterTheLogWasPurged(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.churn(60, 128<<10)
	s.churn(10, 100)
	s.storePassword()
	dir, want := s.kill()
	must(t, os.Remove(filepath.Join(dir, firstSegment)))
	expect(t, dir, want)
	edit(t, filepath.Join(dir, databasePath), changePassword)
	if _, err := Read(dir); err == nil {
		t.Error("the changed password passed")
	}
}

func TestDamageIsReportedOrHarmless(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.churn(60, 300)
	s.storePassword()
	dir, want := s.kill()
	db, err := readBolt(filepath.Join(dir, databasePath))
	must(t, err)
	for name, used := range map[string]int{databasePath: len(db.data), firstSegment: 20 << 10} {
		path := filepath.Join(dir, name)
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		must(t, err)
		// The starts of pages say where everything else is.
		for at := range used {
			if at%4096 > 80 && at%61 != 0 {
				continue
			}
			was := make([]byte, 1)
			_, readErr := file.ReadAt(was, int64(at))
			_, writeErr := file.WriteAt([]byte{was[0] ^ 1<<s.random.IntN(8)}, int64(at))
			if got, err := Read(dir); err == nil && !bytes.Equal(got.Values["/registry/password"].GetValue(), []byte("swordfish")) {
				t.Errorf("a change at byte %d of %s lost the password", at, name)
			} else if err == nil && !slices.Equal(slices.Sorted(maps.Keys(got.Values)), slices.Sorted(maps.Keys(want.Values))) {
				t.Errorf("a change at byte %d of %s changed the keys", at, name)
			}
			_, err = file.WriteAt(was, int64(at))
			must(t, errors.Join(readErr, writeErr, err))
		}
		must(t, file.Close())
	}

	edit(t, filepath.Join(dir, databasePath), changePassword)
	if _, err := Read(dir); err == nil {
		t.Error("the changed password passed")
	}
	if !same(Salvage(dir), want) {
		t.Error("the log was not used to salvage the password")
	}
}
