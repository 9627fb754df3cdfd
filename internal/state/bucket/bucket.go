// Package bucket keeps a state in S3 or Cloud Storage, encrypted. One small file, the head, holds the
// lease, the latest changes and the names of the parts with the rest. Every write of the head is
// conditional, so whoever has lost the lease can change nothing. No file is ever deleted, so readers need no lock.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// readsAtOnce hides the bucket's latency.
const readsAtOnce = 16

// Options say where a state is, and who uses it.
type Options struct {
	Address blob.Address
	Files   blob.Files
	Keys    *seal.Keys
	// Installation, if set, names a new state.
	Installation string
	// Kubeconfig is a file on this machine.
	Kubeconfig string

	// Author and Command go into the lease and the history.
	Author, Command string
	// Lease is how long others wait for a holder that has gone silent. The default is DefaultLease.
	Lease time.Duration
	// Hopeful puts off taking a free lease until Lock.Open, so that a command with nothing to do
	// writes nothing. Open then fails if someone was quicker: see Overtaken.
	Hopeful bool
	// Serving makes each Append wait for the bucket, since other programs are told that their writes are stored.
	Serving bool
	// Making, if set, is called before a new state is made.
	Making func()
	// Failed is called once, if the lease is lost or the bucket refuses a write. See Err.
	Failed func()
}

// Bucket is a state.Place. It serves one command.
type Bucket struct {
	Options
	// Version, if set, has Load read that version.
	Version int

	// throttled says that the store limits how often the head is written.
	throttled atomic.Bool
	waiting   waiter
	// lock is the last one that was handed out.
	lock *lock

	mu      sync.Mutex
	changes []string
	outcome Outcome
}

// New returns the state at an address. It sends no request.
func New(o Options) *Bucket {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	return &Bucket{Options: o}
}

func (b *Bucket) String() string { return b.Address.String() }

// Asked implements state.Place.
func (b *Bucket) Asked() string { return b.Installation }

// Kubeconfig implements state.Place.
func (b *Bucket) Kubeconfig() string { return b.Options.Kubeconfig }

// Read implements state.Place.
func (b *Bucket) Read(ctx context.Context) (state.Info, error) {
	h, err := b.readHead(ctx)
	return h.info(), err
}

// Load implements state.Place.
func (b *Bucket) Load(ctx context.Context) (state.Info, state.Contents, error) {
	return b.load(ctx, false)
}

// Revision implements state.Place, with one request.
func (b *Bucket) Revision(ctx context.Context) (int64, error) {
	h, err := b.readHead(ctx)
	return h.Revision, err
}

// Salvage implements state.Place. It needs the head, which has the key.
func (b *Bucket) Salvage(ctx context.Context) (state.Info, state.Contents, error) {
	return b.load(ctx, true)
}

func (b *Bucket) load(ctx context.Context, skipDamage bool) (state.Info, state.Contents, error) {
	h, err := b.readHead(ctx)
	if err == nil && b.Version != 0 {
		h, err = b.readVersion(ctx, h, b.Version)
	}
	if err != nil {
		return state.Info{}, state.Contents{}, err
	}
	all, err := b.readRecords(ctx, h, skipDamage)
	return h.info(), all.contents(h.Revision), err
}

// readHead returns the head, or state.ErrNoState.
func (b *Bucket) readHead(ctx context.Context) (head, error) {
	data, tag, err := b.get(ctx, headFile)
	if errors.Is(err, blob.ErrNotFound) {
		if err := b.expectUsed(ctx); err != nil {
			return head{}, err
		}
		// A first run may have begun since.
		if data, tag, err = b.get(ctx, headFile); errors.Is(err, blob.ErrNotFound) {
			return head{}, b.damaged(headFile, errMissing)
		}
	}
	if err != nil {
		return head{}, err
	}
	h, err := decodeHead(ctx, data, b.Keys)
	switch h.tag = tag; {
	case errors.Is(err, seal.ErrAltered):
		return head{}, b.damaged(headFile, err)
	case err != nil:
		return head{}, fmt.Errorf("%s %w", b, err)
	case tag == "":
		return head{}, fmt.Errorf("%s cannot hold a state: the store gives files no ETag or generation", b)
	}
	return h, nil
}

// expectUsed returns state.ErrNoState unless there is a history, which only a state has.
func (b *Bucket) expectUsed(ctx context.Context) error {
	var used bool
	err := b.insist(ctx, "list", versionsFolder, 0, func(ctx context.Context) (err error) {
		used, err = b.Files.HasUnder(ctx, versionsFolder)
		return err
	})
	if err == nil && !used {
		err = fmt.Errorf("%w in %s", state.ErrNoState, b)
	}
	return err
}

var errMissing = errors.New("is missing")

func (b *Bucket) damaged(name string, fault error) error {
	cure := "put that file back from the bucket's own versions or from a copy"
	if strings.HasPrefix(name, partsFolder) {
		cure += "; with neither, `trimtab export --salvage` saves what is left"
	}
	return fmt.Errorf("the state in %s is %w (%s %w): %s", b, state.ErrDamaged, name, fault, cure)
}

// readSealed returns what a part or a version holds.
func (b *Bucket) readSealed(ctx context.Context, key *seal.Key, name string) ([]byte, error) {
	data, _, err := b.get(ctx, name)
	if errors.Is(err, blob.ErrNotFound) {
		return nil, b.damaged(name, errMissing)
	} else if err != nil {
		return nil, err
	}
	if data, err = unpack(key, name, data); err != nil {
		return nil, b.damaged(name, err)
	}
	return data, nil
}

// readRecords returns the last record of each key, as of a head.
func (b *Bucket) readRecords(ctx context.Context, h head, skipDamage bool) (records, error) {
	parts := make([][]state.Object, len(h.Parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for i, p := range h.Parts {
		group.Go(func() error {
			data, err := b.readSealed(ctx, h.key, p.file())
			var whole bool
			if parts[i], whole = state.DecodeRecords(data); !whole {
				err = b.damaged(p.file(), seal.ErrAltered)
			}
			if skipDamage && errors.Is(err, state.ErrDamaged) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := records{}
	for _, objects := range append(parts, h.tail) {
		all.add(objects)
	}
	return all, nil
}
