package engine

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// wantedMark is the mark that the resource should bear now. A password's id
// enters it only once the cloud has that password.
func (p *pass[P, O]) wantedMark() kind.Mark {
	if p.remote != nil && (p.deleting || !p.policy.Update) {
		// Such an object may change one thing: it may record that its resource is to be kept.
		m := p.remote.Mark
		if !p.policy.Delete && m.Owner == p.owner {
			m.Orphan, m.Needed = true, m.Needed && p.policy.OnlyObserves()
		}
		return m
	}
	m := kind.Mark{Owner: p.owner, Set: p.mg.GetLabels()[common.LabelSet], Orphan: !p.policy.Delete, Declared: p.printsForMark()}
	m.Snapshot = p.takesSnapshot(p.want)
	m.Consent = consentOf(p.mg)
	if _, labelled := p.mg.GetLabels()[common.LabelSet]; !labelled && p.remote != nil && p.remote.Mark.Owner == p.owner {
		m.Set = p.remote.Mark.Set // With no stored state, only the mark remembers it.
	}
	switch {
	case p.remote == nil && p.secrets.Send != nil:
		m.PasswordID, m.Revision = p.secrets.Send.ID, p.secrets.Send.Revision
	case p.remote == nil && p.secrets.kin.Follows != "":
		m.Revision, m.PasswordID = p.secrets.wish.Revision, p.secrets.inheritedMark(m).PasswordID
	case p.remote == nil && p.secrets.managed:
		m.PasswordID = credential.MarkUnset
	case p.remote != nil:
		have := p.secrets.inheritedMark(p.remote.Mark)
		m.Done, m.Attempts = have.Done, have.Attempts
		m.PasswordID, m.Revision, m.PastRevisions, m.Sends = have.PasswordID, have.Revision, have.PastRevisions, have.Sends
		if p.remote.PasswordByCloud && have.PasswordID != "" {
			m.PasswordID = credential.MarkByCloud
		}
	}
	if p.remote == nil {
		// Orders that a manifest brings along were meant for an earlier resource.
		m.Done = kind.SplitFingerprints(orderPrints(p.orders()))
	}
	return m
}

// printsForMark returns what a run with no stored state has to know of the
// spec: what it declares, and what the resource was created with.
func (p *pass[P, O]) printsForMark() []string {
	prints := slices.Clone(p.comparison.Declared)
	if p.def.FixedMark {
		// Such a mark could never forget a field again.
		prints = slices.DeleteFunc(prints, schema.IsFieldPrint)
	}
	createdWith := p.markedCreatedWith()
	if len(createdWith) == 0 {
		createdWith = p.schema.CreatedWith(p.want)
	}
	if p.def.FinalSnapshot != nil {
		// A snapshot bears a copy of the mark, and may pass it on to whatever anyone restores from it.
		createdWith = schema.WithName(createdWith, p.id)
	}
	return slices.Sorted(slices.Values(append(prints, createdWith...)))
}

func (p *pass[P, O]) markedCreatedWith() []string {
	if p.remote == nil || p.remote.Mark.Owner != p.owner {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.remote.Mark.Declared), func(entry string) bool { return !schema.IsCreatedWithPrint(entry) })
}

// rewritesMark reports whether the resource's mark has to be written. Two things
// are not worth a write of their own, and wait for the next real change: the
// first mark of an adopted resource, and the fields of a mark that records none yet.
func (p *pass[P, O]) rewritesMark() bool {
	if p.secrets.State == credential.Unconfirmed {
		return true
	}
	if _, settable := p.cloud.Client.(kind.Marker[P, O]); !settable || !p.ours() || !p.mark.Marked() || p.mark.Equal(p.remote.Mark) {
		return false
	}
	if p.remote.Phase == kind.Scheduled || p.remote.MarkWaits {
		return false
	}
	if len(p.comparison.Changes) > 0 || (p.def.MarkOnAdoption && !p.remote.Mark.Marked() && !p.held()) {
		return true
	}
	have, needed := p.remote.Mark, p.mark
	// A mark of format 1 knows nothing of the spec, and learns all of it at once.
	needed.Snapshot = needed.Snapshot && (have.Snapshot || len(p.markedCreatedWith()) > 0)
	recordsFields := slices.ContainsFunc(have.Declared, schema.IsFieldPrint)
	needed.Declared = slices.DeleteFunc(slices.Clone(needed.Declared), func(entry string) bool {
		mayWait := schema.IsCreatedWithPrint(entry) || schema.IsFieldPrint(entry) && !recordsFields
		return mayWait && !slices.Contains(have.Declared, entry)
	})
	return have.Marked() && !needed.Equal(have)
}

// owesKeepMark reports whether an orphaning object has yet to say so in its resource's mark.
func (k *typed[P, O]) owesKeepMark(mg common.Managed) bool {
	report := mg.GetStatus().Trimtab
	return k.marked && !k.def.FixedMark && report.ResourceID != "" && annotation(mg, common.AnnotationLocation) != "" && !report.MarkedToKeep
}

// takesSnapshot reports whether deleting by this spec would keep the resource's data.
func (k *typed[P, O]) takesSnapshot(want P) bool {
	return k.def.FinalSnapshot != nil && k.def.FinalSnapshot(want, kind.Remote[P, O]{}) != ""
}
