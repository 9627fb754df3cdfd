package rds

import (
	"cmp"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The API documents a longer name for a final snapshot than for any other.
const (
	maxSnapshotName      = 63
	maxFinalSnapshotName = 255
)

// snapshot is a manual snapshot, or the state that a point-in-time restore starts from.
type snapshot struct {
	DB           types.DBClusterSnapshot
	Phase        phase
	Password     string
	DatabaseName *string
	CloneGroup   string
	// SharedWith holds the accounts that may copy or restore it.
	SharedWith []string `json:",omitempty"`
}

func (s *Service) handleSnapshots() {
	s.snapshots = newResource(s, "rds/snapshots", "cluster-snapshot", "DBClusterSnapshotNotFoundFault", "DBClusterSnapshot",
		func(snap *snapshot) *[]types.Tag { return &snap.DB.TagList })
	query.Handle(&s.API, s.createSnapshot)
	query.Handle(&s.API, s.describeSnapshots)
	query.Handle(&s.API, s.deleteSnapshot)
	query.Handle(&s.API, s.copySnapshot)
	query.Handle(&s.API, s.shareSnapshot)
	query.Handle(&s.API, s.describeSnapshotAttributes)
}

func (s *Service) snapshotOf(c *cluster) *snapshot {
	db := &c.DB
	return &snapshot{Password: s.passwordOf(c), DatabaseName: db.DatabaseName, DB: types.DBClusterSnapshot{
		DBClusterIdentifier: db.DBClusterIdentifier, DbClusterResourceId: db.DbClusterResourceId, ClusterCreateTime: db.ClusterCreateTime,
		Engine: db.Engine, EngineMode: db.EngineMode, EngineVersion: db.EngineVersion, MasterUsername: db.MasterUsername, Port: db.Port,
		StorageEncrypted: db.StorageEncrypted, KmsKeyId: db.KmsKeyId, AvailabilityZones: db.AvailabilityZones,
		IAMDatabaseAuthenticationEnabled: db.IAMDatabaseAuthenticationEnabled, SnapshotType: new("manual"),
	}}
}

func (s *Service) takeSnapshot(c *cluster, name *string, tags []types.Tag) (*snapshot, error) {
	id := key(c.Owner, name)
	tags, err := withTags(nil, tags)
	longest := maxFinalSnapshotName
	if s.world.Awkward() {
		longest = maxSnapshotName
	}
	if err := cmp.Or(checkIdentifier("The snapshot identifier", name, longest), err); err != nil {
		return nil, err
	}
	if s.snapshots.Get(c.Owner.Scope(), id) != nil {
		return nil, snapshotExists(id)
	}
	if len(tags) == 0 && val(c.DB.CopyTagsToSnapshot) {
		tags = c.DB.TagList
	}
	snap := s.snapshotOf(c)
	snap.DB.DBClusterSnapshotIdentifier, snap.DB.DBClusterSnapshotArn = &id, new(s.snapshots.arn(c.Owner, id))
	snap.DB.SnapshotCreateTime, snap.DB.TagList, snap.Phase = new(s.world.Now()), tags, s.enter(creating)
	s.snapshots.Put(c.Owner.Scope(), id, snap)
	return snap, nil
}

func (s *Service) showSnapshot(snap *snapshot) *types.DBClusterSnapshot {
	db := snap.DB
	db.Status, db.PercentProgress, db.StorageEncryptionType = new(snap.Phase.Status), new(int32(0)), s.encryptionType(db.StorageEncrypted)
	if s.over(snap.Phase) {
		db.Status, db.PercentProgress = new(available), new(int32(100))
	}
	return &db
}

func snapshotExists(id string) error {
	return refused("DBClusterSnapshotAlreadyExistsFault", "A cluster snapshot with the identifier %s already exists.", id)
}

func (s *Service) checkTaken(snap *snapshot) error {
	if !s.over(snap.Phase) {
		return refused("InvalidDBClusterSnapshotStateFault", "Snapshot %s is still being created.", *snap.DB.DBClusterSnapshotIdentifier)
	}
	return nil
}

// regionalSnapshot is visibleSnapshot within the caller's region.
func (s *Service) regionalSnapshot(r *sim.Request, name *string) (*snapshot, error) {
	snap, err := s.visibleSnapshot(r.Caller, name)
	if err == nil && !snap.inRegion(r.Region) {
		return nil, notFound(s.snapshots.notFoundCode, s.snapshots.noun, name)
	}
	return snap, err
}

func (s *Service) createSnapshot(r *sim.Request, in *sdk.CreateDBClusterSnapshotInput) (*sdk.CreateDBClusterSnapshotOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier, available)
	if err != nil {
		return nil, err
	}
	if err := checkIdentifier("DBClusterSnapshotIdentifier", in.DBClusterSnapshotIdentifier, maxSnapshotName); err != nil {
		return nil, err
	}
	snap, err := s.takeSnapshot(c, in.DBClusterSnapshotIdentifier, in.Tags)
	if err != nil {
		return nil, err
	}
	c.Phase = s.enter("backing-up")
	s.putCluster(c)
	return &sdk.CreateDBClusterSnapshotOutput{DBClusterSnapshot: s.showSnapshot(snap)}, nil
}

func (s *Service) deleteSnapshot(r *sim.Request, in *sdk.DeleteDBClusterSnapshotInput) (*sdk.DeleteDBClusterSnapshotOutput, error) {
	snap, err := s.snapshots.find(r.Caller, in.DBClusterSnapshotIdentifier)
	if err == nil {
		err = s.checkTaken(snap)
	}
	if err != nil {
		return nil, err
	}
	s.snapshots.Delete(r.Scope(), *snap.DB.DBClusterSnapshotIdentifier)
	return &sdk.DeleteDBClusterSnapshotOutput{DBClusterSnapshot: s.showSnapshot(snap)}, nil
}

func (s *Service) describeSnapshots(r *sim.Request, in *sdk.DescribeDBClusterSnapshotsInput) (*sdk.DescribeDBClusterSnapshotsOutput, error) {
	if name := in.DBClusterSnapshotIdentifier; val(in.IncludeShared) && name != nil {
		// Another account sees neither a snapshot's tags nor its own name for it.
		if snap, err := s.regionalSnapshot(r, name); err == nil && s.snapshots.Get(r.Scope(), key(r.Caller, name)) == nil {
			shown := s.showSnapshot(snap)
			shown.TagList, shown.SnapshotType, shown.DBClusterSnapshotIdentifier = nil, new("shared"), shown.DBClusterSnapshotArn
			return &sdk.DescribeDBClusterSnapshotsOutput{DBClusterSnapshots: []types.DBClusterSnapshot{*shown}}, nil
		}
	}
	get := func(id string) *snapshot { return s.snapshots.Get(r.Scope(), id) }
	ids, err := s.snapshots.selected(r.Caller, in.DBClusterSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		db := &get(id).DB
		return in.DBClusterIdentifier != nil && key(r.Caller, in.DBClusterIdentifier) != *db.DBClusterIdentifier ||
			*cmp.Or(in.DbClusterResourceId, db.DbClusterResourceId) != *db.DbClusterResourceId ||
			*cmp.Or(in.SnapshotType, db.SnapshotType) != *db.SnapshotType
	})
	ids, err = filter(ids, in.Filters, map[string]func(string) []string{
		"db-cluster-id":          func(id string) []string { return []string{*get(id).DB.DBClusterIdentifier} },
		"db-cluster-snapshot-id": func(id string) []string { return []string{id} },
		"snapshot-type":          func(id string) []string { return []string{*get(id).DB.SnapshotType} },
		"engine":                 func(id string) []string { return []string{*get(id).DB.Engine} },
	})
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBClusterSnapshot { return s.showSnapshot(get(id)) })
	return &sdk.DescribeDBClusterSnapshotsOutput{DBClusterSnapshots: items, Marker: next}, err
}
