package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// keptName names the record of one cloud resource. It does not depend on the
// object, so that the record outlives an orphaning, a restore or a rename.
func keptName(kindName string, at kind.Location, id string) string {
	id = strings.ToLower(id)
	readable := notInName.ReplaceAllString(fmt.Sprintf("%.150s", id)+"-"+kind.Fingerprint(at.String(), id), "-")
	return "trimtab." + strings.ToLower(kindName) + "." + strings.Trim(readable, "-")
}

func (p *pass[P, O]) keptName() string { return keptName(p.keptAs(), p.cloud.location, p.id) }

func (p *pass[P, O]) load(ctx context.Context, name string, mark *kind.Mark) (*publish.Kept, error) {
	return p.env.Publisher.Load(p.confirming(ctx), p.mg, p.owner, name, mark, p.cloudTime())
}

// save writes the record of the pass's own resource.
func (p *pass[P, O]) save(ctx context.Context, kept *publish.Kept, r credential.Record) error {
	if p.running(kept.ErasedAt) {
		return kind.NotYet.Errorf("waiting for another run to finish erasing the record of the resource that had this name")
	}
	r.Resource = fmt.Sprintf("%s %s in %s", p.info.Cluster.Kind, p.id, p.cloud.location)
	if r.Life == credential.Exists && p.def.FinalSnapshot != nil {
		r.Snapshot = p.def.FinalSnapshot(*new(P), *p.remote)
	}
	kept.NoteHome()
	if err := p.saveTargets(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	return kept.Save(ctx, r)
}

// keepSecrets stores a password before it is used, and brings the record up to date.
func (p *pass[P, O]) keepSecrets(ctx context.Context) error {
	s := p.secrets
	sending := p.decision.Action == decide.Create || p.decision.Action == decide.Update
	if !s.due() || !s.examined || p.policy.OnlyObserves() || (p.remote == nil && !sending) {
		return nil
	}
	r := s.Record
	if s.Send != nil && !sending {
		// Only its place may need to change: a password that cannot be sent is not worth storing.
		if r = s.kept.Record; !s.kept.Misplaced {
			return nil
		}
	}
	if err := p.save(ctx, s.kept, r); err != nil {
		return fmt.Errorf("store the secret before using it: %w", err)
	}
	p.secrets.saved = sending
	return nil
}

// noteDeletion says in the record that the resource goes by our choice, and files
// the password under the final snapshot's name, since a restore of that starts
// with it. undo is for a deletion that the cloud refuses.
func (p *pass[P, O]) noteDeletion(ctx context.Context, snapshot string) (undo func(), err error) {
	undo = func() {}
	if p.def.Password == nil || (!p.hasOurPassword() && !p.def.Password(p.want).Managed()) {
		return undo, nil
	}
	kept, err := p.load(ctx, p.keptName(), &p.remote.Mark)
	if err != nil {
		if snapshot == "" && publish.Unusable(err) {
			err = nil
		}
		return undo, err
	}
	plan, err := p.planPassword(ctx, kept.Record, kept.Shared, credential.Wish{})
	if err != nil || plan.Record.Empty() {
		return undo, err
	}
	r := plan.Record.BeforeDelete(p.remote.Mark.PasswordID, snapshot)
	if err := p.save(ctx, kept, r); err != nil {
		return undo, err
	}
	undo = func() {
		if kept, err := p.load(ctx, p.keptName(), &p.remote.Mark); err == nil && kept.Life == credential.Deleting {
			kept.Life = credential.Exists
			_ = p.save(ctx, kept, kept.Record) // Any later pass that finds the resource does the same.
		}
	}
	return undo, p.fileForSnapshot(ctx, p.env, p.mg, r, false)
}

func (k *typed[P, O]) fileForSnapshot(ctx context.Context, env *Env, mg common.Managed, r credential.Record, taken bool) error {
	if r.Snapshot == "" || (k.suppliesPassword(mg) && r.Given()) {
		return nil
	}
	return k.file(ctx, env, mg, recordedLocation(mg), r, taken)
}

// file adds the passwords of a record to that of its snapshot.
func (k *typed[P, O]) file(ctx context.Context, env *Env, mg common.Managed, at kind.Location, r credential.Record, taken bool) error {
	kept, err := env.Publisher.Load(ctx, mg, k.owner(env, mg), keptName(k.snapshotsKeptAs(), at, r.Snapshot), nil, env.now())
	if err != nil {
		return err
	}
	r.Resource = fmt.Sprintf("snapshot %s in %s", r.Snapshot, at)
	if filed := r.FileUnder(kept.Record, taken); !filed.Empty() {
		return kept.Save(ctx, filed)
	}
	return nil
}

// suppliesPassword reports whether the spec takes its password from the user alone.
func (k *typed[P, O]) suppliesPassword(mg common.Managed) bool {
	source := k.def.Password(*k.own(mg).GetForProvider())
	return source.Secret != nil && !source.Generate
}

// forget cleans up after a resource that is gone, stays behind, or was never ours.
func (p *pass[P, O]) forget(ctx context.Context) error {
	if p.cloud.Client != nil {
		p.lists().Forget(p.query())
	}
	if p.withServer {
		// Its entry leads nowhere now. Its password's record stays, since a restore of the server brings it back.
		return p.env.Publisher.Unpublish(ctx, p.mg, p.owner, false)
	}
	return p.letGo(ctx, p.env, p.mg, p.remote != nil || !p.policy.Delete, p.cloudTime())
}

// letGo unpublishes, and erases what the record holds unless that may be the only
// copy of a secret that still opens something. Whichever of the two leads to the other goes last.
func (k *typed[P, O]) letGo(ctx context.Context, env *Env, mg common.Managed, stays bool, now time.Time) error {
	claimed := Claim(mg) != ""
	if stays && k.def.Seed != nil {
		env.dropCensuses()
	}
	if claimed && k.issues && !stays {
		if err := k.eraseIssued(ctx, env, mg, recordedLocation(mg), ""); err != nil && !publish.Unusable(err) {
			return err
		}
	}
	if err := env.Publisher.Unpublish(ctx, mg, k.owner(env, mg), stays); err != nil || !claimed || k.def.Password == nil {
		return err
	}
	kept, err := env.Publisher.Load(ctx, mg, k.owner(env, mg), keptName(k.keptAs(), recordedLocation(mg), meta.GetExternalName(mg)), &kind.Mark{}, now)
	if err != nil {
		if stays || publish.Unusable(err) {
			return nil // The record stays as it is: letting go must not depend on its store.
		}
		return err
	}
	return k.closeRecord(ctx, env, mg, kept, stays)
}

func (k *typed[P, O]) closeRecord(ctx context.Context, env *Env, mg common.Managed, kept *publish.Kept, stays bool) error {
	report := mg.GetStatus().Trimtab
	farewell := credential.Farewell{
		Stays: stays, Deleted: DeletionAccepted(report), UID: report.ResourceID, Supplied: k.suppliesPassword(mg), Shared: kept.Shared,
	}
	if kept.NeedsProof(farewell) {
		if _, err := k.Read(ctx, env, mg, recordedLocation(mg).Region, meta.GetExternalName(mg)); !errors.Is(err, kind.ErrNotFound) {
			return err // If it exists, the record is another run's now.
		}
	}
	if r := kept.Record; !stays && (r.Life == credential.Deleting || farewell.Deleted) {
		if r.Life != credential.Deleting {
			r.Snapshot = report.FinalSnapshot
		}
		if err := k.fileForSnapshot(ctx, env, mg, r, true); err != nil {
			return fmt.Errorf("keep the password for the final snapshot: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	switch left := kept.After(farewell); {
	case left.Empty():
		return kept.Erase(ctx)
	case kept.Misplaced || left.Life != kept.Life || len(left.Passwords) != len(kept.Passwords):
		return kept.Save(ctx, left)
	default:
		return nil
	}
}

// eraseIssued erases the records of keys that are gone: the one that the object
// names, and those that it has published, which a run with no state knows only so.
func (k *typed[P, O]) eraseIssued(ctx context.Context, env *Env, mg common.Managed, at kind.Location, except string) error {
	copies, err := env.Publisher.Copies(ctx, mg, k.owner(env, mg))
	if err != nil {
		return err
	}
	ids := sets.New(meta.GetExternalName(mg), mg.GetStatus().Trimtab.ExternalName)
	for _, d := range copies {
		ids.Insert(string(d[xpv2.CredentialsSecretUserKey]))
	}
	for _, id := range sets.List(ids.Delete("", except)) {
		gone, err := k.isGone(ctx, env, mg, id)
		if gone {
			err = k.eraseKeyRecord(ctx, env, mg, at, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *typed[P, O]) eraseKeyRecord(ctx context.Context, env *Env, mg common.Managed, at kind.Location, id string) error {
	kept, err := env.Publisher.Load(ctx, mg, k.owner(env, mg), keptName(k.keptAs(), at, id), nil, env.now())
	if err != nil {
		return err
	}
	return kept.Erase(ctx)
}

// isGone asks the cloud about any resource but the object's own, whose absence has been proved.
func (k *typed[P, O]) isGone(ctx context.Context, env *Env, mg common.Managed, id string) (bool, error) {
	if id == meta.GetExternalName(mg) {
		return true, nil
	}
	_, err := k.Read(ctx, env, mg, recordedLocation(mg).Region, id)
	if errors.Is(err, kind.ErrNotFound) {
		return true, nil
	}
	if kind.ClassOf(err) == kind.Denied {
		return false, nil // Its record stays, which loses nothing.
	}
	return false, err
}
