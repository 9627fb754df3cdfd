package rds

import (
	"cmp"
	"context"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// optimizingTakes is how long RDS may go on optimizing storage after a change.
const optimizingTakes = 48 * time.Hour

func aloneSteps(want instanceSpec, have instance, delta kind.Delta[instanceSpec], password bool) []kind.Step {
	r := kind.Request[instanceSpec]{ID: have.ID, Want: want}
	if password {
		r.Password = kind.Redacted
	}
	// The plan has to show the outages of the changes that wait, too.
	have.Status.DBInstanceStatus = ""
	return service{}.aloneCalls(r, have, delta).steps()
}

// aloneCalls lists what delta needs, without calling RDS.
func (s service) aloneCalls(r kind.Request[instanceSpec], have instance, delta kind.Delta[instanceSpec]) update {
	u := update{tags: s.tagger(have.Status.DBInstanceARN).Calls(delta.Set.Tags, delta.Remove.Tags)}
	set := delta.Set
	u.postponed = cmp.Or(postponeStorage(have, &set), postponeInstanceGroup(have, &set))
	in, err := modifyAloneInput(r, have, set)
	if in == nil {
		u.postponed = cmp.Or(err, u.postponed)
		return u
	}
	modify := aws.NewCall(modifySummary(aloneSchema, set, r.Password != ""), func(ctx context.Context) error {
		_, err := s.api.ModifyDBInstance(ctx, in)
		return explainMissingInstanceGroup(err, r.Want)
	})
	if modify.Outages = aloneOutages(have, in); value(in.ApplyImmediately) && have.Phase != kind.Interrupted {
		modify.Outages = append(modify.Outages, releasedBy(in, have)...)
	}
	u.changes = []aws.Call{modify}
	return u
}

// postponeStorage takes a change of the storage out of set while RDS would refuse it, and the rest with it.
func postponeStorage(have instance, set *instanceSpec) error {
	if !changesStorage(*set) || have.Status.DBInstanceStatus != statusOptimizing {
		return nil
	}
	set.AllocatedStorage, set.StorageType, set.IOPS, set.StorageThroughput = nil, nil, nil, nil
	return kind.NotYet.For(optimizingTakes).Errorf("the change of the storage waits until RDS has finished optimizing the last one, which can take a day")
}

// postponeInstanceGroup is postponeGroup for an instance.
func postponeInstanceGroup(have instance, set *instanceSpec) error {
	if set.DBParameterGroupName == nil || set.EngineVersion != nil || !isMajorUpgrade(have, value(have.Have.EngineVersion)) {
		return nil
	}
	set.DBParameterGroupName = nil
	return kind.Blocked.Errorf("dbParameterGroupName waits for the upgrade to %s in the maintenance window", value(have.Have.EngineVersion))
}

func isMajorUpgrade(have instance, to string) bool {
	return parseVersion(have.Have.Engine, have.Status.EngineVersion).majorStep(parseVersion(have.Have.Engine, to)) > 0
}

// modifyAloneInput returns nil if nothing is for ModifyDBInstance to change.
func modifyAloneInput(r kind.Request[instanceSpec], have instance, set instanceSpec) (*sdk.ModifyDBInstanceInput, error) {
	want := r.Want
	deferrable := set.NetworkType != nil || set.Domain != nil || set.DomainIAMRoleName != nil ||
		aloneSchema.Values(set, func(f schema.Field) bool { return f.Deferrable }) != nil
	addInstanceCompanions(&set, want)
	sendStorage(&set, want, have.Have)
	if set.MonitoringInterval != nil {
		set.MonitoringRoleARN = cmp.Or(set.MonitoringRoleARN, have.Have.MonitoringRoleARN)
	}
	if set.Domain != nil || set.DomainIAMRoleName != nil {
		set.Domain, set.DomainIAMRoleName = want.Domain, want.DomainIAMRoleName
	}
	if running := have.Status.EngineVersion; set.EngineVersion != nil && sameVersion(have.Have.Engine)(*set.EngineVersion, running) {
		// Only a queued upgrade differs, and asking for the running version withdraws it.
		set.EngineVersion = &running
	}
	in := &sdk.ModifyDBInstanceInput{MasterUserPassword: secret(r.Password), DBPortNumber: set.Port}
	if err := transfer(sendableAlone(set), in); err != nil {
		return nil, err
	}
	if logs, had := set.EnableCloudwatchLogsExports, have.Have.EnableCloudwatchLogsExports; logs != nil {
		in.CloudwatchLogsExportConfiguration = &types.CloudwatchLogsExportConfiguration{EnableLogTypes: without(logs, had), DisableLogTypes: without(had, logs)}
	}
	// Required in a spec, so they are empty and not absent in a delta.
	if in.Engine, in.DBInstanceClass = nil, nonEmpty(in.DBInstanceClass); isZero(*in) {
		return nil, nil
	}
	// ApplyImmediately also releases every queued change, outages included, so it is not sent needlessly.
	if deferrable {
		in.ApplyImmediately = want.ApplyImmediately
	}
	if set.EngineVersion != nil && isMajorUpgrade(have, *set.EngineVersion) {
		in.AllowMajorVersionUpgrade, in.DBParameterGroupName = want.AllowMajorVersionUpgrade, want.DBParameterGroupName
	}
	in.DBInstanceIdentifier = &r.ID
	return in, nil
}

func switchesBackups(have instance, days *int32) bool {
	return days != nil && (*days == 0) != (value(have.Status.BackupRetentionPeriod) == 0)
}

func switchesMagnetic(have instance, to string) bool {
	return to != "" && (to == magnetic) != (have.Status.StorageType == magnetic)
}

// aloneOutages are those of the fields that interrupt service only for some values.
func aloneOutages(have instance, in *sdk.ModifyDBInstanceInput) (outages []kind.Outage) {
	if switchesBackups(have, in.BackupRetentionPeriod) {
		outages = append(outages, kind.Outage{Key: "backupRetentionPeriod", Why: "backupRetentionPeriod switches automated backups on or off"})
	}
	if switchesMagnetic(have, value(in.StorageType)) {
		outages = append(outages, kind.Outage{Key: "storageType", Why: "storageType changes from or to " + magnetic})
	}
	return outages
}

// releasedBy lists the queued outages that a modify starts if it is applied immediately.
func releasedBy(in *sdk.ModifyDBInstanceInput, have instance) (outages []kind.Outage) {
	queued := value(have.Status.PendingModifiedValues)
	add := func(starts bool, path, change, to string) {
		if starts {
			outages = append(outages, released(path, change, to))
		}
	}
	add(queued.DBInstanceClass != "" && in.DBInstanceClass == nil, "dbInstanceClass", "change of class", queued.DBInstanceClass)
	add(queued.CACertificateIdentifier != "" && in.CACertificateIdentifier == nil, "caCertificateIdentifier", "change of certificate authority", queued.CACertificateIdentifier)
	if have.Status.DBClusterIdentifier != "" {
		return outages // A member only reports its cluster's other changes.
	}
	add(queued.EngineVersion != "" && in.EngineVersion == nil, "engineVersion", "upgrade", queued.EngineVersion)
	add(queued.DedicatedLogVolume != nil && in.DedicatedLogVolume == nil, "dedicatedLogVolume", "change of dedicatedLogVolume", strconv.FormatBool(value(queued.DedicatedLogVolume)))
	add(switchesBackups(have, queued.BackupRetentionPeriod) && in.BackupRetentionPeriod == nil,
		"backupRetentionPeriod", "change of backupRetentionPeriod", strconv.Itoa(int(value(queued.BackupRetentionPeriod))))
	add(switchesMagnetic(have, queued.StorageType) && in.StorageType == nil, "storageType", "change of storageType", queued.StorageType)
	return outages
}

// aloneWithdrawn leaves a queued minor upgrade alone unless want is the very version that runs.
func aloneWithdrawn(want instanceSpec, have instance) []string {
	if have.Phase != kind.Available {
		return nil
	}
	paths, version, running := instanceWithdrawn(want, have), value(want.EngineVersion), have.Status.EngineVersion
	backFromMajor := version != "" && isMajorUpgrade(have, value(have.Have.EngineVersion)) && sameVersion(have.Have.Engine)(version, running)
	if version == running || backFromMajor {
		paths = append(paths, "engineVersion")
	}
	if queued := value(have.Status.PendingModifiedValues).DedicatedLogVolume; queued != nil && *queued != value(want.DedicatedLogVolume) {
		paths = append(paths, "dedicatedLogVolume")
	}
	return paths
}
