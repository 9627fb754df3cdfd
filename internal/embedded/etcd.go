package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcdkube "go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// database is an etcd that listens nowhere. Its one client calls it directly.
type database struct {
	etcd   *embed.Etcd
	client *etcdkube.Client
}

// shrinkWAL keeps an idle state directory at a few megabytes. etcd's setting is
// process-wide, and its default reserves 64 MB twice.
var shrinkWAL = sync.OnceFunc(func() { wal.SegmentSizeBytes = 4 << 20 })

func etcdConfig(dir string, o Options) *embed.Config {
	c := embed.NewConfig()
	c.Dir = dir
	c.ListenClientUrls, c.ListenPeerUrls = nil, nil
	c.UnsafeNoFsync = o.NoSync
	// The only member still waits out an election timeout at each start.
	c.TickMs, c.ElectionMs = 10, 50
	// Less log to replay at the next start, and to keep in memory.
	c.SnapshotCount, c.SnapshotCatchUpEntries = 500, 10
	c.MaxSnapFiles, c.MaxWalFiles = 2, 2
	c.AutoCompactionMode, c.AutoCompactionRetention = embed.CompactorModePeriodic, "5m"
	// More often than compaction, so that a quiet watch can always resume.
	c.WatchProgressNotifyInterval = time.Minute

	out := o.Log
	if out == nil {
		out = io.Discard
	}
	core := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.Lock(zapcore.AddSync(out)), zap.ErrorLevel)
	// By default a fatal error, such as a full disk, would exit without a word on the terminal.
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(core, zap.WithFatalHook(zapcore.WriteThenPanic)).Named("etcd"))
	return c
}

func startEtcd(ctx context.Context, dir string, o Options) (db *database, err error) {
	// etcd reports damaged files by panicking.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	shrinkWAL()
	etcd, err := embed.StartEtcd(etcdConfig(dir, o))
	if err != nil {
		return nil, err
	}
	db = &database{etcd: etcd, client: &etcdkube.Client{Client: v3client.New(etcd.Server)}}
	db.client.Kubernetes = db.client
	separateTheWatches(db.client.Client, etcd.Server)
	select {
	case <-etcd.Server.ReadyNotify():
		err = db.compact(ctx)
	case <-etcd.Server.StopNotify():
		err = errors.New("etcd stopped while starting")
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// compact drops the history of earlier runs. Most runs end long before the
// periodic compaction, so without it the data would only ever grow.
func (db *database) compact(ctx context.Context) error {
	kv := db.etcd.Server.KV()
	if kv.FirstRev() >= kv.Rev() {
		return nil
	}
	if _, err := db.client.Compact(ctx, kv.Rev()); !errors.Is(err, rpctypes.ErrCompacted) {
		return err
	}
	return nil
}

func (db *database) close() error {
	_ = db.client.Close() // A client with no connection always reports its own cancellation.
	db.etcd.Close()
	return nil
}
