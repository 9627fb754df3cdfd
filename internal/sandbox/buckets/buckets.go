// Package buckets simulates what a state needs of S3 and of Cloud Storage: making a
// bucket, and reading, listing and conditionally writing its objects.
package buckets

import (
	"crypto/md5"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type bucket struct{ Region string }

type object struct {
	Data       []byte
	Generation int64
	Written    time.Time
}

func (o *object) md5() string {
	sum := md5.Sum(o.Data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Store is the buckets of one service. Their names are global, and anyone may use them.
type Store struct {
	world   *sim.World
	buckets *sim.Table[bucket]
	// objects are scoped by bucket.
	objects *sim.Table[object]
}

func newStore(w *sim.World, service string) Store {
	return Store{w, sim.NewTable[bucket](w, service+"/buckets"), sim.NewTable[object](w, service+"/objects")}
}

// make returns false if the name is taken.
func (s Store) make(name, region string) bool {
	free := s.buckets.Get("", name) == nil
	if free {
		s.buckets.Put("", name, &bucket{region})
	}
	return free
}

func (s Store) put(bucket, name string, data []byte) *object {
	o := &object{Data: data, Written: s.world.Now()}
	if o.Generation = o.Written.UnixMicro(); s.objects.Get(bucket, name) != nil {
		o.Generation = max(o.Generation, s.objects.Get(bucket, name).Generation+1)
	}
	s.objects.Put(bucket, name, o)
	return o
}

func (s Store) list(r *sim.Request, bucket, prefix, token string, size int) (names []string, next string, err error) {
	const most = 1000
	if size <= 0 || size > most {
		size = most
	}
	names = slices.DeleteFunc(slices.Clone(s.objects.IDs(bucket)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	return sim.Page(r, names, func(name string) string { return name }, token, size)
}

// Make makes a bucket, unless it exists.
func (s Store) Make(name, region string) error { return s.world.Do(func() { s.make(name, region) }) }

// Objects returns a bucket's objects by name.
func (s Store) Objects(bucket string) (objects map[string][]byte, err error) {
	objects = map[string][]byte{}
	err = s.world.Do(func() {
		for _, name := range s.objects.IDs(bucket) {
			objects[name] = slices.Clone(s.objects.Get(bucket, name).Data)
		}
	})
	return objects, err
}

// Set writes an object or, with nil, deletes it.
func (s Store) Set(bucket, name string, data []byte) error {
	return s.world.Do(func() {
		if data == nil {
			s.objects.Delete(bucket, name)
		} else {
			s.put(bucket, name, data)
		}
	})
}
