package rds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	zonesPerCluster      = 3
	defaultSecurityGroup = "sg-00000000000000001"
	defaultSubnetGroup   = "default"
	hostedZone           = "Z0SANDBOX"
	extendedSupport      = "open-source-rds-extended-support"
)

func (s *Service) createCluster(r *sim.Request, in *sdk.CreateDBClusterInput) (*sdk.CreateDBClusterOutput, error) {
	db, err := s.launch(r, in, nil)
	return &sdk.CreateDBClusterOutput{DBCluster: db}, err
}

// launch makes a cluster. One that is restored keeps the password of its source.
func (s *Service) launch(r *sim.Request, in *sdk.CreateDBClusterInput, source *snapshot) (*types.DBCluster, error) {
	if in.GlobalClusterIdentifier != nil {
		if err := s.admitToGlobal(r, in); err != nil {
			return nil, err
		}
	}
	if origin := s.cluster(clusterPlace(val(in.ReplicationSourceIdentifier))); origin != nil {
		in.MasterUsername, in.DatabaseName = origin.DB.MasterUsername, origin.DB.DatabaseName
	}
	choose := s.offeredRelease
	if r.Operation == "RestoreDBClusterToPointInTime" {
		choose = findRelease // The copy runs its source's version, retired or not.
	}
	rel, err := choose(strings.ToLower(val(in.Engine)), val(in.EngineVersion))
	if err = cmp.Or(err, checkCreate(in, source != nil)); err != nil {
		return nil, err
	}
	if s.cluster(r.Scope(), key(r.Caller, in.DBClusterIdentifier)) != nil {
		return nil, refused("DBClusterAlreadyExistsFault", "DB Cluster already exists")
	}
	// Creates, restores and modifies give their shared settings the same names.
	settings, err := query.Decode[sdk.ModifyDBClusterInput](r.Params)
	if err != nil {
		return nil, err
	}
	settings.CloudwatchLogsExportConfiguration = &types.CloudwatchLogsExportConfiguration{EnableLogTypes: in.EnableCloudwatchLogsExports}
	c := s.newCluster(r.Caller, in, rel)
	var tagErr error
	c.DB.TagList, tagErr = withTags(nil, in.Tags)
	if err := cmp.Or(tagErr, s.configure(c, settings, rel), c.queue(settings)); err != nil {
		return nil, err
	}
	switch {
	case source != nil:
		c.Password, c.DefersPassword = source.Password, s.world.Awkward()
		if source.CloneGroup != "" {
			c.DB.CloneGroupId = &source.CloneGroup
		}
	case val(in.ManageMasterUserPassword):
		s.storeManagedPassword(c, secretKey(r.Caller, in.MasterUserSecretKmsKeyId), creating)
		c.Password = c.NextPassword
	default:
		c.Password = val(in.MasterUserPassword)
	}
	c.Stale.lagBehind(s, nil)
	s.applyPending(c)
	s.listReplica(c, true)
	s.joinGlobal(c)
	return s.showCluster(c), nil
}

func secretKey(c sim.Caller, name *string) *string {
	return keyARN(c, cmp.Or(name, new("alias/aws/secretsmanager")))
}

func checkCreate(in *sdk.CreateDBClusterInput, restored bool) error {
	replica := in.ReplicationSourceIdentifier != nil || in.GlobalClusterIdentifier != nil
	managed := val(in.ManageMasterUserPassword)
	switch {
	case strings.EqualFold(val(in.Engine), "mariadb"):
		return invalidValue("The engine mariadb has no DB clusters.")
	case managed && (in.MasterUserPassword != nil || replica):
		return invalidCombination("ManageMasterUserPassword excludes MasterUserPassword, global databases and read replicas.")
	case !managed && in.MasterUserSecretKmsKeyId != nil:
		return invalidCombination("MasterUserSecretKmsKeyId needs ManageMasterUserPassword.")
	case in.KmsKeyId != nil && !val(in.StorageEncrypted):
		return invalidCombination("KmsKeyId needs StorageEncrypted.")
	case len(in.AvailabilityZones) > zonesPerCluster:
		return invalidValue("At most %d availability zones can be given.", zonesPerCluster)
	case restored || replica:
	case in.MasterUsername == nil:
		return invalidValue("The parameter MasterUsername must be provided and must not be blank.")
	case !managed && in.MasterUserPassword == nil && in.MasterUserAuthenticationType != types.MasterUserAuthenticationTypeIamDbAuth:
		return invalidValue("The parameter MasterUserPassword must be provided and must not be blank.")
	}
	return cmp.Or(
		checkIdentifier("DBClusterIdentifier", in.DBClusterIdentifier, 63),
		checkSQLName("MasterUsername", in.MasterUsername, 16),
		checkSQLName("DatabaseName", in.DatabaseName, 64),
		checkPassword(in.MasterUserPassword),
		checkOneOf("EngineMode", in.EngineMode, "provisioned", "serverless", "parallelquery", "global", "multimaster"),
	)
}

// newCluster holds the fixed fields, and the defaults of the others.
func (s *Service) newCluster(owner sim.Caller, in *sdk.CreateDBClusterInput, rel release) *cluster {
	id, engine := key(owner, in.DBClusterIdentifier), allSeries[rel.series].engine
	db := types.DBCluster{
		DBClusterIdentifier: &id, DBClusterArn: new(owner.RegionalARN("rds", "cluster:"+id)),
		DbClusterResourceId: new("cluster-" + sim.RandomID(26)), ClusterCreateTime: new(s.world.Now()),
		Endpoint: host(owner, id+".cluster-"), ReaderEndpoint: host(owner, id+".cluster-ro-"), HostedZoneId: new(hostedZone),
		Engine: &engine, EngineVersion: new(rel.version()), EngineMode: cmp.Or(in.EngineMode, new("provisioned")),
		MasterUsername: in.MasterUsername, DatabaseName: in.DatabaseName, CharacterSetName: in.CharacterSetName,
		AvailabilityZones: fillZones(owner.Region, in.AvailabilityZones), StorageEncrypted: new(val(in.StorageEncrypted)),
		ClusterScalabilityType: in.ClusterScalabilityType, DBSystemId: in.DBSystemId, PubliclyAccessible: in.PubliclyAccessible,
		GlobalClusterIdentifier: in.GlobalClusterIdentifier, ReplicationSourceIdentifier: in.ReplicationSourceIdentifier,
		RdsCustomClusterConfiguration: in.RdsCustomClusterConfiguration, HttpEndpointEnabled: new(val(in.EnableHttpEndpoint)),

		Port: new(int32(5432)), BackupRetentionPeriod: new(int32(1)), AllocatedStorage: new(int32(1)), StorageType: new("aurora"),
		DBSubnetGroup: new(defaultSubnetGroup), DBClusterParameterGroup: new(defaultGroupPrefix + rel.family()),
		VpcSecurityGroups: securityGroups(nil), NetworkType: new("IPV4"), AutoMinorVersionUpgrade: new(true),
		IAMDatabaseAuthenticationEnabled: new(false), DeletionProtection: new(false), CopyTagsToSnapshot: new(false),
		CrossAccountClone: new(false), ActivityStreamStatus: types.ActivityStreamStatusStopped,
		DatabaseInsightsMode: types.DatabaseInsightsModeStandard, EngineLifecycleSupport: new(extendedSupport),
	}
	if isMySQL(engine) {
		db.Port = new(int32(3306))
	}
	if *db.StorageEncrypted {
		db.KmsKeyId = keyARN(owner, cmp.Or(in.KmsKeyId, new("alias/aws/rds")))
	}
	db.PreferredBackupWindow, db.PreferredMaintenanceWindow = chooseWindows(in.PreferredBackupWindow, in.PreferredMaintenanceWindow)
	for _, role := range in.AssociatedRoles {
		db.AssociatedRoles = append(db.AssociatedRoles, activeRole(role.RoleArn, role.FeatureName))
	}
	return &cluster{
		Owner: sim.Caller{Account: owner.Account, Region: owner.Region},
		DB:    db, Phase: s.enter(creating), HiddenReads: s.endpointOnRead,
	}
}

func host(owner sim.Caller, prefix string) *string {
	return new(prefix + "c" + digest(owner.Scope())[:11] + "." + owner.Region + ".rds.amazonaws.com")
}

func fillZones(region string, given []string) []string {
	zones := slices.Clone(given)
	for _, letter := range []string{"a", "b", "c"} {
		if len(zones) < zonesPerCluster && !slices.Contains(zones, region+letter) {
			zones = append(zones, region+letter)
		}
	}
	slices.Sort(zones)
	return zones
}

// restore launches a cluster from a source, with the settings that the call gives.
func (s *Service) restore(r *sim.Request, source *snapshot) (*types.DBCluster, error) {
	in, err := query.Decode[sdk.CreateDBClusterInput](r.Params)
	if err != nil {
		return nil, err
	}
	if in.Engine != nil && !strings.EqualFold(*in.Engine, *source.DB.Engine) {
		return nil, invalidCombination("The source's engine is %s, not %s.", *source.DB.Engine, *in.Engine)
	}
	if in.EnablePerformanceInsights != nil || in.PerformanceInsightsRetentionPeriod != nil || in.MonitoringInterval != nil || in.MonitoringRoleArn != nil {
		return nil, invalidCombination("You can enable Performance Insights or set the Enhanced Monitoring interval only when restoring from a source Aurora Limitless DB cluster")
	}
	in.Engine, in.MasterUsername, in.DatabaseName = source.DB.Engine, source.DB.MasterUsername, cmp.Or(in.DatabaseName, source.DatabaseName)
	in.KmsKeyId = cmp.Or(in.KmsKeyId, source.DB.KmsKeyId)
	in.StorageEncrypted = new(in.KmsKeyId != nil)
	if r.Operation == "RestoreDBClusterToPointInTime" {
		in.EngineVersion = source.DB.EngineVersion
		return s.launch(r, in, source)
	}
	// With no version, a snapshot is restored to the region's default.
	from, _ := findRelease(*in.Engine, *source.DB.EngineVersion) // Only known versions are stored.
	if to, err := s.offeredRelease(*in.Engine, val(in.EngineVersion)); err == nil && to.compare(from) < 0 {
		return nil, invalidCombination("The engine version you requested for your restored DB cluster (%s) is earlier than the engine version of the DB cluster snapshot (%s).",
			to.version(), from.version())
	}
	return s.launch(r, in, source)
}

func (s *Service) restoreFromSnapshot(r *sim.Request, in *sdk.RestoreDBClusterFromSnapshotInput) (*sdk.RestoreDBClusterFromSnapshotOutput, error) {
	source, err := s.regionalSnapshot(r, in.SnapshotIdentifier)
	if err == nil {
		err = s.checkTaken(source)
	}
	if err != nil {
		return nil, err
	}
	db, err := s.restore(r, source)
	if err == nil {
		s.clusters.Get(r.Scope(), *db.DBClusterIdentifier).RestoredFrom = val(source.DB.DbClusterResourceId)
	}
	return &sdk.RestoreDBClusterFromSnapshotOutput{DBCluster: db}, err
}

func (s *Service) restoreToPointInTime(r *sim.Request, in *sdk.RestoreDBClusterToPointInTimeInput) (*sdk.RestoreDBClusterToPointInTimeOutput, error) {
	name := in.SourceDBClusterIdentifier
	if name == nil {
		name = in.SourceDbClusterResourceId
		for _, c := range s.allClusters(r.Scope()) {
			if *c.DB.DbClusterResourceId == val(in.SourceDbClusterResourceId) {
				name = c.DB.DBClusterIdentifier
			}
		}
	}
	c, err := s.clusterIn(r, name, available, modifying, stopped, "backing-up", "storage-optimization")
	if err != nil {
		return nil, err
	}
	clone, at := val(in.RestoreType) == "copy-on-write", in.RestoreToTime
	switch {
	case val(in.UseLatestRestorableTime) == (at != nil), clone && at != nil:
		return nil, invalidCombination("Give exactly one of RestoreToTime and UseLatestRestorableTime; a clone takes only the latter.")
	case at != nil && (at.Before(c.DB.ClusterCreateTime.Truncate(time.Second)) || !s.world.Reached(*at)):
		return nil, refused("InvalidRestoreFault", "RestoreToTime is outside the time that %s can be restored to.", c.id())
	}
	if err := checkOneOf("RestoreType", in.RestoreType, "full-copy", "copy-on-write"); err != nil {
		return nil, err
	}
	source := s.snapshotOf(c)
	if clone {
		source.CloneGroup = cmp.Or(val(c.DB.CloneGroupId), sim.UUID())
	}
	db, err := s.restore(r, source)
	if err == nil && clone {
		c.DB.CloneGroupId = db.CloneGroupId
		s.putCluster(c)
	}
	return &sdk.RestoreDBClusterToPointInTimeOutput{DBCluster: db}, err
}

func (s *Service) restoreFromS3(r *sim.Request, in *sdk.RestoreDBClusterFromS3Input) (*sdk.RestoreDBClusterFromS3Output, error) {
	if val(in.Engine) != "aurora-mysql" || val(in.SourceEngine) != "mysql" {
		return nil, invalidCombination("Only a mysql backup can be restored from S3, and only to aurora-mysql.")
	}
	create, err := query.Decode[sdk.CreateDBClusterInput](r.Params)
	if err != nil {
		return nil, err
	}
	db, err := s.launch(r, create, nil)
	return &sdk.RestoreDBClusterFromS3Output{DBCluster: db}, err
}
