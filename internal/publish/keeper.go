package publish

import (
	"cmp"
	"context"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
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
	m := moving{place: secrets, others: []place{store, formerStore}}
	_, hasSecret := s.secretKey()
	inStore := !hasSecret && s.entry().Store != ""
	if inStore {
		m = moving{place: store, others: []place{secrets, formerStore}}
	}
	if p.clouds.Options().ReadOnly {
		m.postpone = func(name string) {
			where := binding.ObjectName("Secret", local.namespace, name)
			if inStore {
				where = s.entryTarget(common.StoreEntry{Store: s.entry().Store, Name: name}).Name
			}
			p.postpone(s, Target{TargetRecord, where})
		}
	}
	if inStore {
		return noting{m, s}, nil
	}
	return m, nil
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

// A place reads one name, and gives it to use.
type place func(ctx context.Context, name string, use func(slot) error) error

func isRecord(e entry) bool { return e.labels[common.LabelKept] != "" }

// record returns the record of a name, or the zero entry if there is none.
func (with place) record(ctx context.Context, name string) (found entry, err error) {
	err = with(ctx, name, func(at slot) error {
		if e, ok := at.entry(); ok && isRecord(e) && (len(e.details) > 0 || e.scheduled) {
			found = e
		}
		return nil
	})
	return found, err
}

func (with place) Save(ctx context.Context, name string, d kind.Details) error {
	return with(ctx, name, func(at slot) error {
		if e, ok := at.entry(); ok && !isRecord(e) {
			return kind.Blocked.Errorf("cannot keep the secret: %q exists and lacks the label %s, so it is left alone: delete it", name, common.LabelKept)
		}
		_, err := update(ctx, at, entry{details: d, labels: map[string]string{common.LabelKept: "true"}})
		return err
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

	others []place
	// postpone is set in a read-only run. It is told of each record that a real run would write.
	postpone func(name string)
}

// Load leaves a record where it is in a read-only run. Such a run cannot restore a
// record that is scheduled for deletion either, and so returns nil for it.
func (m moving) Load(ctx context.Context, name string) (kind.Details, error) {
	for i, at := range append([]place{m.place}, m.others...) {
		e, err := at.record(ctx, name)
		switch {
		case err != nil && (i == 0 || unlessUnusable(err) != nil):
			return nil, err
		case e.details == nil && !e.scheduled:
			continue
		case i == 0 && !e.scheduled:
			return e.details, nil
		case m.postpone != nil:
			m.postpone(name)
			return e.details, nil
		}
		if err := m.Save(ctx, name, e.details); err != nil {
			return nil, err
		}
		return e.details, at.Remove(ctx, name)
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
