package rds

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

func (s *Service) eachStandAlone(f func(*instance)) {
	s.inspect(func() {
		for _, scope := range s.instances.Scopes() {
			for _, m := range s.standAlones(scope) {
				f(m)
			}
		}
	})
}

// InstanceSnapshots returns the stand-alone instances' snapshots in every account and region.
func (s *Service) InstanceSnapshots() (all []types.DBSnapshot) {
	s.inspect(func() {
		for _, scope := range s.instanceSnapshots.Scopes() {
			for _, snap := range s.instanceSnapshots.All(scope) {
				all = append(all, *s.showInstanceSnapshot(snap))
			}
		}
	})
	return all
}

// InstancePassword is Password for a stand-alone instance.
func (s *Service) InstancePassword(id string) (password string) {
	if err := s.withInstance(id, func(m *instance, _ *cluster) { password = m.Own.Password }); err != nil {
		return ""
	}
	return password
}

// InstanceSnapshotPassword is SnapshotPassword for a stand-alone instance's snapshot.
func (s *Service) InstanceSnapshotPassword(id string) (password string) {
	if err := inScopeOf(s, s.instanceSnapshots.Table, id, func(scope string) bool {
		password = s.instanceSnapshots.Get(scope, id).Password
		return true
	}); err != nil {
		return ""
	}
	return password
}

// GrowStorage enlarges a stand-alone instance's storage, as RDS does when it runs short.
func (s *Service) GrowStorage(id string, size int32) error {
	var tooLarge error
	err := s.withInstance(id, func(m *instance, _ *cluster) {
		if limit := val(m.DB.MaxAllocatedStorage); size > limit {
			tooLarge = fmt.Errorf("the storage of %q may grow to %d GiB, and not to %d", id, limit, size)
			return
		}
		storageOf(&m.DB).with(nil, &size, nil, nil).store(&m.DB)
		m.Own.OptimizedAt = s.world.Due()
		s.putInstance(m)
	})
	return cmp.Or(err, tooLarge)
}

// FailInstanceUpgrades is FailUpgrades for a stand-alone instance.
func (s *Service) FailInstanceUpgrades(id, message string) error {
	return s.withInstance(id, func(m *instance, _ *cluster) {
		m.Own.UpgradeFailure = message
		s.putInstance(m)
	})
}
