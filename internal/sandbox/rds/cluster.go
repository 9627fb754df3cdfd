package rds

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	available = "available"
	creating  = "creating"
	modifying = "modifying"
	rebooting = "rebooting"
	deleting  = "deleting"
	stopping  = "stopping"
	stopped   = "stopped"
	promoting = "promoting"

	// restorableStep is how often LatestRestorableTime moves.
	restorableStep = 5 * time.Minute
)

// phase is a status and, for a passing one, its end.
type phase struct {
	Status string
	Until  time.Time `json:",omitzero"`
	// ShownFrom is when the status stops reading as available.
	ShownFrom time.Time `json:",omitzero"`
}

func (s *Service) enter(status string) phase { return phase{Status: status, Until: s.world.Due()} }

// enterLate is enter for a modify or a delete, which may show only after a lag.
func (s *Service) enterLate(status string) phase { return s.enterAfter(status, s.statusLag) }

// enterPending is enterLate for changes that show as pending meanwhile, which RDS may be slow to begin.
func (s *Service) enterPending(status string) phase {
	return s.enterAfter(status, max(s.statusLag, s.pendingLag()))
}

func (s *Service) enterAfter(status string, lag time.Duration) phase {
	return phase{status, s.world.Due().Add(lag), s.world.Now().Add(lag)}
}

func (s *Service) over(p phase) bool { return !p.Until.IsZero() && s.world.Reached(p.Until) }

func (s *Service) shown(p phase) *string {
	if !s.world.Reached(p.ShownFrom) {
		return new(available)
	}
	return &p.Status
}

// next is the lasting status that follows a passing one.
func (p phase) next() phase {
	if p.Status == stopping {
		return phase{Status: stopped}
	}
	return phase{Status: available}
}

type cluster struct {
	Owner sim.Caller
	// DB is what Describe reports, less what showCluster works out.
	DB    types.DBCluster
	Phase phase
	// Members are instance ids, the writer first.
	Members []string

	Password string
	// NextPassword replaces Password when the phase ends.
	NextPassword string
	Pending      types.ClusterPendingModifiedValues
	// PendingDue is when Pending is applied: at the end of the phase, or in the maintenance window.
	PendingDue time.Time `json:",omitzero"`
	// PendingInstanceGroup goes to the members with the pending major version.
	PendingInstanceGroup *string
	// HiddenReads is how many more reads lack the endpoints and the port.
	HiddenReads int
	Stale       stale[types.DBCluster] `json:",omitzero"`
	// RolesDue is when the pending roles become active.
	RolesDue time.Time `json:",omitzero"`
	// DefersPassword is set on a restored cluster in the awkward mode, until it has a password of its own.
	DefersPassword bool `json:",omitempty"`
	// RestoredFrom is as in SQLServer.
	RestoredFrom string `json:",omitempty"`
	// UpgradeFailure is the event with which each upgrade ends, if any.
	UpgradeFailure string `json:",omitempty"`
}

func (c *cluster) id() string { return *c.DB.DBClusterIdentifier }

func (c *cluster) release() release {
	r, _ := findRelease(*c.DB.Engine, *c.DB.EngineVersion) // Only known versions are stored.
	return r
}

func (s *Service) putCluster(c *cluster) { s.clusters.Put(c.Owner.Scope(), c.id(), c) }

func (s *Service) handleClusters() {
	s.tagged["cluster"] = func(r *sim.Request, arn *string) (*[]types.Tag, func(), error) {
		c, err := s.findCluster(r, arn)
		if err != nil {
			return nil, nil, err
		}
		return &c.DB.TagList, func() { s.putCluster(c) }, nil
	}
	query.Handle(&s.API, s.createCluster)
	query.Handle(&s.API, s.describeClusters)
	query.Handle(&s.API, s.modifyCluster)
	query.Handle(&s.API, s.deleteCluster)
	query.Handle(&s.API, s.restoreFromSnapshot)
	query.Handle(&s.API, s.restoreToPointInTime)
	query.Handle(&s.API, s.restoreFromS3)
}

// cluster returns a cluster with every due change made, or nil if it is gone.
func (s *Service) cluster(scope, id string) *cluster {
	c := s.clusters.Get(scope, id)
	if c == nil {
		return nil
	}
	s.globalOf(c)
	s.members(c)
	if c.Phase.Status == deleting {
		if s.over(c.Phase) && len(c.Members) == 0 {
			s.dropCluster(c)
			return nil
		}
		return c
	}
	if !c.PendingDue.IsZero() && s.world.Reached(c.PendingDue) && c.Phase.Status != stopped {
		s.applyPending(c)
	}
	if s.over(c.Phase) {
		if c.Phase.Status == promoting {
			s.finishPromotion(c)
		}
		c.Phase = c.Phase.next()
		s.finishPasswordChange(c)
		s.putCluster(c)
	}
	if c.Phase.Status == stopped && c.DB.AutomaticRestartTime != nil && s.world.Reached(*c.DB.AutomaticRestartTime) {
		c.DB.AutomaticRestartTime = nil
		s.moveAll(c, phase{Status: available})
	}
	return c
}

// findCluster returns a copy of the named cluster, to change and put back.
func (s *Service) findCluster(r *sim.Request, name *string) (*cluster, error) {
	c := s.cluster(r.Scope(), key(r.Caller, name))
	if c == nil {
		return nil, notFound("DBClusterNotFoundFault", "DBCluster", name)
	}
	return new(*c), nil
}

// clusterIn is findCluster for a call that only some statuses allow.
func (s *Service) clusterIn(r *sim.Request, name *string, statuses ...string) (*cluster, error) {
	c, err := s.findCluster(r, name)
	if err == nil && !slices.Contains(statuses, c.Phase.Status) {
		return nil, clusterState("DB cluster %s is %s, which does not allow %s.", c.id(), c.Phase.Status, r.Operation)
	}
	return c, err
}

func clusterState(format string, args ...any) error {
	return refused("InvalidDBClusterStateFault", format, args...)
}

func (s *Service) allClusters(scope string) []*cluster {
	return s.clustersNamed(scope, s.clusters.IDs(scope))
}

func (s *Service) clustersNamed(scope string, ids []string) []*cluster {
	var all []*cluster
	for _, id := range ids {
		if c := s.cluster(scope, id); c != nil {
			all = append(all, c)
		}
	}
	return all
}

func (s *Service) members(c *cluster) []*instance {
	var members []*instance
	for _, id := range c.Members {
		if m := s.instance(c.Owner.Scope(), id); m != nil {
			members = append(members, m)
		}
	}
	return members
}

// moveAll puts a cluster and its members in one phase.
func (s *Service) moveAll(c *cluster, p phase) {
	c.Phase = p
	s.putCluster(c)
	for _, m := range s.members(c) {
		if m.Phase.Status != deleting {
			s.interrupt(m, p)
			s.putInstance(m)
		}
	}
}

func (s *Service) dropCluster(c *cluster) {
	for _, id := range c.Members {
		s.instances.Delete(c.Owner.Scope(), id)
	}
	s.dropSecret(c)
	s.leaveGlobal(c)
	s.spells.Delete(c.Owner.Scope(), c.id())
	s.listReplica(c, false)
	s.holdGroups(c.Owner, "subgrp:"+*c.DB.DBSubnetGroup, "cluster-pg:"+*c.DB.DBClusterParameterGroup)
	s.clusters.Delete(c.Owner.Scope(), c.id())
}

func (s *Service) applyPending(c *cluster) {
	p, before := c.Pending, c.release()
	if p.EngineVersion != nil && c.UpgradeFailure != "" {
		s.report(c.Owner, types.SourceTypeDbCluster, c.id(), c.UpgradeFailure, s.world.Now())
		p.EngineVersion = nil
	}
	if p.MasterUserPassword != nil {
		c.Password, c.DefersPassword = *p.MasterUserPassword, false
	}
	set(&c.DB.EngineVersion, p.EngineVersion)
	set(&c.DB.IAMDatabaseAuthenticationEnabled, p.IAMDatabaseAuthenticationEnabled)
	set(&c.DB.BackupRetentionPeriod, p.BackupRetentionPeriod)
	set(&c.DB.StorageType, p.StorageType)
	set(&c.DB.AllocatedStorage, p.AllocatedStorage)
	set(&c.DB.Iops, p.Iops)
	set(&c.DB.CertificateDetails, p.CertificateDetails)
	set(&c.DB.InternetAccessGatewayEnabled, p.InternetAccessGatewayEnabled)
	set(&c.DB.VPCNetworkingEnabled, p.VPCNetworkingEnabled)
	c.DB.EnabledCloudwatchLogsExports = c.futureLogs()
	if after := c.release(); after.series != before.series {
		c.DB.DBClusterParameterGroup = groupAfterUpgrade(c.DB.DBClusterParameterGroup, after)
		for _, m := range s.members(c) {
			m.Group = *groupAfterUpgrade(&m.Group, after)
			if c.PendingInstanceGroup != nil {
				m.Group = *c.PendingInstanceGroup
			}
			m.restart(m.Phase)
			s.putInstance(m)
		}
	}
	c.Pending, c.PendingDue, c.PendingInstanceGroup = types.ClusterPendingModifiedValues{}, time.Time{}, nil
	s.putCluster(c)
}

func groupAfterUpgrade(group *string, to release) *string {
	if strings.HasPrefix(*group, defaultGroupPrefix) {
		return new(defaultGroupPrefix + to.family())
	}
	return group
}

// futureLogs are the log exports with the pending change made.
func (c *cluster) futureLogs() []string {
	p := val(c.Pending.PendingCloudwatchLogsExports)
	logs := append(without(c.DB.EnabledCloudwatchLogsExports, p.LogTypesToDisable...), p.LogTypesToEnable...)
	slices.Sort(logs)
	return slices.Compact(logs)
}

// storeManagedPassword draws a new password and keeps it in the cluster's secret.
func (s *Service) storeManagedPassword(c *cluster, kmsKey *string, status string) {
	c.NextPassword = sim.RandomID(14) + strings.ToLower(sim.RandomID(14))
	value, _ := json.Marshal(map[string]string{"username": val(c.DB.MasterUsername), "password": c.NextPassword}) // Strings always encode.
	arn := s.secrets.PutManaged(c.Owner, c.secretName(), string(value))
	c.DB.MasterUserSecret = &types.MasterUserSecret{SecretArn: &arn, KmsKeyId: kmsKey, SecretStatus: &status}
}

func (c *cluster) secretName() string { return "rds!" + strings.ToLower(*c.DB.DbClusterResourceId) }

func (s *Service) dropSecret(c *cluster) {
	if c.DB.MasterUserSecret != nil {
		s.secrets.DeleteManaged(c.Owner, c.secretName())
		c.DB.MasterUserSecret = nil
	}
}

func (s *Service) finishPasswordChange(c *cluster) {
	if c.NextPassword == "" {
		return
	}
	c.Password, c.NextPassword = c.NextPassword, ""
	if old := c.DB.MasterUserSecret; old != nil {
		c.DB.MasterUserSecret = &types.MasterUserSecret{SecretArn: old.SecretArn, KmsKeyId: old.KmsKeyId, SecretStatus: new("active")}
	}
}

func (s *Service) showCluster(c *cluster) *types.DBCluster {
	db := c.DB
	db.Status, db.AssociatedRoles, db.StorageEncryptionType = s.shown(c.Phase), s.showRoles(c), s.encryptionType(db.StorageEncrypted)
	pending := c.Pending
	if pending.MasterUserPassword != nil || c.NextPassword != "" && c.Phase.Status != creating {
		pending.MasterUserPassword = new("****")
	}
	if pending != (types.ClusterPendingModifiedValues{}) {
		db.PendingModifiedValues = &pending
	}
	if val(db.StorageType) == "aurora" {
		db.StorageType = nil
	}
	if c.Phase.Status != creating {
		db.EarliestRestorableTime, db.LatestRestorableTime = db.ClusterCreateTime, db.ClusterCreateTime
		if t := s.world.Now().Truncate(restorableStep); t.After(*db.ClusterCreateTime) {
			db.LatestRestorableTime = &t
		}
	}
	for i, id := range c.Members {
		m := s.instances.Get(c.Owner.Scope(), id)
		db.DBClusterMembers = append(db.DBClusterMembers, types.DBClusterMember{
			DBInstanceIdentifier: &id, IsClusterWriter: new(i == 0 && !c.secondary()), PromotionTier: m.DB.PromotionTier,
			DBClusterParameterGroupStatus: applyStatus(m.ClusterGroupStale),
		})
	}
	db.MultiAZ = new(len(c.Members) > 1)
	if c.HiddenReads > 0 {
		db.Endpoint, db.ReaderEndpoint, db.Port = nil, nil, nil
	}
	return &db
}

// encryptionType says, in the awkward mode, that RDS encrypts under a key of its own what asks for none.
func (s *Service) encryptionType(encrypted *bool) types.StorageEncryptionType {
	switch {
	case val(encrypted):
		return "sse-kms"
	case s.world.Awkward():
		return "sse-rds"
	}
	return "none"
}

func (s *Service) describeClusters(r *sim.Request, in *sdk.DescribeDBClustersInput) (*sdk.DescribeDBClustersOutput, error) {
	scope := r.Scope()
	var ids []string
	if in.DBClusterIdentifier == nil {
		ids = s.clusters.IDs(scope)
	} else {
		c, err := s.findCluster(r, in.DBClusterIdentifier)
		if err != nil {
			return nil, err
		}
		if c.Stale.or(s, &c.DB) == nil {
			return nil, notFound("DBClusterNotFoundFault", "DBCluster", in.DBClusterIdentifier)
		}
		ids = []string{c.id()}
	}
	db := func(id string) *types.DBCluster { return &s.clusters.Get(scope, id).DB }
	ids, err := filter(ids, in.Filters, map[string]func(string) []string{
		"db-cluster-id":          func(id string) []string { return []string{id, *db(id).DBClusterArn} },
		"db-cluster-resource-id": func(id string) []string { return []string{*db(id).DbClusterResourceId} },
		"clone-group-id":         func(id string) []string { return []string{val(db(id).CloneGroupId)} },
		"engine":                 func(id string) []string { return []string{*db(id).Engine} },
		"domain":                 func(id string) []string { return domains(db(id).DomainMemberships) },
	})
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBCluster {
		c := s.cluster(scope, id)
		if c == nil {
			return nil
		}
		if c.HiddenReads > 0 {
			c.HiddenReads--
			s.putCluster(c)
		}
		return s.readCluster(c)
	})
	return &sdk.DescribeDBClustersOutput{DBClusters: items, Marker: next}, err
}

func (s *Service) deleteCluster(r *sim.Request, in *sdk.DeleteDBClusterInput) (*sdk.DeleteDBClusterOutput, error) {
	c, err := s.clusterIn(r, in.DBClusterIdentifier,
		available, "storage-optimization", "inaccessible-encryption-credentials", "cloning-failed", "migration-failed")
	if err != nil {
		return nil, err
	}
	if val(c.DB.DeletionProtection) {
		return nil, invalidCombination("Cannot delete protected Cluster, please disable deletion protection and try again.")
	}
	if s.globalOf(c) != nil {
		return nil, clusterState("This cluster is a part of a global cluster, please remove it from globalcluster first")
	}
	if val(in.SkipFinalSnapshot) == (in.FinalDBSnapshotIdentifier != nil) {
		return nil, invalidCombination("Give exactly one of SkipFinalSnapshot and FinalDBSnapshotIdentifier.")
	}
	withMembers := val(in.DeleteDBInstances)
	for _, m := range s.members(c) {
		if withMembers == (m.Phase.Status == deleting) {
			return nil, clusterState("DB cluster %s cannot be deleted while its instance %s is %s.", c.id(), m.id(), m.Phase.Status)
		}
	}
	if in.FinalDBSnapshotIdentifier != nil {
		if _, err := s.takeSnapshot(c, in.FinalDBSnapshotIdentifier, nil); err != nil {
			return nil, err
		}
	}
	s.retainBackups(c.Owner, in.DeleteAutomatedBackups, c.DB.DbClusterResourceId, c.DB.BackupRetentionPeriod, retainedBackup{Name: c.id(), OfCluster: true, Key: c.DB.KmsKeyId})
	c.Stale.lagBehind(s, s.showCluster(c))
	s.moveAll(c, s.enterLate(deleting))
	if s.Ending != nil {
		s.Ending(*c.DB.DbClusterResourceId, in.FinalDBSnapshotIdentifier != nil)
	}
	return &sdk.DeleteDBClusterOutput{DBCluster: s.showCluster(c)}, nil
}
