package ram

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// shareCall is one step of an update.
type shareCall struct {
	aws.Call
	// waits, if set, says why this call and the later ones are left to another pass.
	waits error
	// mayBeEarly says that AWS can refuse the call until an association has ended,
	// which holds up no other call but one that is last.
	mayBeEarly, last bool
}

func shareSteps(want shareSpec, have shareRemote, delta kind.Delta[shareSpec], _ bool) []kind.Step {
	var steps []kind.Step
	for _, call := range (shareClient{}).calls(shareRequest{ID: have.ID, Want: want}, have, delta) {
		steps = append(steps, call.Step)
	}
	return steps
}

func (c shareClient) Update(ctx context.Context, r shareRequest, have shareRemote, delta kind.Delta[shareSpec]) (kind.Result, error) {
	var tooEarly error
	for _, call := range c.calls(r, have, delta) {
		if call.waits != nil || (call.last && tooEarly != nil) {
			return kind.Result{}, cmp.Or(tooEarly, call.waits)
		}
		switch err := call.Send(ctx); {
		case call.mayBeEarly && aws.HasCode(err, codeWrongState):
			tooEarly = err
		case err != nil:
			return kind.Result{}, err
		}
	}
	return kind.Result{}, tooEarly
}

// calls lists what delta needs, without calling AWS. It revokes first, so that
// nothing that goes wrong with the rest keeps access open, and sets permissions
// before it grants, so that nobody gets the old ones for a moment.
func (c shareClient) calls(r shareRequest, have shareRemote, delta kind.Delta[shareSpec]) []shareCall {
	leaving := withDeparting(delta.Remove, have.Status)
	remove, lastSources := splitLastSources(delta.Remove, have.Status)
	settled, inFlight := splitInFlight(remove, have.Status)
	set := delta.Set

	var calls []shareCall
	add := func(needed bool, call shareCall) {
		if needed {
			calls = append(calls, call)
		}
	}
	withdraw := func(step string, s shareSpec) aws.Call {
		return aws.NewCall("withdraw "+someOf(entities(s)), func(ctx context.Context) error {
			return c.disassociate(ctx, have.ID, stepToken(r.Token, step), s)
		})
	}
	add(hasEntities(settled), shareCall{Call: withdraw("settled", settled)})
	add(hasEntities(inFlight), shareCall{Call: withdraw("in flight", inFlight), mayBeEarly: true})
	add(set.Name != "" || set.AllowExternalPrincipals != nil, shareCall{Call: aws.NewCall("change the settings", func(ctx context.Context) error {
		return c.updateSettings(ctx, have.ID, r.Token, set)
	})})
	for _, call := range c.tagger(have.ID).Calls(set.Tags, delta.Remove.Tags) {
		calls = append(calls, shareCall{Call: call})
	}
	add(len(set.PermissionARNs)+len(delta.Remove.PermissionARNs) > 0, shareCall{Call: aws.NewCall("change the permissions", func(ctx context.Context) error {
		return c.updatePermissions(ctx, r, have.ID, delta)
	})})

	grant := shareCall{Call: aws.NewCall("add "+someOf(entities(set)), func(ctx context.Context) error { return c.associate(ctx, r, have, set) })}
	if names := wouldGain(leaving, set); len(names) > 0 {
		grant.waits = kind.NotYet.Errorf("nothing is added until AWS has withdrawn %s", someOf(names))
	}
	add(hasEntities(set), grant)

	sources := shareCall{Call: withdraw("last sources", shareSpec{Sources: lastSources}), last: true}
	if len(r.Want.Sources) > 0 || len(leaving.Principals) > 0 {
		sources.waits = kind.NotYet.Errorf("the sources %s are withdrawn once AWS has made the other changes", someOf(lastSources))
	}
	add(len(lastSources) > 0, sources)
	return calls
}

func entities(s shareSpec) []string { return slices.Concat(s.Principals, s.ResourceARNs, s.Sources) }

func hasEntities(s shareSpec) bool { return len(s.Principals)+len(s.ResourceARNs)+len(s.Sources) > 0 }

// withDeparting adds the principals and resources that AWS is withdrawing already.
func withDeparting(remove shareSpec, status shareStatus) shareSpec {
	const departing = types.ResourceShareAssociationStatusDisassociating
	return shareSpec{
		Principals:   slices.Concat(remove.Principals, inStatus(status.Principals, departing)),
		ResourceARNs: slices.Concat(remove.ResourceARNs, inStatus(status.Resources, departing)),
	}
}

func inStatus(all []v1alpha1.Association, status types.ResourceShareAssociationStatus) (ids []string) {
	for _, a := range all {
		if a.Status == string(status) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// wouldGain returns what has to be gone before adding. Both steps are
// asynchronous, and must not join a principal and a resource that no spec has had together.
func wouldGain(leaving, adding shareSpec) (names []string) {
	if len(adding.ResourceARNs) > 0 {
		names = leaving.Principals
	}
	if len(adding.Principals) > 0 {
		names = slices.Concat(names, leaving.ResourceARNs)
	}
	return distinct(names)
}

// splitLastSources sets the sources apart if none would be left in force, which
// AWS refuses while the share has a service principal.
func splitLastSources(remove shareSpec, status shareStatus) (rest shareSpec, last []string) {
	if within(inStatus(status.Sources, types.ResourceShareAssociationStatusAssociated), remove.Sources) {
		last, remove.Sources = remove.Sources, nil
	}
	return remove, last
}

// splitInFlight sets apart the entities that AWS is still working on. An
// invitation is not among them: it can be withdrawn at any time.
func splitInFlight(remove shareSpec, status shareStatus) (settled, inFlight shareSpec) {
	split := func(ids []string, states []v1alpha1.Association) (settled, inFlight []string) {
		removed := setOf(ids)
		for _, a := range states {
			switch {
			case !removed[a.ID]:
			case a.Status == string(types.ResourceShareAssociationStatusAssociated), a.InvitationPending:
				settled = append(settled, a.ID)
			default:
				inFlight = append(inFlight, a.ID)
			}
		}
		return settled, inFlight
	}
	settled.Principals, inFlight.Principals = split(remove.Principals, status.Principals)
	settled.ResourceARNs, inFlight.ResourceARNs = split(remove.ResourceARNs, status.Resources)
	settled.Sources, inFlight.Sources = split(remove.Sources, status.Sources)
	return settled, inFlight
}

func (c shareClient) associate(ctx context.Context, r shareRequest, have shareRemote, add shareSpec) error {
	_, err := c.api.AssociateResourceShare(ctx, &ram.AssociateResourceShareInput{
		ResourceShareArn: &have.ID, ClientToken: stepToken(r.Token, "associate"),
		Principals: distinct(add.Principals), ResourceArns: distinct(add.ResourceARNs), Sources: distinct(add.Sources),
	})
	return aws.Wrap(err, "add to the share")
}

func (c shareClient) disassociate(ctx context.Context, arn string, token *string, s shareSpec) error {
	_, err := c.api.DisassociateResourceShare(ctx, &ram.DisassociateResourceShareInput{
		ResourceShareArn: &arn, ClientToken: token, Principals: s.Principals, ResourceArns: s.ResourceARNs, Sources: s.Sources,
	})
	return aws.Wrap(err, "withdraw %s", someOf(entities(s)))
}

func (c shareClient) updateSettings(ctx context.Context, arn, token string, set shareSpec) error {
	in := &ram.UpdateResourceShareInput{ResourceShareArn: &arn, ClientToken: stepToken(token, "settings"), AllowExternalPrincipals: set.AllowExternalPrincipals}
	if set.Name != "" {
		in.Name = &set.Name
	}
	if _, err := c.api.UpdateResourceShare(ctx, in); err != nil {
		return fmt.Errorf("update the share: %w", err)
	}
	return nil
}

func (c shareClient) tagger(arn string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := c.api.TagResource(ctx, &ram.TagResourceInput{ResourceShareArn: &arn, Tags: tagType.List(tags)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := c.api.UntagResource(ctx, &ram.UntagResourceInput{ResourceShareArn: &arn, TagKeys: keys})
			return err
		},
	}
}
