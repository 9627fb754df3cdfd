package etcdfiles

import (
	"encoding/binary"
	"errors"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"
)

// A key of the bucket "key" is a revision, "_" and a number within it. That of a deletion ends in "t".
const revisionSize = 8 + 1 + 8

// database is what etcd has applied of its log.
type database struct {
	Data
	// applied is the index of the last such entry.
	applied uint64
}

// readDatabase returns the database. With an error, it returns the values before the fault.
func readDatabase(path string) (database, error) {
	db := database{Data: newData()}
	file, err := readBolt(path)
	if err != nil {
		return db, err
	}
	if err := file.each("key", db.addVersion); err != nil {
		return db, err
	}
	err = file.each("meta", func(key, value []byte) error {
		switch name := string(key); {
		case len(value) < 8:
		case name == "consistent_index":
			db.applied = binary.BigEndian.Uint64(value)
		case name == "scheduledCompactRev" || name == "finishedCompactRev":
			// A compaction can have removed the last revision, if that was a deletion.
			db.Revision = max(db.Revision, int64(binary.BigEndian.Uint64(value)))
		}
		return nil
	})
	return db, err
}

// addVersion takes the versions in the order of their revisions.
func (db *database) addVersion(key, value []byte) error {
	kv := new(mvccpb.KeyValue)
	if len(key) < revisionSize || proto.Unmarshal(value, kv) != nil {
		return errors.New("a value cannot be decoded")
	}
	revision, deletion := int64(binary.BigEndian.Uint64(key)), len(key) > revisionSize
	if revision < db.Revision || (!deletion && kv.ModRevision != revision) {
		return errors.New("a value has the wrong revision")
	}
	if db.Revision = revision; deletion {
		delete(db.Values, string(kv.Key))
	} else {
		db.Values[string(kv.Key)] = kv
	}
	return nil
}
