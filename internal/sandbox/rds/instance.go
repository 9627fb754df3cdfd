package rds

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type instance struct {
	Owner sim.Caller
	// DB is what Describe reports, less what belongs to the cluster.
	DB    types.DBInstance
	Phase phase
	Group string
	// The stale flags mark parameters that wait for a reboot.
	GroupStale, ClusterGroupStale bool

	PendingClass, PendingCA *string
	PendingDue              time.Time `json:",omitzero"`
	// ResizeFailure is the event with which each change of class ends, if any.
	ResizeFailure string `json:",omitempty"`

	// Own is zero for a member of a cluster.
	Own own `json:",omitzero"`

	Stale stale[types.DBInstance] `json:",omitzero"`
}

func (m *instance) id() string { return *m.DB.DBInstanceIdentifier }

// restart enters a phase in which the engine starts afresh, with its parameters.
func (m *instance) restart(p phase) { m.Phase, m.GroupStale, m.ClusterGroupStale = p, false, false }

func applyStatus(stale bool) *string {
	if stale {
		return new("pending-reboot")
	}
	return new("in-sync")
}

func (s *Service) handleInstances() {
	s.tagged["db"] = func(r *sim.Request, arn *string) (*[]types.Tag, func(), error) {
		m, _, err := s.findInstance(r, arn)
		if err != nil {
			return nil, nil, err
		}
		return &m.DB.TagList, func() { s.putInstance(m) }, nil
	}
	query.Handle(&s.API, s.createInstance)
	query.Handle(&s.API, s.describeInstances)
	query.Handle(&s.API, s.modifyInstance)
	query.Handle(&s.API, s.rebootInstance)
	query.Handle(&s.API, s.deleteInstance)
}

func (s *Service) putInstance(m *instance) { s.instances.Put(m.Owner.Scope(), m.id(), m) }

// instance returns an instance with every due change made, or nil if it is gone.
func (s *Service) instance(scope, id string) *instance {
	m := s.instances.Get(scope, id)
	if m == nil {
		return nil
	}
	if !m.PendingDue.IsZero() && s.world.Reached(m.PendingDue) {
		if m.PendingClass != nil && m.ResizeFailure != "" {
			s.report(m.Owner, types.SourceTypeDbInstance, id, m.ResizeFailure, s.world.Now())
			m.PendingClass = nil
		}
		if m.alone() {
			s.applyOwnPending(m)
		}
		if !m.alone() && m.Phase.Status == available && (m.PendingClass != nil || m.PendingCA != nil) {
			s.noteSpell(m, Spell{Span: Span{m.PendingDue, m.PendingDue.Add(s.world.Due().Sub(s.world.Now()))}}) // In its window.
		}
		set(&m.DB.DBInstanceClass, m.PendingClass)
		set(&m.DB.CACertificateIdentifier, m.PendingCA)
		m.PendingClass, m.PendingCA, m.PendingDue = nil, nil, time.Time{}
		s.putInstance(m)
	}
	if !s.over(m.Phase) {
		return m
	}
	if m.Phase.Status == deleting {
		s.dropInstance(m)
		return nil
	}
	m.Phase = m.Phase.next()
	m.finishPasswordChange()
	s.putInstance(m)
	return m
}

func (s *Service) dropInstance(m *instance) {
	if m.alone() {
		s.dropAlone(m)
	} else {
		c := s.clusters.Get(m.Owner.Scope(), *m.DB.DBClusterIdentifier)
		c.Members = without(c.Members, m.id())
		s.putCluster(c)
	}
	s.holdGroups(m.Owner, "pg:"+m.Group)
	s.instances.Delete(m.Owner.Scope(), m.id())
}

// member returns an instance and its cluster, both up to date, or nils. A stand-alone instance has no cluster.
func (s *Service) member(scope, id string) (*instance, *cluster) {
	m := s.instances.Get(scope, id)
	if m == nil {
		return nil, nil
	}
	if m.alone() {
		s.catchUpReplicas(m)
		return s.instance(scope, id), nil
	}
	c := s.cluster(scope, *m.DB.DBClusterIdentifier)
	return s.instances.Get(scope, id), c
}

// findInstance returns a copy of the named instance, to change and put back, and its cluster.
func (s *Service) findInstance(r *sim.Request, name *string) (*instance, *cluster, error) {
	m, c := s.member(r.Scope(), key(r.Caller, name))
	if m == nil {
		return nil, nil, notFound("DBInstanceNotFound", "DBInstance", name)
	}
	return new(*m), c, nil
}

func instanceState(r *sim.Request, m *instance) error {
	return refused("InvalidDBInstanceState", "DB instance %s is %s, which does not allow %s.", m.id(), m.Phase.Status, r.Operation)
}

// checkMemberParams refuses the settings that belong to the cluster.
func checkMemberParams(r *sim.Request) error {
	owned := []string{
		"MasterUsername", "MasterUserPassword", "ManageMasterUserPassword", "DBName", "Port", "DBPortNumber", "AllocatedStorage",
		"BackupRetentionPeriod", "PreferredBackupWindow", "VpcSecurityGroupIds", "EnableIAMDatabaseAuthentication",
		"EnableCloudwatchLogsExports", "CloudwatchLogsExportConfiguration", "DeletionProtection", "KmsKeyId",
	}
	for name := range r.Params {
		if field, _, _ := strings.Cut(name, "."); slices.Contains(owned, field) {
			return invalidCombination("The instance is a member of a DB cluster. Set %s for the cluster.", field)
		}
	}
	return nil
}

func (s *Service) createInstance(r *sim.Request, in *sdk.CreateDBInstanceInput) (*sdk.CreateDBInstanceOutput, error) {
	if in.DBClusterIdentifier == nil {
		return s.createAlone(r, in)
	}
	if err := cmp.Or(checkIdentifier("DBInstanceIdentifier", in.DBInstanceIdentifier, 63), checkMemberParams(r)); err != nil {
		return nil, err
	}
	if m, _ := s.member(r.Scope(), key(r.Caller, in.DBInstanceIdentifier)); m != nil {
		return nil, refused("DBInstanceAlreadyExists", "DB instance already exists")
	}
	c, err := s.findCluster(r, in.DBClusterIdentifier)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains([]string{stopping, stopped, "starting", deleting}, c.Phase.Status):
		return nil, clusterState("DB cluster %s is %s, so no instance can be added.", c.id(), c.Phase.Status)
	case !strings.EqualFold(val(in.Engine), *c.DB.Engine):
		return nil, invalidCombination("The engine of the instance must be that of its cluster, %s.", *c.DB.Engine)
	case in.DBSubnetGroupName != nil && key(r.Caller, in.DBSubnetGroupName) != *c.DB.DBSubnetGroup:
		return nil, invalidCombination("The subnet group of the instance must be that of its cluster, %s.", *c.DB.DBSubnetGroup)
	}
	settings, err := query.Decode[sdk.ModifyDBInstanceInput](r.Params)
	if err != nil {
		return nil, err
	}
	m := s.newInstance(c, in)
	m.DB.TagList, err = withTags(nil, in.Tags)
	if err := cmp.Or(err, s.configureMember(m, c, settings)); err != nil {
		return nil, err
	}
	m.restart(s.enter(creating))
	m.Stale.lagBehind(s, nil)
	c.Members = append(slices.Clone(c.Members), m.id())
	s.putInstance(m)
	s.putCluster(c)
	return &sdk.CreateDBInstanceOutput{DBInstance: s.showInstance(m, c)}, nil
}

func (s *Service) newInstance(c *cluster, in *sdk.CreateDBInstanceInput) *instance {
	id, zones := key(c.Owner, in.DBInstanceIdentifier), c.DB.AvailabilityZones
	return &instance{Owner: c.Owner, Group: defaultGroupPrefix + c.release().family(), DB: types.DBInstance{
		DBInstanceIdentifier: &id, DBInstanceArn: new(c.Owner.RegionalARN("rds", "db:"+id)), DbiResourceId: new("db-" + sim.RandomID(26)),
		DBClusterIdentifier: c.DB.DBClusterIdentifier, InstanceCreateTime: new(s.world.Now()), DBInstanceClass: new(val(in.DBInstanceClass)),
		AvailabilityZone:        cmp.Or(in.AvailabilityZone, &zones[len(c.Members)%len(zones)]),
		CACertificateIdentifier: cmp.Or(in.CACertificateIdentifier, new("rds-ca-rsa2048-g1")),
		PromotionTier:           new(int32(1)), AutoMinorVersionUpgrade: new(true), PubliclyAccessible: new(false), MultiAZ: new(false),
		MonitoringInterval: new(int32(0)), PerformanceInsightsEnabled: new(false), CopyTagsToSnapshot: new(false),
		DeletionProtection: new(false), DatabaseInsightsMode: types.DatabaseInsightsModeStandard,
		PreferredMaintenanceWindow: c.DB.PreferredMaintenanceWindow, LicenseModel: new(license(*c.DB.Engine)),
	}}
}

func (s *Service) configureMember(m *instance, c *cluster, in *sdk.ModifyDBInstanceInput) error {
	if *cmp.Or(in.DBInstanceClass, m.DB.DBInstanceClass) == "db.serverless" && c.DB.ServerlessV2ScalingConfiguration == nil {
		return invalidValue("Set the Serverless v2 scaling configuration on the parent DB cluster before creating a Serverless v2 DB instance.")
	}
	if in.OptionGroupName != nil {
		m.DB.OptionGroupMemberships = []types.OptionGroupMembership{{OptionGroupName: in.OptionGroupName, Status: applyStatus(false)}}
	}
	return s.configureInstance(m, in, c.release())
}

// configureInstance makes the settings that no instance defers, and checks the class.
func (s *Service) configureInstance(m *instance, in *sdk.ModifyDBInstanceInput, rel release) error {
	db, engine := &m.DB, allSeries[rel.series].engine
	if class := in.DBInstanceClass; class != nil && !slices.Contains(classes(engine), *class) {
		return unsupportedClass(*class, engine)
	}
	if in.DBParameterGroupName != nil {
		name, err := s.instanceGroups.attach(m.Owner, in.DBParameterGroupName, rel)
		if err != nil {
			return err
		}
		m.Group, m.GroupStale = *name, m.GroupStale || m.Group != *name
	}
	set(&db.AutoMinorVersionUpgrade, in.AutoMinorVersionUpgrade)
	set(&db.CopyTagsToSnapshot, in.CopyTagsToSnapshot)
	set(&db.LicenseModel, in.LicenseModel)
	set(&db.MonitoringInterval, in.MonitoringInterval)
	set(&db.MonitoringRoleArn, in.MonitoringRoleArn)
	set(&db.PromotionTier, in.PromotionTier)
	set(&db.PubliclyAccessible, in.PubliclyAccessible)
	db.DatabaseInsightsMode = cmp.Or(in.DatabaseInsightsMode, db.DatabaseInsightsMode)
	db.PreferredMaintenanceWindow = new(strings.ToLower(*cmp.Or(in.PreferredMaintenanceWindow, db.PreferredMaintenanceWindow)))
	_, windowErr := parseWindow("PreferredMaintenanceWindow", *db.PreferredMaintenanceWindow, week)
	return cmp.Or(
		windowErr,
		insights{&db.PerformanceInsightsEnabled, &db.PerformanceInsightsKMSKeyId, &db.PerformanceInsightsRetentionPeriod}.
			configure(m.Owner, in.EnablePerformanceInsights, in.PerformanceInsightsKMSKeyId, in.PerformanceInsightsRetentionPeriod),
		checkRange("PromotionTier", db.PromotionTier, 0, 15),
		checkMonitoring(db.MonitoringInterval, db.MonitoringRoleArn),
	)
}

func (s *Service) modifyInstance(r *sim.Request, in *sdk.ModifyDBInstanceInput) (*sdk.ModifyDBInstanceOutput, error) {
	m, c, err := s.findInstance(r, in.DBInstanceIdentifier)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{available, "storage-optimization", "storage-full", "incompatible-option-group", "incompatible-parameters"}, m.Phase.Status):
		return nil, instanceState(r, m)
	case in.NewDBInstanceIdentifier != nil:
		return nil, invalidValue("The sandbox does not simulate renaming an instance.")
	case m.alone():
		return s.modifyAlone(r, m, in)
	case in.EngineVersion != nil || in.DBSubnetGroupName != nil:
		return nil, invalidCombination("The instance is a member of a DB cluster. Set the version and the subnet group for the cluster.")
	}
	m.Stale.lagBehind(s, s.showInstance(m, c))
	before := *m
	if err := cmp.Or(checkMemberParams(r), s.configureMember(m, c, in)); err != nil {
		return nil, err
	}
	changed := !reflect.DeepEqual(before, *m)
	queueValue(&m.PendingClass, in.DBInstanceClass, m.DB.DBInstanceClass)
	queueValue(&m.PendingCA, in.CACertificateIdentifier, m.DB.CACertificateIdentifier)
	if m.PendingClass != nil || m.PendingCA != nil {
		m.PendingDue = nextMaintenance(s.world.Now(), *m.DB.PreferredMaintenanceWindow)
		if val(in.ApplyImmediately) {
			s.interrupt(m, s.enterPending(modifying))
			m.PendingDue, changed = m.Phase.Until, false
		}
	}
	if changed {
		m.Phase = s.enterLate(modifying)
	}
	s.putInstance(m)
	return &sdk.ModifyDBInstanceOutput{DBInstance: s.showInstance(m, c)}, nil
}

func (s *Service) rebootInstance(r *sim.Request, in *sdk.RebootDBInstanceInput) (*sdk.RebootDBInstanceOutput, error) {
	m, c, err := s.findInstance(r, in.DBInstanceIdentifier)
	if err != nil {
		return nil, err
	}
	if m.Phase.Status != available && m.Phase.Status != "incompatible-parameters" {
		return nil, instanceState(r, m)
	}
	if val(in.ForceFailover) && (!m.alone() || !val(m.DB.MultiAZ)) {
		return nil, invalidCombination("ForceFailover cannot be specified since the instance is not configured for either MultiAZ or High Availability")
	}
	m.Stale.lagBehind(s, s.showInstance(m, c))
	s.interrupt(m, s.enter(rebooting))
	s.reportAs("availability", m.Owner, types.SourceTypeDbInstance, m.id(), "DB instance restarted", m.Phase.Until)
	s.putInstance(m)
	return &sdk.RebootDBInstanceOutput{DBInstance: s.showInstance(m, c)}, nil
}

func (s *Service) deleteInstance(r *sim.Request, in *sdk.DeleteDBInstanceInput) (*sdk.DeleteDBInstanceOutput, error) {
	m, c, err := s.findInstance(r, in.DBInstanceIdentifier)
	switch {
	case err != nil:
		return nil, err
	case m.alone():
		return s.deleteAlone(r, m, in)
	case in.FinalDBSnapshotIdentifier != nil:
		return nil, invalidCombination("FinalDBSnapshotIdentifier can not be specified when deleting a cluster instance")
	case c.Phase.Status == stopped:
		return nil, clusterState("DB cluster %s is stopped, so no instance can be removed.", c.id())
	case slices.Contains([]string{deleting, "delete-precheck", stopped, stopping, "starting"}, m.Phase.Status),
		slices.Contains([]string{"failed", "incompatible-restore", "incompatible-network"}, m.Phase.Status) && !val(in.SkipFinalSnapshot):
		return nil, instanceState(r, m)
	}
	if err := s.checkReplication(m, c); err != nil {
		return nil, err
	}
	m.Stale.lagBehind(s, s.showInstance(m, c))
	m.Phase = s.enterLate(deleting)
	s.putInstance(m)
	return &sdk.DeleteDBInstanceOutput{DBInstance: s.showInstance(m, c)}, nil
}

func (s *Service) showInstance(m *instance, c *cluster) *types.DBInstance {
	if m.alone() {
		return s.showAlone(m)
	}
	db, from := m.DB, &c.DB
	db.DBInstanceStatus = s.shown(m.Phase)
	db.Engine, db.EngineVersion, db.MasterUsername, db.DBName = from.Engine, from.EngineVersion, from.MasterUsername, from.DatabaseName
	db.StorageEncrypted, db.KmsKeyId, db.StorageType, db.AllocatedStorage = from.StorageEncrypted, from.KmsKeyId, from.StorageType, from.AllocatedStorage
	db.StorageEncryptionType = s.encryptionType(from.StorageEncrypted)
	db.BackupRetentionPeriod, db.PreferredBackupWindow = from.BackupRetentionPeriod, from.PreferredBackupWindow
	db.VpcSecurityGroups, db.NetworkType = from.VpcSecurityGroups, from.NetworkType
	db.DomainMemberships, db.CharacterSetName = from.DomainMemberships, from.CharacterSetName
	db.IAMDatabaseAuthenticationEnabled, db.EnabledCloudwatchLogsExports = from.IAMDatabaseAuthenticationEnabled, from.EnabledCloudwatchLogsExports
	db.DBSubnetGroup = &types.DBSubnetGroup{DBSubnetGroupName: from.DBSubnetGroup}
	if g := s.subnetGroups.Get(m.Owner.Scope(), *from.DBSubnetGroup); g != nil {
		db.DBSubnetGroup = &g.DB
	}
	db.DBParameterGroups = []types.DBParameterGroupStatus{{DBParameterGroupName: new(m.Group), ParameterApplyStatus: applyStatus(m.GroupStale)}}
	db.CertificateDetails = &types.CertificateDetails{CAIdentifier: db.CACertificateIdentifier}
	db.PendingModifiedValues = &types.PendingModifiedValues{
		DBInstanceClass: m.PendingClass, CACertificateIdentifier: m.PendingCA, EngineVersion: c.Pending.EngineVersion,
	}
	if m.Phase.Status != creating {
		db.Endpoint = &types.Endpoint{Address: host(m.Owner, m.id()+"."), Port: from.Port, HostedZoneId: from.HostedZoneId}
	}
	return &db
}

func (s *Service) describeInstances(r *sim.Request, in *sdk.DescribeDBInstancesInput) (*sdk.DescribeDBInstancesOutput, error) {
	scope := r.Scope()
	var ids []string
	if in.DBInstanceIdentifier == nil {
		ids = s.instanceCandidates(r.Caller, in.Filters)
	} else {
		m, _, err := s.findInstance(r, in.DBInstanceIdentifier)
		if err != nil {
			return nil, err
		}
		if m.Stale.or(s, &m.DB) == nil {
			return nil, notFound("DBInstanceNotFound", "DBInstance", in.DBInstanceIdentifier)
		}
		ids = []string{m.id()}
	}
	db := func(id string) *types.DBInstance { return &s.instances.Get(scope, id).DB }
	parent := func(id string) *types.DBCluster {
		if c := s.clusters.Get(scope, val(db(id).DBClusterIdentifier)); c != nil {
			return &c.DB
		}
		return &types.DBCluster{Engine: db(id).Engine, DomainMemberships: db(id).DomainMemberships}
	}
	ids, err := filter(ids, in.Filters, map[string]func(string) []string{
		"db-instance-id":  func(id string) []string { return []string{id, *db(id).DBInstanceArn} },
		"dbi-resource-id": func(id string) []string { return []string{*db(id).DbiResourceId} },
		"db-cluster-id": func(id string) []string {
			return []string{val(parent(id).DBClusterIdentifier), val(parent(id).DBClusterArn)}
		},
		"engine": func(id string) []string { return []string{*parent(id).Engine} },
		"domain": func(id string) []string { return domains(parent(id).DomainMemberships) },
	})
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBInstance {
		if m, c := s.member(scope, id); m != nil {
			return s.readInstance(m, c)
		}
		return nil
	})
	return &sdk.DescribeDBInstancesOutput{DBInstances: items, Marker: next}, err
}
