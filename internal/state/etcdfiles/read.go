// Package etcdfiles reads the data directory of a single etcd that served a
// Kubernetes API server, without starting etcd. etcd itself writes to the
// directory, trusts its database, and hangs or panics on files that are incomplete.
package etcdfiles

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
)

const (
	databasePath = "member/snap/db"
	walPath      = "member/wal"
)

// Errors of Read that are not damage in themselves.
var (
	ErrEmpty = errors.New("no objects are there")
	ErrBusy  = errors.New("an older trimtab is writing to it: try again when that has ended")
)

// Data is etcd's current values, by key.
type Data struct {
	Values   map[string]*mvccpb.KeyValue
	Revision int64
}

func newData() Data { return Data{Values: map[string]*mvccpb.KeyValue{}, Revision: 1} }

// Read returns the database with the write-ahead log's later writes. The
// database has no checksums, so it is checked against the log, as far back as that goes.
func Read(dir string) (Data, error) {
	// The database comes first, so that the log of a running etcd is not behind it.
	db, dbErr := readDatabase(filepath.Join(dir, databasePath))
	log, logErr := readLog(filepath.Join(dir, walPath))
	absent := func(err error) bool { return err == nil || errors.Is(err, fs.ErrNotExist) }
	if absent(dbErr) && absent(logErr) && len(db.Values) == 0 && len(log.puts()) == 0 {
		return Data{}, ErrEmpty
	}
	switch {
	case errors.Is(dbErr, fs.ErrNotExist):
		return Data{}, errors.New(databasePath + " is missing or empty")
	case dbErr != nil:
		return Data{}, fmt.Errorf("%s: %w", databasePath, dbErr)
	case errors.Is(logErr, fs.ErrNotExist):
		return Data{}, errors.New(walPath + " is missing or empty")
	case logErr != nil:
		return Data{}, fmt.Errorf("%s: %w", walPath, logErr)
	case db.applied > log.last() || db.applied+1 < log.first:
		return Data{}, fmt.Errorf("%s has entries %d to %d, and %s is at %d", walPath, log.first, log.last(), databasePath, db.applied)
	}
	applied, later := log.split(db.applied)
	if !db.agreesWith(applied) {
		return Data{}, fmt.Errorf("%s differs from what %s recorded", databasePath, walPath)
	}
	db.replay(later)
	return db.Data, nil
}

// Salvage returns what can still be read. It prefers the log, which has checksums.
func Salvage(dir string) Data {
	db, dbErr := readDatabase(filepath.Join(dir, databasePath))
	log, _ := readLog(filepath.Join(dir, walPath))
	if log.first == 1 && (dbErr != nil || log.last() >= db.applied) {
		data := newData()
		data.replay(log)
		return data
	}
	if dbErr == nil && log.first <= db.applied+1 && db.applied <= log.last() {
		_, later := log.split(db.applied)
		db.replay(later)
	}
	return db.Data
}

// agreesWith checks the data against the entries that led to it.
func (d *Data) agreesWith(applied entries) bool {
	if applied.first == 1 {
		logged := newData()
		logged.replay(applied)
		return d.Revision == logged.Revision && maps.EqualFunc(d.Values, logged.Values, func(a, b *mvccpb.KeyValue) bool {
			return a.ModRevision == b.ModRevision && bytes.Equal(a.Value, b.Value)
		})
	}
	return d.agreesWithRecent(applied.puts())
}

// agreesWithRecent is for a log whose start etcd has purged. The log does not say which of its
// puts succeeded, nor at which revision. But if it has one value, it must have all newer ones.
func (d *Data) agreesWithRecent(puts []*pb.PutRequest) bool {
	type put struct {
		key   string
		value [sha256.Size]byte
	}
	logged, keys, values := map[put]bool{}, map[string]bool{}, map[[sha256.Size]byte]bool{}
	for _, request := range puts {
		p := put{string(request.Key), sha256.Sum256(request.Value)}
		logged[p], keys[p.key], values[p.value] = true, true, true
	}
	oldestLogged := int64(math.MaxInt64)
	for _, kv := range slices.SortedFunc(maps.Values(d.Values), func(a, b *mvccpb.KeyValue) int { return cmp.Compare(a.ModRevision, b.ModRevision) }) {
		if p := (put{string(kv.Key), sha256.Sum256(kv.Value)}); logged[p] {
			oldestLogged = min(oldestLogged, kv.ModRevision)
		} else if kv.ModRevision > oldestLogged && (keys[p.key] || values[p.value]) {
			return false
		}
	}
	return true
}
