package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

const keyPassword = xpv2.CredentialsSecretPasswordKey

// attemptTimeout bounds the calls that set a password, issue a key or erase a
// record. It is well below the default Lag, for which other runs wait.
const attemptTimeout = 20 * time.Second

// secrets is what a pass knows of a resource's password or issued secret.
type secrets struct {
	credential.Plan
	// kept is the record as it was read. It is nil for a resource that needs none.
	kept *publish.Kept
	wish credential.Wish
	// kin are the resources with the same password, and bequest is what one of them knows better than this one.
	kin     kind.Kin
	bequest *bequest
	// managed says that the spec asks us to set the password.
	managed bool
	// problem keeps a password from being set, though what is known is still published.
	problem error
	// unread is why the record could not be read. Nothing is published then.
	unread error
	// examined says that the rest is complete.
	examined bool
	// saved says that this pass has stored the Record.
	saved bool
}

func (s secrets) isStored(p credential.Password) bool {
	_, read := s.kept.Find(p.ID)
	return read || s.saved
}

func (s secrets) generated() bool { return s.wish.Generate && s.wish.Supplied == "" }

// due reports whether the record has to be written.
func (s secrets) due() bool { return s.kept != nil && (s.Save || s.kept.Misplaced) }

func (k *typed[P, O]) MakesSecret(mg common.Managed) bool {
	k = k.of(mg)
	return k.issues || (k.def.Password != nil && k.def.Password(*k.own(mg).GetForProvider()).Generate)
}

func (p *pass[P, O]) examineSecrets(ctx context.Context) error {
	var err error
	switch {
	case p.issues:
		err = p.examineIssued(ctx)
	case p.def.Password != nil:
		err = p.examinePassword(ctx)
	}
	if p.secrets.examined = err == nil; p.remote == nil || p.env.Preview || p.found || p.remote.PasswordByCloud {
		return err
	}
	// A secret store that is down must not keep the cloud from being repaired.
	p.secrets.unread = err
	return nil
}

// running reports whether another run's attempt, begun at some time, may still be making calls.
func (p *pass[P, O]) running(began time.Time) bool {
	return !began.IsZero() && p.env.within(p.timing.Lag+time.Second, began.Add(-p.cloud.clockLead())) // Tags cut the time to the second.
}

// cloudTime is the time to leave where other runs read it. Their own clocks may differ from ours.
func (p *pass[P, O]) cloudTime() time.Time { return p.env.now().Add(p.cloud.clockLead()) }

// publish hands on the connection details that the cloud is known to hold.
func (p *pass[P, O]) publish(ctx context.Context) (written []publish.Target, err error) {
	if !p.ours() || !p.secrets.examined || !p.secrets.State.Publishes() {
		return nil, nil
	}
	// Under a mistyped scope this would make an entry that has no password, and that nothing removes.
	if p.secrets.State == credential.Elsewhere && p.secrets.kept.Shared && p.secrets.generated() && p.keptInAnotherStore() {
		return nil, nil
	}
	p.setObserved()
	d := p.details()
	if d == nil {
		return nil, nil
	}
	return p.env.Publisher.Publish(p.confirming(ctx), p.mg, p.owner, d, publish.Guards{
		StillTrue:   func() error { return p.stillAsRead(ctx) },
		SaveTargets: func() error { return p.saveTargets(ctx) },
	})
}

// saveTargets stores the way to a place before anything is written there.
func (p *pass[P, O]) saveTargets(ctx context.Context) error {
	if p.store == nil {
		return nil
	}
	return p.store.SaveTargets(ctx)
}

// stillAsRead keeps a pass that has fallen behind from publishing a secret over a newer one.
func (p *pass[P, O]) stillAsRead(ctx context.Context) error {
	if p.env.Preview {
		return nil
	}
	now, err := p.cloud.Get(ctx, p.id, p.want)
	if errors.Is(err, kind.ErrNotFound) || (err == nil && (now.UID != p.remote.UID || now.Mark.PasswordID != p.remote.Mark.PasswordID)) {
		p.touch()
		return kind.ErrRaced
	}
	return p.classify(err)
}

// details returns the complete connection details, or nil while some are missing.
// A kind that has none gets an empty Secret, as in Crossplane.
func (p *pass[P, O]) details() kind.Details {
	if p.issues && p.secrets.Record.Empty() {
		return nil
	}
	if p.remote.Details == nil && (p.def.Password != nil || !p.remote.Phase.Serves()) {
		return nil
	}
	d := kind.Details{}
	maps.Copy(d, p.secrets.Record.Issued)
	for _, known := range []map[string]string{p.secrets.kin.Details, p.remote.Details} {
		for key, value := range known {
			d[key] = kind.Secret(value)
		}
	}
	if held := p.secrets.Held.Value; held != "" {
		d[keyPassword] = held
	}
	return d
}

// secretKnown says how sure the published secret is.
func (p *pass[P, O]) secretKnown() (c xpv2.Condition, applies bool) {
	c = xpv2.Condition{Type: common.TypeSecretKnown, Status: corev1.ConditionFalse, Reason: common.ReasonLost}
	rotate := fmt.Sprintf("run `trimtab rotate`, or change the annotation %s", common.AnnotationPasswordRevision)
	if p.ours() && p.keptInAnotherStore() {
		rotate = p.giveUpStore()
	}
	switch state := p.secrets.State; {
	case !p.ours():
		return c, false
	case state == credential.Verified:
		c.Status, c.Reason = corev1.ConditionTrue, common.ReasonVerified
	case state == credential.Applying:
		c.Reason = common.ReasonChanging
	case state == credential.InDoubt:
		c.Reason, c.Message = common.ReasonInDoubt, "a change of the password was begun and never confirmed, so the published one may not work until that is finished"
	case state == credential.Unverified:
		c.Reason, c.Message = common.ReasonUnverified, "the published password is unverified, since nothing records that the cloud has it: to set it, "+rotate
	case state.Missing() && p.issues && p.secrets.kept.Shared:
		c.Message = "the secret is not in this store, and the cloud cannot show it again. If the StoreConfig or configRef has changed, change it back; " +
			"else apply this store in the state that made it. Only if those are gone, delete this object, which revokes it, and apply it anew"
	case state.Missing() && p.issues:
		c.Message = "no copy of the secret survives here, and the cloud cannot show it again: it is in the state that made it, if that still exists. " +
			"For a new one, delete this object and apply it anew"
	case !state.Missing() || !p.secrets.generated():
		return c, false
	case p.secrets.Send != nil:
		c.Reason = common.ReasonChanging
	case state != credential.Lost && p.secrets.kept.Shared:
		c.Message = "the password is not in this store: it was set with another scope, another store or none. Change the StoreConfig or configRef back, " +
			"or apply this store in the state that set it. If all of those are gone, generate a new one: " + rotate
	case state == credential.Overtaken:
		c.Message = "another state has rotated the password since this one set it, so none is published here: " +
			"use that state, or apply what `trimtab export` prints there. A secret store lets states share their passwords"
	case state == credential.Elsewhere:
		c.Message = "another state set the password, so none is published here: it is in that state. If that is gone, generate a new one: " + rotate
	default:
		c.Message = "no copy of the password survives, so none is published: to generate a new one, " + rotate
	}
	return c, true
}

func (p *pass[P, O]) examineIssued(ctx context.Context) error {
	s := &p.secrets
	if p.remote == nil && p.inherited && meta.ExternalCreateIncomplete(p.mg) && !switchedOn(p.mg, common.AnnotationAcknowledge) {
		s.problem = kind.Invalid.Errorf("taken over from another provider, which began a create at %s and never recorded its outcome: "+
			"delete anything that it made then, since that secret is lost, and annotate with %s=true for a new one",
			annotation(p.mg, meta.AnnotationKeyExternalCreatePending), common.AnnotationAcknowledge)
	}
	// Loading also shows, before a create, that the store can be reached.
	kept, err := p.load(ctx, p.keptName(), nil)
	if err != nil {
		return err
	}
	if p.remote == nil {
		return p.examinePublishedKeys(ctx)
	}
	key := credential.Key{Record: kept.Record, Unconfirmed: p.remote.Unconfirmed}
	if kept.Empty() {
		copies, err := p.env.Publisher.Copies(ctx, p.mg, p.owner)
		if err != nil {
			return err
		}
		for _, d := range copies {
			if user := xpv2.CredentialsSecretUserKey; string(d[user]) == p.remote.Details[user] {
				key.Published = d
			}
		}
	}
	s.kept, s.Plan = kept, credential.DecideKey(key)
	return nil
}

// examinePublishedKeys keeps a new key from taking the place of one that is
// alive and in use, as after an edit that no state was there to notice.
func (p *pass[P, O]) examinePublishedKeys(ctx context.Context) error {
	copies, err := p.env.Publisher.Copies(ctx, p.mg, p.owner)
	p.predecessor.leftovers = len(copies) > 0
	for _, d := range copies {
		id := string(d[xpv2.CredentialsSecretUserKey])
		if id == "" || id == p.id || p.contested {
			continue
		}
		switch _, err := p.Read(ctx, p.env, p.mg, p.cloud.location.Region, id); {
		case err == nil:
			p.predecessor.leftovers = false
			p.secrets.problem = kind.Blocked.Errorf("it has published %q, which still exists and is not what the spec describes: "+
				"restore the spec, or delete that first, or publish under another name", id)
		case kind.ClassOf(err).Transient() && !errors.Is(err, kind.ErrNotFound):
			return err
		}
	}
	return err
}

// keepIssued stores a new resource's secret, and then tells the cloud so. Until
// both are done its name stays unrecorded, so that the next pass searches for it.
func (p *pass[P, O]) keepIssued(ctx context.Context, issued kind.Details) error {
	kept, err := p.load(ctx, p.keptName(), nil)
	if err == nil {
		err = p.save(ctx, kept, credential.Record{Issued: issued})
	}
	if err != nil {
		mayBeHalfStored := kept != nil
		if kind.ClassOf(err) == kind.Passing || (mayBeHalfStored && p.eraseUnconfirmed(ctx) != nil) || !p.discardIssued(ctx) {
			if m := p.memory; !kind.ClassOf(err).Transient() {
				m.unstored, m.refusal, m.refusedAt = m.unstored+1, err, p.env.now()
			}
			err = kind.Passing.Errorf("%w", err)
		}
		return fmt.Errorf("store the new secret: %w", err)
	}
	p.memory.unstored = 0
	if err := p.confirmIssued(ctx); err != nil {
		return kind.Passing.Errorf("%w", p.classify(err))
	}
	return nil
}

// restAfterRefusals ends a round in which each secret is issued, refused by the store, and replaced as undelivered.
// No two passes of that round fail in a row, so nothing else would.
func (p *pass[P, O]) restAfterRefusals() error {
	if m := p.memory; m.unstored > 1 && p.env.within(p.timing.backoff(kind.Invalid, 1), m.refusedAt) {
		return kind.Invalid.Errorf("store the new secret: %w", m.refusal)
	}
	return nil
}

// eraseUnconfirmed clears whatever a store has taken of an unconfirmed key's record.
// It comes before the key's deletion, after which nothing leads to that record.
func (p *pass[P, O]) eraseUnconfirmed(ctx context.Context) error {
	if err := p.eraseKeyRecord(ctx, p.env, p.mg, p.cloud.location, p.id); err != nil && !publish.Unusable(err) {
		return fmt.Errorf("erase the record of %s: %w", p.id, err)
	}
	return nil
}

// discardIssued deletes a new resource whose secret a store has refused, and reports whether it is gone.
func (p *pass[P, O]) discardIssued(ctx context.Context) bool {
	made, err := p.cloud.Get(ctx, p.id, p.want)
	if err == nil {
		_, err = p.cloud.Delete(ctx, p.request(), made)
	}
	return err == nil
}

// confirmIssued first erases the records of the keys that this one replaces, since no later pass looks for them.
func (p *pass[P, O]) confirmIssued(ctx context.Context) error {
	_ = p.eraseIssued(ctx, p.env, p.mg, p.cloud.location, p.id) // Those secrets open nothing any more, so a failure loses nothing.
	return p.cloud.Client.(kind.Issuer[P]).Confirm(ctx, p.request())
}

// undelivered reports whether the resource's secret was lost with the answer to its create.
func (p *pass[P, O]) undelivered() bool { return p.secrets.State == credential.Undelivered }

// scrub removes any password that the cloud has quoted back in an error.
func (s secrets) scrub(err error) error {
	if err == nil || s.Send == nil || !strings.Contains(err.Error(), string(s.Send.Value)) {
		return err
	}
	return kind.VerdictOf(err).Errorf("%s", strings.ReplaceAll(err.Error(), string(s.Send.Value), kind.Redacted))
}

// waitsFor names what has to end before the secret can be changed or trusted.
func (s secrets) waitsFor() string {
	switch {
	case s.State == credential.Applying && (s.managed || s.kinApplying()):
		return "the cloud is applying the new password"
	case s.Wait:
		return "waiting for another run's change of the password to end or time out"
	default:
		return ""
	}
}
