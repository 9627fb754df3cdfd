package state

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// LockRetry is short enough that nobody notices the hand-over of the lock.
const LockRetry = 50 * time.Millisecond

// ErrLocked means that another process is the directory's writer.
var ErrLocked = errors.New("another process has the state directory")

// Lock is the sole right to write to a directory. It ends with its process, at the latest.
type Lock struct {
	dir Directory
	// The lock on the directory itself holds even if someone deletes the file, thinking it stale.
	file, whole *flock.Flock
}

// TryLock returns the lock of a directory that has a state, or ErrLocked.
func (d Directory) TryLock() (*Lock, error) {
	// A missing lock file is a sign of a copy, which readEtcd needs.
	if !d.has(lockFile) {
		if _, _, err := d.Load(); err != nil {
			return nil, err
		}
	}
	return d.tryLock()
}

func (d Directory) tryLock() (*Lock, error) {
	l := &Lock{dir: d, file: flock.New(d.path(lockFile)), whole: flock.New(d.Path, flock.SetFlag(os.O_RDONLY))}
	locked, err := l.file.TryLock()
	if err != nil {
		return nil, unwritable(err)
	}
	if locked {
		if locked, err := l.whole.TryLock(); locked || err != nil {
			return l, nil //nolint:nilerr // Not every file system can lock a directory.
		}
	}
	return nil, cmp.Or(l.Release(), ErrLocked)
}

// Release frees the directory.
func (l *Lock) Release() error { return errors.Join(l.whole.Close(), l.file.Close()) }

// OpenJournal readies the directory for writes, in the current format.
func (l *Lock) OpenJournal() (*Journal, Contents, error) {
	d := l.dir
	info, err := d.Read()
	if err != nil {
		return nil, Contents{}, err
	}
	// A killed process leaves these files behind.
	if err := cmp.Or(d.protect(), removeIfPresent(d.Kubeconfig()), removeIfPresent(d.path(journalFile+unfinished))); err != nil {
		return nil, Contents{}, unwritable(err)
	}
	if d.inEtcd(info) {
		if err := d.convertEtcd(info); err != nil {
			return nil, Contents{}, err
		}
	}
	j := &Journal{Info: Info{Format, info.Installation, info.Mode}, dir: d}
	c, err := j.open()
	if err != nil {
		return nil, Contents{}, err
	}
	if info != j.Info {
		err = d.writeInfo(j.Info)
	}
	if err == nil {
		err = d.retireEtcd()
	}
	if err != nil {
		_ = j.Close() // The first error says more.
		return nil, Contents{}, unwritable(err)
	}
	return j, c, nil
}

// Announce writes the kubeconfig by which other processes reach this one, until withdraw.
func (l *Lock) Announce(kubeconfig []byte) (withdraw func() error, err error) {
	if err := writeFile(l.dir.Kubeconfig(), kubeconfig); err != nil {
		return nil, unwritable(err)
	}
	return func() error { return removeIfPresent(l.dir.Kubeconfig()) }, nil
}
