package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Introduce lets each kind read the resources of the others that its Ties name.
func Introduce(kinds []Kind) []Kind {
	targets := map[kschema.GroupKind]tieTarget{}
	for _, k := range kinds {
		target, _ := k.(tieTarget) // Only NewKind makes a Kind.
		targets[k.Info().Cluster.GroupKind()] = target
		target.meet(targets)
	}
	return kinds
}

// tieTarget is a kind at the far end of a tie, with its types hidden.
type tieTarget interface {
	Info() Info
	New(namespaced bool) common.Managed
	meet(targets map[kschema.GroupKind]tieTarget)
	party(env *Env, mg common.Managed) decide.Party
	keptAs() string
	// find reads the resource with the asker's credentials.
	find(ctx context.Context, env *Env, asker common.Managed, t kind.Tie) (tied, error)
	ownersOf(ctx context.Context, env *Env, r tied) ([]decide.Party, error)
}

func (k *typed[P, O]) meet(targets map[kschema.GroupKind]tieTarget) { k.targets = targets }

// tied is what ownership needs to know of a resource.
type tied struct {
	at      kind.Location
	id, uid string
	exists  bool
	mark    kind.Mark
}

func tiedOf[P, O any](at kind.Location, id string, r *kind.Remote[P, O]) tied {
	if r == nil {
		return tied{at: at, id: id}
	}
	return tied{at: at, id: r.ID, uid: r.UID, exists: true, mark: r.Mark}
}

// Unowned is a tie to a resource that has no owner yet. Another object of the same plan may become that.
type Unowned struct {
	Tie kind.Tie
	// ID and Location are the resource's own.
	ID       string
	Location kind.Location
}

// keepApart refuses a write that would reach into another owner's resources. A
// pass that writes nothing reads nothing for this.
func (p *pass[P, O]) keepApart(ctx context.Context) error {
	if p.env.Preview && p.marked && p.asker().Confined(kind.AddsTo) {
		p.sight(p.env, tiedOf(p.cloud.location, p.id, p.remote))
	}
	action := p.decision.Action
	// A pass on a row of a list is made again, with a direct read, before it writes.
	due := (action == decide.Create || action == decide.Update) && !p.listed
	if p.env.Preview {
		due = action != decide.None && action != decide.Blocked
	}
	if !due || p.deleting || p.work != nil || p.def.Ties == nil || (p.remote != nil && !p.policy.Update) {
		return nil
	}
	return p.checkTies(ctx, p.asker(), p.def.Ties(p.want, p.remote, p.comparison.Delta))
}

// asker is the object as one side of a tie. With no stored state, only the mark may know its set.
func (p *pass[P, O]) asker() decide.Party {
	asker := p.party(p.env, p.mg)
	asker.Set = cmp.Or(asker.Set, p.mark.Set)
	return asker
}

func (p *pass[P, O]) checkTies(ctx context.Context, asker decide.Party, ties []kind.Tie) error {
	own := p.cloud.location
	for _, t := range ties {
		// Another account decides by its own policies what this one may do there.
		elsewhere := t.In.Account != "" && t.In.Account != own.Account
		if t.ID == "" || strings.Contains(t.ID, binding.Unknown) || elsewhere || !asker.Confined(t.Relation) {
			continue
		}
		t.In.Region = cmp.Or(t.In.Region, own.Region)
		if err := p.checkTie(ctx, asker, t); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass[P, O]) checkTie(ctx context.Context, asker decide.Party, t kind.Tie) error {
	target := p.targets[t.Kind]
	r, err := target.find(ctx, p.env, p.mg, t)
	if err != nil {
		return fmt.Errorf("%s: find out who owns %q: %w", t.Field, t.ID, err)
	}
	owners, err := target.ownersOf(ctx, p.env, r)
	switch {
	case err != nil:
		return err
	case len(owners) > 0:
		return decide.Reach(asker, t, owners...)
	case p.env.Preview:
		p.unowned = append(p.unowned, Unowned{Tie: t, ID: r.id, Location: r.at})
	case !r.exists && t.Relation == kind.AddsTo && t.Through == "" && p.mg.GetNamespace() != "":
		// Another namespace could make it between this read and the write.
		return kind.Awaiting(kind.Blocked.Errorf("%s: waiting for %q, which does not exist", t.Field, t.ID))
	}
	return nil
}

func (k *typed[P, O]) find(ctx context.Context, env *Env, asker common.Managed, t kind.Tie) (tied, error) {
	origin := kind.Origin{ID: t.ID}
	if t.Through != "" {
		cloud, err := k.connect(ctx, env, asker, t.In.Region)
		if err == nil {
			origin, err = cloud.Client.(kind.Tracer).Trace(ctx, t.Through, t.ID)
		}
		if errors.Is(err, kind.ErrNotFound) {
			return tied{}, nil
		} else if err != nil {
			return tied{}, k.classify(err)
		}
	}
	r, err := k.readTied(ctx, env, asker, cmp.Or(origin.Region, t.In.Region), origin.ID)
	if t.Through != "" && (!r.exists || (origin.UID != "" && origin.UID != r.uid)) {
		// The origin is gone, and whatever has its name now says nothing of it.
		return tied{mark: origin.Mark}, k.classify(err)
	}
	if !r.mark.Marked() {
		r.mark = origin.Mark
	}
	return r, k.classify(err)
}

func (k *typed[P, O]) readTied(ctx context.Context, env *Env, asker common.Managed, region, id string) (tied, error) {
	if !k.info.Regional {
		region = ""
	}
	cloud, err := k.connect(ctx, env, asker, region)
	if err != nil || id == "" {
		return tied{}, err
	}
	if r, seen := kind.Peer[tied](env.peersIn(cloud.location), k.sightKey(id)); seen {
		return r, nil
	}
	r := tied{at: cloud.location, id: id}
	if remote, err := cloud.Get(ctx, id, *new(P)); err == nil {
		r = tiedOf(cloud.location, id, &remote)
	} else if !errors.Is(err, kind.ErrNotFound) {
		return tied{}, err
	}
	if env.Preview {
		k.sight(env, r)
	}
	return r, nil
}

// sight keeps what a preview has read, so that a plan reads a resource once, however many ties lead to it.
func (k *typed[P, O]) sight(env *Env, r tied) { kind.AddPeer(env.peersIn(r.at), k.sightKey(r.id), r) }

func (k *typed[P, O]) sightKey(id string) string { return k.info.MarkedAs + "/" + strings.ToLower(id) }

// ownersOf goes by the mark. Where there is none, or it can never be rewritten,
// the objects here that manage the resource come first.
func (k *typed[P, O]) ownersOf(ctx context.Context, env *Env, r tied) (owners []decide.Party, err error) {
	if r.exists && (!r.mark.Marked() || k.def.FixedMark) && env.Neighbours != nil {
		claimants, err := env.Neighbours.Claimants(ctx, k.info, claimOn(r.at.String(), r.id))
		if err != nil {
			return nil, err
		}
		for _, mg := range claimants {
			if manages(mg, r.id) {
				owners = append(owners, k.party(env, mg))
			}
		}
	}
	if len(owners) > 0 || !r.mark.Marked() {
		return owners, nil
	}
	owner, err := k.markedOwner(ctx, env, r.mark)
	return []decide.Party{owner}, err
}

// markedOwner prefers the owner's object, if that is here, to what it last wrote
// into the mark: one apply may both give a permission and use it.
func (k *typed[P, O]) markedOwner(ctx context.Context, env *Env, m kind.Mark) (decide.Party, error) {
	kindName, namespace, name := m.Split()
	mg := k.sibling(func(i Info) bool { return i.MarkedAs == kindName }).New(namespace != "")
	switch err := env.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, mg); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apimeta.IsNoMatchError(err):
	case err != nil:
		return decide.Party{}, fmt.Errorf("read %s: %w", m.Object, err)
	case k.owner(env, mg) == m.Owner:
		owner := k.party(env, mg)
		owner.Set = cmp.Or(owner.Set, m.Set)
		return owner, nil
	}
	return decide.PartyOf(m), nil
}

// manages goes by the status, which only the controller writes.
func manages(mg common.Managed, id string) bool {
	return id != "" && strings.EqualFold(mg.GetStatus().Trimtab.ExternalName, id)
}

// checkAdoption keeps a namespace from adopting a resource that is part of another
// owner's, such as a member, a key or a snapshot. It reports whether that owner allows it.
func (p *pass[P, O]) checkAdoption(ctx context.Context) (invited bool, refusal, err error) {
	_, theirs, _ := p.remote.Mark.Split()
	if ours := p.mg.GetNamespace(); ours == "" || ours == theirs || p.def.Ties == nil || manages(p.mg, p.id) {
		return false, nil, nil
	}
	// The ties are those that the resource has, whatever the spec says.
	ties := slices.DeleteFunc(p.def.Ties(p.remote.Have, nil, kind.Delta[P]{}), func(t kind.Tie) bool { return t.Relation != kind.AddsTo && !p.def.LeftByOthers })
	if err = p.checkTies(ctx, decide.Party{Owner: p.owner}, ties); kind.ClassOf(err) == kind.Invalid {
		return false, err, nil
	}
	return err == nil && p.remote.Mark.Marked(), nil, err
}
