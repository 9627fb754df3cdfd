package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// namedUsers is how many of an object's users a message names.
const namedUsers = 10

// veto returns what forbids the decided write: the kind's own checks, the mark,
// and other objects. A preview also checks a write that has to wait its turn.
func (p *pass[P, O]) veto(ctx context.Context) error {
	action := p.decision.Action
	later := p.env.Preview && action == decide.Wait && p.ours() && p.remote.Phase != kind.Deleting
	switch {
	case p.deleting && p.policy.Delete && (action == decide.Delete || later):
		if err := p.vetoDelete(ctx); err != nil {
			return err
		}
		return p.guard(ctx)
	case p.secrets.problem != nil && action != decide.Blocked:
		return p.secrets.problem
	case p.secrets.unread != nil && action == decide.None:
		return p.secrets.unread
	case action == decide.Create:
		if err := p.restAfterRefusals(); err != nil {
			return err
		}
		return p.vetoCreate(ctx)
	case (action == decide.Update || later) && len(p.comparison.Changes) > 0:
		return p.vetoUpdate()
	default:
		return nil
	}
}

func (p *pass[P, O]) vetoCreate(ctx context.Context) error {
	if err := cmp.Or(p.vetoReplacement(ctx), p.awaitNamed(ctx)); err != nil || p.def.CheckCreate == nil {
		return err
	}
	return p.unlessUnknown(p.def.CheckCreate(p.want))
}

func (p *pass[P, O]) vetoUpdate() error {
	if err := p.checkRoomForPassword(); err != nil || p.def.CheckUpdate == nil {
		return err
	}
	return p.unlessUnknown(p.def.CheckUpdate(p.want, *p.remote, p.comparison.Delta))
}

// unlessUnknown drops a check's complaint that something is missing while
// references have yet to supply their values.
func (p *pass[P, O]) unlessUnknown(err error) error {
	if len(p.unknown) > 0 && kind.ClassOf(err) == kind.Blocked {
		return nil
	}
	return kind.Invalid.Wrap(err)
}

func (p *pass[P, O]) vetoDelete(ctx context.Context) error {
	if err := p.markForbidsDeletion(); err != nil {
		return err
	}
	if p.def.CheckDelete != nil {
		if err := p.def.CheckDelete(p.want, *p.remote); err != nil {
			return kind.Invalid.Wrap(err)
		}
	}
	p.foreseeRemains(ctx)
	if p.def.DeleteOutages != nil {
		p.outages = p.def.DeleteOutages(p.want, *p.remote)
	}
	if err := cmp.Or(p.listMembers(ctx), p.leaveGroup(ctx)); err != nil || p.env.Neighbours == nil {
		return err
	}
	users, err := p.env.Neighbours.Dependants(ctx, p.mg)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return kind.Awaiting(kind.Blocked.Errorf("the deletion waits, since it is still used by %s", strings.Join(users[:min(len(users), namedUsers)], ", ")))
	}
	return p.env.Publisher.InUse(ctx, p.mg)
}

// markForbidsDeletion protects a resource from an object that is out of date,
// such as one in an old copy of the state.
func (p *pass[P, O]) markForbidsDeletion() error {
	mark, set := p.remote.Mark, p.mg.GetLabels()[common.LabelSet]
	switch {
	case mark.Owner != p.owner || p.def.FixedMark:
		return nil
	case mark.Orphan && !mark.Needed && !p.report.MarkedToKeep:
		return kind.Invalid.Errorf("the resource's mark says to keep it, which this object never chose: " +
			"to delete it, apply the object again first; to keep it, give the object a policy that orphans")
	case mark.Snapshot && p.destroysData() && !p.report.MarkedToSnapshot:
		return kind.Invalid.Errorf("the resource's mark says to take a final snapshot, which this object never chose: " +
			"apply the object first, with the choice that you mean")
	case p.destroysData() && p.madeAnewUnseen():
		return kind.Invalid.Errorf("the resource was made anew since this object last saw it, and its data would be destroyed: apply the object first")
	case mark.Set != "" && set != "" && mark.Set != set:
		return kind.Invalid.Errorf("the resource's mark says that it has moved from set %q to %q: give this object a policy that orphans", set, mark.Set)
	}
	return nil
}

// madeAnewUnseen reports whether a command's object stands for an earlier resource of this name.
func (p *pass[P, O]) madeAnewUnseen() bool {
	_, commanded := p.permit()
	ownWrite := p.report.Write != nil && p.report.Write.Action != string(decide.Update)
	return (commanded || p.env.Preview) && !ownWrite && p.report.ResourceID != "" && p.remote.UID != "" && p.remote.UID != p.report.ResourceID
}

// listMembers tells a plan what would hold up a group's deletion.
func (p *pass[P, O]) listMembers(ctx context.Context) (err error) {
	if parent, is := p.cloud.Client.(kind.Parent[P, O]); is && p.env.Preview {
		p.members, err = parent.Members(ctx, p.want, *p.remote)
	}
	return p.classify(err)
}

// leaveGroup works out what a member's deletion does to its group.
func (p *pass[P, O]) leaveGroup(ctx context.Context) error {
	member, is := p.cloud.Client.(kind.Member[P, O])
	if !is {
		return nil
	}
	group, err := member.Group(ctx, *p.remote)
	if errors.Is(err, kind.ErrNotFound) {
		return nil
	} else if err != nil {
		return p.classify(err)
	}
	// Two states can each adopt an unmarked member. Its group's mark then says whose it is.
	if theirs := group.Owner.Installation; theirs != "" && theirs != p.owner.Installation && !p.remote.Mark.Marked() && !switchedOn(p.mg, common.AnnotationTakeOwnership) {
		return kind.Invalid.Errorf("it has no mark, and its %s belongs to %s: give this object a policy that orphans, or annotate it with %s=true",
			group.Noun, group.Owner, common.AnnotationTakeOwnership)
	}
	departure := decide.Departure{ID: p.id, Group: group, Planned: p.env.Preview}
	members, err := p.leaving(ctx, p.info)
	if err != nil {
		return err
	}
	departure.Leaving = members[p.cloud.location]
	if group.Protected {
		if departure.Following, err = p.following(ctx); err != nil {
			return err
		}
	}
	departure.Joining = p.env.Neighbours != nil && p.env.Neighbours.Joining(p.info, p.cloud.location, group.ID)
	if group.Source != "" || len(group.Replicas) > 0 {
		groups, err := p.leaving(ctx, p.targets[group.Kind].Info())
		if err != nil {
			return err
		}
		goes := func(at kind.Location, id string) bool {
			return slices.ContainsFunc(groups[at], func(other string) bool { return strings.EqualFold(other, id) })
		}
		departure.GroupLeaves = goes(p.cloud.location, group.ID)
		for _, replica := range group.Replicas {
			if !goes(replica.In, replica.ID) {
				departure.StayingReplicas = append(departure.StayingReplicas, replica.Name)
			}
		}
	}
	p.outages, err = decide.Leave(departure)
	return err
}

// following names the members that this object's plan deletes too. A command gives
// each its permit before it deletes the first, so these are known in time.
func (p *pass[P, O]) following(ctx context.Context) (ids []string, _ error) {
	if p.def.MemberOf == nil {
		return nil, nil
	}
	fellows, err := p.fellows(ctx)
	for _, f := range fellows {
		if f.Follows {
			ids = append(ids, f.ID)
		}
	}
	return ids, err
}

// leaving returns, by location, the ids of the resources of a kind that objects are deleting.
func (p *pass[P, O]) leaving(ctx context.Context, k Info) (map[kind.Location][]string, error) {
	if p.env.Neighbours == nil {
		return nil, nil
	}
	objects, err := p.env.Neighbours.Leaving(ctx, k)
	ids := map[kind.Location][]string{}
	for _, o := range objects {
		if at := recordedLocation(o); !Paused(o) && PolicyOf(o).Delete {
			ids[at] = append(ids[at], meta.GetExternalName(o))
		}
	}
	return ids, err
}

// promotes reports whether the deletion begins with the promotion of the member's group.
func (p *pass[P, O]) promotes() bool {
	return slices.ContainsFunc(p.outages, func(o kind.Outage) bool { return o.Key == decide.OutagePromotion })
}
