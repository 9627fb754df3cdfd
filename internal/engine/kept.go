package engine

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// The keys of a kept password. The one before it has the same keys behind previousPrefix.
const (
	keyPassword    = xpv2.CredentialsSecretPasswordKey
	keyID          = "id"
	keyRevision    = "revision"
	keyUnverified  = "unverified"
	keyGiven       = "given"
	previousPrefix = "previous."
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// keptName names the record of one cloud resource. It does not depend on the
// object, so that the record outlives an orphaning, a restore or a rename.
func keptName(kindName string, at kind.Location, id string) string {
	id = strings.ToLower(id)
	readable := notInName.ReplaceAllString(fmt.Sprintf("%.150s", id)+"-"+kind.Fingerprint(at.String(), id), "-")
	return "trimtab." + strings.ToLower(kindName) + "." + strings.Trim(readable, "-")
}

func (p *pass[P, O]) keptName() string { return keptName(p.info.MarkedAs, p.cloud.location, p.id) }

func (p *pass[P, O]) load(ctx context.Context) (kind.Details, error) {
	keeper, err := p.env.Publisher.Keeper(ctx, p.mg, p.owner)
	if err != nil {
		return nil, err
	}
	return keeper.Load(ctx, p.keptName())
}

func (p *pass[P, O]) save(ctx context.Context, name string, d kind.Details) error {
	keeper, err := p.env.Publisher.Keeper(ctx, p.mg, p.owner)
	if err != nil {
		return err
	}
	return keeper.Save(ctx, name, d)
}

func (p *pass[P, O]) loadPasswords(ctx context.Context) (*decide.Passwords, error) {
	d, err := p.load(ctx)
	if err != nil {
		return nil, err
	}
	return decodePasswords(d), nil
}

func decodePasswords(d kind.Details) *decide.Passwords {
	if d[keyPassword] == "" {
		return nil
	}
	stored := &decide.Passwords{Current: decodePassword(d, "")}
	if _, has := d[previousPrefix+keyID]; has {
		stored.Previous = new(decodePassword(d, previousPrefix))
	}
	return stored
}

func decodePassword(d kind.Details, prefix string) decide.Password {
	return decide.Password{
		ID: string(d[prefix+keyID]), Value: d[prefix+keyPassword],
		Revision: string(d[prefix+keyRevision]), Unverified: d[prefix+keyUnverified] != "", Given: d[prefix+keyGiven] != "",
	}
}

func encodePassword(p decide.Password, prefix string) kind.Details {
	d := kind.Details{prefix + keyID: kind.Secret(p.ID), prefix + keyPassword: p.Value, prefix + keyRevision: kind.Secret(p.Revision)}
	if p.Unverified {
		d[prefix+keyUnverified] = "true"
	}
	if p.Given {
		d[prefix+keyGiven] = "true"
	}
	return d
}

// keepSecrets stores a password before it is used, and a secret that is only published so far.
func (p *pass[P, O]) keepSecrets(ctx context.Context) error {
	if p.secrets.onlyPublishedCopy && !p.policy.OnlyObserves() {
		// What is published goes with the object, even if the resource stays.
		return p.save(ctx, p.keptName(), p.secrets.issued)
	}
	return p.storePassword(ctx)
}

func (p *pass[P, O]) storePassword(ctx context.Context) error {
	plan := p.secrets.plan
	sending := p.decision.Action == decide.Create || p.decision.Action == decide.Update
	if plan.Store == nil || p.policy.OnlyObserves() || (plan.Send != nil && !sending) {
		return nil
	}
	d := encodePassword(plan.Store.Current, "")
	if plan.Store.Previous != nil {
		maps.Copy(d, encodePassword(*plan.Store.Previous, previousPrefix))
	}
	if err := p.save(ctx, p.keptName(), d); err != nil {
		return fmt.Errorf("store the password before using it: %w", err)
	}
	return nil
}

// keepForSnapshot files the password under the final snapshot's name, since a
// restore of that snapshot starts with it.
func (p *pass[P, O]) keepForSnapshot(ctx context.Context, snapshot string) error {
	if p.def.Password == nil || (!p.hasOurPassword() && !p.def.Password(p.want).Generate) {
		return nil
	}
	d, err := p.load(ctx)
	if err != nil || !mayBeOnlyCopy(d, p.def.Password(p.want)) {
		return err
	}
	return p.save(ctx, keptName("snapshot", p.cloud.location, snapshot), d)
}

// mayBeOnlyCopy goes by the record too, since the spec may have changed its source after the last password was set.
func mayBeOnlyCopy(record kind.Details, source kind.PasswordSource) bool {
	stored := decodePasswords(record)
	return stored != nil && (source.Secret == nil || source.Generate || !stored.Given())
}

// publish hands on the connection details that the cloud is known to hold.
func (p *pass[P, O]) publish(ctx context.Context) (written []publish.Target, err error) {
	if !p.ours() || !p.secrets.examined || p.secrets.lost {
		return nil, nil
	}
	p.setObserved()
	return p.env.Publisher.Publish(ctx, p.mg, p.owner, p.details())
}

// details returns the complete connection details, or nil while some are missing.
// A kind that has none gets an empty Secret, as in Crossplane.
func (p *pass[P, O]) details() kind.Details {
	if p.def.IssuesSecret && p.secrets.issued == nil {
		return nil
	}
	if p.remote.Details == nil && (p.def.Password != nil || !p.remote.Phase.Serves()) {
		return nil
	}
	d := kind.Details{}
	maps.Copy(d, p.secrets.issued)
	for key, value := range p.remote.Details {
		d[key] = kind.Secret(value)
	}
	if held := p.secrets.plan.Held.Value; held != "" {
		d[keyPassword] = held
	}
	return d
}

// forget cleans up after a resource that is gone, stays behind, or was never ours.
func (p *pass[P, O]) forget(ctx context.Context) error {
	if p.cloud.Client != nil {
		p.lists().Forget(p.query())
	}
	// A database that vanished without our delete may have left a snapshot that we do not know.
	vanished := p.everCreated() && (p.report.Write == nil || p.report.Write.Action != string(decide.Delete))
	stays := p.remote != nil || !p.policy.Delete
	return p.letGo(ctx, p.env, p.mg, stays, stays || vanished)
}

// letGo unpublishes, and removes the kept record unless it may be the only
// copy of a secret that still opens something.
func (k *typed[P, O]) letGo(ctx context.Context, env *Env, mg common.Managed, stays, mayBeNeeded bool) error {
	owner := k.owner(env, mg)
	if err := env.Publisher.Unpublish(ctx, mg, owner, stays); err != nil {
		return err
	}
	if Claim(mg) == "" || (k.def.Password == nil && (stays || !k.def.IssuesSecret)) {
		return nil
	}
	keeper, err := env.Publisher.Keeper(ctx, mg, owner)
	if err != nil {
		return err
	}
	name := keptName(k.info.MarkedAs, recordedLocation(mg), meta.GetExternalName(mg))
	if k.def.Password != nil && mayBeNeeded {
		// A record that cannot be read stays: letting go must not depend on its store.
		if record, err := keeper.Load(ctx, name); err != nil || record == nil || mayBeOnlyCopy(record, k.def.Password(*k.own(mg).GetForProvider())) {
			return nil //nolint:nilerr // See above.
		}
	}
	return keeper.Remove(ctx, name)
}
