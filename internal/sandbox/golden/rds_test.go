package golden

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/rds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const (
	postgres = "aurora-postgresql"
	iamARN   = "arn:aws:iam::" + sandbox.DefaultAccount + ":"
)

type (
	clusterSpec  = v1alpha1.DBClusterParameters
	instanceSpec = v1alpha1.DBInstanceParameters
	groupSpec    = v1alpha1.DBClusterParameterGroupParameters
)

var (
	tagsBefore = []common.Tag{{Key: "team", Value: "shop"}, {Key: "trial", Value: "yes"}}
	tagsAfter  = []common.Tag{{Key: "team", Value: "payments"}}
)

func newSubnetGroup(r *recorder) *resource[v1beta1.DBSubnetGroupParameters, v1beta1.DBSubnetGroupObservation] {
	return newResource(r, rds.SubnetGroup(), rds.NewSubnetGroupClient(r.aws(sandbox.DefaultAccount)), "private",
		v1beta1.DBSubnetGroupParameters{Description: "Private subnets", SubnetIDs: []string{"subnet-a", "subnet-b"}, Tags: tagsBefore})
}

func subnetGroup(r *recorder) {
	s := newSubnetGroup(r).start()
	s.edit("update the description and tags", func(p *v1beta1.DBSubnetGroupParameters) { p.Description, p.Tags = "Database subnets", tagsAfter })
	s.edit("update the subnets", func(p *v1beta1.DBSubnetGroupParameters) { p.SubnetIDs = []string{"subnet-a", "subnet-c"} })
	s.delete("delete")
}

func groupOf(major string) groupSpec {
	return groupSpec{Description: "Settings", DBParameterGroupFamily: new(postgres + major), Tags: tagsBefore, Parameters: []v1alpha1.Parameter{
		{ParameterName: "work_mem", ParameterValue: "8192", ApplyMethod: "immediate"},
		{ParameterName: "shared_preload_libraries", ParameterValue: "pgaudit", ApplyMethod: "pending-reboot"},
		{ParameterName: "timezone", ParameterValue: "UTC", ApplyMethod: "immediate"},
	}}
}

func editGroup(p *groupSpec) {
	p.Tags, p.Parameters = tagsAfter, []v1alpha1.Parameter{{ParameterName: "work_mem", ParameterValue: "16384", ApplyMethod: "immediate"}}
}

func clusterParameterGroup(r *recorder) {
	s := newResource(r, rds.ClusterParameterGroup(), rds.NewClusterParameterGroupClient(r.aws(sandbox.DefaultAccount)), "settings", groupOf("15")).start()
	s.edit("update", editGroup)
	s.delete("delete")
}

func parameterGroup(r *recorder) {
	want := v1alpha1.DBParameterGroupParameters(groupOf("15"))
	want.DBParameterGroupFamily, want.DBParameterGroupFamilySelector = nil, &v1alpha1.FamilySelector{Engine: postgres, EngineVersion: new("15.4")}
	s := newResource(r, rds.InstanceParameterGroup(), rds.NewInstanceParameterGroupClient(r.aws(sandbox.DefaultAccount)), "settings", want).start()
	s.edit("update", func(p *v1alpha1.DBParameterGroupParameters) { editGroup((*groupSpec)(p)) })
	s.delete("delete")
}

// provisionGroups makes the parameter groups cluster-15, cluster-16, member-15 and member-16.
func provisionGroups(r *recorder) {
	session := r.aws(sandbox.DefaultAccount)
	for _, major := range []string{"15", "16"} {
		newResource(r, rds.ClusterParameterGroup(), rds.NewClusterParameterGroupClient(session), "cluster-"+major, groupOf(major)).provision()
		newResource(r, rds.InstanceParameterGroup(), rds.NewInstanceParameterGroupClient(session), "member-"+major, v1alpha1.DBParameterGroupParameters(groupOf(major))).provision()
	}
}

func newCluster(r *recorder, id string, want clusterSpec) *resource[clusterSpec, v1alpha1.DBClusterObservation] {
	s := newResource(r, rds.Cluster(), rds.NewClusterClient(r.aws(sandbox.DefaultAccount)), id, want)
	if source := s.def.Password(want); source.Managed() && !source.AfterCreate {
		s.request.Password = password
	}
	return s
}

func newMember(r *recorder, want instanceSpec) *resource[instanceSpec, v1alpha1.DBInstanceObservation] {
	want.Engine, want.DBClusterIdentifier, want.DBInstanceClass = postgres, new("orders"), "db.r6g.large"
	return newResource(r, rds.Instance(), rds.NewInstanceClient(r.aws(sandbox.DefaultAccount)), "orders-a", want)
}

func cluster(r *recorder) {
	provisionGroups(r)
	newSubnetGroup(r).provision()
	s := newCluster(r, "orders", clusterSpec{
		Region: region, Engine: postgres, EngineVersion: new("15.4"), EngineMode: new("provisioned"), AutoMinorVersionUpgrade: new(false),
		EngineLifecycleSupport: new("open-source-rds-extended-support-disabled"), ApplyImmediately: new(true),
		MasterUsername: new("app"), AutogeneratePassword: new(true), EnableIAMDatabaseAuthentication: new(true), DatabaseName: new("shop"),
		DBClusterParameterGroupName: new("cluster-15"), Port: new(int32(5433)), DBSubnetGroupName: new("private"),
		VPCSecurityGroupIDs: []string{"sg-1", "sg-2"}, AvailabilityZones: []string{"us-east-1a", "us-east-1b"}, NetworkType: new("DUAL"),
		EnableHTTPEndpoint: new(true), Domain: new("d-1"), DomainIAMRoleName: new("directory"),
		AssociatedRoles:                  []v1alpha1.AssociatedRole{{RoleARN: iamARN + "role/import", FeatureName: new("s3Import")}},
		ServerlessV2ScalingConfiguration: &v1alpha1.ServerlessV2Scaling{MinCapacity: new(0.0), MaxCapacity: new(8.0), SecondsUntilAutoPause: new(int32(600))},
		StorageType:                      new("aurora-iopt1"), KMSKeyID: new("alias/storage"), BackupRetentionPeriod: new(int32(7)), CopyTagsToSnapshot: new(true),
		PreferredBackupWindow: new(v1alpha1.BackupWindow("2:00-3:00")), PreferredMaintenanceWindow: new(v1alpha1.MaintenanceWindow("Sun:05:00-Sun:06:00")),
		DeletionProtection: new(true), FinalDBSnapshotIdentifier: new("orders-last"), DeleteAutomatedBackups: new(false),
		EnableCloudwatchLogsExports: []string{"postgresql"}, MonitoringInterval: new(int32(15)), MonitoringRoleARN: new(iamARN + "role/monitor"),
		EnablePerformanceInsights: new(true), PerformanceInsightsKMSKeyID: new("alias/insights"), PerformanceInsightsRetentionPeriod: new(int32(465)),
		DatabaseInsightsMode: "advanced", EnableLocalWriteForwarding: new(true), Tags: tagsBefore,
	}).start()

	s.request.Password = password
	s.edit("update the password and protection, which RDS never defers", func(p *clusterSpec) { p.DeletionProtection = new(false) })
	s.edit("update the rest", func(p *clusterSpec) {
		p.AutoMinorVersionUpgrade, p.EnableIAMDatabaseAuthentication, p.CopyTagsToSnapshot, p.EnableLocalWriteForwarding = new(true), new(false), new(false), new(false)
		p.Port, p.VPCSecurityGroupIDs, p.NetworkType, p.EnableHTTPEndpoint, p.Domain = new(int32(5434)), []string{"sg-3"}, new("IPV4"), new(false), new("d-2")
		p.AssociatedRoles = []v1alpha1.AssociatedRole{{RoleARN: iamARN + "role/export", FeatureName: new("s3Export")}}
		p.ServerlessV2ScalingConfiguration = &v1alpha1.ServerlessV2Scaling{MinCapacity: new(0.5), MaxCapacity: new(16.0)}
		p.StorageType, p.BackupRetentionPeriod, p.EnableCloudwatchLogsExports = new("aurora"), new(int32(14)), []string{"instance"}
		p.PreferredBackupWindow, p.PreferredMaintenanceWindow = new(v1alpha1.BackupWindow("01:00-02:00")), new(v1alpha1.MaintenanceWindow("mon:05:00-mon:06:00"))
		p.MonitoringInterval, p.PerformanceInsightsRetentionPeriod, p.DatabaseInsightsMode, p.Tags = new(int32(60)), new(int32(7)), "standard", tagsAfter
	})
	member := newMember(r, instanceSpec{DBParameterGroupName: new("member-15")}).provision()
	s.edit("upgrade", func(p *clusterSpec) {
		p.EngineVersion, p.AllowMajorVersionUpgrade = new("16.4"), new(true)
		p.DBClusterParameterGroupName, p.DBInstanceParameterGroupName = new("cluster-16"), new("member-16")
	})
	member.finish(member.client.Delete(r.Context(), member.next(), member.get()))

	restored := func(id string, from v1alpha1.RestoreFrom) *resource[clusterSpec, v1alpha1.DBClusterObservation] {
		return newCluster(r, id, clusterSpec{
			Engine: postgres, EngineVersion: new("16.4"), RestoreFrom: &from, AutogeneratePassword: new(true), DBSubnetGroupName: new("private"), SkipFinalSnapshot: new(true),
		})
	}
	restored("clone", v1alpha1.RestoreFrom{Source: "PointInTime", PointInTime: &v1alpha1.PointInTimeSource{
		SourceDBClusterIdentifier: new("orders"), RestoreType: new("copy-on-write"),
	}}).create("clone")
	at := metav1.NewTime(epoch.Add(time.Hour))
	r.cloud.Advance(2 * time.Hour)
	restored("earlier", v1alpha1.RestoreFrom{Source: "PointInTime", PointInTime: &v1alpha1.PointInTimeSource{
		SourceDBClusterIdentifier: new("orders"), RestoreTime: &at,
	}}).create("restore to a point in time")
	trace := func(through, id, want string) {
		r.record("find the owner behind a "+through, func() {
			origin, err := s.client.(kind.Tracer).Trace(r.Context(), through, id)
			if origin.ID != want || (err != nil) != (want == "") {
				r.Fatalf("the %s %s leads to %q: %v", through, id, origin.ID, err)
			}
		})
	}
	trace("resource id", s.get().UID, "orders")
	newGlobal(r, "world", globalSpec{Engine: new(postgres)}).provision()
	far, err := r.aws(sandbox.DefaultAccount).In(r.Context(), "eu-west-1")
	r.ok(err)
	primary := newResource(r, rds.Cluster(), rds.NewClusterClient(far), "primary", clusterSpec{Engine: postgres, GlobalClusterIdentifier: new("world"), MasterUsername: new("app")})
	primary.request.Password = password
	primary.provision()
	secondary := newCluster(r, "secondary", clusterSpec{Engine: postgres, GlobalClusterIdentifier: new("world"), EnableGlobalWriteForwarding: new(true)})
	trace("global database", "world", "primary")
	s.delete("delete with a final snapshot")
	trace("snapshot", "orders-last", "orders")
	s = restored("copy", v1alpha1.RestoreFrom{Source: "Snapshot", Snapshot: &v1alpha1.ClusterSnapshotSource{SnapshotIdentifier: "orders-last"}})
	s.create("restore a snapshot")
	s.delete("delete without a snapshot")

	newCluster(r, "migrated", clusterSpec{
		Engine: "aurora-mysql", MasterUsername: new("app"), AutogeneratePassword: new(true), BacktrackWindow: new(int64(3600)), CharacterSetName: new("utf8mb4"),
		RestoreFrom: &v1alpha1.RestoreFrom{Source: "S3", S3: &v1alpha1.S3Source{
			BucketName: "backups", Prefix: new("shop/"), IngestionRoleARN: iamARN + "role/restore", SourceEngine: "mysql", SourceEngineVersion: "8.0.39",
		}},
	}).create("restore from S3")
	secondary.create("join a global database")
	newCluster(r, "multi-az", clusterSpec{
		Engine: "postgres", MasterUsername: new("app"), ManageMasterUserPassword: new(true), MasterUserSecretKMSKeyID: new("alias/secrets"),
		DBClusterInstanceClass: new("db.m6gd.large"), StorageType: new("io2"), AllocatedStorage: new(int32(100)), IOPS: new(int32(1000)),
	}).create("create a Multi-AZ cluster whose password RDS manages")
}

func instance(r *recorder) {
	provisionGroups(r)
	newCluster(r, "orders", clusterSpec{Engine: postgres, EngineVersion: new("15.4"), MasterUsername: new("app"), AutogeneratePassword: new(true)}).provision()
	s := newMember(r, instanceSpec{
		Region: region, ApplyImmediately: new(true), AvailabilityZone: new("us-east-1b"), PromotionTier: new(int32(2)),
		DBParameterGroupName: new("default.aurora-postgresql15"), CACertificateIdentifier: new("rds-ca-rsa4096-g1"), AutoMinorVersionUpgrade: new(false),
		PreferredMaintenanceWindow: new(v1alpha1.MaintenanceWindow("Sun:5:00-Sun:6:00")), MonitoringInterval: new(int32(15)), MonitoringRoleARN: new(iamARN + "role/monitor"),
		EnablePerformanceInsights: new(true), PerformanceInsightsKMSKeyID: new("alias/insights"), PerformanceInsightsRetentionPeriod: new(int32(31)), Tags: tagsBefore,
		// These belong to the cluster, and must not be sent.
		Port: new(int32(5432)), EngineVersion: new("15.4"), MasterUsername: new("app"),
	}).start()
	s.edit("update", func(p *instanceSpec) {
		p.DBInstanceClass, p.PromotionTier, p.PubliclyAccessible, p.DBParameterGroupName = "db.r6g.xlarge", new(int32(0)), new(true), new("member-15")
		p.CACertificateIdentifier, p.AutoMinorVersionUpgrade = new("rds-ca-ecc384-g1"), new(true)
		p.PreferredMaintenanceWindow = new(v1alpha1.MaintenanceWindow("mon:05:00-mon:06:00"))
		p.MonitoringInterval, p.PerformanceInsightsRetentionPeriod, p.Tags = new(int32(60)), new(int32(7)), tagsAfter
	})
	s.delete("delete")
}
