package publish

import (
	"context"
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
)

// valueLifetime is the least time for which a version's value is remembered. A version never
// changes, so reading it again only shows that it can still be read.
const valueLifetime = time.Hour

var errOnlyGlanced = kind.Passing.Errorf("the entry has to be read before it is written")

type valueKey struct {
	config binding.ConfigKey
	id     string
}

type versioned struct {
	details kind.Details
	version string
}

func (c cloudStore) read(ctx context.Context, id string) (kind.Details, string, error) {
	details, version, err := c.store.Read(ctx, id)
	if err == nil && version != "" {
		c.values.Set(valueKey{c.key, id}, versioned{details, version}, wait.Jitter(valueLifetime, 1))
	}
	return details, version, err
}

// glance is open from the scope's list, which names each secret's version. It returns nil where that does not answer.
func (c cloudStore) glance(ctx context.Context, name string) (slot, error) {
	id := c.scope + "/" + name
	list := func(ctx context.Context) iter.Seq2[kind.ListedSecret, error] { return c.store.List(ctx, c.scope+"/") }
	row, listed, err := observe.Row(ctx, c.key.String()+" "+c.scope, id, list, func(s kind.ListedSecret) string { return s.ID })
	have := entryFromTags(row.Tags)
	if !listed || isForeign(have) {
		return nil, err
	}
	remembered, _ := c.values.Get(valueKey{c.key, id})
	value, _ := remembered.(versioned)
	if value.version != row.Version || value.version == "" {
		if value.details, value.version, err = c.read(ctx, id); err != nil || value.version != row.Version {
			return nil, nil //nolint:nilerr // The direct read will say what is wrong.
		}
	}
	have.details = value.details
	return glancedSlot{&cloudSlot{exists: true, have: have}}, nil
}

// A glancedSlot may be out of date, so it takes no write.
type glancedSlot struct{ *cloudSlot }

func (glancedSlot) put(context.Context, entry) error { return errOnlyGlanced }
func (glancedSlot) remove(context.Context) error     { return errOnlyGlanced }
