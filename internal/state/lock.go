package state

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/gofrs/flock"
)

// directoryLock ends with its process, at the latest.
type directoryLock struct {
	dir Directory
	// The lock on the directory itself holds even if someone deletes the file, thinking it stale.
	file, whole *flock.Flock
}

// TryLock implements Place.
func (d Directory) TryLock(ctx context.Context) (Lock, error) {
	if _, err := d.Init(ctx); err != nil {
		return nil, err
	}
	// A missing lock file is a sign of a copy, which readEtcd needs.
	if !d.has(lockFile) {
		if _, _, err := d.loadSealed(); err != nil {
			return nil, err
		}
	}
	l, err := d.tryLock()
	if err != nil {
		return nil, err
	}
	if err := l.encrypt(ctx); err != nil {
		return nil, errors.Join(err, l.Release())
	}
	return l, nil
}

// encrypt does not wait for a command that has something to write: whoever gives a key expects it to take effect.
func (l *directoryLock) encrypt(ctx context.Context) error {
	if l.dir.Keys == nil {
		return nil
	}
	if _, c, err := l.dir.loadSealed(); err != nil || c.wrappedKey() != nil {
		return err
	}
	w, _, c, err := l.Open(ctx)
	if err != nil {
		return err
	}
	if err = cmp.Or(w.Rekey(ctx, l.dir.Keys), w.Close()); err == nil && len(c.Objects) > 0 && l.dir.Encrypted != nil {
		l.dir.Encrypted()
	}
	return err
}

func (d Directory) tryLock() (*directoryLock, error) {
	l := &directoryLock{dir: d, file: flock.New(d.path(lockFile)), whole: flock.New(d.Path, flock.SetFlag(os.O_RDONLY))}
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

func (l *directoryLock) Release() error { return errors.Join(l.whole.Close(), l.file.Close()) }

func (l *directoryLock) Load(ctx context.Context) (Info, Contents, error) { return l.dir.Load(ctx) }

func (l *directoryLock) Open(ctx context.Context) (Writer, Info, Contents, error) {
	j := &journal{dir: l.dir}
	c, err := j.start(ctx)
	if err != nil {
		return nil, Info{}, Contents{}, err
	}
	return j, j.info, c, nil
}
