package rds

import (
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// retainedBackup is what a deletion has left of a database's automated backups, under its resource id.
// The sandbox lists it until it expires, and neither restores it nor lists those of running databases.
type retainedBackup struct {
	Name      string
	OfCluster bool
	Key       *string
	Expires   time.Time
}

func (s *Service) handleBackups() {
	s.retained = sim.NewTable[retainedBackup](s.world, "rds/retained-backups")
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBClusterAutomatedBackupsInput) (*sdk.DescribeDBClusterAutomatedBackupsOutput, error) {
		items, next, err := page(r, s.retainedIDs(r, true, in.DBClusterIdentifier, in.DbClusterResourceId), in.Marker, in.MaxRecords, func(id string) *types.DBClusterAutomatedBackup {
			b := s.retained.Get(r.Scope(), id)
			return &types.DBClusterAutomatedBackup{DBClusterIdentifier: &b.Name, DbClusterResourceId: &id, Status: new("retained"), KmsKeyId: b.Key, StorageEncrypted: new(b.Key != nil)}
		})
		return &sdk.DescribeDBClusterAutomatedBackupsOutput{DBClusterAutomatedBackups: items, Marker: next}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBInstanceAutomatedBackupsInput) (*sdk.DescribeDBInstanceAutomatedBackupsOutput, error) {
		items, next, err := page(r, s.retainedIDs(r, false, in.DBInstanceIdentifier, in.DbiResourceId), in.Marker, in.MaxRecords, func(id string) *types.DBInstanceAutomatedBackup {
			b := s.retained.Get(r.Scope(), id)
			return &types.DBInstanceAutomatedBackup{DBInstanceIdentifier: &b.Name, DbiResourceId: &id, Status: new("retained"), KmsKeyId: b.Key, Encrypted: new(b.Key != nil)}
		})
		return &sdk.DescribeDBInstanceAutomatedBackupsOutput{DBInstanceAutomatedBackups: items, Marker: next}, err
	})
}

// retainBackups follows a deletion's DeleteAutomatedBackups, which is true by default.
func (s *Service) retainBackups(owner sim.Caller, deleteThem *bool, resourceID *string, days *int32, b retainedBackup) {
	if b.Expires = s.world.Now().AddDate(0, 0, int(val(days))); deleteThem != nil && !*deleteThem {
		s.retained.Put(owner.Scope(), *resourceID, &b)
	}
}

func (s *Service) retainedIDs(r *sim.Request, ofClusters bool, name, resourceID *string) []string {
	return slices.DeleteFunc(slices.Clone(s.retained.IDs(r.Scope())), func(id string) bool {
		b := s.retained.Get(r.Scope(), id)
		return b.OfCluster != ofClusters || s.world.Reached(b.Expires) || (name != nil && key(r.Caller, name) != b.Name) || (resourceID != nil && *resourceID != id)
	})
}
