package rds

import (
	"cmp"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// instanceSnapshot is a stand-alone instance's manual snapshot, or the state that a copy of one starts from.
type instanceSnapshot struct {
	DB              types.DBSnapshot
	Phase           phase
	Password, Class string
	DBName          *string
}

func (s *Service) handleInstanceSnapshots() {
	s.instanceSnapshots = newResource(s, "rds/instance-snapshots", "snapshot", "DBSnapshotNotFound", "DBSnapshot",
		func(snap *instanceSnapshot) *[]types.Tag { return &snap.DB.TagList })
	query.Handle(&s.API, s.createInstanceSnapshot)
	query.Handle(&s.API, s.describeInstanceSnapshots)
	query.Handle(&s.API, s.deleteInstanceSnapshot)
	query.Handle(&s.API, s.describeInstanceSnapshotAttributes)
}

func snapshotOfInstance(m *instance) *instanceSnapshot {
	db := &m.DB
	return &instanceSnapshot{Password: m.Own.Password, Class: *db.DBInstanceClass, DBName: db.DBName, DB: types.DBSnapshot{
		DBInstanceIdentifier: db.DBInstanceIdentifier, DbiResourceId: db.DbiResourceId, InstanceCreateTime: db.InstanceCreateTime,
		Engine: db.Engine, EngineVersion: db.EngineVersion, MasterUsername: db.MasterUsername, Port: new(m.Own.Port), LicenseModel: db.LicenseModel,
		Encrypted: db.StorageEncrypted, KmsKeyId: db.KmsKeyId, AvailabilityZone: db.AvailabilityZone, BackupRetentionPeriod: db.BackupRetentionPeriod,
		StorageType: db.StorageType, AllocatedStorage: db.AllocatedStorage, Iops: db.Iops, StorageThroughput: db.StorageThroughput,
		IAMDatabaseAuthenticationEnabled: db.IAMDatabaseAuthenticationEnabled, SnapshotType: new("manual"),
	}}
}

func (s *Service) takeInstanceSnapshot(m *instance, name *string, tags []types.Tag) (*instanceSnapshot, error) {
	id := key(m.Owner, name)
	tags, err := withTags(nil, tags)
	if err := cmp.Or(checkIdentifier("The snapshot identifier", name, maxFinalSnapshotName), err); err != nil {
		return nil, err
	}
	if s.instanceSnapshots.Get(m.Owner.Scope(), id) != nil {
		return nil, refused("DBSnapshotAlreadyExists", "Cannot create the snapshot because a snapshot with the identifier %s already exists.", id)
	}
	if len(tags) == 0 && val(m.DB.CopyTagsToSnapshot) {
		tags = m.DB.TagList
	}
	snap := snapshotOfInstance(m)
	snap.DB.DBSnapshotIdentifier, snap.DB.DBSnapshotArn = &id, new(s.instanceSnapshots.arn(m.Owner, id))
	snap.DB.SnapshotCreateTime, snap.DB.TagList, snap.Phase = new(s.world.Now()), tags, s.enter(creating)
	s.instanceSnapshots.Put(m.Owner.Scope(), id, snap)
	return snap, nil
}

func (s *Service) showInstanceSnapshot(snap *instanceSnapshot) *types.DBSnapshot {
	db := snap.DB
	db.Status, db.PercentProgress, db.StorageEncryptionType = new(creating), new(int32(0)), s.encryptionType(db.Encrypted)
	if s.over(snap.Phase) {
		db.Status, db.PercentProgress = new(available), new(int32(100))
	}
	return &db
}

func (s *Service) availableInstanceSnapshot(r *sim.Request, name *string) (*instanceSnapshot, error) {
	snap, err := s.instanceSnapshots.find(r.Caller, name)
	if err == nil && !s.over(snap.Phase) {
		return nil, refused("InvalidDBSnapshotState", "Snapshot %s is still being created.", *name)
	}
	return snap, err
}

func (s *Service) createInstanceSnapshot(r *sim.Request, in *sdk.CreateDBSnapshotInput) (*sdk.CreateDBSnapshotOutput, error) {
	m, _, err := s.findInstance(r, in.DBInstanceIdentifier)
	switch {
	case err != nil:
		return nil, err
	case !m.alone():
		return nil, invalidValue("The specified instance is a member of a cluster and a snapshot cannot be created directly.")
	case m.Phase.Status != available:
		return nil, instanceState(r, m)
	}
	snap, err := s.takeInstanceSnapshot(m, in.DBSnapshotIdentifier, in.Tags)
	if err != nil {
		return nil, err
	}
	m.Phase = s.enter("backing-up")
	s.putInstance(m)
	return &sdk.CreateDBSnapshotOutput{DBSnapshot: s.showInstanceSnapshot(snap)}, nil
}

func (s *Service) deleteInstanceSnapshot(r *sim.Request, in *sdk.DeleteDBSnapshotInput) (*sdk.DeleteDBSnapshotOutput, error) {
	snap, err := s.availableInstanceSnapshot(r, in.DBSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	s.instanceSnapshots.Delete(r.Scope(), *snap.DB.DBSnapshotIdentifier)
	return &sdk.DeleteDBSnapshotOutput{DBSnapshot: s.showInstanceSnapshot(snap)}, nil
}

func (s *Service) describeInstanceSnapshots(r *sim.Request, in *sdk.DescribeDBSnapshotsInput) (*sdk.DescribeDBSnapshotsOutput, error) {
	get := func(id string) *instanceSnapshot { return s.instanceSnapshots.Get(r.Scope(), id) }
	ids, err := s.instanceSnapshots.selected(r.Caller, in.DBSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		db := &get(id).DB
		return in.DBInstanceIdentifier != nil && key(r.Caller, in.DBInstanceIdentifier) != *db.DBInstanceIdentifier ||
			*cmp.Or(in.DbiResourceId, db.DbiResourceId) != *db.DbiResourceId ||
			*cmp.Or(in.SnapshotType, db.SnapshotType) != *db.SnapshotType
	})
	ids, err = filter(ids, in.Filters, map[string]func(string) []string{
		"db-instance-id":  func(id string) []string { return []string{*get(id).DB.DBInstanceIdentifier} },
		"db-snapshot-id":  func(id string) []string { return []string{id} },
		"dbi-resource-id": func(id string) []string { return []string{*get(id).DB.DbiResourceId} },
		"snapshot-type":   func(id string) []string { return []string{*get(id).DB.SnapshotType} },
		"engine":          func(id string) []string { return []string{*get(id).DB.Engine} },
	})
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBSnapshot { return s.showInstanceSnapshot(get(id)) })
	return &sdk.DescribeDBSnapshotsOutput{DBSnapshots: items, Marker: next}, err
}
