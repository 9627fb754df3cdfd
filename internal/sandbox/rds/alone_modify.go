package rds

import (
	"cmp"
	"reflect"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (s *Service) modifyAlone(r *sim.Request, m *instance, in *sdk.ModifyDBInstanceInput) (*sdk.ModifyDBInstanceOutput, error) {
	if in.DBSubnetGroupName != nil && key(r.Caller, in.DBSubnetGroupName) != m.Own.SubnetGroup {
		return nil, invalidValue("The sandbox does not simulate moving an instance to another subnet group.")
	}
	m.Stale.lagBehind(s, s.showAlone(m))
	before := *m
	target, err := s.queueOwnUpgrade(m, in)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.queueStorage(m, in), m.queueOwn(in), s.configureAlone(m, in, target), checkOwnPasswordChange(m, in)); err != nil {
		return nil, err
	}
	s.changeOwnPassword(m, in)
	s.startOwnModify(m, &before, val(in.ApplyImmediately))
	return &sdk.ModifyDBInstanceOutput{DBInstance: s.showAlone(m)}, nil
}

// startOwnModify enters the status that the changes call for, and sets when the pending ones are made.
func (s *Service) startOwnModify(m, before *instance, immediately bool) {
	pending := m.PendingClass != nil || m.PendingCA != nil || m.Own.PendingOptionGroup != nil || !reflect.ValueOf(m.Own.Pending).IsZero()
	switch {
	case immediately && m.Own.Pending.EngineVersion != nil:
		m.restart(s.enterPending(upgrading))
	case immediately && (m.PendingClass != nil || m.PendingCA != nil):
		m.restart(s.enterPending(modifying))
	case m.Own.NextPassword != "":
		m.Phase = s.enterPending("resetting-master-credentials")
	case immediately && pending:
		m.Phase = s.enterPending(modifying)
	case m.Own.Port != before.Own.Port:
		m.restart(s.enterLate(rebooting))
	case m.Group != before.Group || !reflect.DeepEqual(before.DB, m.DB):
		m.Phase = s.enterLate(modifying)
	}
	switch {
	case pending && immediately:
		m.PendingDue = m.Phase.Until
	case pending:
		m.PendingDue = nextMaintenance(s.world.Now(), *m.DB.PreferredMaintenanceWindow)
	}
	s.putInstance(m)
}

// queueOwnUpgrade returns the release that the instance is headed for.
func (s *Service) queueOwnUpgrade(m *instance, in *sdk.ModifyDBInstanceInput) (release, error) {
	from, engine := m.release(), *m.DB.Engine
	if in.EngineVersion == nil {
		return findRelease(engine, *cmp.Or(m.Own.Pending.EngineVersion, m.DB.EngineVersion))
	}
	to, err := s.offeredRelease(engine, *in.EngineVersion)
	major := to.series != from.series
	switch {
	case err != nil:
		return to, err
	case to != from && !from.upgradesTo(to):
		return to, invalidCombination("Cannot upgrade %s from %s to %s", engine, from.version(), to.version())
	case major && !val(in.AllowMajorVersionUpgrade):
		return to, invalidCombination("The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.")
	case major && in.DBParameterGroupName == nil:
		if _, err := s.instanceGroups.attach(m.Owner, groupAfterUpgrade(&m.Group, to), to); err != nil {
			return to, err
		}
	}
	m.Own.Pending.EngineVersion = unlessEqual(new(to.version()), m.DB.EngineVersion)
	return to, nil
}

// queueOwn notes the other settings that wait for the maintenance window.
func (m *instance) queueOwn(in *sdk.ModifyDBInstanceInput) error {
	p, db := &m.Own.Pending, &m.DB
	queueValue(&m.PendingClass, in.DBInstanceClass, db.DBInstanceClass)
	queueValue(&m.PendingCA, in.CACertificateIdentifier, db.CACertificateIdentifier)
	queueValue(&m.Own.PendingOptionGroup, in.OptionGroupName, new(m.Own.OptionGroup))
	queueValue(&p.IAMDatabaseAuthenticationEnabled, in.EnableIAMDatabaseAuthentication, db.IAMDatabaseAuthenticationEnabled)
	queueValue(&p.DedicatedLogVolume, in.DedicatedLogVolume, db.DedicatedLogVolume)
	queueValue(&p.MultiAZ, in.MultiAZ, db.MultiAZ)
	days := in.BackupRetentionPeriod
	if days != nil && *days == 0 && len(m.Own.Replicas) > 0 {
		return invalidCombination("Automated backups cannot be turned off for an instance that has read replicas.")
	}
	if val(days) > 0 && *db.BackupRetentionPeriod > 0 {
		db.BackupRetentionPeriod = days // Only switching backups on or off waits.
	}
	queueValue(&p.BackupRetentionPeriod, days, db.BackupRetentionPeriod)
	return nil
}

// configureAlone makes the settings that are never deferred, for an instance that is headed for rel.
func (s *Service) configureAlone(m *instance, in *sdk.ModifyDBInstanceInput, rel release) error {
	db, logs := &m.DB, val(in.CloudwatchLogsExportConfiguration)
	if unknown := without(slices.Concat(logs.EnableLogTypes, logs.DisableLogTypes), logTypes(*db.Engine)...); len(unknown) > 0 {
		return invalidCombination("You cannot use the log types %v with engine %s.", unknown, *db.Engine)
	}
	if in.LicenseModel != nil && *in.LicenseModel != license(*db.Engine) {
		return invalidCombination("Invalid license model %s for engine %s.", *in.LicenseModel, *db.Engine)
	}
	db.EnabledCloudwatchLogsExports = append(without(db.EnabledCloudwatchLogsExports, slices.Concat(logs.DisableLogTypes, logs.EnableLogTypes)...), logs.EnableLogTypes...)
	set(&db.DeletionProtection, in.DeletionProtection)
	set(&db.EngineLifecycleSupport, in.EngineLifecycleSupport)
	set(&db.NetworkType, in.NetworkType)
	set(&db.PreferredBackupWindow, in.PreferredBackupWindow)
	m.Own.Port = *cmp.Or(in.DBPortNumber, &m.Own.Port)
	if in.VpcSecurityGroupIds != nil {
		db.VpcSecurityGroups = securityGroups(in.VpcSecurityGroupIds)
	}
	joinDomain(&db.DomainMemberships, in.Domain, in.DomainIAMRoleName)
	if err := s.configureInstance(m, in, rel); err != nil {
		return err
	}
	db.PromotionTier = nil // It counts only in a cluster.
	return cmp.Or(
		limitStorage(m, in.MaxAllocatedStorage),
		checkRange("Port", &m.Own.Port, 1150, 65535),
		checkRange("BackupRetentionPeriod", in.BackupRetentionPeriod, 0, 35),
		checkOneOf("NetworkType", db.NetworkType, "IPV4", "DUAL"),
		checkWindows(*db.PreferredBackupWindow, *db.PreferredMaintenanceWindow),
	)
}

func checkOwnPasswordChange(m *instance, in *sdk.ModifyDBInstanceInput) error {
	if m.Own.Source != "" && (in.MasterUserPassword != nil || val(in.ManageMasterUserPassword)) {
		return invalidCombination("The master user password of a read replica cannot be changed.")
	}
	// A cluster has the same rules.
	return (&cluster{DB: types.DBCluster{MasterUserSecret: m.DB.MasterUserSecret}}).checkPasswordChange(&sdk.ModifyDBClusterInput{
		MasterUserPassword: in.MasterUserPassword, ManageMasterUserPassword: in.ManageMasterUserPassword, MasterUserSecretKmsKeyId: in.MasterUserSecretKmsKeyId,
		RotateMasterUserPassword: in.RotateMasterUserPassword, ApplyImmediately: in.ApplyImmediately,
	})
}

func (s *Service) changeOwnPassword(m *instance, in *sdk.ModifyDBInstanceInput) {
	switch {
	case in.MasterUserPassword != nil:
		s.dropOwnSecret(m)
		m.Own.NextPassword = *in.MasterUserPassword
	case val(in.RotateMasterUserPassword):
		s.manageOwnPassword(m, m.DB.MasterUserSecret.KmsKeyId, "rotating")
	case val(in.ManageMasterUserPassword) && m.DB.MasterUserSecret == nil:
		s.manageOwnPassword(m, secretKey(m.Owner, in.MasterUserSecretKmsKeyId), creating)
	}
}
