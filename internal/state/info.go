package state

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Format is the version of the state directory's layout. Within one format,
// kinds only gain fields: a release that removes one needs a new format.
const Format = 2

// etcdFormat kept the objects in etcd's own files. Its first writer converts it.
const etcdFormat = 1

// Mode says which clouds a state directory is for.
type Mode string

// A state directory keeps the mode it was made with. The zero Mode accepts
// either, and makes a new directory for real clouds.
const (
	Real    Mode = "real"
	Sandbox Mode = "sandbox"
)

// Info is what a state directory says about itself.
type Info struct {
	Format       int    `json:"format"`
	Installation string `json:"installation"`
	Mode         Mode   `json:"mode"`
}

// storedInfo has a checksum, because a changed name would disown every resource.
type storedInfo struct {
	Info
	Checksum string `json:"checksum"`
}

func (i Info) checksum() string {
	if i.Format == etcdFormat {
		return ""
	}
	return fmt.Sprintf("%08x", checksum(fmt.Append(nil, i.Installation, " ", i.Mode)))
}

// NewInstallation returns a random name.
func NewInstallation() string { return strings.ToLower(rand.Text()[:12]) }

// Read implements Place.
func (d Directory) Read(context.Context) (Info, error) { return d.read() }

func (d Directory) read() (Info, error) {
	// Data comes after the Info. Looking in the other order would take a first start that is under way for damage.
	hasData := d.hasData()
	info, err := d.readInfo()
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasData:
		return Info{}, d.damaged(errors.New("it has been used but has no " + infoFile))
	case errors.Is(err, fs.ErrNotExist):
		return Info{}, fmt.Errorf("%w in %s", ErrNoState, d.Path)
	case errors.Is(err, errBadInfo):
		return Info{}, d.damaged(err)
	case err != nil:
		return Info{}, fmt.Errorf("read the state directory: %w", err)
	case info.Format > Format:
		return Info{}, fmt.Errorf("%s has state format %d and this trimtab reads format %d: use a newer trimtab", d.Path, info.Format, Format)
	case d.Mode == Real && info.Mode == Sandbox:
		return Info{}, fmt.Errorf("%s holds a sandbox: add --sandbox, or choose another --state for real clouds", d.Path)
	case d.Mode == Sandbox && info.Mode == Real:
		return Info{}, fmt.Errorf("%s is for real clouds: leave out --sandbox, or choose another --state for the sandbox", d.Path)
	}
	return info, nil
}

var errBadInfo = errors.New(infoFile + " is not as Trimtab wrote it")

func (d Directory) readInfo() (Info, error) {
	data, err := os.ReadFile(d.path(infoFile))
	if err != nil {
		return Info{}, err
	}
	var s storedInfo
	if json.Unmarshal(data, &s) != nil {
		return Info{}, errBadInfo
	}
	valid := s.Format >= etcdFormat && s.Installation != "" && (s.Mode == Real || s.Mode == Sandbox) && s.Checksum == s.checksum()
	if !valid && s.Format <= Format {
		return Info{}, errBadInfo
	}
	return s.Info, nil
}

func (d Directory) writeInfo(info Info) error {
	data, err := json.MarshalIndent(storedInfo{info, info.checksum()}, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(d.path(infoFile), append(data, '\n'))
}
