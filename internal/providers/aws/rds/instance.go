package rds

import (
	"cmp"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

var instanceNoun = aws.Noun{Name: "DB instance", NotFound: []string{"DBInstanceNotFound"}}

type (
	instanceSpec   = v1alpha1.DBInstanceParameters
	instanceStatus = v1alpha1.DBInstanceObservation
	instance       = kind.Remote[instanceSpec, instanceStatus]
)

var memberSchema = schema.ForMember[instanceSpec]()

// Instance defines DBInstance.
func Instance() kind.Definition[instanceSpec, instanceStatus] {
	def := standAlone()
	def.UngroupedMark, def.IsMember, def.AsMember = true, isMember, new(clusterMember())
	return def
}

func isMember(want instanceSpec) bool {
	return isAurora(want.Engine) || want.DBClusterIdentifier != nil || want.DBClusterIdentifierRef != nil || want.DBClusterIdentifierSelector != nil
}

// clusterMember defines an instance whose data and password are its cluster's.
func clusterMember() kind.Definition[instanceSpec, instanceStatus] {
	return kind.Definition[instanceSpec, instanceStatus]{
		Validate:    validateInstance,
		Warnings:    instanceWarnings,
		Respell:     respellInstance,
		Defaults:    instanceDefaults,
		Steps:       instanceSteps,
		Withdrawn:   instanceWithdrawn,
		Ties:        instanceTies,
		TakesTies:   true,
		Database:    instanceDatabase,
		Facts:       instanceFacts,
		CheckOrder:  refuseMemberOrder,
		CheckCreate: checkInstanceCreate,
		CheckUpdate: func(_ instanceSpec, have instance, _ kind.Delta[instanceSpec]) error { return checkMember(have) },
		CheckDelete: func(_ instanceSpec, have instance) error { return checkMember(have) },
		MemberOf:    func(want instanceSpec) string { return value(want.DBClusterIdentifier) },
		Deferred:    func(want instanceSpec) bool { return !value(want.ApplyImmediately) },
		Awaits:      instanceAwaits,
		Permissions: memberPermissions(),
	}
}

func validateInstance(id string, want instanceSpec) error {
	if !isAurora(want.Engine) {
		return kind.Invalid.Errorf("engine %q makes a stand-alone instance, which is in no cluster: a member needs aurora-postgresql or aurora-mysql, and a Multi-AZ cluster's instances are part of its DBCluster", want.Engine)
	}
	return checkInstanceIDs(id, want)
}

// checkInstanceIDs refuses what can name no resource.
func checkInstanceIDs(id string, want instanceSpec) error {
	return cmp.Or(
		checkIdentifier(instanceNoun, id, maxIdentifier),
		checkKey("kmsKeyID", want.KMSKeyID),
		checkKey("performanceInsightsKMSKeyID", want.PerformanceInsightsKMSKeyID),
		aws.CheckExpanded("dbClusterIdentifier", value(want.DBClusterIdentifier)),
		aws.CheckExpanded("dbInstanceClass", want.DBInstanceClass),
		aws.CheckExpanded("dbParameterGroupName", value(want.DBParameterGroupName)),
		aws.CheckExpanded("availabilityZone", value(want.AvailabilityZone)),
		aws.CheckExpanded("monitoringRoleARN", value(want.MonitoringRoleARN)),
	)
}

// instanceDefaults keeps a new instance private. RDS's own default is public in a default subnet group.
func instanceDefaults(want instanceSpec) instanceSpec {
	want.PubliclyAccessible = orZero(want.PubliclyAccessible)
	return want
}

func instanceDatabase(want instanceSpec, s instanceStatus) kind.Database {
	return kind.Database{Protocol: protocol(want.Engine), Name: value(want.DBName), Host: value(s.Endpoint).Address, CloudSecret: value(s.MasterUserSecret).SecretARN}
}

func checkInstanceCreate(want instanceSpec) error {
	if value(want.MonitoringInterval) > 0 && want.MonitoringRoleARN == nil {
		return errNoMonitoringRole
	}
	return nil
}

// checkMember guards an adopted instance that turns out to hold data of its own,
// which Delete would destroy without a snapshot.
func checkMember(have instance) error {
	if have.Have.DBClusterIdentifier == nil {
		return kind.Invalid.Errorf("%q is a stand-alone instance, and this object describes a member of a cluster: give it a policy that orphans, and delete it", have.ID)
	}
	return nil
}

// instanceWarnings covers fields that have no effect on a member. They are common in
// provider-aws manifests and harmless, so they are not refused.
func instanceWarnings(want instanceSpec) []string {
	var warnings []string
	warn := func(set bool, field string) {
		if set {
			warnings = append(warnings, field+" has no effect on a cluster member: set it on the DBCluster")
		}
	}
	warn(value(want.AllowMajorVersionUpgrade), "allowMajorVersionUpgrade")
	warn(want.DeleteAutomatedBackups != nil, "deleteAutomatedBackups")
	warn(switchedOff(want.SkipFinalSnapshot), "skipFinalSnapshot")
	return warnings
}

func respellInstance(want, have instanceSpec) instanceSpec {
	agree(&have.EngineVersion, want.EngineVersion, sameVersion(have.Engine))
	agree(&have.PreferredBackupWindow, want.PreferredBackupWindow, sameWindow)
	agree(&have.PreferredMaintenanceWindow, want.PreferredMaintenanceWindow, sameWindow)
	agree(&have.KMSKeyID, want.KMSKeyID, sameKey)
	agree(&have.PerformanceInsightsKMSKeyID, want.PerformanceInsightsKMSKeyID, sameKey)
	if switchedOff(want.EnablePerformanceInsights) {
		have.PerformanceInsightsKMSKeyID, have.PerformanceInsightsRetentionPeriod = want.PerformanceInsightsKMSKeyID, want.PerformanceInsightsRetentionPeriod
	}
	if switchedOff(want.MonitoringInterval) {
		have.MonitoringRoleARN = want.MonitoringRoleARN
	}
	assume(&have.AutoMinorVersionUpgrade, want.AutoMinorVersionUpgrade, true)
	assume(&have.PromotionTier, want.PromotionTier, 1)
	// RDS reports the port only with the endpoint, and may have yet to place a new member in its zone.
	have.Port, have.AvailabilityZone = cmp.Or(have.Port, want.Port), cmp.Or(have.AvailabilityZone, want.AvailabilityZone)
	if len(want.VPCSecurityGroupIDs) == 0 {
		have.VPCSecurityGroupIDs = want.VPCSecurityGroupIDs
	}
	return have
}

// fillInstanceDefaults sets what RDS may leave out.
func fillInstanceDefaults(have *instanceSpec) {
	for _, flag := range []**bool{
		&have.CopyTagsToSnapshot, &have.DedicatedLogVolume, &have.DeletionProtection, &have.EnableCustomerOwnedIP,
		&have.EnableIAMDatabaseAuthentication, &have.EnablePerformanceInsights, &have.MultiAZ, &have.MultiTenant,
		&have.PubliclyAccessible, &have.StorageEncrypted,
	} {
		*flag = orZero(*flag)
	}
	for _, number := range []**int32{&have.IOPS, &have.MonitoringInterval, &have.StorageThroughput} {
		*number = orZero(*number)
	}
	have.BackupTarget = cmp.Or(have.BackupTarget, new("region"))
	have.NetworkType = cmp.Or(have.NetworkType, new("IPV4"))
}
