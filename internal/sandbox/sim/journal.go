package sim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// compactSlack is how many outdated records are not worth a rewrite.
const compactSlack = 1000

// record is one row's new value; JSON null deletes it.
type record struct {
	rowKey
	Row json.RawMessage
}

// journal stores each change as one appended line. Processes that share it
// take turns, and each first reads what the others added.
type journal struct {
	path    string
	turn    *flock.Flock
	file    *os.File
	offset  int64 // bytes already applied to the tables
	records int
	closed  bool
}

func journalIn(dir string) string { return filepath.Join(dir, "cloud.jsonl") }

// loadJournal applies the whole lines of a journal that another process may be writing.
func loadJournal(path string, tables map[string]table) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var j journal
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		if err := j.apply(tables, line); err != nil {
			return fmt.Errorf("%s at byte %d: %w", path, j.offset, err)
		}
		j.offset += int64(len(line))
	}
	return nil
}

func openJournal(dir string) (*journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return &journal{path: journalIn(dir), turn: flock.New(filepath.Join(dir, "cloud.lock"))}, nil
}

func (j *journal) close() error {
	j.closed = true
	return j.forget()
}

// forget makes the next catchUp rebuild the tables from the file.
func (j *journal) forget() error {
	f := j.file
	j.file, j.offset, j.records = nil, 0, 0
	if f == nil {
		return nil
	}
	return f.Close()
}

// follow opens the file, again if another process has compacted it, and returns its size.
func (j *journal) follow(tables map[string]table) (int64, error) {
	if j.file != nil {
		held, heldErr := j.file.Stat()
		named, namedErr := os.Stat(j.path)
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return held.Size(), nil
		}
		if err := j.forget(); err != nil {
			return 0, err
		}
	}
	for _, t := range tables {
		t.reset()
	}
	var err error
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return 0, err
	}
	return j.file.Seek(0, io.SeekEnd)
}

func (j *journal) catchUp(tables map[string]table) error {
	if j.closed {
		return os.ErrClosed
	}
	size, err := j.follow(tables)
	if err != nil || size == j.offset {
		return err
	}
	first := j.offset == 0
	lines := bufio.NewReader(io.NewSectionReader(j.file, j.offset, size-j.offset))
	for j.offset < size {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			// The writer died in mid-line, so it never acknowledged this change.
			return j.file.Truncate(j.offset)
		}
		if err == nil {
			err = j.apply(tables, line)
		}
		if err != nil {
			return fmt.Errorf("%s at byte %d: %w", j.path, j.offset, err)
		}
		j.offset += int64(len(line))
	}
	if first {
		return j.compact(tables)
	}
	return nil
}

func (j *journal) apply(tables map[string]table, line []byte) error {
	var records []record
	if err := json.Unmarshal(line, &records); err != nil {
		return err
	}
	for _, r := range records {
		t, ok := tables[r.Table]
		if !ok {
			return fmt.Errorf("unknown table %q", r.Table)
		}
		if err := t.load(r); err != nil {
			return err
		}
	}
	j.records += len(records)
	return nil
}

func (j *journal) commit(tables map[string]table, dirty map[rowKey]struct{}) error {
	if len(dirty) == 0 {
		return nil
	}
	keys := make([]rowKey, 0, len(dirty))
	for k := range dirty {
		keys = append(keys, k)
	}
	line, err := encodeLine(tables, keys...)
	if err == nil {
		_, err = j.file.WriteAt(line, j.offset)
	}
	if err != nil {
		return errors.Join(err, j.forget())
	}
	j.offset += int64(len(line))
	j.records += len(keys)
	return nil
}

// compact rewrites a journal that is mostly outdated.
func (j *journal) compact(tables map[string]table) error {
	var keys []rowKey
	for _, t := range tables {
		keys = append(keys, t.keys()...)
	}
	if j.records < 2*len(keys)+compactSlack {
		return nil
	}
	line, err := encodeLine(tables, keys...)
	if err != nil {
		return err
	}
	if err := os.WriteFile(j.path+".new", line, 0o600); err != nil {
		return err
	}
	if err := errors.Join(j.forget(), os.Rename(j.path+".new", j.path)); err != nil {
		return err
	}
	return j.catchUp(tables)
}

func encodeLine(tables map[string]table, keys ...rowKey) ([]byte, error) {
	records := make([]record, len(keys))
	for i, k := range keys {
		var err error
		if records[i], err = tables[k.Table].dump(k); err != nil {
			return nil, err
		}
	}
	line, err := json.Marshal(records)
	return append(line, '\n'), err
}
