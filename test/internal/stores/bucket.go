package stores

import (
	"context"
	"errors"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/state/blob"
	"github.com/trimtab-cloud/trimtab/internal/state/bucket"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// InBucket is InState for the state under a prefix, given all of a bucket's objects.
func InBucket(t testing.TB, objects map[string][]byte, prefix string, keys seal.Settings) Contents {
	t.Helper()
	opening, err := seal.NewKeys(keys)
	must(t, err)
	_, contents, err := bucket.New(bucket.Options{Files: copied{objects, prefix}, Keys: opening}).Load(t.Context())
	must(t, err)
	return secretsIn(t, contents)
}

// copied is blob.Files on a copy of a bucket.
type copied struct {
	objects map[string][]byte
	prefix  string
}

func (c copied) Get(_ context.Context, name string) ([]byte, blob.Tag, error) {
	if data, found := c.objects[c.prefix+"/"+name]; found {
		return data, "copy", nil
	}
	return nil, "", blob.ErrNotFound
}

func (copied) Put(context.Context, string, []byte, blob.Condition) (blob.Tag, error) {
	return "", errors.ErrUnsupported
}

func (copied) HasUnder(context.Context, string) (bool, error) { return false, nil }
