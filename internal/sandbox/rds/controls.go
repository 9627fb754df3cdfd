package rds

import (
	"cmp"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The controls in this file act as AWS itself or a third party would, and count
// as no call. They find a lower-case id in whichever account and region has it.

// inScopeOf runs f on the first scope of t that holds id.
func inScopeOf[T any](s *Service, t *sim.Table[T], id string, f func(scope string) bool) error {
	return s.world.Try(func() error {
		for _, scope := range t.Scopes() {
			if t.Get(scope, id) != nil && f(scope) {
				return nil
			}
		}
		return fmt.Errorf("the sandbox has no such RDS resource: %q", id)
	})
}

func (s *Service) withCluster(id string, f func(*cluster)) error {
	return inScopeOf(s, s.clusters, id, func(scope string) bool {
		c := s.cluster(scope, id)
		if c != nil {
			f(c)
		}
		return c != nil
	})
}

func (s *Service) withInstance(id string, f func(*instance, *cluster)) error {
	return inScopeOf(s, s.instances, id, func(scope string) bool {
		m, c := s.member(scope, id)
		if m != nil {
			f(m, c)
		}
		return m != nil
	})
}

// inspect is for the controls that cannot fail on their own. A broken state
// directory leaves them without effect, and shows in every call.
func (s *Service) inspect(f func()) { _ = s.world.Do(f) }

func (s *Service) eachCluster(f func(*cluster)) {
	s.inspect(func() {
		for _, scope := range s.clusters.Scopes() {
			for _, c := range s.allClusters(scope) {
				f(c)
			}
		}
	})
}

// Cluster returns a cluster as Describe would.
func (s *Service) Cluster(id string) (db types.DBCluster, ok bool) {
	err := s.withCluster(id, func(c *cluster) { db = *s.showCluster(c) })
	return db, err == nil
}

// Instance returns an instance as Describe would.
func (s *Service) Instance(id string) (db types.DBInstance, ok bool) {
	err := s.withInstance(id, func(m *instance, c *cluster) { db = *s.showInstance(m, c) })
	return db, err == nil
}

// Clusters returns the clusters of every account and region.
func (s *Service) Clusters() (all []types.DBCluster) {
	s.eachCluster(func(c *cluster) { all = append(all, *s.showCluster(c)) })
	return all
}

// Instances returns the instances of every account and region.
func (s *Service) Instances() (all []types.DBInstance) {
	s.eachCluster(func(c *cluster) {
		for _, m := range s.members(c) {
			all = append(all, *s.showInstance(m, c))
		}
	})
	s.eachStandAlone(func(m *instance) { all = append(all, *s.showAlone(m)) })
	return all
}

// Snapshots returns the snapshots of every account and region.
func (s *Service) Snapshots() (all []types.DBClusterSnapshot) {
	s.inspect(func() {
		for _, scope := range s.snapshots.Scopes() {
			for _, snap := range s.snapshots.All(scope) {
				all = append(all, *s.showSnapshot(snap))
			}
		}
	})
	return all
}

// SubnetGroups counts the subnet groups of every account and region.
func (s *Service) SubnetGroups() int { return countRows(s, s.subnetGroups.Table) }

// ClusterParameterGroups is SubnetGroups for cluster parameter groups.
func (s *Service) ClusterParameterGroups() int { return countRows(s, s.clusterGroups.Table) }

// ParameterGroups is SubnetGroups for instance parameter groups.
func (s *Service) ParameterGroups() int { return countRows(s, s.instanceGroups.Table) }

func countRows[T any](s *Service, t *sim.Table[T]) (n int) {
	s.inspect(func() {
		for _, scope := range t.Scopes() {
			n += len(t.IDs(scope))
		}
	})
	return n
}

// Password returns the master password that works now, or "" if there is no such cluster.
func (s *Service) Password(id string) (password string) {
	if err := s.withCluster(id, func(c *cluster) { password = s.passwordOf(c) }); err != nil {
		return ""
	}
	return password
}

// SnapshotPassword returns the master password that a restore of a snapshot starts with, or "" if there is no such snapshot.
func (s *Service) SnapshotPassword(id string) (password string) {
	if err := inScopeOf(s, s.snapshots.Table, id, func(scope string) bool {
		password = s.snapshots.Get(scope, id).Password
		return true
	}); err != nil {
		return ""
	}
	return password
}

// EditCluster changes a cluster's settings at once and unchecked. The edit
// must replace the pointers and lists that it changes, not write through them.
func (s *Service) EditCluster(id string, edit func(*types.DBCluster)) error {
	return s.withCluster(id, func(c *cluster) {
		edit(&c.DB)
		s.putCluster(c)
	})
}

// EditInstance is EditCluster for an instance.
func (s *Service) EditInstance(id string, edit func(*types.DBInstance)) error {
	return s.withInstance(id, func(m *instance, _ *cluster) {
		edit(&m.DB)
		s.putInstance(m)
	})
}

// SetClusterStatus holds a cluster in a status until another is set, or a call that it allows changes it.
func (s *Service) SetClusterStatus(id, status string) error {
	return s.withCluster(id, func(c *cluster) {
		c.Phase = phase{Status: status}
		if status == available {
			s.finishPasswordChange(c)
		}
		s.putCluster(c)
	})
}

// SetInstanceStatus is SetClusterStatus for an instance.
func (s *Service) SetInstanceStatus(id, status string) error {
	return s.withInstance(id, func(m *instance, _ *cluster) {
		if m.Phase = (phase{Status: status}); status == available {
			m.finishPasswordChange()
		}
		s.putInstance(m)
	})
}

// AutoUpgrade moves a cluster to another version, as an automatic minor upgrade does.
func (s *Service) AutoUpgrade(id, version string) error {
	var unknown error
	err := s.withCluster(id, func(c *cluster) {
		var to release
		if to, unknown = findRelease(*c.DB.Engine, version); unknown == nil {
			c.DB.EngineVersion = new(to.version())
			s.putCluster(c)
		}
	})
	return cmp.Or(err, unknown)
}

// RunMaintenance makes every pending change now, as if each maintenance window had come.
func (s *Service) RunMaintenance() {
	s.eachCluster(func(c *cluster) {
		s.applyPending(c)
		for _, m := range s.members(c) {
			m.PendingDue = s.world.Now()
			s.putInstance(m)
		}
	})
	s.eachStandAlone(func(m *instance) {
		m.PendingDue = s.world.Now()
		s.putInstance(m)
	})
}

// FailUpgrades makes RDS accept each upgrade of a cluster, drop it when it is due,
// and say why only in an event with this message. An empty one ends that.
func (s *Service) FailUpgrades(id, message string) error {
	return s.withCluster(id, func(c *cluster) {
		c.UpgradeFailure = message
		s.putCluster(c)
	})
}

// FailResizes is FailUpgrades for an instance's changes of class.
func (s *Service) FailResizes(id, message string) error {
	return s.withInstance(id, func(m *instance, _ *cluster) {
		m.ResizeFailure = message
		s.putInstance(m)
	})
}

// DelayEndpoint makes each cluster that is created from now on show its endpoints and port only from its nth read.
func (s *Service) DelayEndpoint(nthRead int) { s.inspect(func() { s.endpointOnRead = nthRead }) }

// IgnoreOnModify makes the Modify calls accept these input fields, by their SDK names, and do nothing. It replaces the earlier list.
func (s *Service) IgnoreOnModify(fields ...string) { s.inspect(func() { s.ignored = fields }) }

// SetStatusLag keeps a resource reading as available for this long after a modify or a delete.
func (s *Service) SetStatusLag(d time.Duration) { s.inspect(func() { s.statusLag = d }) }

// RemoveCluster makes a cluster and its members vanish.
func (s *Service) RemoveCluster(id string) error { return s.withCluster(id, s.dropCluster) }

// RemoveInstance makes an instance vanish.
func (s *Service) RemoveInstance(id string) error {
	return s.withInstance(id, func(m *instance, _ *cluster) { s.dropInstance(m) })
}

// RemoveSubnetGroup makes a subnet group vanish, even one in use.
func (s *Service) RemoveSubnetGroup(id string) error { return removeRow(s, s.subnetGroups.Table, id) }

// RemoveClusterParameterGroup makes a cluster parameter group vanish, even one in use.
func (s *Service) RemoveClusterParameterGroup(id string) error {
	return removeRow(s, s.clusterGroups.Table, id)
}

// RemoveParameterGroup makes an instance parameter group vanish, even one in use.
func (s *Service) RemoveParameterGroup(id string) error {
	return removeRow(s, s.instanceGroups.Table, id)
}

func removeRow[T any](s *Service, t *sim.Table[T], id string) error {
	return inScopeOf(s, t, id, func(scope string) bool {
		t.Delete(scope, id)
		return true
	})
}
