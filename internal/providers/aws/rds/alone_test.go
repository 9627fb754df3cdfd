package rds

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func newAlone() instanceSpec {
	return instanceSpec{Engine: "postgres", DBInstanceClass: "db.m6g.large", MasterUsername: new("app"), AutogeneratePassword: new(true), AllocatedStorage: new(int32(20))}
}

func randomAlone(r *rand.Rand) instanceSpec {
	p := randomInstance(r)
	p.Engine, p.DBClusterIdentifier, p.PromotionTier, p.AvailabilityZone, p.MasterUsername = "postgres", nil, nil, nil, new("app")
	p.Port, p.MultiAZ, p.BackupRetentionPeriod = maybe[int32](r, 5432, 6000), maybe(r, true, false), maybe[int32](r, 0, 1, 35)
	p.AllocatedStorage, p.MaxAllocatedStorage = new(pick[int32](r, 100, 105, 400)), maybe[int32](r, 0, 1000)
	p.StorageType, p.IOPS, p.StorageThroughput = new(pick(r, "gp2", "gp3", "standard")), maybe[int32](r, 0), maybe[int32](r, 0)
	p.VPCSecurityGroupIDs, p.EnableCloudwatchLogsExports = some(r, "sg-1", "sg-2"), some(r, "postgresql", "upgrade")
	p.OptionGroupName, p.NetworkType, p.Domain = maybe(r, "a", "b"), maybe(r, "IPV4", "DUAL"), maybe(r, "none", "d-1")
	p.EnableIAMDatabaseAuthentication, p.DeletionProtection, p.CopyTagsToSnapshot = maybe(r, true, false), maybe(r, true, false), maybe(r, true, false)
	p.PreferredBackupWindow = maybe[v1alpha1.BackupWindow](r, "2:00-3:00", "01:30-02:00")
	return p
}

func TestRandomStandAloneSpecsConverge(t *testing.T) {
	s, cloud := newSession(t)
	checkConverges(t, cloud, "alone", Instance(), NewInstanceClient(s), randomAlone)
	checkConverges(t, cloud, "older", RDSInstance(), NewRDSInstanceClient(s), func(r *rand.Rand) olderSpec { return toOlderSpec(randomAlone(r)) })
}

func TestEveryStandAloneInputFieldIsAccountedFor(t *testing.T) {
	never := reasons{
		"for Oracle, SQL Server or Db2": `AdditionalStorageVolumes DomainAuthSecretArn DomainDnsIps DomainFqdn DomainOu MultiTenant
			ProcessorFeatures TdeCredentialArn TdeCredentialPassword`,
		"for Outposts, or instances outside a VPC": "EnableCustomerOwnedIp DBSecurityGroups",
		"for the members of a cluster":             "PromotionTier",
		"not in the schema": `DBCapacityReservationIdentifier DatabaseInsightsMode EngineLifecycleSupport MasterUserAuthenticationType
			TagSpecifications`,
	}
	r := kind.Request[instanceSpec]{ID: "db", Want: filled[instanceSpec](), Password: "password"}
	r.Want.RestoreFrom, r.Want.SourceDBInstanceID, r.Want.SourceDBInstanceIDRef, r.Want.SourceDBInstanceIDSelector = nil, nil, nil, nil
	r.Want.DBClusterIdentifier, r.Want.StorageType, r.Want.MaxAllocatedStorage, r.Want.EngineVersion = nil, new(gp3), new(int32(2)), new("2")
	account(t, must(createAloneInput(r, origin{})), never, reasons{
		"for Oracle, SQL Server or Db2": "CustomIamInstanceProfile DBSystemId NcharCharacterSetName Timezone",
		"for the members of a cluster":  "DBClusterIdentifier",
	})
	have := instance{Have: instanceSpec{EnableCloudwatchLogsExports: []string{"old"}}, Status: instanceStatus{EngineVersion: "1"}}
	account(t, must(modifyAloneInput(r, have, mutable(r.Want))), never, reasons{
		"for Oracle, SQL Server or Db2":                       "AutomationMode Engine LicenseModel ReplicaMode ResumeFullAutomationModeMinutes UseDefaultProcessorFeatures",
		"a move to another network is refused":                "DBSubnetGroupName",
		"the domain none does that":                           "DisableDomain",
		"the name is the instance's identity":                 "NewDBInstanceIdentifier",
		"RDS rotates its secret on the secret's schedule":     "RotateMasterUserPassword",
		"for AWS Backup's own use":                            "AwsBackupRecoveryPointArn",
		"without the restart a new certificate is not served": "CertificateRotationRestart",
	})
}

func TestEveryFieldOfAStandAloneInstanceIsReadForBothKinds(t *testing.T) {
	row := filled[types.DBInstance]()
	row.DBClusterIdentifier, row.MultiAZ, row.PendingModifiedValues.MultiAZ = nil, new(false), new(false)
	i := must(readInstance(row))
	i.Have.DBClusterIdentifier, i.Status.DBClusterIdentifier = new("only a member has one"), "only a member has one"
	checkRead(t, aloneSchema, i.Have)
	old := toOlder(i)
	checkRead(t, schema.For[olderSpec](), old.Have)
	account(t, old.Status)
}

func TestRDSInstanceLosesNoFieldInTranslation(t *testing.T) {
	want := schema.For[olderSpec]().Only(filled[olderSpec](), func(f schema.Field) bool { return f.Class != schema.Refused })
	if got := toOlderSpec(newerSpec(want)); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	// Covers is for lists that hold less than a read, which RDS's do not.
	remote := filled[kind.Remote[int, int]]()
	remote.Details = map[string]string{}
	account(t, kind.Recast(remote, 1, 1), reasons{"not set by this package": "Covers PasswordSince Mark.Sends.Began Mark.Attempts.Began"})
}

// The functions of a Definition are optional, so one that RDSInstance forgot would show nowhere else.
func TestRDSInstanceHasEveryPartOfTheStandAloneDefinition(t *testing.T) {
	old := reflect.ValueOf(RDSInstance())
	for field, part := range reflect.ValueOf(standAlone()).Fields() {
		if !part.IsZero() && old.FieldByName(field.Name).IsZero() {
			t.Errorf("RDSInstance lacks %s", field.Name)
		}
	}
}

func TestWhatAStandAloneInstanceCannotHaveIsRefusedByName(t *testing.T) {
	for refusal, edit := range map[string]func(*instanceSpec){
		"": func(p *instanceSpec) {
			p.IOPS, p.PromotionTier, p.MaxAllocatedStorage = new(int32(3000)), new(int32(1)), new(int32(0))
		},
		`"custom-oracle-ee" is not support`:         func(p *instanceSpec) { p.Engine = "custom-oracle-ee" },
		`"sqlserver-ex" is not supported for a new`: func(p *instanceSpec) { p.Engine = "sqlserver-ex" },
		"use a DBInstance":                          func(p *instanceSpec) { p.Engine = "aurora-mysql" },
		"promotionTier":                             func(p *instanceSpec) { p.PromotionTier = new(int32(2)) },
		"needs allocatedStorage":                    func(p *instanceSpec) { p.AllocatedStorage = nil },
		"needs a password":                          func(p *instanceSpec) { p.AutogeneratePassword = nil },
		"keep one source of the password":           func(p *instanceSpec) { p.ManageMasterUserPassword = new(true) },
		"less than allocatedStorage":                func(p *instanceSpec) { p.MaxAllocatedStorage = new(int32(10)) },
		"io2 needs iops":                            func(p *instanceSpec) { p.StorageType = new("io2") },
		"below 400 GiB":                             func(p *instanceSpec) { p.StorageType, p.IOPS = new(gp3), new(int32(6000)) },
		"the storage is gp2":                        func(p *instanceSpec) { p.StorageType, p.IOPS = new("gp2"), new(int32(6000)) },
		"remove availabilityZone":                   func(p *instanceSpec) { p.MultiAZ, p.AvailabilityZone = new(true), new("us-east-1a") },
		"characterSetName":                          func(p *instanceSpec) { p.CharacterSetName = new("utf8") },
		"Outposts":                                  func(p *instanceSpec) { p.BackupTarget = new("outposts") },
		"needs storageEncrypted":                    func(p *instanceSpec) { p.KMSKeyID, p.StorageEncrypted = new("alias/db"), new(false) },
		"${SOURCE}":                                 func(p *instanceSpec) { p.SourceDBInstanceID = new("${SOURCE}") },
	} {
		want := newAlone()
		if refusal == "" {
			want.StorageType = new(gp3)
		}
		edit(&want)
		err := validateAlone("db", want)
		if err == nil {
			err = checkAloneCreate(aloneDefaults(want))
		}
		checkError(t, refusal, err, refusal)
	}
	err := RDSInstance().CheckCreate(olderSpec{Engine: "mysql", KMSKeyID: new("alias/db")})
	if checkError(t, "older names", err, "kmsKeyId needs"); kind.ClassOf(err) != kind.Invalid {
		t.Errorf("the class of the refusal is %s", kind.ClassOf(err))
	}
}

func TestOverlappingWindowsAreFound(t *testing.T) {
	for windows, overlap := range map[[2]string]bool{
		{"23:00-23:30", "sun:23:30-mon:00:30"}: false, {"7:00-8:00", "Sat:8:00-Sat:11:00"}: false, {"02:00-03:00", "sat:23:00-sun:01:00"}: false,
		{"02:00-03:00", "sun:02:59-sun:04:00"}: true, {"23:45-00:15", "wed:00:00-wed:01:00"}: true, {"12:00-13:00", "mon:14:00-wed:01:00"}: true,
	} {
		if got := windowsOverlap(v1alpha1.BackupWindow(windows[0]), v1alpha1.MaintenanceWindow(windows[1])); got != overlap {
			t.Errorf("%v: overlap = %t", windows, got)
		}
	}
}

func TestAnObjectNeverChangesOrDeletesAnInstanceOfTheOtherSort(t *testing.T) {
	member := must(readInstance(types.DBInstance{DBInstanceIdentifier: new("a"), DBClusterIdentifier: new("db"), Engine: new("postgres")}))
	checkError(t, "delete", Instance().CheckDelete(newAlone(), member), "member of the cluster")
	checkError(t, "update", RDSInstance().CheckUpdate(olderSpec{}, toOlder(member), kind.Delta[olderSpec]{}), "member of the cluster")
}

func TestOutagesOfAStandAloneInstance(t *testing.T) {
	have := must(readInstance(types.DBInstance{
		DBInstanceIdentifier: new("db"), DBInstanceStatus: new("available"), Engine: new("postgres"), EngineVersion: new("15.4"),
		StorageType: new("gp2"), AllocatedStorage: new(int32(20)), BackupRetentionPeriod: new(int32(7)),
		Endpoint: &types.Endpoint{Address: new("db"), Port: new(int32(5432))}, PendingModifiedValues: &types.PendingModifiedValues{EngineVersion: new("15.6")},
	}))
	const upgrade = "releases engineVersion 15.6"
	for name, c := range map[string]struct {
		set     instanceSpec
		now     bool
		outages []string
	}{
		"longer backups": {instanceSpec{BackupRetentionPeriod: new(int32(14))}, false, nil},
		"no backups":     {instanceSpec{BackupRetentionPeriod: new(int32(0))}, false, []string{"backupRetentionPeriod"}},
		"another SSD":    {instanceSpec{StorageType: new(gp3)}, false, nil},
		"magnetic":       {instanceSpec{StorageType: new(magnetic)}, true, []string{"storageType", upgrade}},
		"a standby":      {instanceSpec{MultiAZ: new(true)}, true, []string{upgrade}},
		"never deferred": {instanceSpec{DeletionProtection: new(true), VPCSecurityGroupIDs: []string{"sg-1"}}, true, nil},
	} {
		want := c.set
		want.ApplyImmediately = &c.now
		var got []string
		for _, outage := range Instance().Steps(want, have, kind.Delta[instanceSpec]{Set: c.set}, true)[0].Outages {
			got = append(got, outage.Key)
		}
		if !slices.Equal(got, c.outages) {
			t.Errorf("%s: got the outages %q, want %q", name, got, c.outages)
		}
	}
}

func TestSourceReadsAsItsNameOnlyInTheReplicasOwnRegion(t *testing.T) {
	const near, far = "arn:aws:rds:us-east-1:111111111111:db:", "arn:aws:rds:eu-west-1:111111111111:db:"
	for reported, want := range map[string]string{"db": "db", near + "db": "db", far + "db": far + "db"} {
		i := must(readInstance(types.DBInstance{DBInstanceIdentifier: new("reader"), DBInstanceArn: new(near + "reader"), ReadReplicaSourceDBInstanceIdentifier: &reported}))
		equal(t, reported, *i.Have.SourceDBInstanceID, want)
	}
}

func TestReplicaInAnotherRegionIsMadeFromItsSourcesARN(t *testing.T) {
	s, cloud := newSession(t)
	near := newInstanceClient(s)
	must(near.Create(t.Context(), kind.Request[instanceSpec]{ID: "db", Want: aloneDefaults(newAlone()), Password: "password"}))
	source := must(near.Get(t.Context(), "db", instanceSpec{}))
	far := must(near.in(t.Context(), "eu-west-1"))
	want := instanceSpec{Engine: "postgres", DBInstanceClass: "db.m6g.large", SourceDBInstanceID: &source.Status.DBInstanceARN, KMSKeyID: new("alias/aws/rds")}
	must(far.createAlone(t.Context(), kind.Request[instanceSpec]{ID: "far", Want: want}))
	row, _ := cloud.RDS.Instance("far")
	if changes := aloneSchema.Compare(want, respellAlone(want, must(readInstance(row)).Have), nil).Changes; changes != nil {
		t.Errorf("the replica differs: %v", changes)
	}
	equal(t, "replicas", must(near.Members(t.Context(), instanceSpec{}, must(near.Get(t.Context(), "db", instanceSpec{})))), []string{"far"})
}
