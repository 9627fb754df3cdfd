package etcdfiles

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
)

// The layout of a bbolt file. That library is not used: it waits for a writer's
// lock, and it maps the file into memory and follows its offsets unchecked.
const (
	// A page starts with its number (8), type (2), count of elements (2) and overflow (4).
	pageHeaderSize = 16
	branchPage     = 1
	leafPage       = 2
	// A branch's element is an offset (4), a key's length (4) and a page (8).
	// A leaf's is flags (4), an offset (4), and the lengths of a key (4) and a value (4).
	elementSize = 16
	// A bucket is its root page (8) and a sequence (8). With no root page, its one page follows.
	bucketHeaderSize = 16
	// The first two pages describe the last two commits, and end in a checksum.
	metaSize = 56

	minPageSize, maxPageSize = 4 << 10, 64 << 10
	// newFilePages are written first. A shorter file was never opened.
	newFilePages = 4
)

var errBadPage = errors.New("a page is missing or malformed")

// boltFile is one commit of a bbolt file.
type boltFile struct {
	data                          []byte
	pageSize, root, pages, commit uint64
	// visited ends a cycle.
	visited map[uint64]bool
}

// readBolt reads the newest commit. A file that was never finished counts as missing.
func readBolt(path string) (*boltFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if stat.Size() < newFilePages*minPageSize {
		return nil, fs.ErrNotExist
	}
	// A running etcd reuses a commit's pages only after it has made another.
	const tries = 50
	for range tries {
		b := newestCommit(file)
		if b == nil {
			return nil, errors.New("it has no valid header")
		}
		if b.data, err = io.ReadAll(io.NewSectionReader(file, 0, int64(b.pages*b.pageSize))); err != nil {
			return nil, err
		}
		if now := newestCommit(file); now != nil && now.commit == b.commit {
			return b, nil
		}
	}
	return nil, ErrBusy
}

func newestCommit(file io.ReaderAt) (newest *boltFile) {
	// The second page is at the page size, which a damaged first page does not tell.
	for at := int64(0); at <= maxPageSize; at = max(2*at, minPageSize) {
		meta := make([]byte, metaSize+8)
		if _, err := file.ReadAt(meta, at+pageHeaderSize); err != nil {
			break
		}
		sum := fnv.New64a()
		_, _ = sum.Write(meta[:metaSize])
		b := &boltFile{pageSize: u32(meta, 8), root: u64(meta, 16), pages: u64(meta, 40), commit: u64(meta, 48)}
		if sum.Sum64() == u64(meta, metaSize) && b.pageSize >= minPageSize && (newest == nil || b.commit > newest.commit) {
			newest = b
		}
	}
	return newest
}

func u32(data []byte, at uint64) uint64 { return uint64(binary.LittleEndian.Uint32(data[at:])) }
func u64(data []byte, at uint64) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// each visits a bucket's keys in order. A missing bucket has none.
func (b *boltFile) each(bucket string, visit func(key, value []byte) error) error {
	b.visited = map[uint64]bool{}
	return b.walkPage(b.root, func(name, header []byte) error {
		switch {
		case string(name) != bucket:
			return nil
		case len(header) < bucketHeaderSize:
			return errBadPage
		case u64(header, 0) == 0:
			return b.walk(header[bucketHeaderSize:], visit)
		default:
			return b.walkPage(u64(header, 0), visit)
		}
	})
}

func (b *boltFile) walkPage(number uint64, visit func(key, value []byte) error) error {
	if number >= uint64(len(b.data))/b.pageSize || b.visited[number] || u64(b.data, number*b.pageSize) != number {
		return errBadPage
	}
	b.visited[number] = true
	return b.walk(b.data[number*b.pageSize:], visit)
}

func (b *boltFile) walk(page []byte, visit func(key, value []byte) error) (err error) {
	if len(page) < pageHeaderSize {
		return errBadPage
	}
	pageType, count, size := binary.LittleEndian.Uint16(page[8:]), uint64(binary.LittleEndian.Uint16(page[10:])), uint64(len(page))
	end := pageHeaderSize + count*elementSize
	if (pageType != branchPage && pageType != leafPage) || end > size {
		return errBadPage
	}
	for at := uint64(pageHeaderSize); at < end && err == nil; at += elementSize {
		if pageType == branchPage {
			err = b.walkPage(u64(page, at+8), visit)
			continue
		}
		key := at + u32(page, at+4)
		value := key + u32(page, at+8)
		if next := value + u32(page, at+12); next <= size {
			err = visit(page[key:value], page[value:next])
		} else {
			err = errBadPage
		}
	}
	return err
}
