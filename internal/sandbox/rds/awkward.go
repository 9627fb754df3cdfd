package rds

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// This file holds what RDS does only in the awkward mode.

// readLag is how long reads may answer from before a write. It ends before the status that the write began.
func (s *Service) readLag() time.Duration { return s.world.Lag() / 2 }

// pendingLag is how long a resource stays available while changes that are due at once show as pending.
func (s *Service) pendingLag() time.Duration {
	if !s.world.Awkward() {
		return 0
	}
	now := s.world.Now()
	return 3 * s.world.Due().Sub(now).Truncate(time.Millisecond)
}

// stale is what reads show of a resource until they catch up with its last write.
// A lagging table cannot serve, because reads make the changes that are due.
type stale[T any] struct {
	Until time.Time `json:",omitzero"`
	// Shown is nil for a resource that is too new to be found.
	Shown *T `json:",omitempty"`
}

// lagBehind makes reads show before for a while. Reads that lag already stay where they are.
func (v *stale[T]) lagBehind(s *Service, before *T) {
	if s.readLag() == 0 {
		return
	}
	*v = stale[T]{s.world.Now().Add(s.readLag()), v.or(s, before)}
}

// or returns current, unless reads still lag.
func (v stale[T]) or(s *Service, current *T) *T {
	if s.world.Reached(v.Until) {
		return current
	}
	return v.Shown
}

// readCluster is a cluster as Describe finds it, or nil.
func (s *Service) readCluster(c *cluster) *types.DBCluster {
	db := c.Stale.or(s, s.showCluster(c))
	if db == nil || !s.world.Awkward() {
		return db
	}
	db, s.reads = new(*db), s.reads+1
	omit(false, &db.DeletionProtection, &db.CopyTagsToSnapshot, &db.HttpEndpointEnabled, &db.IAMDatabaseAuthenticationEnabled,
		&db.PerformanceInsightsEnabled, &db.CrossAccountClone, &db.MultiAZ)
	omit(true, &db.AutoMinorVersionUpgrade)
	omit(0, &db.MonitoringInterval)
	omit("IPV4", &db.NetworkType)
	omit("provisioned", &db.EngineMode)
	omit(extendedSupport, &db.EngineLifecycleSupport)
	if db.DatabaseInsightsMode == types.DatabaseInsightsModeStandard {
		db.DatabaseInsightsMode = ""
	}
	reorder(s, &db.AvailabilityZones)
	reorder(s, &db.EnabledCloudwatchLogsExports)
	reorder(s, &db.VpcSecurityGroups)
	reorder(s, &db.AssociatedRoles)
	reorder(s, &db.DBClusterMembers)
	reorder(s, &db.TagList)
	return db
}

// readInstance is an instance as Describe finds it, or nil.
func (s *Service) readInstance(m *instance, c *cluster) *types.DBInstance {
	db := m.Stale.or(s, s.showInstance(m, c))
	if db == nil || !s.world.Awkward() {
		return db
	}
	db, s.reads = new(*db), s.reads+1
	omit(false, &db.DeletionProtection, &db.CopyTagsToSnapshot, &db.IAMDatabaseAuthenticationEnabled, &db.PerformanceInsightsEnabled, &db.MultiAZ)
	omit(0, &db.MonitoringInterval)
	omit(1, &db.PromotionTier)
	omit("IPV4", &db.NetworkType)
	if db.CertificateDetails = nil; *db.DBInstanceStatus == creating {
		db.AvailabilityZone, db.InstanceCreateTime = nil, nil
	}
	reorder(s, &db.EnabledCloudwatchLogsExports)
	reorder(s, &db.VpcSecurityGroups)
	reorder(s, &db.TagList)
	return db
}

// omit leaves out the optional fields that hold their default.
func omit[T comparable](usual T, fields ...**T) {
	for _, field := range fields {
		if *field != nil && **field == usual {
			*field = nil
		}
	}
}

// reorder gives a list in the opposite order on every other read.
func reorder[T any](s *Service, list *[]T) {
	if s.reads%2 == 1 {
		*list = slices.Clone(*list)
		slices.Reverse(*list)
	}
}

// holdGroups keeps groups in use for a while after their user has gone.
func (s *Service) holdGroups(owner sim.Caller, arnEnds ...string) {
	if !s.world.Awkward() {
		return
	}
	for _, group := range arnEnds {
		s.held.Put(owner.Scope(), group, new(s.world.Due()))
	}
}

// retired reports whether a release can no longer be chosen. Clusters that run it go on.
func (s *Service) retired(r release) bool {
	return s.world.Awkward() && r.family() == "aurora-postgresql15" && r.index <= slices.Index(allSeries[r.series].releases, "15.4")
}

// offeredRelease is findRelease for a version that a call asks for. A major
// version whose default is retired selects the next release that is not.
func (s *Service) offeredRelease(engine, version string) (release, error) {
	r, err := findRelease(engine, version)
	switch {
	case err != nil:
		return r, err
	case s.retired(r) && r.version() == version:
		return r, noSuchVersion(engine, version)
	}
	for s.retired(r) {
		r.index++
	}
	return r, nil
}
