package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"
)

// A journal is a header and then one record for each write. Numbers are little-endian.
//
//	header: magic, length (8), revision (8), checksum of these (4)
//	record: checksum of the rest (4), key length (4), value length (4), revision (8), expiry (8), key, value
//
// The header's length covers what has been synced. That tells a file that was
// cut short, which is damage, from a last record that a crash left unfinished.
const (
	magic            = "trimtab journal\n"
	headerSize       = len(magic) + 8 + 8 + 4
	recordHeaderSize = 4 + 4 + 4 + 8 + 8
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func encodeHeader(length int, revision int64) []byte {
	header := binary.LittleEndian.AppendUint64([]byte(magic), uint64(length))
	header = binary.LittleEndian.AppendUint64(header, uint64(revision))
	return binary.LittleEndian.AppendUint32(header, checksum(header))
}

func decodeHeader(data []byte) (length int, revision int64, ok bool) {
	if len(data) < headerSize {
		return 0, 0, false
	}
	length, revision = int(binary.LittleEndian.Uint64(data[len(magic):])), int64(binary.LittleEndian.Uint64(data[len(magic)+8:]))
	return length, revision, slices.Equal(data[:headerSize], encodeHeader(length, revision))
}

// RecordSize is the length of its record.
func (o Object) RecordSize() int { return recordHeaderSize + len(o.Key) + len(o.Value) }

// AppendRecord adds the record of o to data.
func AppendRecord(data []byte, o Object) []byte {
	start := len(data)
	data = append(data, 0, 0, 0, 0)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(o.Key)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(o.Value)))
	data = binary.LittleEndian.AppendUint64(data, uint64(o.Revision))
	data = binary.LittleEndian.AppendUint64(data, uint64(o.Expires))
	data = append(append(data, o.Key...), o.Value...)
	binary.LittleEndian.PutUint32(data[start:], checksum(data[start+4:]))
	return data
}

// decodeRecord reads the record at the start of data. The value shares its memory.
func decodeRecord(data []byte) (o Object, ok bool) {
	if len(data) < recordHeaderSize {
		return o, false
	}
	keyEnd := recordHeaderSize + uint64(binary.LittleEndian.Uint32(data[4:]))
	end := keyEnd + uint64(binary.LittleEndian.Uint32(data[8:]))
	if end > uint64(len(data)) || binary.LittleEndian.Uint32(data) != checksum(data[4:end]) {
		return o, false
	}
	return Object{
		Key: string(data[recordHeaderSize:keyEnd]), Value: data[keyEnd:end:end],
		Revision: int64(binary.LittleEndian.Uint64(data[12:])), Expires: int64(binary.LittleEndian.Uint64(data[20:])),
	}, true
}

// DecodeRecords reads data that is all records. The values share its memory.
func DecodeRecords(data []byte) (objects []Object, ok bool) {
	for len(data) > 0 {
		o, ok := decodeRecord(data)
		if !ok {
			return nil, false
		}
		objects, data = append(objects, o), data[o.RecordSize():]
	}
	return objects, true
}

// encodedSize is the length of encodeJournal's result.
func (c *Contents) encodedSize() int {
	size := headerSize
	for _, o := range c.Objects {
		size += o.RecordSize()
	}
	return size
}

func encodeJournal(c Contents) []byte {
	size := c.encodedSize()
	data := append(make([]byte, 0, size), encodeHeader(size, c.Revision)...)
	for _, key := range slices.Sorted(maps.Keys(c.Objects)) {
		data = AppendRecord(data, c.Objects[key])
	}
	return data
}

// decodeJournal returns the contents, and where the last whole record ends. An error describes damage.
func decodeJournal(data []byte) (c Contents, end int, err error) {
	synced, revision, ok := decodeHeader(data)
	if !ok {
		return c, 0, errors.New("has no valid header")
	}
	if len(data) < synced {
		return c, 0, fmt.Errorf("has only %d of its %d bytes", len(data), synced)
	}
	c, end = NewContents(), headerSize
	// Records past the header's length count too: a power cut can lose the header's last update.
	for o, ok := decodeRecord(data[end:]); ok; o, ok = decodeRecord(data[end:]) {
		c.apply(o)
		end += o.RecordSize()
	}
	if end < synced {
		return Contents{}, 0, fmt.Errorf("fails its checksum at byte %d", end)
	}
	c.Revision = max(c.Revision, revision)
	now := time.Now()
	maps.DeleteFunc(c.Objects, func(_ string, o Object) bool { return o.Expired(now) })
	return c, end, nil
}

// salvageJournal applies every record that passes its checksum, wherever it starts.
func salvageJournal(data []byte) Contents {
	c := NewContents()
	for len(data) > 0 {
		step := 1
		if o, ok := decodeRecord(data); ok {
			c.apply(o)
			step = o.RecordSize()
		}
		data = data[step:]
	}
	return c
}
