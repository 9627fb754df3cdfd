package rds

import (
	"cmp"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (s *Service) handleStandAlones() {
	s.handleInstanceSnapshots()
	query.Handle(&s.API, s.restoreInstanceSnapshot)
	query.Handle(&s.API, s.restoreInstanceToPointInTime)
	query.Handle(&s.API, s.createReplica)
	query.Handle(&s.API, s.promoteInstance)
}

func (s *Service) createAlone(r *sim.Request, in *sdk.CreateDBInstanceInput) (*sdk.CreateDBInstanceOutput, error) {
	engine, managed := strings.ToLower(val(in.Engine)), val(in.ManageMasterUserPassword)
	rel, err := s.offeredRelease(engine, val(in.EngineVersion))
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(engine, "aurora"):
		return nil, invalidCombination("An instance of the engine %s needs a DBClusterIdentifier.", engine)
	case in.MasterUsername == nil:
		return nil, invalidValue("The parameter MasterUsername must be provided and must not be blank.")
	case managed == (in.MasterUserPassword != nil):
		return nil, invalidValue("Give exactly one of MasterUserPassword and ManageMasterUserPassword.")
	case !managed && in.MasterUserSecretKmsKeyId != nil:
		return nil, invalidCombination("MasterUserSecretKmsKeyId needs ManageMasterUserPassword.")
	case in.KmsKeyId != nil && !val(in.StorageEncrypted):
		return nil, invalidCombination("KmsKeyId needs StorageEncrypted.")
	case in.CharacterSetName != nil || in.NcharCharacterSetName != nil || in.Timezone != nil:
		return nil, invalidCombination("The engine %s takes no character set or time zone.", engine)
	}
	if val(in.DBName) == "" {
		in.DBName = nil // terraform-provider-aws sends an empty name for none.
	}
	if err := cmp.Or(checkSQLName("MasterUsername", in.MasterUsername, 16), checkSQLName("DBName", in.DBName, 64), checkPassword(in.MasterUserPassword)); err != nil {
		return nil, err
	}
	volume := storage{kind: "gp3"}
	if val(in.Iops) > 0 {
		volume.kind = "io1"
	}
	m, err := s.launchAlone(r, in, rel, volume)
	if err != nil {
		return nil, err
	}
	if m.Own.Password = val(in.MasterUserPassword); managed {
		s.manageOwnPassword(m, secretKey(r.Caller, in.MasterUserSecretKmsKeyId), creating)
		m.Own.Password = m.Own.NextPassword
	}
	s.putInstance(m)
	return &sdk.CreateDBInstanceOutput{DBInstance: s.showAlone(m)}, nil
}

// launchAlone returns a new instance for the caller to store. volume is what it has unless the call says otherwise.
func (s *Service) launchAlone(r *sim.Request, in *sdk.CreateDBInstanceInput, rel release, volume storage) (*instance, error) {
	// Creates, restores and modifies give most of their shared settings the same names.
	settings, err := query.Decode[sdk.ModifyDBInstanceInput](r.Params)
	if err = cmp.Or(err, checkIdentifier("DBInstanceIdentifier", in.DBInstanceIdentifier, 63)); err != nil {
		return nil, err
	}
	settings.DBPortNumber, settings.DBInstanceClass = in.Port, new(val(in.DBInstanceClass))
	settings.CloudwatchLogsExportConfiguration = &types.CloudwatchLogsExportConfiguration{EnableLogTypes: in.EnableCloudwatchLogsExports}
	if other, _ := s.member(r.Scope(), key(r.Caller, in.DBInstanceIdentifier)); other != nil {
		return nil, refused("DBInstanceAlreadyExists", "DB instance already exists")
	}
	if val(in.MultiAZ) && in.AvailabilityZone != nil {
		return nil, invalidCombination("Requesting a specific availability zone is not valid for Multi-AZ instances.")
	}
	m := s.newAlone(r.Caller, in, rel)
	if _, err := s.subnetGroups.find(r.Caller, in.DBSubnetGroupName); err != nil && m.Own.SubnetGroup != defaultSubnetGroup {
		return nil, err
	}
	if val(in.AllocatedStorage) < volume.size && in.AllocatedStorage != nil {
		return nil, invalidCombination("The allocated storage cannot be less than the source's, which is %d.", volume.size)
	}
	volume = volume.with(in.StorageType, in.AllocatedStorage, in.Iops, in.StorageThroughput)
	volume.store(&m.DB)
	m.DB.TagList, err = withTags(nil, in.Tags)
	if err := cmp.Or(err, volume.check(settings), s.configureAlone(m, settings, rel)); err != nil {
		return nil, err
	}
	m.restart(s.enter(creating))
	m.Stale.lagBehind(s, nil)
	return m, nil
}

// newAlone holds the fixed fields, those that a change would queue, and the defaults of the others.
func (s *Service) newAlone(owner sim.Caller, in *sdk.CreateDBInstanceInput, rel release) *instance {
	id, engine := key(owner, in.DBInstanceIdentifier), allSeries[rel.series].engine
	m := &instance{Owner: sim.Caller{Account: owner.Account, Region: owner.Region}, Group: defaultGroupPrefix + rel.family(), DB: types.DBInstance{
		DBInstanceIdentifier: &id, DBInstanceArn: new(owner.RegionalARN("rds", "db:"+id)), DbiResourceId: new("db-" + sim.RandomID(26)),
		InstanceCreateTime: new(s.world.Now()), DBInstanceClass: new(val(in.DBInstanceClass)), Engine: &engine, EngineVersion: new(rel.version()),
		MasterUsername: in.MasterUsername, DBName: in.DBName, StorageEncrypted: new(val(in.StorageEncrypted)),
		AvailabilityZone: cmp.Or(in.AvailabilityZone, new(owner.Region+"a")), MultiAZ: new(val(in.MultiAZ)),
		CACertificateIdentifier: cmp.Or(in.CACertificateIdentifier, new("rds-ca-rsa2048-g1")), BackupRetentionPeriod: cmp.Or(in.BackupRetentionPeriod, new(int32(1))),
		IAMDatabaseAuthenticationEnabled: new(val(in.EnableIAMDatabaseAuthentication)), DedicatedLogVolume: new(val(in.DedicatedLogVolume)),
		BackupTarget: cmp.Or(in.BackupTarget, new("region")), CustomerOwnedIpEnabled: new(val(in.EnableCustomerOwnedIp)),

		VpcSecurityGroups: securityGroups(nil), NetworkType: new("IPV4"), AutoMinorVersionUpgrade: new(true), LicenseModel: new(license(engine)),
		MonitoringInterval: new(int32(0)), PerformanceInsightsEnabled: new(false), CopyTagsToSnapshot: new(false), DeletionProtection: new(false),
		DatabaseInsightsMode: types.DatabaseInsightsModeStandard, EngineLifecycleSupport: new(extendedSupport), ActivityStreamStatus: types.ActivityStreamStatusStopped,
	}}
	m.Own = own{
		SubnetGroup: cmp.Or(key(owner, in.DBSubnetGroupName), defaultSubnetGroup), OptionGroup: cmp.Or(val(in.OptionGroupName), defaultOptionGroup(rel)), Port: 5432,
	}
	if isMySQL(engine) {
		m.Own.Port = 3306
	}
	// An instance in the default subnet group is public unless the call says otherwise.
	m.DB.PubliclyAccessible = new(m.Own.SubnetGroup == defaultSubnetGroup)
	if *m.DB.StorageEncrypted {
		m.DB.KmsKeyId = keyARN(owner, cmp.Or(in.KmsKeyId, new("alias/aws/rds")))
	}
	m.DB.PreferredBackupWindow, m.DB.PreferredMaintenanceWindow = chooseWindows(in.PreferredBackupWindow, in.PreferredMaintenanceWindow)
	return m
}

func license(engine string) string {
	if isMySQL(engine) {
		return "general-public-license"
	}
	return "postgresql-license"
}

// copyInstance returns a new instance with the data, users and version of source.
func (s *Service) copyInstance(r *sim.Request, name *string, source *instanceSnapshot, adjust func(*sdk.CreateDBInstanceInput)) (*instance, error) {
	in, err := query.Decode[sdk.CreateDBInstanceInput](r.Params)
	switch {
	case err != nil:
		return nil, err
	case in.Engine != nil && !strings.EqualFold(*in.Engine, *source.DB.Engine):
		return nil, invalidCombination("The source's engine is %s, not %s.", *source.DB.Engine, *in.Engine)
	case in.DBName != nil || val(in.ManageMasterUserPassword):
		return nil, invalidCombination("DBName and ManageMasterUserPassword cannot be given when restoring the engine %s.", *source.DB.Engine)
	}
	in.DBInstanceIdentifier, in.MasterUsername, in.DBName = name, source.DB.MasterUsername, source.DBName
	in.DBInstanceClass, in.Port, in.KmsKeyId = cmp.Or(in.DBInstanceClass, &source.Class), cmp.Or(in.Port, source.DB.Port), cmp.Or(in.KmsKeyId, source.DB.KmsKeyId)
	in.StorageEncrypted = new(in.KmsKeyId != nil)
	adjust(in)
	rel, _ := findRelease(*source.DB.Engine, *source.DB.EngineVersion) // Only known versions are stored.
	m, err := s.launchAlone(r, in, rel, storage{*source.DB.StorageType, *source.DB.AllocatedStorage, val(source.DB.Iops), val(source.DB.StorageThroughput)})
	if err == nil {
		m.Own.Password = source.Password
	}
	return m, err
}

func (s *Service) restoreInstance(r *sim.Request, name *string, source *instanceSnapshot) (*types.DBInstance, error) {
	m, err := s.copyInstance(r, name, source, func(in *sdk.CreateDBInstanceInput) {
		in.BackupRetentionPeriod = cmp.Or(in.BackupRetentionPeriod, source.DB.BackupRetentionPeriod)
	})
	if err != nil {
		return nil, err
	}
	if len(m.DB.TagList) == 0 {
		m.DB.TagList = source.DB.TagList
	}
	s.putInstance(m)
	return s.showAlone(m), nil
}

func (s *Service) restoreInstanceSnapshot(r *sim.Request, in *sdk.RestoreDBInstanceFromDBSnapshotInput) (*sdk.RestoreDBInstanceFromDBSnapshotOutput, error) {
	source, err := s.availableInstanceSnapshot(r, in.DBSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	db, err := s.restoreInstance(r, in.DBInstanceIdentifier, source)
	return &sdk.RestoreDBInstanceFromDBSnapshotOutput{DBInstance: db}, err
}

func (s *Service) restoreInstanceToPointInTime(r *sim.Request, in *sdk.RestoreDBInstanceToPointInTimeInput) (*sdk.RestoreDBInstanceToPointInTimeOutput, error) {
	name := cmp.Or(in.SourceDBInstanceIdentifier, in.SourceDbiResourceId)
	for _, m := range s.standAlones(r.Scope()) {
		if *m.DB.DbiResourceId == val(in.SourceDbiResourceId) {
			name = m.DB.DBInstanceIdentifier
		}
	}
	source, _, err := s.findInstance(r, name)
	switch at := in.RestoreTime; {
	case err != nil:
		return nil, err
	case !source.alone() || *source.DB.BackupRetentionPeriod == 0:
		return nil, refused("PointInTimeRestoreNotEnabled", "Point-in-time restore is not enabled for %s.", source.id())
	case source.Phase.Status == creating || source.Phase.Status == deleting:
		return nil, instanceState(r, source)
	case val(in.UseLatestRestorableTime) == (at != nil):
		return nil, invalidCombination("Give exactly one of RestoreTime and UseLatestRestorableTime.")
	case at != nil && (at.Before(source.DB.InstanceCreateTime.Truncate(time.Second)) || !s.world.Reached(*at)):
		return nil, refused("InvalidRestoreFault", "RestoreTime is outside the time that %s can be restored to.", source.id())
	}
	db, err := s.restoreInstance(r, in.TargetDBInstanceIdentifier, snapshotOfInstance(source))
	return &sdk.RestoreDBInstanceToPointInTimeOutput{DBInstance: db}, err
}
