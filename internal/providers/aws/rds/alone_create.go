package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// origin is the snapshot or the instance that a new instance copies. It is zero if that is not known.
type origin struct {
	// what names it in messages.
	what, arn string
	// spec holds the settings that the copy starts with.
	spec instanceSpec
}

// originOf returns ErrNotFound for an origin that does not exist. It does not look in other regions.
func (s service) originOf(ctx context.Context, want instanceSpec) (origin, error) {
	from := value(want.RestoreFrom)
	if from.Snapshot != nil {
		row, err := s.instanceSnapshot(ctx, from.Snapshot.SnapshotIdentifier)
		return origin{what: fmt.Sprintf("the snapshot %q", from.Snapshot.SnapshotIdentifier), spec: instanceSpec{
			Engine: value(row.Engine), EngineVersion: row.EngineVersion, MasterUsername: row.MasterUsername, StorageEncrypted: row.Encrypted,
			AllocatedStorage: row.AllocatedStorage, StorageType: row.StorageType, IOPS: row.Iops, StorageThroughput: row.StorageThroughput,
		}}, err
	}
	var row types.DBInstance
	var err error
	source := value(from.PointInTime)
	switch name := cmp.Or(value(want.SourceDBInstanceID), source.SourceDBInstanceIdentifier); {
	case source.SourceDbiResourceID != "":
		row, err = s.instanceWithResourceID(ctx, source.SourceDbiResourceID)
	case name == "" || s.otherRegion(name) != "":
		return origin{}, nil
	default:
		row, err = aws.One(instanceNoun, name, s.instances(ctx, &sdk.DescribeDBInstancesInput{DBInstanceIdentifier: &name}))
	}
	return origin{what: fmt.Sprintf("the source %q", value(row.DBInstanceIdentifier)), arn: value(row.DBInstanceArn), spec: instanceSpec{
		Engine: value(row.Engine), EngineVersion: row.EngineVersion, MasterUsername: row.MasterUsername, StorageEncrypted: row.StorageEncrypted,
		AllocatedStorage: row.AllocatedStorage, StorageType: row.StorageType, IOPS: row.Iops, StorageThroughput: row.StorageThroughput,
		BackupRetentionPeriod: row.BackupRetentionPeriod, DBName: orZero(row.DBName),
	}}, err
}

// otherRegion returns the region of an ARN, unless that is the client's own.
func (s service) otherRegion(nameOrARN string) string {
	if parsed, err := arn.Parse(nameOrARN); err == nil && parsed.Region != s.api.Options().Region {
		return parsed.Region
	}
	return ""
}

// check refuses fixed values that the copy would not get, and so could never match.
func (o origin) check(want instanceSpec) error {
	from, version := o.spec, value(o.spec.EngineVersion)
	step := parseVersion(want.Engine, version).majorStep(parseVersion(want.Engine, cmp.Or(value(want.EngineVersion), version)))
	differs := func(want, has *string) bool { return want != nil && has != nil && *want != *has }
	switch {
	case from.Engine == "":
	case !strings.EqualFold(from.Engine, want.Engine):
		return refuse("engine: %s is of the engine %s: set engine to that", o.what, from.Engine)
	case differs(want.MasterUsername, from.MasterUsername):
		return refuse("masterUsername: %s has the user %q, and so will its copy: give that, or remove the field", o.what, *from.MasterUsername)
	case differs(want.DBName, from.DBName):
		return refuse("dbName: %s has the database %q, and so will its copy: give that, or remove the field", o.what, *from.DBName)
	case value(from.StorageEncrypted) && switchedOff(want.StorageEncrypted):
		return refuse("storageEncrypted: %s is encrypted, and so will its copy be: remove the field", o.what)
	case !value(from.StorageEncrypted) && replicates(want) && (value(want.StorageEncrypted) || want.KMSKeyID != nil):
		return refuse("storageEncrypted: %s is not encrypted, and nor can its replica be: remove the field and kmsKeyID", o.what)
	case !value(from.StorageEncrypted) && value(want.StorageEncrypted) && want.KMSKeyID == nil:
		return refuse("storageEncrypted: %s has no KMS key, so its copy needs one: give kmsKeyID, such as alias/aws/rds, or remove the field", o.what)
	case step < 0:
		return refuse("engineVersion %q is earlier than the %s of %s: set it to %q, or remove it", *want.EngineVersion, version, o.what, majorOf(want.Engine, version))
	case step > 0 && !value(want.AllowMajorVersionUpgrade) && want.RestoreFrom != nil:
		return refuse("engineVersion: %s is of %s, so its copy needs a major upgrade: set allowMajorVersionUpgrade: true, or give that version", o.what, version)
	}
	return nil
}

// sendableAlone drops the values that RDS reports but refuses in a request.
func sendableAlone(p instanceSpec) instanceSpec {
	p = withoutUnused(p)
	p.PreferredBackupWindow = spellWindow(p.PreferredBackupWindow)
	p.EnableCustomerOwnedIP, p.MultiTenant = nil, nil
	if len(p.VPCSecurityGroupIDs) == 0 {
		p.VPCSecurityGroupIDs = nil
	}
	return aloneSchema.Only(p, func(f schema.Field) bool { return f.Class == schema.Mutable || f.Class == schema.Immutable })
}

func createAloneInput(r kind.Request[instanceSpec], from origin) (*sdk.CreateDBInstanceInput, error) {
	in := &sdk.CreateDBInstanceInput{DBInstanceIdentifier: &r.ID, MasterUserPassword: secret(r.Password)}
	if err := transfer(sendableAlone(newStorage(r.Want, from.spec)), in); err != nil {
		return nil, err
	}
	in.Tags = tagType.Marked(r.Want.Tags, r.Mark)
	if value(in.Domain) == noDomain {
		in.Domain, in.DomainIAMRoleName = nil, nil
	}
	if isCopy(r.Want) {
		// RDS takes these in a restore for Oracle only.
		in.DBName, in.ManageMasterUserPassword, in.MasterUserSecretKmsKeyId = nil, nil, nil
	}
	if held := value(from.spec.EngineVersion); held != "" && majorOf(r.Want.Engine, held) != majorOf(r.Want.Engine, cmp.Or(value(in.EngineVersion), held)) {
		in.DBParameterGroupName, in.OptionGroupName = nil, nil // They go with the upgrade that follows.
	}
	return in, nil
}

// createAlone makes, restores or replicates an instance. What the call has no
// field for shows as a difference afterwards, and is set by Update.
func (s service) createAlone(ctx context.Context, r kind.Request[instanceSpec]) (kind.Result, error) {
	from, err := s.originOf(ctx, r.Want)
	switch {
	case errors.Is(err, kind.ErrNotFound):
		from = origin{} // The call reports that, or finds the backups of an instance that is gone.
	case err != nil:
		return kind.Result{}, err
	case switchedOff(from.spec.BackupRetentionPeriod):
		return kind.Result{}, kind.Blocked.Errorf("waiting for %s to have automated backups, which a copy needs: set its backupRetentionPeriod above 0", from.what)
	}
	in, err := createAloneInput(r, from)
	if err = cmp.Or(err, kind.Invalid.Wrap(from.check(r.Want))); err != nil {
		return kind.Result{}, err
	}
	switch source := value(r.Want.RestoreFrom); {
	case replicates(r.Want):
		err = restore(ctx, s.api.CreateDBInstanceReadReplica, in, s.replicaSource(r.Want, from))
	case source.Snapshot != nil:
		err = restore(ctx, s.api.RestoreDBInstanceFromDBSnapshot, in, sdk.RestoreDBInstanceFromDBSnapshotInput{DBSnapshotIdentifier: &source.Snapshot.SnapshotIdentifier})
	case source.PointInTime != nil:
		err = restore(ctx, s.api.RestoreDBInstanceToPointInTime, in, instancePointInTime(r.ID, *source.PointInTime))
	case r.Want.RestoreFrom != nil:
		err = kind.Invalid.Errorf("restoreFrom names no snapshot and no pointInTime")
	default:
		_, err = s.api.CreateDBInstance(ctx, in)
	}
	return instanceNoun.Wrote("create", r.ID, explainMissingInstanceGroup(err, r.Want))
}

// replicaSource prefers the source's ARN, without which RDS refuses a subnet group.
func (s service) replicaSource(want instanceSpec, from origin) sdk.CreateDBInstanceReadReplicaInput {
	source := cmp.Or(from.arn, value(want.SourceDBInstanceID))
	in := sdk.CreateDBInstanceReadReplicaInput{SourceDBInstanceIdentifier: &source}
	if !strings.HasPrefix(source, "arn:aws:") {
		// GovCloud and China need a request that is signed for the source's region, which this has the SDK add.
		in.SourceRegion = nonEmpty(new(s.otherRegion(source)))
	}
	return in
}

func instancePointInTime(id string, s v1alpha1.InstancePointInTime) sdk.RestoreDBInstanceToPointInTimeInput {
	in := sdk.RestoreDBInstanceToPointInTimeInput{
		TargetDBInstanceIdentifier: &id, SourceDBInstanceIdentifier: nonEmpty(&s.SourceDBInstanceIdentifier), SourceDbiResourceId: nonEmpty(&s.SourceDbiResourceID),
	}
	if s.RestoreTime != nil {
		in.RestoreTime = &s.RestoreTime.Time
	} else {
		in.UseLatestRestorableTime = new(true)
	}
	return in
}

func explainMissingInstanceGroup(err error, want instanceSpec) error {
	switch {
	case aws.HasCode(err, subnetGroupNoun.NotFound...):
		return waitingFor(err, subnetGroupNoun, want.DBSubnetGroupName)
	case aws.HasCode(err, parameterGroupNotFound):
		return waitingFor(err, instanceGroupNoun, want.DBParameterGroupName)
	}
	return err
}
