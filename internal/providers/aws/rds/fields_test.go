package rds

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// filled returns a T with no zero value anywhere in it.
func filled[T any]() T {
	var v T
	fill(reflect.ValueOf(&v).Elem())
	return v
}

func fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanFloat():
		v.SetFloat(1)
	}
}

// unset lists the paths of the zero fields within v.
func unset(path string, v reflect.Value) []string {
	if v.IsZero() {
		return []string{path}
	}
	if v.Kind() == reflect.Slice {
		v = v.Index(0)
	}
	var paths []string
	if v = reflect.Indirect(v); v.Kind() == reflect.Struct {
		for sf, field := range v.Fields() {
			if sf.IsExported() {
				paths = append(paths, unset(strings.TrimPrefix(path+"."+sf.Name, "."), field)...)
			}
		}
	}
	return paths
}

// reasons maps a reason to the space-separated fields that it accounts for.
type reasons map[string]string

// account fails unless the unset fields of v are exactly those with a reason.
func account[T any](t *testing.T, v T, why ...reasons) {
	t.Helper()
	var listed []string
	for _, r := range why {
		for fields := range maps.Values(r) {
			listed = append(listed, strings.Fields(fields)...)
		}
	}
	zero := unset("", reflect.ValueOf(v))
	if forgotten := without(zero, listed); forgotten != nil {
		t.Errorf("%T: neither mapped nor left out with a reason: %v", v, forgotten)
	}
	if stale := without(listed, zero); stale != nil {
		t.Errorf("%T: listed as left out, but mapped or gone: %v", v, stale)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func mutable[P any](p P) P {
	return schema.For[P]().Only(p, func(f schema.Field) bool { return f.Class == schema.Mutable })
}

func fullClusterRequest() kind.Request[clusterSpec] {
	want := schema.For[clusterSpec]().Only(filled[clusterSpec](), func(f schema.Field) bool { return f.Class != schema.Refused })
	want.Engine, want.EngineVersion, want.RestoreFrom = "mysql", new("8.4.3"), nil
	return kind.Request[clusterSpec]{ID: "db", Want: want, Password: "password"}
}

func TestEveryClusterInputFieldIsAccountedFor(t *testing.T) {
	never := reasons{
		"a cluster's option group cannot be chosen":    "OptionGroupName",
		"each Aurora member has its own certificate":   "CACertificateIdentifier",
		"Limitless needs shard groups, which we lack":  "EnableLimitlessDatabase",
		"clusters outside a VPC are not supported":     "EnableInternetAccessGateway EnableVPCNetworking",
		"the master user always logs in by a password": "MasterUserAuthenticationType",
	}
	r := fullClusterRequest()
	r.Want.ReplicationSourceIdentifier = nil
	create := must(createClusterInput(r))
	account(t, create, never, reasons{
		"RDS Custom": "DBSystemId RdsCustomClusterConfiguration",
		"Limitless needs shard groups, which we lack": "ClusterScalabilityType",
		"clusters outside a VPC are not supported":    "WithExpressConfiguration",
		"it tags automated backups":                   "TagSpecifications",
		"sent for a replica only, as checked below":   "ReplicationSourceIdentifier",
	})
	if replica := must(createClusterInput(fullClusterRequest())); replica.ReplicationSourceIdentifier == nil ||
		replica.MasterUsername != nil || replica.MasterUserPassword != nil || replica.ManageMasterUserPassword != nil {
		t.Errorf("a replica has to be sent its source and no credentials: %+v", replica)
	}

	have := cluster{
		Have:   clusterSpec{Engine: "mysql", EngineMode: new("serverless"), EnableCloudwatchLogsExports: []string{"old"}},
		Status: clusterStatus{EngineVersion: "8.0.40"},
	}
	account(t, must(modifyClusterInput(r, have, mutable(r.Want))), never, reasons{
		"a move resets the network settings, so it is refused": "DBSubnetGroupName",
		"the name is the cluster's identity":                   "NewDBClusterIdentifier",
		"RDS rotates its secret on the secret's schedule":      "RotateMasterUserPassword",
		"for AWS Backup's own use":                             "AwsBackupRecoveryPointArn",
		"cluster groups are not supported":                     "DBClusterGroupUpgradeWave",
	})
}

func TestEveryRestoreInputFieldIsAccountedFor(t *testing.T) {
	r := fullClusterRequest()
	r.Want.ReplicationSourceIdentifier = nil
	create := must(createClusterInput(r))
	all := reasons{"as for a create": "OptionGroupName TagSpecifications"}
	copies := reasons{
		"as for a create":                  "EnableInternetAccessGateway EnableVPCNetworking RdsCustomClusterConfiguration",
		"cluster groups are not supported": "DataGroupRestoreConfigurations",
	}
	snapshot := snapshotSource(filled[v1alpha1.ClusterSnapshotSource]())
	clone := pointInTimeSource(v1alpha1.PointInTimeSource{SourceDBClusterIdentifier: new("a"), SourceDBClusterResourceID: new("b"), RestoreType: new("copy-on-write")})
	s3 := s3Source(filled[v1alpha1.S3Source]())
	if err := transfer(create, &snapshot, &clone, &s3); err != nil {
		t.Fatal(err)
	}
	account(t, snapshot, all, copies)
	account(t, clone, all, copies, reasons{"sent in place of UseLatestRestorableTime": "RestoreToTime"})
	account(t, s3, all)
}

func TestEveryInstanceInputFieldIsAccountedFor(t *testing.T) {
	never := reasons{
		"the cluster's": `AllocatedStorage BackupRetentionPeriod CopyTagsToSnapshot DBSubnetGroupName DatabaseInsightsMode
			DeletionProtection Domain DomainIAMRoleName EnableIAMDatabaseAuthentication EngineLifecycleSupport EngineVersion
			ManageMasterUserPassword MasterUserAuthenticationType MasterUserPassword MasterUserSecretKmsKeyId NetworkType
			OptionGroupName PreferredBackupWindow StorageType VpcSecurityGroupIds`,
		"for stand-alone instances": `AdditionalStorageVolumes DBSecurityGroups DedicatedLogVolume DomainAuthSecretArn DomainDnsIps
			DomainFqdn DomainOu EnableCustomerOwnedIp Iops LicenseModel MaxAllocatedStorage MultiAZ MultiTenant ProcessorFeatures
			StorageThroughput TagSpecifications TdeCredentialArn TdeCredentialPassword`,
		"capacity reservations are not supported": "DBCapacityReservationIdentifier",
	}
	r := kind.Request[instanceSpec]{ID: "db", Want: filled[instanceSpec]()}
	account(t, must(createInstanceInput(r)), never, reasons{
		"the cluster's":             "CharacterSetName DBName EnableCloudwatchLogsExports KmsKeyId MasterUsername Port StorageEncrypted",
		"for stand-alone instances": "BackupTarget CustomIamInstanceProfile DBSystemId NcharCharacterSetName Timezone",
	})
	account(t, must(modifyInstanceInput(r, r.Want)), never, reasons{
		"the cluster's": "AllowMajorVersionUpgrade CloudwatchLogsExportConfiguration DBPortNumber DisableDomain Engine RotateMasterUserPassword",
		"for stand-alone instances": `AutomationMode AwsBackupRecoveryPointArn ReplicaMode ResumeFullAutomationModeMinutes
			UseDefaultProcessorFeatures`,
		"the name is the instance's identity":                 "NewDBInstanceIdentifier",
		"without the restart a new certificate is not served": "CertificateRotationRestart",
	})
}

// A compared field that is never read would differ for ever.
func checkRead[P any](t *testing.T, fields schema.Schema[P], have P) {
	t.Helper()
	read := fields.Values(have, func(schema.Field) bool { return true })
	for _, f := range fields.Fields {
		got := slices.ContainsFunc(read, func(c schema.Change) bool { return c.Path == f.Path })
		if want := f.Class.Compared() && f.Class != schema.Region; got != want {
			t.Errorf("%T: the %s field %s: read = %t, want %t", have, f.Class, f.Path, got, want)
		}
	}
}

func TestEveryComparedAndStatusFieldIsRead(t *testing.T) {
	c := must(readCluster(filled[types.DBCluster]()))
	c.Have.ReplicationSourceIdentifier = &c.Status.ReplicationSourceIdentifier // It is left out in a global database.
	checkRead(t, clusterSchema, c.Have)
	account(t, c.Status)

	i := must(readInstance(filled[types.DBInstance]()))
	checkRead(t, memberSchema, i.Have)
	account(t, i.Status, reasons{"in provider-aws's schema, but not in the API": "StandAloneStatus.DatabaseRole"})
}

func TestApplyImmediatelyGoesOnlyWithChangesThatCanWait(t *testing.T) {
	r := kind.Request[clusterSpec]{ID: "db", Want: clusterSpec{Engine: "aurora-mysql", ApplyImmediately: new(true)}, Password: "password"}
	got := must(modifyClusterInput(r, cluster{}, clusterSpec{DeletionProtection: new(false)}))
	want := &sdk.ModifyDBClusterInput{DBClusterIdentifier: new("db"), MasterUserPassword: new("password"), DeletionProtection: new(false)}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want the password and the protection alone", got)
	}
	if got := must(modifyClusterInput(r, cluster{}, clusterSpec{BackupRetentionPeriod: new(int32(3))})); !value(got.ApplyImmediately) {
		t.Error("a deferrable change was not applied immediately")
	}
}
