package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// predecessor is a resource with data that this object once had, and that is not where it looks now.
type predecessor struct {
	// id tells this loss from any later one. It is empty if there is no predecessor.
	id string
	// evidence says what shows that it existed, and cure how to get it back.
	evidence, cure string
	// leftovers says that a store still holds something of a resource, which deleting the object would clear.
	leftovers bool
	// elsewhere says that it still exists, under another name or in another region.
	elsewhere bool
}

// findPredecessor looks for any sign that the absent resource existed. A create
// that nobody saw succeed is none, nor is a deletion through Trimtab.
func (p *pass[P, O]) findPredecessor(ctx context.Context) error {
	if p.def.Seed == nil || !p.policy.Create || p.underway() != "" {
		return nil
	}
	var record credential.Record
	if p.secrets.kept != nil {
		record = p.secrets.kept.Record
	}
	copies, err := p.env.Publisher.Copies(ctx, p.mg, p.owner)
	if err != nil {
		return err
	}
	letGo, err := p.wasLetGo(ctx, record)
	if err != nil {
		return err
	}
	found, inState := &p.predecessor, p.predecessorInState(record)
	cureRestore := cmp.Or(p.def.HowToRestore, "restore it with restoreFrom")
	switch {
	case letGo && (inState == "" || record.UID == "" || inState == record.UID):
		p.secrets.letGo()
	case inState != "":
		*found = predecessor{id: inState, evidence: "this state has seen it", cure: cureRestore}
	case record.Existed() != "":
		*found = predecessor{id: record.UID, evidence: "the record of its password says so", cure: cureRestore}
	case len(copies) > 0 && record.Life != credential.Creating && !meta.ExternalCreateIncomplete(p.mg):
		*found = predecessor{id: kind.Fingerprint(p.cloud.location.String(), p.id), evidence: "its connection details are still published", cure: cureRestore}
	}
	found.leftovers = len(copies) > 0 || record.Life == credential.Exists || record.Life == credential.Deleting || !record.ErasedAt.IsZero()
	if seed := p.def.Seed(p.want); seed == kind.Moment || (seed != kind.Empty && found.id == "") {
		return nil
	}
	return p.findMarkElsewhere(ctx)
}

// letGo tells the record of a deletion that was made without it at hand.
func (s *secrets) letGo() {
	if s.kept != nil && s.kept.Life == credential.Exists {
		s.kept.Life = credential.Gone
	}
}

// wasLetGo also knows a prune by marks, which cannot reach the record, by the final snapshot that it takes.
func (p *pass[P, O]) wasLetGo(ctx context.Context, r credential.Record) (bool, error) {
	if r.LetGo() || DeletionAccepted(*p.report) {
		return true, nil
	}
	archivist, can := p.cloud.Client.(kind.Archivist)
	if !can || r.Life != credential.Exists || r.Snapshot == "" {
		return false, nil
	}
	has, err := archivist.HasSnapshot(ctx, r.Snapshot)
	if err = p.classify(err); err != nil && kind.ClassOf(err).Transient() {
		return false, err
	}
	return has, nil
}

// predecessorInState goes by the annotations where there is no status, as in a backup.
func (p *pass[P, O]) predecessorInState(r credential.Record) string {
	if id := cmp.Or(p.report.Replaces, p.report.ResourceID); id != "" {
		return id
	}
	confirmed := p.report.Write == nil && !meta.ExternalCreateIncomplete(p.mg) && meta.GetExternalCreateFailed(p.mg).IsZero()
	if !confirmed || (!p.placed() && !p.everCreated()) {
		return ""
	}
	return cmp.Or(r.UID, kind.Fingerprint(p.cloud.location.String(), p.id, annotation(p.mg, meta.AnnotationKeyExternalCreateSucceeded)))
}

// vetoReplacement keeps data from being replaced by none, or by an old backup that the spec has named all along.
func (p *pass[P, O]) vetoReplacement(ctx context.Context) error {
	lost := p.predecessor
	if lost.id == "" || annotation(p.mg, common.AnnotationRecreate) == lost.id {
		return nil
	}
	result := "an empty one"
	switch p.def.Seed(p.want) {
	case kind.Empty:
	case kind.Replica:
		return nil
	case kind.Backup:
		if annotation(p.mg, common.AnnotationCreatedWith) == "" || len(p.createOnlyEdits()) > 0 || p.report.Replaces != "" {
			return nil
		}
		result, lost.cure = "the backup that it was first made from", "name a later one in restoreFrom"
	case kind.Moment:
		result = "one of today's data"
	}
	// The evidence may be of another run's create, which came after the first read.
	if _, err := p.cloud.Get(ctx, p.id, p.want); !errors.Is(err, kind.ErrNotFound) {
		return cmp.Or(p.classify(err), kind.Passing.Errorf("the resource has just appeared"))
	}
	if p.report.ResourceID == "" && p.env.within(p.timing.Lag, meta.GetExternalCreateSucceeded(p.mg)) && !p.env.Preview {
		p.decision = decide.Waiting("waiting for the new resource to appear")
		return nil
	}
	if restorer, can := p.cloud.Client.(kind.Restorer); can && !lost.elsewhere {
		if how, err := restorer.HowToRestore(ctx, p.id, lost.id); err == nil && how != "" { // The refusal stands without it.
			lost.cure = how
		}
	}
	return kind.Invalid.Wrap(fmt.Errorf("%q is not in %s, but it existed: %s. It is not replaced by %s unasked: %s, or annotate with %s=%s",
		p.id, p.cloud.location, lost.evidence, result, lost.cure, common.AnnotationRecreate, lost.id))
}
