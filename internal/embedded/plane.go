// Package embedded runs a Kubernetes control plane inside the process: an API
// server, the garbage collector and the namespace controller, on a state.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/trimtab-cloud/trimtab/internal/embedded/etcdapi"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// Purpose says what a plane is opened for. Run and Review attach to a plane that is already being served.
type Purpose int

const (
	// Run is a full plane for this process alone.
	Run Purpose = iota
	// Serve is Run for other programs too: it adds the OpenAPI documents that
	// kubectl needs, and writes the kubeconfig.
	Serve
	// Inspect is an API server on a copy of the objects in memory. It takes no
	// lock, writes nothing to the state and collects no garbage.
	Inspect
	// Watch is Inspect of every kind, so that Plane.Follow can bring in any object.
	Watch
	// Salvage is Inspect of what is left of a damaged state.
	Salvage
	// Snapshot is Inspect with a Reader in place of the API server.
	Snapshot
	// Review is a Snapshot that takes the lock and makes a missing state, so
	// that Plane.Run can follow once there turns out to be something to write.
	Review
)

// OnlyReads reports whether the plane leaves the state as it is, and waits for nobody.
func (p Purpose) OnlyReads() bool { return p == Inspect || p == Watch || p == Salvage || p == Snapshot }

// Options configure Open.
type Options struct {
	// State's installation replaces that of a state that owns no resource, and must otherwise match.
	State   state.Place
	Purpose Purpose
	// CRDs are established by the time Open returns. They are trusted: the API
	// server does not validate them. Open does not change them.
	CRDs []*extv1.CustomResourceDefinition
	// Schemas completes the CRDs that are outlines, with no schema, once one is needed.
	Schemas Schemas
	// Lean, if set, trims the CRDs to what one command needs.
	Lean *Lean
	// Types are the objects that a Reader can fill.
	Types *runtime.Scheme
	// Waiting is called again and again, with the holder, while Open waits for the lock.
	Waiting func(holder error)
	// Failed is called once, if the state refuses a write. See Plane.Err.
	Failed func()
	// CollectLater leaves the start of a Run plane's collectors to Collect.
	CollectLater bool
}

// Plane is an open control plane.
type Plane struct {
	state.Info
	// Config has full access and no client-side rate limit.
	Config *rest.Config
	// Reader is set in place of Config for a Snapshot, and for a Review until Run unless it is attached.
	Reader *Reader
	// Attached is true if another process serves the plane and runs its controllers.
	Attached bool

	options    Options
	lock       state.Lock
	store      *state.Store
	mirrored   map[string]state.Object // as Follow last saw the state
	idle       []storedKind
	collecting bool
	stops      []func() error
}

// Open starts the plane of a state, attaches to the process that is
// serving it, or waits until one of the two is possible. If the purpose only
// reads, a place with no state gives state.ErrNoState. The plane outlives
// ctx, until Close.
func Open(ctx context.Context, o Options) (*Plane, error) {
	p := &Plane{options: o}
	if err := p.open(ctx); err != nil {
		return nil, errors.Join(cmp.Or(p.Err(), err), p.Close())
	}
	return p, nil
}

// Err says why the state refused a write, if it has. The plane then refuses
// every write, and any other error is likely to be a result of that.
func (p *Plane) Err() error {
	if p.store == nil {
		return nil
	}
	return p.store.Err()
}

// Close stops what Open started and frees the state. It may be called again.
func (p *Plane) Close() error {
	var errs []error
	for _, stop := range slices.Backward(p.stops) {
		errs = append(errs, stop())
	}
	p.stops = nil
	return errors.Join(errs...)
}

func (p *Plane) onClose(stop func() error) { p.stops = append(p.stops, stop) }

func (p *Plane) open(ctx context.Context) (err error) {
	o := p.options
	if o.Purpose.OnlyReads() {
		p.Attached = o.Purpose == Snapshot && seemsServed(ctx, o.State.Kubeconfig())
		return p.read(ctx)
	}
	switch err := p.lockOrAttach(ctx); {
	case err != nil:
		return err
	case p.Attached:
		// The other process may have renamed the installation while this one waited.
		if p.Info, err = o.State.Read(ctx); err != nil {
			return err
		}
		return p.takeName()
	case o.Purpose == Review:
		return p.read(ctx)
	default:
		return p.Run(ctx, nil)
	}
}

func (p *Plane) lockOrAttach(ctx context.Context) (err error) {
	o, errServed := p.options, errors.New("served")
	p.lock, err = state.AwaitLock(ctx, o.State, func(holder error) error {
		if p.Config, p.Attached = served(ctx, o.State.Kubeconfig()); p.Attached {
			return errServed
		}
		if p.Config = nil; o.Waiting != nil {
			o.Waiting(holder)
		}
		return nil
	})
	switch {
	case err == nil:
		p.onClose(p.lock.Release)
	case p.Attached && o.Purpose == Serve:
		return fmt.Errorf("another `trimtab up` is already running on %s, at %s", o.State, p.Config.Host)
	case p.Attached:
		return nil
	}
	return err
}

// read opens a copy of the objects in memory.
func (p *Plane) read(ctx context.Context) (err error) {
	o, load := p.options, p.options.State.Load
	if o.Purpose == Salvage {
		load = o.State.Salvage
	} else if p.lock != nil {
		load = p.lock.Load
	}
	var contents state.Contents
	if p.Info, contents, err = load(ctx); err != nil {
		return err
	}
	// If the old place is lost before a move has been finished, the copy is all that is left.
	if err := contents.CheckNotMoved(o.State); err != nil && (o.Purpose != Salvage || errors.Is(err, state.ErrMoved)) {
		return err
	}
	if o.Purpose == Watch {
		p.mirrored = maps.Clone(contents.Objects)
	}
	p.store = state.NewStore(contents, nil)
	current, err := refuseNewer(p.store, o.CRDs, o.Schemas)
	if err != nil {
		return err
	}
	if err := p.takeName(); err != nil {
		return err
	}
	if o.Purpose == Snapshot || o.Purpose == Review {
		p.Reader, err = newReader(p.store, o, current)
		return err
	}
	return p.serve(ctx, nil)
}

// Run turns a Review into a Run. It fails if anyone else has changed the state in between.
// coming are the kinds that objects will be stored of.
func (p *Plane) Run(ctx context.Context, coming []schema.GroupVersionKind) error {
	o := p.options
	writer, info, contents, err := p.lock.Open(ctx)
	if err != nil {
		return err
	}
	p.onClose(writer.Close)
	if err := contents.CheckNotMoved(o.State); err != nil {
		return err
	}
	p.Info, p.Reader, p.store = info, nil, state.NewStore(contents, writer)
	p.attend(ctx)
	if o.Purpose != Review { // A Review has checked the same objects.
		if _, err := refuseNewer(p.store, o.CRDs, o.Schemas); err != nil {
			return err
		}
	}
	if err := p.takeName(); err != nil {
		return err
	}
	if err := writer.Rename(p.Installation); err != nil {
		return err
	}
	if err := p.serve(ctx, coming); err != nil {
		return err
	}
	if !o.CollectLater || o.Purpose == Serve {
		if err := p.Collect(ctx); err != nil {
			return err
		}
	}
	if o.Purpose == Serve {
		return p.announce()
	}
	return ctx.Err()
}

// takeName gives the plane the installation that was asked for.
func (p *Plane) takeName() error {
	asked := p.options.State.Asked()
	if asked == "" || asked == p.Installation || p.options.Purpose == Salvage {
		return nil
	}
	err := errors.New("`trimtab up` is running under that name: leave out --installation, or stop it first")
	if !p.Attached {
		err = leaveInstallation(p.store, p.Installation)
	}
	if err != nil {
		return fmt.Errorf("%s belongs to installation %q, not %q, and %w", p.options.State, p.Installation, asked, err)
	}
	p.Installation = asked
	return nil
}

// attend tidies the store and reports its failure, and at the end closes it.
func (p *Plane) attend(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	wg.Go(func() { etcdapi.Tidy(ctx, p.store) })
	wg.Go(func() {
		select {
		case <-ctx.Done():
		case <-p.store.Failed():
			if p.options.Failed != nil {
				p.options.Failed()
			}
		}
	})
	p.onClose(func() error {
		cancel()
		wg.Wait()
		p.store.Close()
		return nil
	})
}

func (p *Plane) serve(ctx context.Context, coming []schema.GroupVersionKind) error {
	if err := installCRDs(p.store, p.definitions(coming)); err != nil {
		return err
	}
	server, err := startServer(ctx, p.store, serverOptions{p.ownKinds(), p.options.Lean != nil, p.options.Purpose == Serve})
	if err != nil {
		return fmt.Errorf("start the API server: %w", err)
	}
	p.onClose(server.stop)
	p.Config = server.admin
	return ctx.Err()
}

func (p *Plane) announce() error {
	kubeconfig, err := kubeconfigOf(p.Config)
	if err != nil {
		return err
	}
	withdraw, err := state.Announce(p.options.State, kubeconfig)
	if err == nil {
		p.onClose(withdraw)
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
