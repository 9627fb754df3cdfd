package rds

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// configure makes the settings that are never deferred, for a cluster that is headed for rel.
func (s *Service) configure(c *cluster, in *sdk.ModifyDBClusterInput, rel release) error {
	db := &c.DB
	if err := s.attachGroups(c, in, rel); err != nil {
		return err
	}
	set(&db.AutoMinorVersionUpgrade, in.AutoMinorVersionUpgrade)
	set(&db.BacktrackWindow, in.BacktrackWindow)
	set(&db.CopyTagsToSnapshot, in.CopyTagsToSnapshot)
	if class := in.DBClusterInstanceClass; class != nil && !slices.Contains(classes(*db.Engine), *class) {
		return unsupportedClass(*class, *db.Engine)
	}
	set(&db.DBClusterInstanceClass, in.DBClusterInstanceClass)
	set(&db.DBClusterGroupUpgradeWave, in.DBClusterGroupUpgradeWave)
	set(&db.AwsBackupRecoveryPointArn, in.AwsBackupRecoveryPointArn)
	set(&db.DeletionProtection, in.DeletionProtection)
	set(&db.EngineLifecycleSupport, in.EngineLifecycleSupport)
	set(&db.MonitoringInterval, in.MonitoringInterval)
	set(&db.MonitoringRoleArn, in.MonitoringRoleArn)
	set(&db.NetworkType, in.NetworkType)
	set(&db.Port, in.Port)
	set(&db.PreferredBackupWindow, in.PreferredBackupWindow)
	db.PreferredMaintenanceWindow = new(strings.ToLower(*cmp.Or(in.PreferredMaintenanceWindow, db.PreferredMaintenanceWindow)))
	db.DatabaseInsightsMode = cmp.Or(in.DatabaseInsightsMode, db.DatabaseInsightsMode)
	if in.VpcSecurityGroupIds != nil {
		db.VpcSecurityGroups = securityGroups(in.VpcSecurityGroupIds)
	}
	if in.OptionGroupName != nil {
		db.DBClusterOptionGroupMemberships = []types.DBClusterOptionGroupStatus{{DBClusterOptionGroupName: in.OptionGroupName, Status: applyStatus(false)}}
	}
	configureFeatures(db, in)
	configureScaling(db, in)
	if val(db.BacktrackWindow) != 0 && !isMySQL(*db.Engine) {
		return invalidValue("Backtrack is not enabled for the %s engine.", *db.Engine)
	}
	return cmp.Or(
		insights{&db.PerformanceInsightsEnabled, &db.PerformanceInsightsKMSKeyId, &db.PerformanceInsightsRetentionPeriod}.
			configure(c.Owner, in.EnablePerformanceInsights, in.PerformanceInsightsKMSKeyId, in.PerformanceInsightsRetentionPeriod),
		checkRange("Port", db.Port, 1150, 65535),
		checkRange("BacktrackWindow", db.BacktrackWindow, 0, 259200),
		checkOneOf("NetworkType", db.NetworkType, "IPV4", "DUAL"),
		checkWindows(*db.PreferredBackupWindow, *db.PreferredMaintenanceWindow),
		checkMonitoring(db.MonitoringInterval, db.MonitoringRoleArn),
		checkServerless(db.ServerlessV2ScalingConfiguration),
	)
}

func (s *Service) attachGroups(c *cluster, in *sdk.ModifyDBClusterInput, rel release) (err error) {
	if name := key(c.Owner, in.DBSubnetGroupName); name != "" && name != *c.DB.DBSubnetGroup {
		if _, err := s.subnetGroups.find(c.Owner, in.DBSubnetGroupName); err != nil && name != defaultSubnetGroup {
			return err
		}
		c.DB.DBSubnetGroup, c.DB.VpcSecurityGroups, c.DB.NetworkType = &name, securityGroups(nil), new("IPV4")
	}
	if in.DBClusterParameterGroupName != nil {
		c.DB.DBClusterParameterGroup, err = s.clusterGroups.attach(c.Owner, in.DBClusterParameterGroupName, rel)
	}
	return err
}

// securityGroups come back in an order of the service's choosing.
func securityGroups(ids []string) []types.VpcSecurityGroupMembership {
	if len(ids) == 0 {
		ids = []string{defaultSecurityGroup}
	}
	var groups []types.VpcSecurityGroupMembership
	for _, id := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(ids)))) {
		groups = append(groups, types.VpcSecurityGroupMembership{VpcSecurityGroupId: &id, Status: new("active")})
	}
	return groups
}

func configureFeatures(db *types.DBCluster, in *sdk.ModifyDBClusterInput) {
	state := func(on *bool) string {
		if *on {
			return "enabled"
		}
		return "disabled"
	}
	if on := in.EnableGlobalWriteForwarding; on != nil {
		db.GlobalWriteForwardingRequested, db.GlobalWriteForwardingStatus = on, types.WriteForwardingStatus(state(on))
	}
	if on := in.EnableLocalWriteForwarding; on != nil {
		db.LocalWriteForwardingStatus = types.LocalWriteForwardingStatus(state(on))
	}
	if on := in.EnableLimitlessDatabase; on != nil {
		db.LimitlessDatabase = &types.LimitlessDatabase{Status: types.LimitlessDatabaseStatus(state(on))}
	}
	joinDomain(&db.DomainMemberships, in.Domain, in.DomainIAMRoleName)
}

func joinDomain(memberships *[]types.DomainMembership, domain, role *string) {
	if domain == nil && role == nil {
		return
	}
	m := types.DomainMembership{Status: new("joined")}
	if len(*memberships) > 0 {
		m = (*memberships)[0]
	}
	set(&m.Domain, domain)
	set(&m.IAMRoleName, role)
	if *memberships = []types.DomainMembership{m}; val(m.Domain) == "none" {
		*memberships = nil
	}
}

func configureScaling(db *types.DBCluster, in *sdk.ModifyDBClusterInput) {
	if wish := in.ServerlessV2ScalingConfiguration; wish != nil {
		v2 := val(db.ServerlessV2ScalingConfiguration)
		set(&v2.MinCapacity, wish.MinCapacity)
		set(&v2.MaxCapacity, wish.MaxCapacity)
		v2.SecondsUntilAutoPause = cmp.Or(wish.SecondsUntilAutoPause, v2.SecondsUntilAutoPause, new(int32(300)))
		if val(v2.MinCapacity) > 0 {
			v2.SecondsUntilAutoPause = nil // Only a cluster that can scale to zero pauses.
		}
		db.ServerlessV2ScalingConfiguration = &v2
	}
	if wish := in.ScalingConfiguration; wish != nil {
		v1 := val(db.ScalingConfigurationInfo)
		set(&v1.AutoPause, wish.AutoPause)
		set(&v1.MinCapacity, wish.MinCapacity)
		set(&v1.MaxCapacity, wish.MaxCapacity)
		set(&v1.SecondsBeforeTimeout, wish.SecondsBeforeTimeout)
		set(&v1.SecondsUntilAutoPause, wish.SecondsUntilAutoPause)
		set(&v1.TimeoutAction, wish.TimeoutAction)
		db.ScalingConfigurationInfo, db.Capacity = &v1, v1.MinCapacity
	}
}

// insights points at the Performance Insights fields of a cluster or an instance.
type insights struct {
	enabled   **bool
	key       **string
	retention **int32
}

func (p insights) configure(owner sim.Caller, enable *bool, key *string, retention *int32) error {
	set(p.enabled, enable)
	if !val(*p.enabled) {
		*p.key, *p.retention = nil, nil
		if key != nil || retention != nil {
			return invalidCombination("A Performance Insights key or retention period needs EnablePerformanceInsights.")
		}
		return nil
	}
	*p.key = keyARN(owner, cmp.Or(key, *p.key, new("alias/aws/rds")))
	*p.retention = cmp.Or(retention, *p.retention, new(int32(7)))
	if days := **p.retention; days != 7 && days != 731 && (days%31 != 0 || days < 31 || days > 23*31) {
		return invalidValue("PerformanceInsightsRetentionPeriod must be 7, 731, or 31 times a number of months.")
	}
	return nil
}
