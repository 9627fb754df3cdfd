package rds

import (
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// Update changes the tags and takes one further step. Each step can leave the
// cluster modifying, in which state RDS would refuse the next.
func (c clusterClient) Update(ctx context.Context, r kind.Request[clusterSpec], have cluster, delta kind.Delta[clusterSpec]) (kind.Result, error) {
	if err := c.updateTags(ctx, have.Status.DBClusterARN, delta.Set.Tags, delta.Remove.Tags); err != nil {
		return kind.Result{}, err
	}
	held := holdForUpgrade(have, &delta.Set)
	result, err := c.step(ctx, r, have, delta, held)
	if delta.Set.EngineVersion != nil && len(have.Status.DBClusterMembers) == 0 && aws.HasCode(err, clusterBusy) {
		// The rest must not wait: a restored cluster gets members only once it has its password.
		held = holdForWriter(have, &delta.Set)
		return c.step(ctx, r, have, delta, held)
	}
	return result, err
}

// step makes the first call that delta needs. held explains what was taken out of delta.
func (c clusterClient) step(ctx context.Context, r kind.Request[clusterSpec], have cluster, delta kind.Delta[clusterSpec], held error) (kind.Result, error) {
	in, err := modifyClusterInput(r, have, delta.Set)
	if err != nil {
		return kind.Result{}, err
	}
	var steps []func() error
	if in != nil {
		steps = append(steps, func() error {
			_, err := c.api.ModifyDBCluster(ctx, in)
			return awaiting(err, r.Want)
		})
	}
	if on := delta.Set.EnableHTTPEndpoint; on != nil && !serverlessV1(have) {
		steps = append(steps, func() error { return c.switchDataAPI(ctx, have, *on) })
	}
	steps = append(steps, c.roleSteps(ctx, have, delta)...)
	if len(steps) == 0 {
		return kind.Result{}, held
	}
	return kind.Result{Partial: len(steps) > 1 || held != nil}, wrap(steps[0](), "modify %s %q", clusterNoun, r.ID)
}

func (c clusterClient) SetMark(ctx context.Context, have cluster, m kind.Mark) (kind.Result, error) {
	return c.setMark(ctx, have.Status.DBClusterARN, have.Mark, m)
}

func serverlessV1(c cluster) bool { return value(c.Have.EngineMode) == "serverless" }

func majorUpgradeQueued(c cluster) bool {
	return majorStep(c, c.Status.EngineVersion, value(c.Have.EngineVersion)) > 0
}

// holdForUpgrade takes a new parameter group out of set while a major upgrade is
// queued: the group went with that upgrade, and RDS refuses it for the old version.
func holdForUpgrade(have cluster, set *clusterSpec) error {
	if set.DBClusterParameterGroupName == nil || set.EngineVersion != nil || !majorUpgradeQueued(have) {
		return nil
	}
	set.DBClusterParameterGroupName = nil
	return kind.Blocked.Errorf("dbClusterParameterGroupName waits for the upgrade to %s in the maintenance window", value(have.Have.EngineVersion))
}

// holdForWriter takes an upgrade out of set, with the parameter group that goes with it.
func holdForWriter(have cluster, set *clusterSpec) error {
	to := *set.EngineVersion
	if set.EngineVersion = nil; majorStep(have, have.Status.EngineVersion, to) > 0 {
		set.DBClusterParameterGroupName = nil
	}
	return kind.Blocked.Errorf("engineVersion %q waits for a DBInstance: RDS upgrades only a cluster that has a writer", to)
}

// modifyClusterInput returns nil if nothing is for ModifyDBCluster to change.
func modifyClusterInput(r kind.Request[clusterSpec], have cluster, set clusterSpec) (*sdk.ModifyDBClusterInput, error) {
	want := sendable(r.Want)
	addClusterCompanions(&set, want)
	if !serverlessV1(have) {
		set.EnableHTTPEndpoint = nil
	}
	if running := have.Status.EngineVersion; set.EngineVersion != nil && sameVersion(have.Have.Engine)(*set.EngineVersion, running) {
		// Only a queued upgrade differs, and asking for the running version withdraws it.
		set.EngineVersion = &running
	}
	in := &sdk.ModifyDBClusterInput{MasterUserPassword: secret(r.Password)}
	if err := transfer(sendable(set), in); err != nil {
		return nil, err
	}
	if logs, had := set.EnableCloudwatchLogsExports, have.Have.EnableCloudwatchLogsExports; logs != nil {
		in.CloudwatchLogsExportConfiguration = &types.CloudwatchLogsExportConfiguration{
			EnableLogTypes: without(logs, had), DisableLogTypes: without(had, logs),
		}
	}
	if isZero(*in) {
		return nil, nil
	}
	if deferrable(*in) {
		in.ApplyImmediately = want.ApplyImmediately
	}
	if set.EngineVersion != nil && majorStep(have, have.Status.EngineVersion, *set.EngineVersion) > 0 {
		in.AllowMajorVersionUpgrade = want.AllowMajorVersionUpgrade
		in.DBClusterParameterGroupName = want.DBClusterParameterGroupName
		in.DBInstanceParameterGroupName = want.DBInstanceParameterGroupName
	}
	if set.EngineMode != nil {
		in.AllowEngineModeChange = new(true)
	}
	in.DBClusterIdentifier = &r.ID
	return in, nil
}

// addClusterCompanions adds the unchanged fields that RDS takes only together with a changed one.
func addClusterCompanions(set *clusterSpec, want clusterSpec) {
	if set.MonitoringInterval != nil || set.MonitoringRoleARN != nil {
		set.MonitoringInterval, set.MonitoringRoleARN = want.MonitoringInterval, want.MonitoringRoleARN
	}
	if set.PerformanceInsightsKMSKeyID != nil || set.PerformanceInsightsRetentionPeriod != nil || set.DatabaseInsightsMode != "" {
		set.EnablePerformanceInsights, set.PerformanceInsightsRetentionPeriod = want.EnablePerformanceInsights, want.PerformanceInsightsRetentionPeriod
	}
	if set.StorageType != nil || set.AllocatedStorage != nil {
		set.IOPS = want.IOPS
	}
	if set.Domain != nil || set.DomainIAMRoleName != nil {
		set.Domain, set.DomainIAMRoleName = want.Domain, want.DomainIAMRoleName
	}
}

// deferrable reports whether RDS might defer any of in. ApplyImmediately also
// releases every queued change, outages included, so it is not sent needlessly.
func deferrable(in sdk.ModifyDBClusterInput) bool {
	in.MasterUserPassword, in.DeletionProtection, in.ServerlessV2ScalingConfiguration, in.Port = nil, nil, nil, nil
	return !isZero(in)
}

func (c clusterClient) switchDataAPI(ctx context.Context, have cluster, on bool) (err error) {
	if on {
		_, err = c.api.EnableHttpEndpoint(ctx, &sdk.EnableHttpEndpointInput{ResourceArn: &have.Status.DBClusterARN})
	} else {
		_, err = c.api.DisableHttpEndpoint(ctx, &sdk.DisableHttpEndpointInput{ResourceArn: &have.Status.DBClusterARN})
	}
	return wrap(err, "enableHTTPEndpoint")
}

// roleSteps removes before it adds: a feature has one role, and a role changes
// its feature only by leaving and coming back.
func (c clusterClient) roleSteps(ctx context.Context, have cluster, delta kind.Delta[clusterSpec]) []func() error {
	var steps []func() error
	changed := slices.Concat(delta.Remove.AssociatedRoles, delta.Set.AssociatedRoles)
	for _, role := range have.Have.AssociatedRoles {
		if slices.ContainsFunc(changed, func(r v1alpha1.AssociatedRole) bool { return r.RoleARN == role.RoleARN }) {
			steps = append(steps, func() error {
				_, err := c.api.RemoveRoleFromDBCluster(ctx, &sdk.RemoveRoleFromDBClusterInput{DBClusterIdentifier: &have.ID, RoleArn: &role.RoleARN, FeatureName: role.FeatureName})
				return wrap(err, "remove the role %s", role.RoleARN)
			})
		}
	}
	for _, role := range delta.Set.AssociatedRoles {
		steps = append(steps, func() error {
			_, err := c.api.AddRoleToDBCluster(ctx, &sdk.AddRoleToDBClusterInput{DBClusterIdentifier: &have.ID, RoleArn: &role.RoleARN, FeatureName: role.FeatureName})
			if aws.HasCode(err, "InvalidParameterValue") {
				// RDS calls a role invalid until IAM has spread it, so an edit is not the only cure.
				err = kind.Blocked.Wrap(err)
			}
			return wrap(err, "add the role %s", role.RoleARN)
		})
	}
	return steps
}
