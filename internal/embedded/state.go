package embedded

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// Format is the version of the state directory's layout.
const Format = 1

const (
	infoFile       = "state.json"
	lockFile       = "trimtab.lock"
	kubeconfigFile = "kubeconfig"
	etcdDir        = "etcd"
)

// ErrNoState means that a directory does not exist or was never initialised.
var ErrNoState = errors.New("no state")

// Mode says which clouds a state directory is for.
type Mode string

// A state directory keeps the mode it was made with. The zero Mode accepts
// either, and makes a new directory for real clouds.
const (
	Real    Mode = "real"
	Sandbox Mode = "sandbox"
)

// Info is what a state directory says about itself. It never changes.
type Info struct {
	Format       int    `json:"format"`
	Installation string `json:"installation"`
	Mode         Mode   `json:"mode"`
}

// State names a state directory and what the caller expects of it.
type State struct {
	Dir string
	// Mode, if set, must be the directory's.
	Mode Mode
	// Installation, if set, names a new directory and must match an old one.
	Installation string
}

// Kubeconfig is the file that reaches the plane while it is being served.
func (s State) Kubeconfig() string { return s.path(kubeconfigFile) }

// LogFile is where library logs belong.
func (s State) LogFile() string { return s.path("trimtab.log") }

// SandboxDir is where the simulated cloud belongs.
func (s State) SandboxDir() string { return s.path("sandbox") }

func (s State) path(name string) string { return filepath.Join(s.Dir, name) }

// Read returns the directory's Info, or ErrNoState. It takes no lock, starts no
// server and writes nothing.
func (s State) Read() (Info, error) {
	data, err := os.ReadFile(s.path(infoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Info{}, fmt.Errorf("%w in %s", ErrNoState, s.Dir)
	}
	if err != nil {
		return Info{}, fmt.Errorf("read the state directory: %w", err)
	}
	var info Info
	if err := json.Unmarshal(data, &info); err != nil {
		return Info{}, fmt.Errorf("%s is damaged, restore it from a backup: %w", s.path(infoFile), err)
	}
	return info, s.check(info)
}

func (s State) check(info Info) error {
	switch {
	case info.Format > Format:
		return fmt.Errorf("%s has state format %d and this trimtab reads format %d: use a newer trimtab", s.Dir, info.Format, Format)
	case info.Format != Format || info.Installation == "" || (info.Mode != Real && info.Mode != Sandbox):
		return fmt.Errorf("%s is damaged or is not Trimtab's: restore it from a backup, or choose another --state", s.path(infoFile))
	case s.Mode == Real && info.Mode == Sandbox:
		return fmt.Errorf("%s holds a sandbox: add --sandbox, or choose another --state for real clouds", s.Dir)
	case s.Mode == Sandbox && info.Mode == Real:
		return fmt.Errorf("%s is for real clouds: leave out --sandbox, or choose another --state for the sandbox", s.Dir)
	case s.Installation != "" && s.Installation != info.Installation:
		return fmt.Errorf("%s belongs to installation %q, not %q, and its resources are marked so: leave out --installation, or choose another --state",
			s.Dir, info.Installation, s.Installation)
	}
	return nil
}

// Init is Read, but first makes the directory if it holds no state.
func (s State) Init(ctx context.Context) (Info, error) {
	if info, err := s.Read(); !errors.Is(err, ErrNoState) {
		return info, err
	}
	if err := s.claim(); err != nil {
		return Info{}, err
	}
	lock := flock.New(s.path(lockFile))
	defer lock.Close() //nolint:errcheck // The lock also ends with the process.
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return Info{}, fmt.Errorf("lock the state directory: %w", err)
		}
		// Whoever has or had the lock may have made the state meanwhile.
		if info, err := s.Read(); !errors.Is(err, ErrNoState) {
			return info, err
		}
		if locked {
			return s.create()
		}
		if err := pause(ctx, lockRetry); err != nil {
			return Info{}, err
		}
	}
}

// claim refuses a directory in other use: hiding it from git and from other
// users would be an unpleasant answer to a mistyped --state.
func (s State) claim() error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("make the state directory: %w", err)
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return fmt.Errorf("read the state directory: %w", err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "lost+found" })
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockFile }) {
		return fmt.Errorf("%s holds other files, such as %s: give --state a new or empty directory", s.Dir, entries[0].Name())
	}
	return nil
}

func (s State) create() (Info, error) {
	if _, err := os.Stat(s.path(etcdDir)); err == nil {
		// A new name would disown every resource that the data describes.
		return Info{}, fmt.Errorf("%s has data but no %s: restore that file from a backup", s.Dir, infoFile)
	}
	info := Info{Format: Format, Installation: s.Installation, Mode: s.Mode}
	if info.Installation == "" {
		info.Installation = strings.ToLower(rand.Text()[:12])
	}
	if info.Mode == "" {
		info.Mode = Real
	}
	data, err := json.MarshalIndent(info, "", "  ")
	if err != nil {
		return Info{}, err
	}
	if err := s.protect(); err != nil {
		return Info{}, err
	}
	return info, writeFile(s.path(infoFile), append(data, '\n'))
}

// protect keeps the directory from other users and from git. It runs on every
// start, because archives and CI caches drop modes and hidden files.
func (s State) protect() error {
	if err := os.Chmod(s.Dir, 0o700); err != nil {
		return fmt.Errorf("make the state directory private: %w", err)
	}
	if _, err := os.Stat(s.path(".gitignore")); err == nil {
		return nil
	}
	return writeFile(s.path(".gitignore"), []byte("*\n"))
}

// writeFile leaves the whole file or none of it, even after a power cut.
func writeFile(path string, data []byte) error {
	f, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // Not every file system can sync a directory.
	return dir.Close()
}
