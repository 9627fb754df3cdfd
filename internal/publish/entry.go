package publish

import (
	"context"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// labelOwnerUID is how Crossplane v1 marked its entries.
const labelOwnerUID = "secret.crossplane.io/owner-uid"

func (s source) owns(e entry) bool {
	if e.owner != (kind.Owner{}) {
		return e.owner == s.owner
	}
	return s.GetUID() != "" && e.labels[labelOwnerUID] == string(s.GetUID())
}

// withEntry gives use the slot that the spec names, if it names one.
func (p *Publisher) withEntry(ctx context.Context, s source, use func(slot) error) error {
	key, ok := binding.StoreConfigOf(s.family(), s.Managed)
	if !ok {
		return nil
	}
	return p.stores.with(ctx, key, s.GetPublishing().PublishConnectionDetailsTo.Name, use)
}

func (p *Publisher) readEntry(ctx context.Context, s source) (d kind.Details, err error) {
	err = p.withEntry(ctx, s, func(at slot) error {
		if e, ok := at.entry(); ok && s.owns(e) {
			d = e.details
		}
		return nil
	})
	return d, err
}

func (p *Publisher) writeEntry(ctx context.Context, s source, d kind.Details) error {
	return p.withEntry(ctx, s, func(at slot) error {
		target := s.GetPublishing().PublishConnectionDetailsTo
		if e, ok := at.entry(); ok && !s.owns(e) {
			holder := "was not made by this object"
			if e.owner != (kind.Owner{}) {
				holder = "belongs to " + e.owner.String()
			}
			return kind.Blocked.Errorf("entry %q exists and %s, so it is left alone: delete it, or give another name in publishConnectionDetailsTo", target.Name, holder)
		}
		want := entry{details: d, owner: s.owner}
		if m := target.Metadata; m != nil {
			want.labels, want.annotations, want.secretType = m.Labels, m.Annotations, m.Type
		}
		for _, metadata := range []map[string]string{want.labels, want.annotations} {
			for key := range metadata {
				if strings.HasPrefix(key, kind.MarkPrefix) {
					return kind.Invalid.Errorf("publishConnectionDetailsTo.metadata: the prefix %s is reserved: choose another key", kind.MarkPrefix)
				}
			}
		}
		return at.put(ctx, want)
	})
}

func (p *Publisher) removeEntry(ctx context.Context, s source) error {
	return unlessUnusable(p.withEntry(ctx, s, func(at slot) error {
		if e, ok := at.entry(); ok && s.owns(e) {
			return at.remove(ctx)
		}
		return nil
	}))
}
