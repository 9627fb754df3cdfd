package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

func (s source) owns(e entry) bool {
	if e.owner != (kind.Owner{}) {
		return e.owner == s.entryOwner
	}
	return s.GetUID() != "" && takeover.EntryOwner(e.labels) == string(s.GetUID())
}

// entry returns the entry that the spec names. It is zero if there is none.
func (s source) entry() common.StoreEntry {
	key, ok := binding.StoreConfigOf(s.family(), s.Managed)
	if !ok {
		return common.StoreEntry{}
	}
	return common.StoreEntry{Store: key.Name, Name: s.GetPublishing().PublishConnectionDetailsTo.Name}
}

// formerEntry returns the entry that the spec named before an edit, until it is removed.
func (s source) formerEntry() common.StoreEntry {
	if last := s.GetStatus().Trimtab.Entry; last != s.entry() {
		return last
	}
	return common.StoreEntry{}
}

// mayHaveEntry is false for an object that never reached the cloud, which must
// not need a working store to go.
func (s source) mayHaveEntry() bool {
	return s.GetStatus().Trimtab.Entry != common.StoreEntry{} || s.GetAnnotations()[common.AnnotationLocation] != ""
}

// store returns the StoreConfig of a name. No name gives a store in which nothing happens.
func (p *Publisher) store(s source, name string) place {
	return func(ctx context.Context, entry string, use func(slot) error) error {
		if name == "" {
			return nil
		}
		return p.stores.with(ctx, s.family().Key(binding.KindStoreConfig, s.GetNamespace(), name), entry, use)
	}
}

func (p *Publisher) readEntry(ctx context.Context, s source) (d kind.Details, err error) {
	err = p.store(s, s.entry().Store)(ctx, s.entry().Name, func(at slot) error {
		if e, ok := at.entry(); ok && s.owns(e) {
			d = e.details
		}
		return nil
	})
	return d, err
}

// writeEntry records the entry in the object's status, for the caller to save.
func (p *Publisher) writeEntry(ctx context.Context, s source, d kind.Details) error {
	target, former := s.entry(), s.formerEntry()
	store := p.store(s, target.Store)
	if former != (common.StoreEntry{}) {
		// The old entry stays until the new name is known to be free. It then goes
		// first, since two StoreConfigs may lead to one place.
		if err := store(ctx, target.Name, s.checkFree); err != nil {
			return err
		}
		if err := p.removeEntry(ctx, s, former); err != nil {
			return fmt.Errorf("remove the entry from before the edit: %w", err)
		}
	}
	s.GetStatus().Trimtab.Entry = target
	return store(ctx, target.Name, func(at slot) error {
		if err := s.checkFree(at); err != nil {
			return err
		}
		want := entry{details: d, owner: s.entryOwner}
		if m := s.GetPublishing().PublishConnectionDetailsTo.Metadata; m != nil {
			want.labels, want.annotations, want.secretType = m.Labels, m.Annotations, m.Type
		}
		for key := range labels.Merge(want.labels, want.annotations) {
			if strings.HasPrefix(key, kind.MarkPrefix) {
				return kind.Invalid.Errorf("publishConnectionDetailsTo.metadata: the prefix %s is reserved: choose another key", kind.MarkPrefix)
			}
		}
		written, err := update(ctx, at, want)
		// A read-only run still sees an entry that it would just have removed through the former StoreConfig.
		if written || (err == nil && former.Name == target.Name && slices.Contains(*s.written, s.entryTarget(former))) {
			s.written.add(s.entryTarget(target))
		}
		return err
	})
}

// checkFree refuses a name that holds another's entry.
func (s source) checkFree(at slot) error {
	e, exists := at.entry()
	if !exists || s.owns(e) {
		return nil
	}
	holder := "was not made by this object"
	if e.owner != (kind.Owner{}) {
		holder = "belongs to " + e.owner.String()
	}
	return kind.Blocked.Errorf("entry %q exists and %s, so it is left alone: delete it, or give another name in publishConnectionDetailsTo", s.entry().Name, holder)
}

func (p *Publisher) removeEntry(ctx context.Context, s source, target common.StoreEntry) error {
	return unlessUnusable(p.store(s, target.Store)(ctx, target.Name, func(at slot) error {
		if e, ok := at.entry(); !ok || !s.owns(e) {
			return nil
		}
		if err := at.remove(ctx); err != nil {
			return err
		}
		s.written.add(s.entryTarget(target))
		return nil
	}))
}
