package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

const (
	infoFile       = "state.json"
	journalFile    = "objects.journal"
	lockFile       = "trimtab.lock"
	logFile        = "trimtab.log"
	kubeconfigFile = "kubeconfig"
)

// Directory names a state directory and what the caller expects of it.
type Directory struct {
	Path string
	// Mode, if set, must be the directory's.
	Mode Mode
	// Installation, if set, names a new directory.
	Installation string
	// Keys, if set, open an encrypted directory. Taking the lock encrypts any other with them.
	Keys *seal.Keys
	// Encrypted, if set, is called once that has been done to a directory which held objects.
	Encrypted func()
	// NoSync gives up durability across a power cut, for tests.
	NoSync bool
}

func (d Directory) String() string { return d.Path }

// Asked implements Place.
func (d Directory) Asked() string { return d.Installation }

// Kubeconfig is the file that reaches the plane while it is being served.
func (d Directory) Kubeconfig() string { return d.path(kubeconfigFile) }

// LogFile is where library logs belong.
func (d Directory) LogFile() string { return d.path(logFile) }

// SandboxDir is where the simulated cloud belongs.
func (d Directory) SandboxDir() string { return d.path("sandbox") }

func (d Directory) path(name string) string { return filepath.Join(d.Path, name) }

func (d Directory) has(name string) bool {
	_, err := os.Stat(d.path(name))
	return err == nil
}

// hasData looks for what only comes after the Info. A first start writes an empty journal before it.
func (d Directory) hasData() bool {
	journal, err := os.Stat(d.path(journalFile))
	return (err == nil && journal.Size() > int64(headerSize)) || d.has(etcdDir) || d.has(logFile)
}

// Load implements Place, with every write that was acknowledged before the call.
func (d Directory) Load(ctx context.Context) (Info, Contents, error) {
	info, c, err := d.loadSealed()
	if err == nil {
		_, err = d.unseal(ctx, c)
	}
	return info, c, err
}

// Revision implements Place. It is 0 with no valid header to go by, which Load can explain.
func (d Directory) Revision(context.Context) (int64, error) {
	header := make([]byte, headerSize)
	if journal, err := os.Open(d.path(journalFile)); err == nil {
		_, _ = journal.Read(header) // A short header fails its checksum.
		_ = journal.Close()
	}
	if _, revision, valid := decodeHeader(header); valid {
		return revision, nil
	}
	return 0, nil
}

func (d Directory) loadSealed() (info Info, c Contents, err error) {
	// A read that overlaps an update of the header, or a conversion, sees damage that is gone at the next try.
	const tries, gap = 4, 10 * time.Millisecond
	for try := 1; ; try++ {
		if info, err = d.read(); err == nil && d.inEtcd(info) {
			c, err = d.readEtcd(info)
		} else if err == nil {
			c, _, err = d.readJournal()
		}
		if !errors.Is(err, ErrDamaged) || try == tries {
			return info, c, err
		}
		time.Sleep(gap)
	}
}

func (d Directory) readJournal() (c Contents, end int, err error) {
	data, err := os.ReadFile(d.path(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return c, 0, d.damaged(errors.New(journalFile + " is missing"))
	}
	if err != nil {
		return c, 0, fmt.Errorf("read the state directory: %w", err)
	}
	if c, end, err = decodeJournal(data); err != nil {
		err = d.damaged(fmt.Errorf("%s %w", journalFile, err))
	}
	return c, end, err
}

// Salvage implements Place.
func (d Directory) Salvage(ctx context.Context) (Info, Contents, error) {
	info, c, err := d.Load(ctx)
	if !errors.Is(err, ErrDamaged) {
		return info, c, err
	}
	info, _ = d.readInfo()
	if data, err := os.ReadFile(d.path(journalFile)); err == nil && !d.inEtcd(info) {
		c = salvageJournal(data)
	} else {
		c = d.salvageEtcd()
	}
	if _, err := d.unseal(ctx, c); err != nil && !errors.Is(err, ErrDamaged) {
		return info, Contents{}, err
	}
	if len(c.Objects) == 0 {
		return info, c, fmt.Errorf("no object is left in %s: apply your files to a new --state, with the --installation that their resources are marked with", d.Path)
	}
	return info, c, nil
}

// Init is Read, but first makes the directory if it holds no state.
func (d Directory) Init(ctx context.Context) (Info, error) {
	if info, err := d.read(); !errors.Is(err, ErrNoState) {
		return info, err
	}
	if err := d.claim(); err != nil {
		return Info{}, err
	}
	for {
		lock, err := d.tryLock()
		if err == nil {
			defer lock.Release() //nolint:errcheck // The lock also ends with the process.
		} else if !errors.Is(err, ErrLocked) {
			return Info{}, err
		}
		// Whoever has or had the lock may have made the state meanwhile.
		if info, err := d.read(); !errors.Is(err, ErrNoState) {
			return info, err
		}
		if err == nil {
			return d.create()
		}
		select {
		case <-ctx.Done():
			return Info{}, ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

// claim refuses a directory in other use: hiding it from git and from other
// users would be an unpleasant answer to a mistyped --state.
func (d Directory) claim() error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return unwritable(err)
	}
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		return fmt.Errorf("read the state directory: %w", err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "lost+found" })
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile }) {
		return fmt.Errorf("%s holds other files, such as %s: give --state a new or empty directory", d.Path, entries[0].Name())
	}
	return nil
}

// create writes the Info last. Until then the directory has no state, and the next start begins again.
func (d Directory) create() (Info, error) {
	info := Info{Format: Format, Installation: cmp.Or(d.Installation, NewInstallation()), Mode: cmp.Or(d.Mode, Real)}
	err := d.protect()
	if err == nil {
		err = writeFile(d.path(journalFile), encodeJournal(NewContents()))
	}
	if err == nil {
		err = d.writeInfo(info)
	}
	if err != nil {
		return Info{}, unwritable(err)
	}
	return info, nil
}

// protect keeps the directory from other users and from git. It runs on every
// start, because archives and CI caches drop modes and hidden files.
func (d Directory) protect() error {
	if err := os.Chmod(d.Path, 0o700); err != nil || d.has(".gitignore") {
		return err
	}
	return writeFile(d.path(".gitignore"), []byte("*\n"))
}
