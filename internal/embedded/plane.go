// Package embedded runs a Kubernetes control plane inside the process: etcd, an
// API server, the garbage collector and the namespace controller, on a state
// directory.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// lockRetry is short enough that nobody notices the hand-over of the lock.
const lockRetry = 50 * time.Millisecond

// Purpose says what a plane is opened for. Whatever it is, other than Serve,
// Open attaches to a plane that is already being served.
type Purpose int

const (
	// Run is a full plane for this process alone.
	Run Purpose = iota
	// Serve is Run for other programs too: it adds the OpenAPI documents that
	// kubectl needs, and writes the kubeconfig.
	Serve
	// Inspect is for reading existing state. It collects no garbage.
	Inspect
	// Snapshot reads a temporary copy, so that the state directory stays byte
	// for byte as it was. It has a Reader in place of an API server.
	Snapshot
	// Review is a Snapshot that keeps the lock and makes a missing directory, so
	// that Plane.Run can follow once there turns out to be something to write.
	Review
)

// Options configure Open.
type Options struct {
	State
	Purpose Purpose
	// CRDs are established by the time Open returns. They are trusted: the API
	// server does not validate them. Open does not change them.
	CRDs []*extv1.CustomResourceDefinition
	// Types are the objects that a Snapshot's Reader can fill.
	Types *runtime.Scheme
	// Log receives etcd's errors. See RouteLogs for the API server's.
	Log io.Writer
	// Waiting is called once, if Open has to wait for another process.
	Waiting func()
	// CollectLater leaves the start of a Run plane's collectors to Collect.
	CollectLater bool
	// NoSync gives up durability across a power cut, for tests.
	NoSync bool
}

// Plane is an open control plane.
type Plane struct {
	Info
	// Config has full access and no client-side rate limit.
	Config *rest.Config
	// Reader is set in place of Config, for a Snapshot that is not attached.
	Reader *Reader
	// Attached is true if another process serves the plane and runs its controllers.
	Attached bool

	db         *database
	collecting bool
	// reviewed holds a Review's options, and copied the number of stops from before its copy.
	reviewed Options
	copied   int
	stops    []func() error
}

// Open starts the plane of a state directory, attaches to the process that is
// serving it, or waits until one of the two is possible. For Inspect and
// Snapshot a directory with no state gives ErrNoState. The plane outlives ctx,
// until Close.
func Open(ctx context.Context, o Options) (*Plane, error) {
	var p Plane
	var err error
	if o.Purpose == Inspect || o.Purpose == Snapshot {
		p.Info, err = o.Read()
	} else {
		p.Info, err = o.Init(ctx)
	}
	if err == nil {
		err = p.open(ctx, o)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return &p, nil
}

// Close stops what Open started and frees the directory. It may be called again.
func (p *Plane) Close() error {
	return p.closeDownTo(0)
}

// Run turns a Review into a Run. Nobody else has had the directory in between.
func (p *Plane) Run(ctx context.Context) error {
	o := p.reviewed
	if err := p.closeDownTo(p.copied); err != nil {
		return err
	}
	o.Purpose, p.Reader = Run, nil
	return p.startInPlace(ctx, o)
}

func (p *Plane) closeDownTo(kept int) error {
	var errs []error
	for _, stop := range slices.Backward(p.stops[kept:]) {
		errs = append(errs, stop())
	}
	p.stops = p.stops[:kept]
	return errors.Join(errs...)
}

func (p *Plane) onClose(stop func() error) { p.stops = append(p.stops, stop) }

func (p *Plane) open(ctx context.Context, o Options) error {
	lock := flock.New(o.path(lockFile))
	p.onClose(lock.Close)
	if err := p.lockOrAttach(ctx, o, lock); err != nil || p.Attached {
		return err
	}
	if o.Purpose != Snapshot && o.Purpose != Review {
		return p.startInPlace(ctx, o)
	}
	p.reviewed, p.copied = o, len(p.stops)
	data, err := p.copyData(o.path(etcdDir))
	if o.Purpose == Snapshot {
		err = errors.Join(err, lock.Unlock())
	}
	if err != nil {
		return fmt.Errorf("copy the state: %w", err)
	}
	o.Purpose, o.NoSync, o.Log = Snapshot, true, io.Discard
	return p.start(ctx, o, data)
}

func (p *Plane) startInPlace(ctx context.Context, o Options) error {
	// A killed server leaves its kubeconfig behind.
	if err := errors.Join(o.protect(), removeIfPresent(o.Kubeconfig())); err != nil {
		return err
	}
	return p.start(ctx, o, o.path(etcdDir))
}

func (p *Plane) lockOrAttach(ctx context.Context, o Options, lock *flock.Flock) error {
	for try := 0; ; try++ {
		locked, err := lock.TryLock()
		if err != nil {
			return fmt.Errorf("lock the state directory: %w", err)
		}
		if locked {
			return nil
		}
		if config, ok := served(ctx, o.Kubeconfig()); ok {
			if o.Purpose == Serve {
				return fmt.Errorf("another `trimtab up` is already running on %s, at %s", o.Dir, config.Host)
			}
			p.Config, p.Attached = config, true
			return nil
		}
		if try == 0 && o.Waiting != nil {
			o.Waiting()
		}
		if err := pause(ctx, lockRetry); err != nil {
			return err
		}
	}
}

func (p *Plane) copyData(from string) (string, error) {
	tmp, err := os.MkdirTemp("", "trimtab-snapshot-")
	if err != nil {
		return "", err
	}
	p.onClose(func() error { return os.RemoveAll(tmp) })
	to := filepath.Join(tmp, etcdDir)
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return to, nil
	}
	return to, os.CopyFS(to, os.DirFS(from))
}

func (p *Plane) start(ctx context.Context, o Options, data string) error {
	db, err := startEtcd(ctx, data, o)
	if err != nil {
		return fmt.Errorf("open the data in %s: %w", o.path(etcdDir), err)
	}
	p.onClose(db.close)
	p.db = db
	if o.Purpose == Snapshot {
		p.Reader, err = db.newReader(ctx, o.Types, o.CRDs)
		return err
	}
	if err := db.installCRDs(ctx, o.CRDs); err != nil {
		return err
	}
	server, err := startServer(ctx, db, o.Purpose == Serve)
	if err != nil {
		return fmt.Errorf("start the API server: %w", err)
	}
	p.onClose(server.stop)
	p.Config = server.admin
	if (o.Purpose == Run && !o.CollectLater) || o.Purpose == Serve {
		if err := p.Collect(ctx, nil); err != nil {
			return err
		}
	}
	if o.Purpose == Serve {
		p.onClose(func() error { return removeIfPresent(o.Kubeconfig()) })
		if err := writeKubeconfig(o.Kubeconfig(), server.admin); err != nil {
			return fmt.Errorf("write the kubeconfig: %w", err)
		}
	}
	return ctx.Err()
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
