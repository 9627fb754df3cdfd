package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state/etcdfiles"
)

const (
	etcdDir = "etcd"
	// leaseTime is how long format 1 kept an object with a lease. etcd counted it anew from each start.
	leaseTime = 24 * time.Hour
)

// inEtcd reports whether the objects are still in etcd's files. They are not if
// the Info of a converted directory has been restored from an older backup.
func (d Directory) inEtcd(info Info) bool {
	return info.Format == etcdFormat && (d.hasEtcd() || !d.has(journalFile))
}

func (d Directory) hasEtcd() bool {
	etcd, err := os.Stat(d.path(etcdDir))
	return err == nil && etcd.IsDir()
}

func (d Directory) readEtcd(info Info) (Contents, error) {
	data, err := etcdfiles.Read(d.path(etcdDir))
	switch {
	case err == nil:
		return contentsOf(data), nil
	case errors.Is(err, etcdfiles.ErrEmpty) && !d.wasUsed(info):
		return NewContents(), nil
	case errors.Is(err, etcdfiles.ErrBusy), errors.Is(err, fs.ErrPermission):
		return Contents{}, fmt.Errorf("read the state directory: %w", err)
	default:
		return Contents{}, d.damaged(fmt.Errorf("%s: %w", etcdDir, err))
	}
}

// wasUsed tells a directory that has lost its data from one whose first start
// was killed. Format 1 wrote the Info before any data, and does not record
// which it is. But that start made the lock file first, and logged its success.
func (d Directory) wasUsed(info Info) bool {
	// Only `trimtab sandbox` made a directory without going on to start etcd.
	if info.Mode == Real && !d.hasEtcd() {
		return true
	}
	log, _ := os.ReadFile(d.LogFile())
	rotated, _ := fs.Glob(os.DirFS(d.Path), "trimtab-*.log")
	return !d.has(lockFile) || len(rotated) > 0 || bytes.Contains(log, []byte("msg=timing"))
}

func (d Directory) salvageEtcd() Contents { return contentsOf(etcdfiles.Salvage(d.path(etcdDir))) }

func contentsOf(data etcdfiles.Data) Contents {
	c := NewContents()
	for key, kv := range data.Values {
		o := Object{Key: key, Value: kv.Value, Revision: kv.ModRevision}
		if kv.Lease != 0 {
			o.Expires = time.Now().Add(leaseTime).Unix()
		}
		c.apply(o)
	}
	c.Revision = max(c.Revision, data.Revision)
	return c
}

// convertEtcd writes the journal. etcd's files still count, until the Info names the new format.
func (d Directory) convertEtcd(info Info) error {
	c, err := d.readEtcd(info)
	if err != nil {
		return err
	}
	if err := writeFile(d.path(journalFile), encodeJournal(c)); err != nil {
		return unwritable(err)
	}
	return nil
}

// retireEtcd deletes the converted files. It leaves a plain file in their place:
// an older Trimtab that is waiting for the lock has already read the Info, and
// would otherwise start with no objects.
func (d Directory) retireEtcd() error {
	if !d.hasEtcd() {
		return nil
	}
	if err := os.RemoveAll(d.path(etcdDir)); err != nil {
		return err
	}
	return writeFile(d.path(etcdDir), []byte("The objects are now in "+journalFile+".\n"))
}
