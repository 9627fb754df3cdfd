package publish

import (
	"context"
	"fmt"
	"maps"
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

// formerEntries returns the entries that the spec named before an edit, until they are removed.
func (s source) formerEntries() []common.StoreEntry {
	return slices.DeleteFunc(s.GetStatus().Trimtab.Entries(), func(e common.StoreEntry) bool { return e == s.entry() })
}

// noteEntry adds the spec's entry to those in the object's status.
func (s source) noteEntry() {
	switch report := &s.GetStatus().Trimtab; {
	case report.Entry == (common.StoreEntry{}):
		report.Entry = s.entry()
	case !slices.Contains(report.Entries(), s.entry()):
		report.NextEntries = append(report.NextEntries, s.entry())
	}
}

// mayHaveEntry is false for an object that never reached the cloud, which must
// not need a working store to go.
func (s source) mayHaveEntry() bool {
	return s.GetStatus().Trimtab.Entry != common.StoreEntry{} || s.GetAnnotations()[common.AnnotationLocation] != ""
}

func (p *Publisher) readEntry(ctx context.Context, s source, from common.StoreEntry) (d kind.Details, err error) {
	err = p.store(s, from.Store)(ctx, from.Name, func(at slot) error {
		if e, ok := at.entry(); ok && s.owns(e) {
			d = e.details
			return e.withheld
		}
		return nil
	})
	return d, err
}

// labelMove is random, and set on an entry that a move has made.
const labelMove = kind.MarkPrefix + "move"

// writeEntry records the entry in the object's status. A move records its target only
// once that store has answered, so that undoing the move does not need a store that never did.
func (p *Publisher) writeEntry(ctx context.Context, s source, d kind.Details, guards Guards) error {
	report, target, former := &s.GetStatus().Trimtab, s.entry(), s.formerEntries()
	moves := len(former) > 0
	if !moves {
		report.Entry = target
	}
	err := p.store(s, target.Store)(ctx, target.Name, func(at slot) error {
		want, err := s.wantedEntry(at, d)
		if err != nil {
			return err
		}
		have, exists := at.entry()
		if moves && !exists && slices.ContainsFunc(former, func(e common.StoreEntry) bool { return e.Name == target.Name }) {
			want.labels = labels.Merge(want.labels, map[string]string{labelMove: kind.RandomID()})
		}
		if old := have.details[keyPassword]; old != "" && old != d[keyPassword] {
			if err := guards.StillTrue(); err != nil {
				return err
			}
		}
		s.noteEntry()
		if err := guards.SaveTargets(); err != nil {
			return err
		}
		written, err := update(ctx, at, want)
		if written {
			s.written.add(s.entryTarget(target))
		}
		return err
	})
	if err != nil || !moves {
		return err
	}
	if err := p.finishMove(ctx, s, d); err != nil {
		return fmt.Errorf("remove the entry from before the edit: %w", err)
	}
	report.Entry, report.NextEntries = target, nil
	return nil
}

func (s source) wantedEntry(at slot, d kind.Details) (entry, error) {
	want := entry{details: d, owner: s.entryOwner}
	if m := s.GetPublishing().PublishConnectionDetailsTo.Metadata; m != nil {
		want.labels, want.annotations, want.secretType = m.Labels, m.Annotations, m.Type
	}
	for key := range labels.Merge(want.labels, want.annotations) {
		if strings.HasPrefix(key, kind.MarkPrefix) {
			return want, kind.Invalid.Errorf("publishConnectionDetailsTo.metadata: the prefix %s is reserved: choose another key", kind.MarkPrefix)
		}
	}
	return want, s.checkFree(at)
}

// finishMove removes the former entries once the new one has been read back.
func (p *Publisher) finishMove(ctx context.Context, s source, d kind.Details) error {
	target := s.entry()
	var moved entry
	err := p.store(s, target.Store)(ctx, target.Name, func(at slot) error {
		moved, _ = at.entry()
		if !maps.Equal(moved.details, d) && !p.clouds.Options().ReadOnly {
			return kind.NotYet.Errorf("%s does not show the details yet", s.entryTarget(target).Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, former := range s.formerEntries() {
		// Two StoreConfigs may lead to one place. Then no move has made an entry there.
		isMoved := func(old entry) bool {
			return former.Name == target.Name && s.owns(moved) && old.labels[labelMove] == moved.labels[labelMove]
		}
		if err := p.removeEntry(ctx, s, former, isMoved); err != nil {
			return err
		}
	}
	return nil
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

func (p *Publisher) removeEntry(ctx context.Context, s source, target common.StoreEntry, spare func(entry) bool) error {
	return unlessUnusable(p.store(s, target.Store)(ctx, target.Name, func(at slot) error {
		if e, ok := at.entry(); !ok || !s.owns(e) || (spare != nil && spare(e)) {
			return nil
		}
		if err := at.remove(ctx); err != nil {
			return err
		}
		s.written.addRemoval(s.entryTarget(target))
		return nil
	}))
}
