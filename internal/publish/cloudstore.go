package publish

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// cloudStore is one scope of a cloud's own secret store, which holds an entry's metadata in tags.
type cloudStore struct {
	store    kind.Store
	scope    string
	readOnly bool
	// key and values are for glances.
	key    binding.ConfigKey
	values *cache.Expiring
}

func (s *Stores) connectCloud(ctx context.Context, key binding.ConfigKey, cfg config.Store, scope string) (backend, error) {
	base, _ := binding.BaseOf(key, cfg)
	if key.Namespace != base.Namespace {
		return nil, kind.Invalid.Errorf("%s is refused: a namespaced store acts only with a ProviderConfig of its own namespace", base)
	}
	session, err := s.clouds.Connect(ctx, base, cfg.Base().Region)
	if err != nil {
		return nil, err
	}
	return cloudStore{session.(kind.StoreSession).Store(cfg.GetSpec()), scope, s.clouds.Options().ReadOnly, key, s.values}, nil
}

type cloudSlot struct {
	store  kind.Store
	id     string
	exists bool
	have   entry
	// version is that of the details.
	version string
}

func (c cloudStore) open(ctx context.Context, name string) (slot, error) {
	s := &cloudSlot{store: c.store, id: c.scope + "/" + name}
	tags, scheduled, err := c.store.Describe(ctx, s.id)
	if errors.Is(err, kind.ErrNotFound) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	s.exists, s.have = true, entryFromTags(tags)
	s.have.scheduled = scheduled
	switch {
	case scheduled && isRecord(s.have) && !c.readOnly:
		// It may be the last copy of a password, so it must not pass for absent.
		return s, s.restore(ctx)
	case scheduled:
		return s, nil
	case isForeign(s.have):
		return s, nil
	}
	s.have.details, s.version, err = c.read(ctx, s.id)
	return s, err
}

// isForeign reports whether someone else wrote an entry, so that we have no reason to read its value.
func isForeign(e entry) bool {
	return !isRecord(e) && e.owner == kind.Owner{} && takeover.EntryOwner(e.labels) == ""
}

func (s *cloudSlot) restore(ctx context.Context) (err error) {
	if err := s.store.Restore(ctx, s.id); err != nil {
		return err
	}
	s.have.scheduled = false
	s.have.details, s.version, err = s.store.Read(ctx, s.id)
	return err
}

func (s *cloudSlot) entry() (entry, bool) { return s.have, s.exists }

func (s *cloudSlot) holds(want entry) (bool, error) { return s.have.holds(want) }

func (*cloudSlot) conditional() bool          { return true }
func (*cloudSlot) removesConditionally() bool { return false }

func (s *cloudSlot) put(ctx context.Context, want entry) error {
	if !s.exists {
		return s.store.Create(ctx, s.id, want.details, want.tags())
	}
	if s.have.scheduled {
		if err := s.restore(ctx); err != nil {
			return err
		}
	}
	if s.have.details == nil || !maps.Equal(s.have.details, want.details) {
		if err := s.store.Write(ctx, s.id, want.details, s.version); err != nil {
			return err
		}
	}
	if covers(s.have.labels, want.tags()) {
		return nil
	}
	return s.store.Tag(ctx, s.id, want.tags())
}

func (s *cloudSlot) remove(ctx context.Context) error { return s.store.Delete(ctx, s.id) }
