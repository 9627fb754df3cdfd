package rds

import (
	"cmp"
	"context"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// memberSettings returns the fields that a member sets for itself.
func memberSettings(p instanceSpec) instanceSpec {
	return memberSchema.Only(withoutUnused(p), func(f schema.Field) bool { return f.Class == schema.Mutable || f.Class == schema.Immutable })
}

// withoutUnused drops the settings of what is switched off, and spells the window as RDS does.
func withoutUnused(p instanceSpec) instanceSpec {
	p.PreferredMaintenanceWindow = spellWindow(p.PreferredMaintenanceWindow)
	if switchedOff(p.EnablePerformanceInsights) {
		p.PerformanceInsightsKMSKeyID, p.PerformanceInsightsRetentionPeriod = nil, nil
	}
	if switchedOff(p.MonitoringInterval) {
		p.MonitoringRoleARN = nil
	}
	return p
}

func createInstanceInput(r kind.Request[instanceSpec]) (*sdk.CreateDBInstanceInput, error) {
	in := &sdk.CreateDBInstanceInput{DBInstanceIdentifier: &r.ID}
	err := transfer(memberSettings(r.Want), in)
	in.Tags = tagType.Marked(r.Want.Tags, r.Mark)
	return in, err
}

func (c instanceClient) Create(ctx context.Context, r kind.Request[instanceSpec]) (kind.Result, error) {
	if !isMember(r.Want) {
		return c.createAlone(ctx, r)
	}
	in, err := createInstanceInput(r)
	if err != nil {
		return kind.Result{}, err
	}
	_, err = c.api.CreateDBInstance(ctx, in)
	switch {
	case aws.HasCode(err, clusterNotFound):
		err = kind.Blocked.Errorf("waiting for the %s %q in %s: %w", clusterNoun, value(in.DBClusterIdentifier), r.Want.Region, err)
	case aws.HasCode(err, parameterGroupNotFound):
		err = waitingFor(err, instanceGroupNoun, in.DBParameterGroupName)
	case aws.HasCode(err, clusterBusy):
		err = c.explainClusterState(ctx, err, value(in.DBClusterIdentifier))
	}
	return instanceNoun.Wrote("create", r.ID, err)
}

// explainClusterState explains a refusal by the cluster's state, which tells whether waiting will help.
func (c instanceClient) explainClusterState(ctx context.Context, refusal error, id string) error {
	parent, err := c.cluster(ctx, id)
	switch {
	case err != nil || parent.Phase == kind.Available:
		return refusal
	case parent.Phase.Passing():
		return kind.NotYet.Errorf("waiting for the %s %q: %s", clusterNoun, id, parent.Message)
	}
	return kind.Blocked.Errorf("waiting for the %s %q: %s", clusterNoun, id, parent.Message)
}

// addInstanceCompanions adds the unchanged fields that RDS takes only together with a changed one.
func addInstanceCompanions(set *instanceSpec, want instanceSpec) {
	if set.MonitoringInterval != nil || set.MonitoringRoleARN != nil {
		set.MonitoringInterval, set.MonitoringRoleARN = want.MonitoringInterval, want.MonitoringRoleARN
	}
	if set.PerformanceInsightsKMSKeyID != nil || set.PerformanceInsightsRetentionPeriod != nil {
		set.EnablePerformanceInsights = want.EnablePerformanceInsights
	}
}

// modifyInstanceInput returns nil if nothing is for ModifyDBInstance to change in a member.
func modifyInstanceInput(r kind.Request[instanceSpec], set instanceSpec) (*sdk.ModifyDBInstanceInput, error) {
	addInstanceCompanions(&set, r.Want)
	in := &sdk.ModifyDBInstanceInput{}
	if err := transfer(memberSettings(set), in); err != nil {
		return nil, err
	}
	// Required in a spec, so they are empty and not absent in a delta.
	in.Engine, in.DBInstanceClass = nil, nonEmpty(in.DBInstanceClass)
	if isZero(*in) {
		return nil, nil
	}
	in.DBInstanceIdentifier, in.ApplyImmediately = &r.ID, r.Want.ApplyImmediately
	return in, nil
}

func instanceSteps(want instanceSpec, have instance, delta kind.Delta[instanceSpec], _ bool) []kind.Step {
	return instanceClient{}.calls(kind.Request[instanceSpec]{ID: have.ID, Want: want}, have, delta).steps()
}

func (c instanceClient) Update(ctx context.Context, r kind.Request[instanceSpec], have instance, delta kind.Delta[instanceSpec]) (kind.Result, error) {
	if have.Status.DBClusterIdentifier == "" {
		return c.aloneCalls(r, have, delta).send(ctx, instanceNoun, r.ID)
	}
	// The other changes do not wait with the group: an upgrade may need the new class first.
	postponed := c.whyGroupWaits(ctx, have, delta.Set.DBParameterGroupName)
	if postponed != nil {
		delta.Set.DBParameterGroupName = nil
	}
	u := c.calls(r, have, delta)
	u.postponed = cmp.Or(u.postponed, postponed)
	return u.send(ctx, instanceNoun, r.ID)
}

// calls lists what delta needs, without calling RDS.
func (c instanceClient) calls(r kind.Request[instanceSpec], have instance, delta kind.Delta[instanceSpec]) update {
	u := update{tags: c.tagger(have.Status.DBInstanceARN).Calls(delta.Set.Tags, delta.Remove.Tags)}
	in, err := modifyInstanceInput(r, delta.Set)
	if in == nil {
		u.postponed = err
		return u
	}
	modify := aws.NewCall(modifySummary(memberSchema, delta.Set, false), func(ctx context.Context) error {
		_, err := c.api.ModifyDBInstance(ctx, in)
		switch {
		case aws.HasCode(err, parameterGroupNotFound):
			return waitingFor(err, instanceGroupNoun, in.DBParameterGroupName)
		case aws.HasCode(err, clusterBusy):
			return c.explainClusterState(ctx, err, have.Status.DBClusterIdentifier)
		}
		return err
	})
	if value(in.ApplyImmediately) {
		modify.Outages = releasedBy(in, have)
	}
	u.changes = []aws.Call{modify}
	return u
}

// whyGroupWaits says why a member cannot move to a parameter group of another major
// version. One commit may move the cluster's version and its members' groups.
func (c instanceClient) whyGroupWaits(ctx context.Context, have instance, name *string) error {
	if name == nil {
		return nil
	}
	// If the group cannot be read, its family is "", and ModifyDBInstance reports any problem.
	group, _ := aws.One(instanceGroupNoun, *name, instanceGroups(c.service).describe(ctx, name))
	engine, running := have.Have.Engine, have.Status.EngineVersion
	major, ofEngine := strings.CutPrefix(group.family, engine)
	switch step := parseVersion(engine, running).majorStep(parseVersion(engine, major)); {
	case !ofEngine || step == 0:
		return nil
	case step > 0:
		return kind.Blocked.Errorf("dbParameterGroupName %q is of the family %s, so it waits for the cluster's upgrade from %s", *name, group.family, running)
	default:
		return kind.Invalid.Errorf("dbParameterGroupName %q is of the family %s, and the cluster runs %s: name a group for that version", *name, group.family, running)
	}
}

func (c instanceClient) SetMark(ctx context.Context, have instance, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.Status.DBInstanceARN).SetMark(ctx, have.Mark, m)
}

func (c instanceClient) Delete(ctx context.Context, r kind.Request[instanceSpec], have instance) (kind.Result, error) {
	if have.Status.DBClusterIdentifier == "" {
		return c.deleteAlone(ctx, r, have)
	}
	if r.Promote {
		return c.promote(ctx, have.Status.DBClusterIdentifier)
	}
	// The data is the cluster's, so a member has nothing to snapshot.
	_, err := c.api.DeleteDBInstance(ctx, &sdk.DeleteDBInstanceInput{DBInstanceIdentifier: &r.ID, SkipFinalSnapshot: new(true)})
	switch {
	case aws.HasCode(err, clusterBusy):
		err = c.explainClusterState(ctx, err, have.Status.DBClusterIdentifier)
	case have.Phase == kind.Stopped && aws.HasCode(err, instanceBusy):
		err = kind.Blocked.Errorf("%s: %w", have.Message, err)
	}
	return instanceNoun.Deleted(r.ID, err)
}

// promote makes a replica independent, without which RDS keeps its last member.
func (c instanceClient) promote(ctx context.Context, id string) (kind.Result, error) {
	parent, err := c.cluster(ctx, id)
	if err != nil {
		return kind.Result{}, err
	}
	if parent.Phase.Passing() && parent.Phase != kind.Settling {
		return kind.Result{}, kind.NotYet.Errorf("waiting for the %s %q: %s", clusterNoun, id, parent.Message)
	}
	_, err = c.api.PromoteReadReplicaDBCluster(ctx, &sdk.PromoteReadReplicaDBClusterInput{DBClusterIdentifier: &id})
	if aws.HasCode(err, clusterBusy) {
		err = c.explainClusterState(ctx, err, id)
	}
	return kind.Result{Partial: err == nil}, aws.Wrap(err, "promote %s %q", clusterNoun, id)
}
