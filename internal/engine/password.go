package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

var revisionSyntax = regexp.MustCompile(fmt.Sprintf(`^[A-Za-z0-9_.:/=+@-]{0,%d}$`, kind.MaxRevision))

// inStoreSuffix ends the id of a password that was made for an outside store. No random id has a 0.
const inStoreSuffix = "0"

func (p *pass[P, O]) examinePassword(ctx context.Context) (err error) {
	source, s := p.def.Password(p.want), &p.secrets
	s.managed = source.Managed()
	s.wish, s.problem = p.wish(ctx, source)
	// A password that the spec no longer mentions is still published, if we set it.
	if err := p.findKin(ctx); err != nil || (!s.managed && !p.hasOurPassword() && len(s.kin.Relatives) == 0) {
		return err
	}
	var mark kind.Mark
	if p.remote != nil {
		mark = p.remote.Mark
	}
	// Loading also shows, before a create, that the store can be reached.
	if s.kept, err = p.load(ctx, p.keptName(), &mark); err != nil {
		return err
	}
	if s.kept.Shared {
		s.wish.Fresh.ID += inStoreSuffix
	}
	s.wish.Fresh.ID = credential.Numbered(s.wish.Fresh.ID, mark, s.kin.Relatives)
	if err := p.findBequest(ctx, mark.PasswordID); err != nil || p.remote == nil {
		return err
	}

	p.wishOnSchedule(source)
	wish := s.wish
	if s.kin.Follows != "" {
		wish = credential.Wish{}
	}
	record, inherited := s.inherit(s.kept.Record, mark.PasswordID)
	if s.Plan, err = p.planPassword(ctx, record, s.kept.Shared, wish); err != nil {
		return err
	}
	if s.Save = s.Save || (inherited && p.remote.Phase != kind.Deleting); s.kin.Follows != "" {
		s.problem = cmp.Or(s.problem, p.checkFollower(s.inheritedMark(mark)))
	}
	if s.Behind {
		p.notices = append(p.notices, fmt.Sprintf("the password has been changed since revision %q was acted on, so that rotates nothing: "+
			"these files may be out of date, and only a value that is new rotates", s.wish.Revision))
	}
	if s.Send == nil {
		return nil
	}
	p.memory.stage = p.nextStage()
	field := schema.Field{Path: source.Path, Class: schema.Mutable, Secret: true}
	p.comparison.Changes = append(p.comparison.Changes, schema.Change{Field: field, Path: field.Path, Have: kind.Redacted, Want: kind.Redacted})
	if s.wish.Supplied != "" && (s.State == credential.Elsewhere || s.State == credential.Overtaken) {
		p.notices = append(p.notices, "the password is sent because this state has no record of the one that the cloud has: with a secret store, all states share that record")
	}
	if s.generated() && p.keptInAnotherStore() && annotation(p.mg, common.AnnotationRecreate) != mark.PasswordID {
		s.problem = kind.Invalid.Errorf("its password is in an outside store that this manifest does not name, and a new one would reach nobody who reads that: "+
			"check publishConnectionDetailsTo and its StoreConfig's scope, or supply the password. If that store is gone, generate a new one: %s", p.giveUpStore())
	}
	s.problem = cmp.Or(checkPassword(source, s.Send.Value), s.problem)
	return nil
}

// wishOnSchedule replaces only a password that this state has. Those who read another's would never get the new one.
func (p *pass[P, O]) wishOnSchedule(source kind.PasswordSource) {
	s := &p.secrets
	if source.Stale == nil || !s.generated() || !source.Stale(p.remote.PasswordSince, p.env.now()) {
		return
	}
	if _, known := s.kept.Find(p.remote.Mark.PasswordID); known && !p.remote.PasswordSince.IsZero() {
		s.wish.Replace = cmp.Or(s.wish.Replace, credential.Token(p.remote.Mark))
	} else {
		p.notices = append(p.notices, "its password was not set from this state or store, so no schedule replaces it: `trimtab rotate` does, and the schedule then holds")
	}
}

// keptInAnotherStore reports whether the password was made for an outside store, and the record at hand has at most a copy found elsewhere.
func (p *pass[P, O]) keptInAnotherStore() bool {
	held := p.secrets.Held
	return strings.HasSuffix(p.remote.Mark.PasswordID, inStoreSuffix) && !p.remote.PasswordByCloud && (held.Value == "" || held.Guessed)
}

// giveUpStore says how to replace a password that is keptInAnotherStore.
func (p *pass[P, O]) giveUpStore() string {
	return fmt.Sprintf("annotate with %s=%s", common.AnnotationRecreate, p.remote.Mark.PasswordID)
}

// wish reads what the object asks of its password. With a problem, it asks for none.
func (p *pass[P, O]) wish(ctx context.Context, source kind.PasswordSource) (w credential.Wish, problem error) {
	w = credential.Wish{
		Revision: annotation(p.mg, common.AnnotationPasswordRevision),
		// 26 letters and digits suit every engine, and hold 130 bits.
		Fresh: credential.Password{ID: kind.RandomID(), Value: kind.Secret(rand.Text())},
	}
	if permit, has := PermitOf(p.mg); has && p.remote != nil {
		if w.Replace = permit.Rotate; w.Replace == decide.RotateHeld {
			w.Replace = credential.Token(p.remote.Mark)
		}
	}
	if lost := annotation(p.mg, common.AnnotationRecreate); p.remote != nil && lost == p.remote.Mark.PasswordID {
		w.Replace = cmp.Or(w.Replace, lost)
	}
	if !source.Managed() && w.Revision != "" && (p.remote == nil || p.remote.Mark.Revision != w.Revision) {
		return w, kind.Invalid.Errorf("the annotation %s does nothing, since the spec gives Trimtab no password to set: "+
			"remove it, or have the password generated or read from a Secret", common.AnnotationPasswordRevision)
	}
	w.Supplied, problem = p.userPassword(ctx, source)
	w.Generate = source.Generate && problem == nil
	return w, problem
}

func (p *pass[P, O]) planPassword(ctx context.Context, r credential.Record, shared bool, w credential.Wish) (plan credential.Plan, err error) {
	f := credential.Facts{
		Wish: w, Record: r, Shared: shared, UID: p.remote.UID, Mark: p.remote.Mark, Running: p.sending,
		ByCloud: p.remote.PasswordByCloud, Pending: p.remote.PasswordPending, Frozen: !p.policy.Update,
	}
	f.Mark, f.Pending = p.secrets.inheritedMark(f.Mark), f.Pending || p.secrets.kinApplying()
	f.Mark.Sends = slices.Concat(f.Mark.Sends, credential.OpenSends(f.Mark.PasswordID, p.secrets.kin.Relatives))
	if needed := p.def.Password(p.want).Needed; needed != nil {
		f.Needed = needed(ChangedFields(p.comparison.Changes))
	}
	if !f.ByCloud && credential.NeedsCopies(r, f.Mark) {
		if f.Cached, f.Published, err = p.copiesOfPassword(ctx); err != nil {
			return plan, err
		}
	}
	plan = credential.Decide(f)
	// Such a record is its deleter's to write.
	plan.Save = plan.Save && p.remote.Phase != kind.Deleting
	return plan, nil
}

// copiesOfPassword looks in the cache of the provider that came before, and in what the object has published.
func (p *pass[P, O]) copiesOfPassword(ctx context.Context) (cached kind.Secret, published []kind.Secret, err error) {
	if cache, has := takeover.PasswordCache(p.mg, p.info.Cluster.Kind, p.env.Namespace); has && p.remote.Mark.PasswordID == "" {
		if cached, err = binding.Secret(ctx, p.env.Reader, "", cache); err != nil && !errors.Is(err, binding.ErrNoSecret) {
			return "", nil, err
		}
	}
	copies, err := p.env.Publisher.Copies(ctx, p.mg, p.owner)
	for _, d := range copies {
		published = append(published, d[keyPassword])
	}
	return cached, published, err
}

// planFirstPassword follows the search for a predecessor, whose passwords the record has to keep.
func (p *pass[P, O]) planFirstPassword() {
	s := &p.secrets
	if s.kept == nil || p.def.Password == nil {
		return
	}
	if s.kin.Follows != "" {
		p.planInheritedPassword()
		return
	}
	source, wish := p.def.Password(p.want), s.wish
	if source.AfterCreate {
		wish = credential.Wish{}
	}
	if s.Plan = credential.First(wish, s.kept.Record, p.predecessor.id); s.Send != nil {
		s.problem = cmp.Or(checkPassword(source, s.Send.Value), s.problem)
	}
}

// sendPassword makes an update that carries a password, in the steps of a credential.Attempt.
func (p *pass[P, O]) sendPassword(ctx context.Context, marker kind.Marker[P, O]) (result kind.Result, failure error) {
	if p.inStages() {
		return p.sendInStages(ctx, marker)
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	a := credential.Begin(p.remote.Mark, *p.secrets.Send, kind.RandomID(), p.cloudTime(), p.sending)
	for a.Step != credential.Done {
		var err error
		switch have := *p.remote; a.Step {
		case credential.Check:
			if have, err = p.cloud.Get(ctx, p.id, p.want); err == nil {
				a = a.Checked(have.Mark, p.sending)
				continue
			}
		case credential.Send:
			result, err = p.cloud.Update(ctx, p.request(), have, p.comparison.Delta)
		default:
			have.Mark = a.Have
			if _, err = marker.SetMark(ctx, have, a.Want); err != nil {
				err = fmt.Errorf("record the change of the password: %w", err)
			}
		}
		failure = cmp.Or(failure, err)
		a = a.After(answerOf(p.classify(err)))
	}
	if a.Overtaken {
		return result, kind.ErrRaced
	}
	return result, failure
}

func answerOf(err error) credential.Answer {
	switch {
	case err == nil:
		return credential.Accepted
	case kind.ClassOf(err) == kind.Passing:
		return credential.Unanswered
	default:
		return credential.Refused
	}
}

// checkRoomForPassword refuses a password that the mark could not record.
func (p *pass[P, O]) checkRoomForPassword() error {
	if p.def.CheckMark == nil || p.secrets.Send == nil || p.remote == nil {
		return nil
	}
	if err := p.def.CheckMark(p.want, *p.remote, credential.Largest(p.mark, *p.secrets.Send)); err != nil {
		return fmt.Errorf("the password is left as it is: %w", err)
	}
	return nil
}

// hasOurPassword reports whether the resource holds a password that we set, whatever the spec says now.
func (p *pass[P, O]) hasOurPassword() bool {
	return p.remote != nil && p.remote.Mark.PasswordID != "" && !p.remote.PasswordByCloud
}

// checkFirstPassword refuses an illegal password before any cloud call. An
// adopted resource may have one that the cloud would no longer take.
func (p *pass[P, O]) checkFirstPassword(ctx context.Context) error {
	if p.def.Password == nil || p.placed() || p.named || !p.policy.Create {
		return nil
	}
	source := p.def.Password(p.want)
	// examinePassword reports a Secret that cannot be read.
	password, _ := p.userPassword(ctx, source)
	return checkPassword(source, password)
}

func checkPassword(source kind.PasswordSource, password kind.Secret) error {
	if password == "" || source.Check == nil {
		return nil
	}
	if err := source.Check(password); err != nil {
		return kind.Invalid.Errorf("%s: %w", source.Field, err)
	}
	return nil
}

// userPassword returns the password in the user's Secret, or "" if it is ours to generate.
func (p *pass[P, O]) userPassword(ctx context.Context, source kind.PasswordSource) (kind.Secret, error) {
	if source.Secret == nil || (source.Generate && p.publishesTo(*source.Secret)) {
		return "", nil
	}
	value, err := binding.Secret(ctx, p.env.Reader, p.mg.GetNamespace(), *source.Secret)
	switch {
	case source.Generate && errors.Is(err, binding.ErrNoSecret):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%s: %w", source.Field, err)
	case value == "" && !source.Generate:
		return "", kind.Invalid.Errorf("%s: the Secret's key %q is empty", source.Field, source.Secret.Key)
	default:
		return value, nil
	}
}

// publishesTo reports whether sel is the object's own published password, which is an output and no source.
func (p *pass[P, O]) publishesTo(sel common.SecretKeySelector) bool {
	if sel.Key != keyPassword {
		return false
	}
	switch mg := p.mg.(type) {
	case resource.LegacyManaged:
		to := mg.GetWriteConnectionSecretToReference()
		return to != nil && to.Name == sel.Name && to.Namespace == sel.Namespace
	case resource.ModernManaged:
		to := mg.GetWriteConnectionSecretToReference()
		return to != nil && to.Name == sel.Name
	default:
		return false
	}
}
