package golden

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/rds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

type olderSpec = v1beta1.RDSInstanceParameters

// provisionPlainGroups makes a subnet group, and the parameter groups plain-15 and plain-16.
func provisionPlainGroups(r *recorder) {
	newSubnetGroup(r).provision()
	for _, major := range []string{"15", "16"} {
		want := v1alpha1.DBParameterGroupParameters{Description: "Settings", DBParameterGroupFamily: new("postgres" + major)}
		newResource(r, rds.InstanceParameterGroup(), rds.NewInstanceParameterGroupClient(r.aws(sandbox.DefaultAccount)), "plain-"+major, want).provision()
	}
}

func withPassword[P, O any](s *resource[P, O]) *resource[P, O] {
	if source := s.def.Password(s.request.Want); source.Managed() && !source.AfterCreate {
		s.request.Password = password
	}
	return s
}

func newStandAlone(r *recorder, id string, want instanceSpec) *resource[instanceSpec, v1alpha1.DBInstanceObservation] {
	want.DBInstanceClass = "db.m6g.large"
	return withPassword(newResource(r, rds.Instance(), rds.NewInstanceClient(r.aws(sandbox.DefaultAccount)), id, want))
}

func instances(r *recorder) {
	instance(r)
	provisionPlainGroups(r)
	s := newStandAlone(r, "shop", instanceSpec{
		Region: region, Engine: "postgres", EngineVersion: new("15.4"), ApplyImmediately: new(true), MasterUsername: new("app"), AutogeneratePassword: new(true),
		DBName: new("shop"), AllocatedStorage: new(int32(20)), MaxAllocatedStorage: new(int32(100)), StorageType: new("gp3"), KMSKeyID: new("alias/storage"),
		DBSubnetGroupName: new("private"), VPCSecurityGroupIDs: []string{"sg-1"}, DBParameterGroupName: new("plain-15"), OptionGroupName: new("options"),
		AvailabilityZone: new("us-east-1b"), Port: new(int32(5433)), NetworkType: new("DUAL"), Domain: new("d-1"), DomainIAMRoleName: new("directory"),
		BackupRetentionPeriod: new(int32(7)), PreferredBackupWindow: new(v1alpha1.BackupWindow("2:00-3:00")), DeletionProtection: new(true),
		EnableCloudwatchLogsExports: []string{"postgresql"}, EnableIAMDatabaseAuthentication: new(true), DeleteAutomatedBackups: new(false), Tags: tagsBefore,
		// RDS reports these, and would refuse them.
		IOPS: new(int32(3000)), StorageThroughput: new(int32(125)), PromotionTier: new(int32(1)), MultiTenant: new(false),
	})
	s.create("create a stand-alone instance")
	s.request.Password = password
	s.edit("update the password and what else RDS never defers", func(p *instanceSpec) {
		p.DeletionProtection, p.Port, p.VPCSecurityGroupIDs, p.EnableCloudwatchLogsExports = new(false), new(int32(5434)), []string{"sg-2"}, []string{"upgrade"}
		p.MaxAllocatedStorage, p.PreferredBackupWindow, p.Tags = new(int32(0)), new(v1alpha1.BackupWindow("1:00-2:00")), tagsAfter
	})
	s.edit("grow past the size from which gp3 has a speed", func(p *instanceSpec) { p.AllocatedStorage = new(int32(400)) })
	s.edit("update the rest", func(p *instanceSpec) {
		p.StorageType, p.IOPS, p.StorageThroughput, p.DedicatedLogVolume, p.MultiAZ = new("io2"), new(int32(20000)), nil, new(true), new(true)
		p.BackupRetentionPeriod, p.EnableIAMDatabaseAuthentication, p.NetworkType, p.Domain, p.OptionGroupName = new(int32(14)), new(false), new("IPV4"), new("none"), new("others")
	})
	s.edit("upgrade the stand-alone instance", func(p *instanceSpec) {
		p.EngineVersion, p.AllowMajorVersionUpgrade, p.DBParameterGroupName = new("16.4"), new(true), new("plain-16")
	})

	replica := newStandAlone(r, "reader", instanceSpec{Engine: "postgres", SourceDBInstanceID: new("shop"), DBSubnetGroupName: new("private"), AllocatedStorage: new(int32(20))})
	replica.create("create a replica")
	replica.delete("delete a replica, of which RDS takes no snapshot")
	copyOf := func(id string, from v1alpha1.InstanceRestoreFrom) *resource[instanceSpec, v1alpha1.DBInstanceObservation] {
		return newStandAlone(r, id, instanceSpec{
			Engine: "postgres", RestoreFrom: &from, AutogeneratePassword: new(true), DBName: new("shop"), AllocatedStorage: new(int32(410)), SkipFinalSnapshot: new(true),
		})
	}
	r.cloud.Advance(2 * time.Hour)
	copyOf("earlier", v1alpha1.InstanceRestoreFrom{Source: "PointInTime", PointInTime: &v1alpha1.InstancePointInTime{
		SourceDBInstanceIdentifier: "shop", RestoreTime: new(metav1.NewTime(epoch.Add(time.Hour))),
	}}).create("restore to a point in time")

	s.request.Want.FinalDBSnapshotIdentifier = new("shop-last")
	s.delete("delete with a final snapshot")
	r.record("find the owner behind a snapshot", func() {
		origin, err := s.client.(kind.Tracer).Trace(r.Context(), "snapshot", "shop-last")
		if r.ok(err); origin.ID != "shop" || origin.Mark.Owner != s.request.Mark.Owner {
			r.Fatalf("the snapshot leads to %+v", origin)
		}
	})
	s = copyOf("copy", v1alpha1.InstanceRestoreFrom{Source: "Snapshot", Snapshot: &v1alpha1.SnapshotSource{SnapshotIdentifier: "shop-last"}})
	s.create("restore a snapshot")
	s.delete("delete without a snapshot")
	newStandAlone(r, "managed", instanceSpec{
		Engine: "mariadb", MasterUsername: new("app"), ManageMasterUserPassword: new(true), MasterUserSecretKMSKeyID: new("alias/secrets"), AllocatedStorage: new(int32(20)),
	}).create("create an instance whose password RDS manages")
}

// rdsInstance gives the fields that it names differently from DBInstance.
func rdsInstance(r *recorder) {
	provisionPlainGroups(r)
	s := withPassword(newResource(r, rds.RDSInstance(), rds.NewRDSInstanceClient(r.aws(sandbox.DefaultAccount)), "shop", olderSpec{
		Engine: "mysql", EngineVersion: new("8.0"), DBInstanceClass: "db.m6g.large", MasterUsername: new("app"), AllocatedStorage: new(int32(20)),
		DBSubnetGroupName: new("private"), VPCSecurityGroupIDs: []string{"sg-1"}, KMSKeyID: new("alias/storage"), MultiAZ: new(true),
		MonitoringInterval: new(int32(15)), MonitoringRoleARN: new(iamARN + "role/monitor"), EnablePerformanceInsights: new(true),
		PerformanceInsightsKMSKeyID: new("alias/insights"), ApplyModificationsImmediately: new(true), Tags: tagsBefore,
	})).start()
	s.edit("update", func(p *olderSpec) {
		p.DBInstanceClass, p.AllocatedStorage, p.VPCSecurityGroupIDs, p.Tags = "db.m6g.xlarge", new(int32(40)), []string{"sg-2"}, tagsAfter
	})
	s.request.Want.SkipFinalSnapshotBeforeDeletion = new(true)
	s.delete("delete without a snapshot")
}
