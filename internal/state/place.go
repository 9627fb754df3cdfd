package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// Place is where a state is kept: a Directory, or a bucket.
type Place interface {
	fmt.Stringer
	// Asked is the installation that the caller expects, if any. It names a new state.
	Asked() string
	// Read returns the Info, or ErrNoState. Like Load and Salvage, it takes no lock and writes nothing.
	Read(ctx context.Context) (Info, error)
	// Load returns the objects as of one moment.
	Load(ctx context.Context) (Info, Contents, error)
	// Revision is a cheap look at how far the state has come. It changes with each write that Load would show.
	Revision(ctx context.Context) (int64, error)
	// Salvage is Load for a damaged state. Objects may be missing or outdated, and the Info may be zero.
	Salvage(ctx context.Context) (Info, Contents, error)
	// TryLock returns the lock, or an error that is ErrLocked. Where there is no state, it is the lock of a new one.
	TryLock(ctx context.Context) (Lock, error)
	// Kubeconfig is the file that reaches the plane while this machine serves it.
	Kubeconfig() string
}

// Lock is the sole right to write to a state.
type Lock interface {
	// Load returns what Open would.
	Load(ctx context.Context) (Info, Contents, error)
	// Open readies the state for writes, in the current format.
	Open(ctx context.Context) (Writer, Info, Contents, error)
	// Release frees the state. Close the Writer first.
	Release() error
}

// Writer is an open state.
type Writer interface {
	Log
	// Rename gives the installation a name.
	Rename(installation string) error
	// Replace makes c the whole contents, in one durable step.
	Replace(ctx context.Context, c Contents) error
	// Rekey leaves the state to be opened by other keys, in one durable step. Only a directory can have none.
	Rekey(ctx context.Context, keys *seal.Keys) error
	// Close makes all that was appended durable.
	Close() error
}

// lockRetry is short enough that nobody notices the hand-over of the lock.
const lockRetry = 50 * time.Millisecond

// ErrLocked means that another process is the state's writer.
var ErrLocked = errors.New("another trimtab command")

// AwaitLock tries for a lock until ctx ends. It gives each refusal, which names the holder, to held. An error from that ends the wait.
func AwaitLock(ctx context.Context, p Place, held func(by error) error) (Lock, error) {
	var holder error
	for {
		lock, err := p.TryLock(ctx)
		switch {
		case errors.Is(err, ErrLocked):
			holder = err
		case err == nil || holder == nil || ctx.Err() == nil:
			return lock, err
		}
		if err := held(holder); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, stillHeld{p, holder, ctx.Err()}
		case <-time.After(lockRetry):
		}
	}
}

// stillHeld is the end of a wait for a lock.
type stillHeld struct {
	place         Place
	holder, ended error
}

func (s stillHeld) Error() string {
	return fmt.Sprintf("nothing was done, because %s is in use by %s", s.place, s.holder)
}
func (s stillHeld) Unwrap() error { return s.ended }

// Announce writes the kubeconfig by which other processes reach the holder of the lock, until withdraw.
func Announce(p Place, kubeconfig []byte) (withdraw func() error, err error) {
	path := p.Kubeconfig()
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		err = writeFile(path, kubeconfig)
	}
	if err != nil {
		return nil, unwritable(err)
	}
	return func() error { return removeIfPresent(path) }, nil
}
