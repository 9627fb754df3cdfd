package rds

import (
	"context"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// resizeBegins is how long RDS may take to begin a change of class that was asked for at once.
const resizeBegins = 5 * time.Minute

func clusterSteps(want clusterSpec, have cluster, delta kind.Delta[clusterSpec], password bool) []kind.Step {
	r := kind.Request[clusterSpec]{ID: have.ID, Want: want}
	if password {
		r.Password = kind.Redacted
	}
	return clusterClient{}.calls(r, have, delta).steps()
}

// Update makes the first of the calls that are left.
func (c clusterClient) Update(ctx context.Context, r kind.Request[clusterSpec], have cluster, delta kind.Delta[clusterSpec]) (kind.Result, error) {
	result, err := c.calls(r, have, delta).send(ctx, clusterNoun, r.ID)
	if delta.Set.EngineVersion != nil && aws.HasCode(err, instanceBusy) {
		return result, c.explainQueuedResize(ctx, err, have.ID)
	}
	if delta.Set.EngineVersion == nil || len(have.Status.DBClusterMembers) > 0 || !aws.HasCode(err, clusterBusy) {
		return result, err
	}
	// RDS refused the upgrade for want of a writer. The other changes must not wait
	// with it: a restored cluster gets members only once it has its password.
	postponed := postponeUpgrade(have, &delta.Set)
	rest := c.calls(r, have, delta)
	return update{changes: rest.changes, postponed: postponed}.send(ctx, clusterNoun, r.ID)
}

// explainQueuedResize names the member whose change of class holds up an upgrade, perhaps for a week.
func (c clusterClient) explainQueuedResize(ctx context.Context, refusal error, id string) error {
	for member, err := range c.members(ctx, id) {
		if class := value(member.PendingModifiedValues).DBInstanceClass; err == nil && class != nil && value(member.DBInstanceStatus) == "available" {
			// The change may also be one that is due at once, and that RDS has yet to begin.
			return kind.Blocked.For(resizeBegins).Errorf("engineVersion waits for the member %s to become a %s: "+
				"if that is queued for the maintenance window, wait for it or give the class that runs", value(member.DBInstanceIdentifier), *class)
		}
	}
	return refusal
}

// calls lists what delta needs, without calling RDS.
func (c clusterClient) calls(r kind.Request[clusterSpec], have cluster, delta kind.Delta[clusterSpec]) update {
	u := update{tags: c.tagger(have.Status.DBClusterARN).Calls(delta.Set.Tags, delta.Remove.Tags)}
	u.postponed = postponeGroup(have, &delta.Set)
	var dataAPI []aws.Call
	if on := delta.Set.EnableHTTPEndpoint; on != nil && !serverlessV1(have) {
		// ModifyDBCluster switches the Data API only for Serverless v1, and ignores the field otherwise.
		dataAPI, delta.Set.EnableHTTPEndpoint = []aws.Call{c.dataAPICall(have, *on)}, nil
	}
	u.changes = slices.Concat(c.modifyCalls(r, have, delta.Set), dataAPI, c.roleCalls(have, delta))
	return u
}

// modifyCalls returns the ModifyDBCluster call, or none if it would change nothing.
func (c clusterClient) modifyCalls(r kind.Request[clusterSpec], have cluster, set clusterSpec) []aws.Call {
	in, err := modifyClusterInput(r, have, set)
	if in == nil && err == nil {
		return nil
	}
	call := aws.NewCall(modifySummary(clusterSchema, set, r.Password != ""), func(ctx context.Context) error {
		if err != nil {
			return err
		}
		_, err := c.api.ModifyDBCluster(ctx, in)
		return explainMissingGroup(err, r.Want)
	})
	// RDS shows an upgrade as pending also while it runs, and takes no modify until it has ended.
	queued := value(have.Status.PendingModifiedValues).EngineVersion
	if queued != "" && have.Status.Status != statusUpgrading && value(value(in).ApplyImmediately) && in.EngineVersion == nil {
		call.Outages = []kind.Outage{released("engineVersion", "upgrade", queued)}
	}
	return []aws.Call{call}
}

func (c clusterClient) SetMark(ctx context.Context, have cluster, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.Status.DBClusterARN).SetMark(ctx, have.Mark, m)
}

func serverlessV1(c cluster) bool { return value(c.Have.EngineMode) == "serverless" }

func majorUpgradeQueued(c cluster) bool {
	return majorStep(c, c.Status.EngineVersion, value(c.Have.EngineVersion)) > 0
}

// postponeGroup takes a new parameter group out of set while a major upgrade is
// queued: the group went with that upgrade, and RDS refuses it for the old version.
func postponeGroup(have cluster, set *clusterSpec) error {
	if set.DBClusterParameterGroupName == nil || set.EngineVersion != nil || !majorUpgradeQueued(have) {
		return nil
	}
	set.DBClusterParameterGroupName = nil
	return kind.Blocked.Errorf("dbClusterParameterGroupName waits for the upgrade to %s in the maintenance window", value(have.Have.EngineVersion))
}

// postponeUpgrade takes an upgrade out of set, with the parameter group that goes with it.
func postponeUpgrade(have cluster, set *clusterSpec) error {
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
	if setsFirstPassword(in, want, have) {
		// RDS might keep the source's password until the window. AWS's CloudFormation providers send this too.
		in.ApplyImmediately = new(true)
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
	if set.DatabaseInsightsMode != "" {
		set.PerformanceInsightsKMSKeyID = want.PerformanceInsightsKMSKeyID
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

func (c clusterClient) dataAPICall(have cluster, on bool) aws.Call {
	arn := &have.Status.DBClusterARN
	if on {
		return aws.NewCall("enable the Data API", func(ctx context.Context) error {
			_, err := c.api.EnableHttpEndpoint(ctx, &sdk.EnableHttpEndpointInput{ResourceArn: arn})
			return aws.Wrap(err, "enableHTTPEndpoint")
		})
	}
	return aws.NewCall("disable the Data API", func(ctx context.Context) error {
		_, err := c.api.DisableHttpEndpoint(ctx, &sdk.DisableHttpEndpointInput{ResourceArn: arn})
		return aws.Wrap(err, "enableHTTPEndpoint")
	})
}

// roleCalls removes before it adds: a feature has one role, and a role changes
// its feature only by being removed and added again.
func (c clusterClient) roleCalls(have cluster, delta kind.Delta[clusterSpec]) []aws.Call {
	var calls []aws.Call
	changed := slices.Concat(delta.Remove.AssociatedRoles, delta.Set.AssociatedRoles)
	for _, role := range have.Have.AssociatedRoles {
		if slices.ContainsFunc(changed, func(r v1alpha1.AssociatedRole) bool { return r.RoleARN == role.RoleARN }) {
			calls = append(calls, aws.NewCall("remove the role "+role.RoleARN, func(ctx context.Context) error {
				_, err := c.api.RemoveRoleFromDBCluster(ctx, &sdk.RemoveRoleFromDBClusterInput{DBClusterIdentifier: &have.ID, RoleArn: &role.RoleARN, FeatureName: role.FeatureName})
				if aws.HasCode(err, "DBClusterRoleNotFound") {
					return nil
				}
				return aws.Wrap(err, "remove the role %s", role.RoleARN)
			}))
		}
	}
	for _, role := range delta.Set.AssociatedRoles {
		calls = append(calls, aws.NewCall("add the role "+role.RoleARN, func(ctx context.Context) error {
			_, err := c.api.AddRoleToDBCluster(ctx, &sdk.AddRoleToDBClusterInput{DBClusterIdentifier: &have.ID, RoleArn: &role.RoleARN, FeatureName: role.FeatureName})
			return aws.Wrap(err, "add the role %s", role.RoleARN)
		}))
	}
	return calls
}
