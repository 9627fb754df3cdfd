package publish

import (
	"cmp"
	"context"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Keeper holds records of passwords and keys. A record outlives its object, and
// any object of the same namespace or store scope can read it. A name is a legal
// Secret name.
type Keeper interface {
	// Load returns nil if the record is known not to exist.
	Load(ctx context.Context, name string) (kind.Details, error)
	// Save replaces the record.
	Save(ctx context.Context, name string, d kind.Details) error
	// Remove succeeds if the record does not exist.
	Remove(ctx context.Context, name string) error
}

// Keeper returns the store, if that is the only place where the object
// publishes. Otherwise records are Secrets.
func (p *Publisher) Keeper(_ context.Context, mg common.Managed, owner kind.Owner) (Keeper, error) {
	s, err := p.source(mg, owner)
	if err != nil {
		return nil, err
	}
	local := kubernetes{client: p.client, namespace: cmp.Or(mg.GetNamespace(), p.options.Namespace), makeNamespace: mg.GetNamespace() == ""}
	secrets := func(ctx context.Context, name string, use func(slot) error) error {
		return withSlot(ctx, local, name, use)
	}
	store, formerStore := p.store(s, s.entry().Store), p.store(s, s.formerEntry().Store)
	if _, hasSecret := s.secretKey(); hasSecret || s.entry().Store == "" {
		return moving{secrets, []place{store, formerStore}, p.clouds.Options().ReadOnly}, nil
	}
	return noting{moving{store, []place{secrets, formerStore}, p.clouds.Options().ReadOnly}, s}, nil
}

// noting records the store in the object's status with the first record. The
// entry comes later, and an edit of the spec meanwhile must not lose the way.
type noting struct {
	Keeper

	source source
}

func (n noting) Save(ctx context.Context, name string, d kind.Details) error {
	if report := &n.source.GetStatus().Trimtab; report.Entry == (common.StoreEntry{}) {
		report.Entry = n.source.entry()
	}
	return n.Keeper.Save(ctx, name, d)
}

// A place reads one name, and gives it to use. It is a Keeper.
type place func(ctx context.Context, name string, use func(slot) error) error

func isRecord(e entry) bool { return e.labels[common.LabelKept] != "" }

func (with place) Load(ctx context.Context, name string) (d kind.Details, err error) {
	err = with(ctx, name, func(at slot) error {
		if e, ok := at.entry(); ok && isRecord(e) && len(e.details) > 0 {
			d = e.details
		}
		return nil
	})
	return d, err
}

func (with place) Save(ctx context.Context, name string, d kind.Details) error {
	return with(ctx, name, func(at slot) error {
		if e, ok := at.entry(); ok && !isRecord(e) {
			return kind.Blocked.Errorf("cannot keep the secret: %q exists and lacks the label %s, so it is left alone: delete it", name, common.LabelKept)
		}
		return at.put(ctx, entry{details: d, labels: map[string]string{common.LabelKept: "true"}})
	})
}

func (with place) Remove(ctx context.Context, name string) error {
	return unlessUnusable(with(ctx, name, func(at slot) error {
		if e, ok := at.entry(); ok && isRecord(e) {
			return at.remove(ctx)
		}
		return nil
	}))
}

// moving brings a record along when an edit of the spec has changed its place.
type moving struct {
	place

	others   []place
	readOnly bool
}

func (m moving) Load(ctx context.Context, name string) (kind.Details, error) {
	if d, err := m.place.Load(ctx, name); err != nil || d != nil {
		return d, err
	}
	for _, other := range m.others {
		d, err := other.Load(ctx, name)
		switch {
		case unlessUnusable(err) != nil:
			return nil, err
		case d == nil:
			continue
		case m.readOnly:
			return d, nil
		}
		if err := m.Save(ctx, name, d); err != nil {
			return nil, err
		}
		return d, other.Remove(ctx, name)
	}
	return nil, nil
}

func (m moving) Remove(ctx context.Context, name string) error {
	for _, other := range m.others {
		if err := other.Remove(ctx, name); err != nil {
			return err
		}
	}
	return m.place.Remove(ctx, name)
}
