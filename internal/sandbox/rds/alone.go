package rds

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// own is what a stand-alone instance has for itself, where a member has its cluster's.
type own struct {
	SubnetGroup, OptionGroup string
	Port                     int32
	Password                 string
	// NextPassword replaces Password when the phase ends.
	NextPassword string `json:",omitempty"`
	// Pending is applied together with the instance's pending class and certificate authority.
	Pending            types.PendingModifiedValues `json:",omitzero"`
	PendingOptionGroup *string                     `json:",omitempty"`
	// OptimizedAt is when the storage takes its next change.
	OptimizedAt time.Time `json:",omitzero"`
	// Source is the ARN of the instance that a replica copies, and Replicas are the ARNs of its own.
	Source   string   `json:",omitempty"`
	Replicas []string `json:",omitempty"`
	// UpgradeFailure is the event with which each upgrade ends, if any.
	UpgradeFailure string `json:",omitempty"`
}

func (m *instance) alone() bool { return m.DB.DBClusterIdentifier == nil }

// release is for a stand-alone instance.
func (m *instance) release() release {
	r, _ := findRelease(*m.DB.Engine, *m.DB.EngineVersion) // Only known versions are stored.
	return r
}

// standAlones returns the instances outside any cluster, with every due change made.
func (s *Service) standAlones(scope string) (all []*instance) {
	for _, id := range s.indexes.instancesByCluster.IDs(scope, "") {
		if m := s.instance(scope, id); m != nil {
			all = append(all, m)
		}
	}
	return all
}

// applyOwnPending makes a stand-alone instance's queued changes.
func (s *Service) applyOwnPending(m *instance) {
	p, db, before := m.Own.Pending, &m.DB, m.release()
	if p.EngineVersion != nil && m.Own.UpgradeFailure != "" {
		s.report(m.Owner, types.SourceTypeDbInstance, m.id(), m.Own.UpgradeFailure, s.world.Now())
		p.EngineVersion = nil
	}
	set(&db.EngineVersion, p.EngineVersion)
	set(&db.BackupRetentionPeriod, p.BackupRetentionPeriod)
	set(&db.IAMDatabaseAuthenticationEnabled, p.IAMDatabaseAuthenticationEnabled)
	set(&db.DedicatedLogVolume, p.DedicatedLogVolume)
	set(&db.MultiAZ, p.MultiAZ)
	if future := m.futureStorage(); future != storageOf(db) {
		future.store(db)
		m.Own.OptimizedAt = s.world.Due()
	}
	if m.Own.PendingOptionGroup != nil {
		m.Own.OptionGroup = *m.Own.PendingOptionGroup
	}
	if after := m.release(); after.series != before.series {
		if m.Group = *groupAfterUpgrade(&m.Group, after); m.Own.OptionGroup == defaultOptionGroup(before) {
			m.Own.OptionGroup = defaultOptionGroup(after)
		}
		m.restart(m.Phase)
	}
	m.Own.Pending, m.Own.PendingOptionGroup = types.PendingModifiedValues{}, nil
}

func defaultOptionGroup(r release) string {
	return "default:" + allSeries[r.series].engine + "-" + strings.ReplaceAll(allSeries[r.series].major, ".", "-")
}

func (m *instance) secretName() string { return "rds!" + strings.ToLower(*m.DB.DbiResourceId) }

// manageOwnPassword draws a new password and keeps it in the instance's secret.
func (s *Service) manageOwnPassword(m *instance, kmsKey *string, status string) {
	m.Own.NextPassword = sim.RandomID(14) + strings.ToLower(sim.RandomID(14))
	value, _ := json.Marshal(map[string]string{"username": val(m.DB.MasterUsername), "password": m.Own.NextPassword}) // Strings always encode.
	arn := s.secrets.PutManaged(m.Owner, m.secretName(), string(value))
	m.DB.MasterUserSecret = &types.MasterUserSecret{SecretArn: &arn, KmsKeyId: kmsKey, SecretStatus: &status}
}

func (s *Service) dropOwnSecret(m *instance) {
	if m.DB.MasterUserSecret != nil {
		s.secrets.DeleteManaged(m.Owner, m.secretName())
		m.DB.MasterUserSecret = nil
	}
}

func (m *instance) finishPasswordChange() {
	if m.Own.NextPassword == "" {
		return
	}
	m.Own.Password, m.Own.NextPassword = m.Own.NextPassword, ""
	if old := m.DB.MasterUserSecret; old != nil {
		m.DB.MasterUserSecret = &types.MasterUserSecret{SecretArn: old.SecretArn, KmsKeyId: old.KmsKeyId, SecretStatus: new("active")}
	}
}

func (s *Service) showAlone(m *instance) *types.DBInstance {
	db, pending := m.DB, m.Own.Pending
	if db.DBInstanceStatus = s.shown(m.Phase); m.Phase.Status == available && !s.world.Reached(m.Own.OptimizedAt) {
		db.DBInstanceStatus = new(optimizing)
	}
	pending.DBInstanceClass, pending.CACertificateIdentifier = m.PendingClass, m.PendingCA
	if m.Own.NextPassword != "" || m.Phase.Status == creating {
		pending.MasterUserPassword = new("****")
	}
	db.PendingModifiedValues, db.StorageEncryptionType, db.DbInstancePort = &pending, s.encryptionType(db.StorageEncrypted), new(int32(0))
	db.DBSubnetGroup = &types.DBSubnetGroup{DBSubnetGroupName: new(m.Own.SubnetGroup)}
	if g := s.subnetGroups.Get(m.Owner.Scope(), m.Own.SubnetGroup); g != nil {
		db.DBSubnetGroup = &g.DB
	}
	db.DBParameterGroups = []types.DBParameterGroupStatus{{DBParameterGroupName: new(m.Group), ParameterApplyStatus: applyStatus(m.GroupStale)}}
	db.OptionGroupMemberships = []types.OptionGroupMembership{{OptionGroupName: new(m.Own.OptionGroup), Status: applyStatus(false)}}
	if next := m.Own.PendingOptionGroup; next != nil {
		db.OptionGroupMemberships = []types.OptionGroupMembership{
			{OptionGroupName: next, Status: new("pending-maintenance-apply")},
			{OptionGroupName: new(m.Own.OptionGroup), Status: new("pending-maintenance-removal")},
		}
	}
	db.CertificateDetails = &types.CertificateDetails{CAIdentifier: db.CACertificateIdentifier}
	if *db.MultiAZ {
		db.SecondaryAvailabilityZone = &without(fillZones(m.Owner.Region, nil), *db.AvailabilityZone)[0]
	}
	if val(db.MaxAllocatedStorage) <= *db.AllocatedStorage {
		db.MaxAllocatedStorage = nil // The storage cannot grow by itself.
	}
	showReplication(&db, m)
	if m.Phase.Status != creating {
		db.Endpoint = &types.Endpoint{Address: host(m.Owner, m.id()+"."), Port: new(m.Own.Port), HostedZoneId: new(hostedZone)}
		if *db.BackupRetentionPeriod > 0 {
			db.LatestRestorableTime = new(slices.MaxFunc([]time.Time{*db.InstanceCreateTime, s.world.Now().Truncate(restorableStep)}, time.Time.Compare))
		}
	}
	return &db
}

func (s *Service) deleteAlone(r *sim.Request, m *instance, in *sdk.DeleteDBInstanceInput) (*sdk.DeleteDBInstanceOutput, error) {
	skip := val(in.SkipFinalSnapshot)
	switch {
	case slices.Contains([]string{deleting, "delete-precheck", stopping, "starting"}, m.Phase.Status):
		return nil, instanceState(r, m)
	case val(m.DB.DeletionProtection):
		return nil, invalidCombination("Cannot delete protected DB Instance, please disable deletion protection and try again.")
	case skip == (in.FinalDBSnapshotIdentifier != nil):
		return nil, invalidCombination("Give exactly one of SkipFinalSnapshot and FinalDBSnapshotIdentifier.")
	case !skip && m.Own.Source != "":
		return nil, invalidCombination("FinalDBSnapshotIdentifier can not be specified when deleting a read replica.")
	case !skip && !slices.Contains([]string{available, optimizing, stopped, "storage-full", "incompatible-parameters"}, m.Phase.Status):
		return nil, refused("InvalidDBInstanceState", "Instance %s is currently %s - a final snapshot cannot be taken.", m.id(), m.Phase.Status)
	case !skip:
		if _, err := s.takeInstanceSnapshot(m, in.FinalDBSnapshotIdentifier, nil); err != nil {
			return nil, err
		}
	}
	s.retainBackups(m.Owner, in.DeleteAutomatedBackups, m.DB.DbiResourceId, m.DB.BackupRetentionPeriod, retainedBackup{Name: m.id(), Key: m.DB.KmsKeyId})
	m.Stale.lagBehind(s, s.showAlone(m))
	m.Phase = s.enterLate(deleting)
	s.putInstance(m)
	return &sdk.DeleteDBInstanceOutput{DBInstance: s.showAlone(m)}, nil
}

func (s *Service) dropAlone(m *instance) {
	s.dropOwnSecret(m)
	s.endReplication(m)
	for _, arn := range m.Own.Replicas {
		// RDS promotes the replicas of an instance that goes.
		if replica := s.instanceAt(arn); replica != nil {
			replica.Own.Source = ""
			s.putInstance(replica)
		}
	}
	s.holdGroups(m.Owner, "subgrp:"+m.Own.SubnetGroup)
}

// checkUnusedByAlone refuses to delete a group that a stand-alone instance uses.
func (s *Service) checkUnusedByAlone(r *sim.Request, name *string, code string, group func(*instance) string) error {
	for _, m := range s.standAlones(r.Scope()) {
		if group(m) == key(r.Caller, name) {
			return refused(code, "The group %s cannot be deleted: it is still in use by DB instance %s.", val(name), m.id())
		}
	}
	return nil
}
