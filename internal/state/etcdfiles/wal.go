package etcdfiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// segmentSize is the room that Trimtab had etcd reserve for each file of the log.
const segmentSize = 4 << 20

// entries are consecutive entries of the write-ahead log.
type entries struct {
	// first is the index of the first one. etcd counts from 1.
	first uint64
	// requests has nil for an entry that holds none.
	requests []*pb.InternalRaftRequest
}

func (e *entries) last() uint64 { return max(e.first+uint64(len(e.requests)), 1) - 1 }

// split returns the entries up to an index, and those after it.
func (e *entries) split(index uint64) (upTo, after entries) {
	n := min(index+1-e.first, uint64(len(e.requests)))
	return entries{e.first, e.requests[:n]}, entries{index + 1, e.requests[n:]}
}

// puts returns every put that was asked for, whether or not it was made.
func (e *entries) puts() (puts []*pb.PutRequest) {
	for _, request := range e.requests {
		if put := request.GetPut(); put != nil {
			puts = append(puts, put)
		}
		for _, op := range request.GetTxn().GetSuccess() {
			if put := op.GetRequestPut(); put != nil {
				puts = append(puts, put)
			}
		}
	}
	return puts
}

// readLog returns the log. With an error, it returns the entries before the fault.
func readLog(dir string) (log entries, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return log, err
	}
	names, _ := fs.Glob(os.DirFS(dir), "*.wal")
	if len(names) == 0 {
		return log, fs.ErrNotExist
	}
	var crc uint32
	for i, name := range names {
		if crc, err = log.readSegment(filepath.Join(dir, name), crc, i == len(names)-1); err != nil {
			return log, fmt.Errorf("%s: %w", name, err)
		}
	}
	return log, nil
}

// readSegment adds one file. The checksum runs on from file to file.
func (e *entries) readSegment(path string, crc uint32, last bool) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return 0, err
	}
	decoder := wal.NewDecoder(fileutil.NewFileReader(file))
	for record := new(walpb.Record); err == nil; {
		switch err = decoder.Decode(record); {
		case err != nil:
		case record.GetType() == wal.EntryType:
			err = e.add(record.Data)
		case record.GetType() == wal.CrcType && crc != 0 && record.GetCrc() != crc:
			return 0, errors.New("it does not follow the file before it")
		case record.GetType() == wal.CrcType:
			decoder.UpdateCRC(record.GetCrc())
		}
	}
	// Each start of etcd cuts the file at its last record for a moment, and then reserves the room again.
	if stat.Size() < segmentSize && stat.Size() != decoder.LastOffset() {
		return 0, fmt.Errorf("it is cut short at byte %d", stat.Size())
	}
	// A last record that is unfinished was never acknowledged.
	if errors.Is(err, io.EOF) || (last && errors.Is(err, io.ErrUnexpectedEOF)) {
		return decoder.LastCRC(), nil
	}
	return 0, fmt.Errorf("it fails its checksum near byte %d", decoder.LastOffset())
}

func (e *entries) add(data []byte) error {
	var entry raftpb.Entry
	if err := proto.Unmarshal(data, &entry); err != nil {
		return err
	}
	if len(e.requests) == 0 {
		e.first = entry.GetIndex()
	}
	if entry.GetIndex() < e.first || entry.GetIndex() > e.last()+1 {
		return errors.New("an entry is out of order")
	}
	var request *pb.InternalRaftRequest
	if entry.GetType() == raftpb.EntryNormal {
		request = new(pb.InternalRaftRequest)
		if err := proto.Unmarshal(entry.Data, request); err != nil {
			return err
		}
	}
	// An entry replaces any uncommitted ones from its index on.
	e.requests = append(e.requests[:entry.GetIndex()-e.first], request)
	return nil
}
