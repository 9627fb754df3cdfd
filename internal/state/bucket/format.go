package bucket

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// Format is the version of a bucket's layout, which docs/bucket-format.md describes.
const Format = 1

const (
	headFile       = "head"
	noticeFile     = "README"
	partsFolder    = "parts/"
	versionsFolder = "versions/"

	magic = "trimtab state "
)

// index says what a state is made of.
type index struct {
	Installation string `json:"installation"`
	Revision     int64  `json:"revision"`
	// Parts are oldest first. Later records outrank earlier ones.
	Parts []part `json:"parts"`
	// TailAfter is the last revision that the parts cover.
	TailAfter int64   `json:"tailAfter"`
	Version   Version `json:"version"`
	Lease     *lease  `json:"lease,omitempty"`
}

// head is the head file, or a version's.
type head struct {
	index
	// tail is the records that are in no part yet.
	tail []state.Object
	key  *seal.Key
	// tag is empty for a head that is yet to be made.
	tag blob.Tag
}

func (h head) info() state.Info {
	return state.Info{Format: state.Format, Installation: h.Installation, Mode: state.Real}
}

// body is a line of JSON, and then the tail.
func (h head) body() []byte {
	line, _ := json.Marshal(h.index) // Its types all have a JSON form.
	return appendRecords(append(line, '\n'), h.tail)
}

func appendRecords(data []byte, objects []state.Object) []byte {
	for _, o := range objects {
		data = state.AppendRecord(data, o)
	}
	return data
}

func decodeBody(body []byte, key *seal.Key) (head, error) {
	line, rest, _ := bytes.Cut(body, []byte("\n"))
	tail, whole := state.DecodeRecords(rest)
	h := head{tail: tail, key: key}
	if !whole || json.Unmarshal(line, &h.index) != nil {
		return head{}, seal.ErrAltered
	}
	return h, nil
}

// encode ends with a checksum, which tells damage from a wrong key or a later format.
func (h head) encode() []byte {
	data := fmt.Appendf(nil, "%s%d\n%s\n", magic, Format, base64.StdEncoding.EncodeToString(h.key.Wrapped()))
	data = append(data, pack(h.key, headFile, h.body())...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decodeHead returns errors that follow the name of the state.
func decodeHead(ctx context.Context, data []byte, keys *seal.Keys) (head, error) {
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return head{}, seal.ErrAltered
	}
	first, rest, _ := bytes.Cut(data[:end], []byte("\n"))
	second, packed, _ := bytes.Cut(rest, []byte("\n"))
	format, _ := strconv.Atoi(string(bytes.TrimPrefix(first, []byte(magic))))
	if format > Format {
		return head{}, fmt.Errorf("has bucket format %d and this trimtab reads format %d: use a newer trimtab", format, Format)
	}
	wrapped, err := base64.StdEncoding.AppendDecode(nil, second)
	if err != nil || format < 1 {
		return head{}, seal.ErrAltered
	}
	key, err := keys.Unwrap(ctx, wrapped)
	if err != nil {
		return head{}, err
	}
	body, err := unpack(key, headFile, packed)
	if err != nil {
		return head{}, err
	}
	return decodeBody(body, key)
}

// pack compresses data, and seals it for the file of this name.
func pack(key *seal.Key, name string, data []byte) []byte {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(data) // A buffer takes all.
	_ = w.Close()
	return key.Seal(name, compressed.Bytes())
}

func unpack(key *seal.Key, name string, packed []byte) ([]byte, error) {
	compressed, err := key.Open(name, packed)
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
