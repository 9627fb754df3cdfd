package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

type (
	createInput = rds.CreateDBClusterInput
	modifyInput = rds.ModifyDBClusterInput
)

const (
	badValue       = "InvalidParameterValue"
	badCombination = "InvalidParameterCombination"
	badState       = "InvalidDBClusterStateFault"
)

func TestClusterValuesComeBackNormalised(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("Db", func(in *createInput) {
		in.AvailabilityZones, in.PreferredMaintenanceWindow = []string{"eu-west-1c"}, new("Sun:05:00-Sun:06:00")
		in.StorageEncrypted, in.KmsKeyId, in.StorageType = new(true), new("alias/data"), new("aurora")
		in.VpcSecurityGroupIds, in.EnableCloudwatchLogsExports = []string{"sg-1", "sg-2"}, []string{"postgresql"}
		in.OptionGroupName, in.Tags = new("options"), []types.Tag{{Key: new("team"), Value: new("shop")}}
	})
	c := f.cluster("DB")
	equal(t, "values",
		[]string{*c.DBClusterIdentifier, *c.EngineVersion, *c.PreferredMaintenanceWindow, *c.VpcSecurityGroups[0].VpcSecurityGroupId,
			c.EnabledCloudwatchLogsExports[0], *c.DBClusterOptionGroupMemberships[0].DBClusterOptionGroupName, *c.TagList[0].Value},
		[]string{"db", "15.4", "sun:05:00-sun:06:00", "sg-2", "postgresql", "options", "shop"})
	equal(t, "zones", c.AvailabilityZones, []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"})
	equal(t, "storage type", c.StorageType, nil)
	equal(t, "the key is an ARN", strings.HasPrefix(*c.KmsKeyId, "arn:aws:kms:eu-west-1:123456789012:key/"), true)
}

func TestIllegalCreatesAreRefused(t *testing.T) {
	f := start(t, sandbox.Options{})
	for name, c := range map[string]struct {
		edit func(*createInput)
		want string
	}{
		"id":               {func(in *createInput) { in.DBClusterIdentifier = new("a--b") }, badValue},
		"password":         {func(in *createInput) { in.MasterUserPassword = new("with/a/slash") }, badValue},
		"no password":      {func(in *createInput) { in.MasterUserPassword = nil }, badValue},
		"two passwords":    {func(in *createInput) { in.ManageMasterUserPassword = new(true) }, badCombination},
		"version":          {func(in *createInput) { in.EngineVersion = new("99.9") }, badCombination},
		"retention":        {func(in *createInput) { in.BackupRetentionPeriod = new(int32(36)) }, badValue},
		"short window":     {func(in *createInput) { in.PreferredBackupWindow = new("23:50-00:10") }, badValue},
		"reserved tag":     {func(in *createInput) { in.Tags = []types.Tag{{Key: new("aws:x")}} }, badValue},
		"subnet group":     {func(in *createInput) { in.DBSubnetGroupName = new("none") }, "DBSubnetGroupNotFoundFault"},
		"parameter group":  {func(in *createInput) { in.DBClusterParameterGroupName = new("none") }, "DBClusterParameterGroupNotFound"},
		"another's family": {func(in *createInput) { in.DBClusterParameterGroupName = new("default.aurora-postgresql16") }, badCombination},
		"windows overlap": {func(in *createInput) {
			in.PreferredBackupWindow, in.PreferredMaintenanceWindow = new("23:45-00:30"), new("tue:00:15-tue:01:00")
		}, badValue},
	} {
		equal(t, name, code(f.db.CreateDBCluster(t.Context(), clusterInput("db", c.edit))), c.want)
	}
	equal(t, "clusters", len(f.RDS.Clusters()), 0)
}

func TestDeferredChangesWaitForTheWindow(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db", func(in *createInput) { in.PreferredMaintenanceWindow = new("tue:05:00-tue:06:00") })
	equal(t, "modify", f.modify(modifyInput{BackupRetentionPeriod: new(int32(14)), DeletionProtection: new(true)}), "")
	equal(t, "a second modify", f.modify(modifyInput{Port: new(int32(5000))}), badState)
	f.Advance(16 * time.Hour)
	c := f.cluster("db")
	equal(t, "current and pending", []int32{*c.BackupRetentionPeriod, *c.PendingModifiedValues.BackupRetentionPeriod}, []int32{1, 14})
	equal(t, "protection", *c.DeletionProtection, true)
	f.Advance(time.Hour)
	equal(t, "after the window", *f.cluster("db").BackupRetentionPeriod, 14)

	f.modify(modifyInput{EnableIAMDatabaseAuthentication: new(true)})
	f.modify(modifyInput{MasterUserPassword: new("second-password"), ApplyImmediately: new(true)})
	equal(t, "passwords meanwhile", []string{f.RDS.Password("db"), *f.cluster("db").PendingModifiedValues.MasterUserPassword}, []string{password, "****"})
	f.Advance(step)
	equal(t, "the password", f.RDS.Password("db"), "second-password")
	equal(t, "ApplyImmediately released the queue", *f.cluster("db").IAMDatabaseAuthenticationEnabled, true)
}

func TestRefusedModifyChangesNothing(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db")
	equal(t, "modify", f.modify(modifyInput{DeletionProtection: new(true), Port: new(int32(80))}), badValue)
	equal(t, "protection", *f.cluster("db").DeletionProtection, false)
}

func TestUpgradeRules(t *testing.T) {
	f := start(t, sandbox.Options{})
	for _, major := range []string{"15", "16"} {
		must(f.db.CreateDBParameterGroup(t.Context(), &rds.CreateDBParameterGroupInput{
			DBParameterGroupName: new("pg" + major), DBParameterGroupFamily: new("aurora-postgresql" + major), Description: new("test"),
		}))
	}
	f.create("db")
	equal(t, "with no writer", f.modify(modifyInput{EngineVersion: new("15.10")}), badState)
	f.addMember("writer", new("pg15"))
	equal(t, "a downgrade", f.modify(modifyInput{EngineVersion: new("15.3")}), badCombination)
	major := modifyInput{EngineVersion: new("16.4"), ApplyImmediately: new(true)}
	equal(t, "with no flag", f.modify(major), badCombination)
	major.AllowMajorVersionUpgrade = new(true)
	equal(t, "with the old group", f.modify(major), badCombination)
	major.DBInstanceParameterGroupName = new("pg16")
	equal(t, "with everything", f.modify(major), "")
	equal(t, "status", *f.cluster("db").Status, "upgrading")
	f.Advance(step)
	m := f.instance("writer")
	equal(t, "afterwards", []string{*m.EngineVersion, *m.DBParameterGroups[0].DBParameterGroupName, *f.cluster("db").DBClusterParameterGroup},
		[]string{"16.4", "pg16", "default.aurora-postgresql16"})

	must(f.db.ModifyDBInstance(t.Context(), &rds.ModifyDBInstanceInput{DBInstanceIdentifier: new("writer"), DBInstanceClass: new("db.r6g.xlarge")}))
	equal(t, "with a class change pending", f.modify(modifyInput{EngineVersion: new("16.6")}), "InvalidDBInstanceState")
	f.RDS.RunMaintenance()
	equal(t, "the class", *f.instance("writer").DBInstanceClass, "db.r6g.xlarge")

	versions := must(f.db.DescribeDBEngineVersions(t.Context(), &rds.DescribeDBEngineVersionsInput{Engine: new("aurora-mysql"), DefaultOnly: new(true)})).DBEngineVersions
	equal(t, "default versions", len(versions), 1)
	equal(t, "the default's family", *versions[0].DBParameterGroupFamily, "aurora-mysql8.0")
}

func TestDeletionOrderAndRestore(t *testing.T) {
	f, ctx := start(t, sandbox.Options{}), t.Context()
	subnets := &rds.CreateDBSubnetGroupInput{DBSubnetGroupName: new("net"), DBSubnetGroupDescription: new("test"), SubnetIds: []string{"subnet-a"}}
	equal(t, "one zone", code(f.db.CreateDBSubnetGroup(ctx, subnets)), "DBSubnetGroupDoesNotCoverEnoughAZs")
	subnets.SubnetIds = append(subnets.SubnetIds, "subnet-b")
	must(f.db.CreateDBSubnetGroup(ctx, subnets))
	f.create("db", func(in *createInput) { in.DBSubnetGroupName, in.DeletionProtection = new("net"), new(true) })
	f.addMember("writer", nil)
	equal(t, "the member's subnets", len(f.instance("writer").DBSubnetGroup.Subnets), 2)

	cluster := &rds.DeleteDBClusterInput{DBClusterIdentifier: new("db"), FinalDBSnapshotIdentifier: new("final")}
	group := &rds.DeleteDBSubnetGroupInput{DBSubnetGroupName: new("net")}
	equal(t, "protected", code(f.db.DeleteDBCluster(ctx, cluster)), badCombination)
	f.modify(modifyInput{DeletionProtection: new(false)})
	f.Advance(step)
	equal(t, "with a member", code(f.db.DeleteDBCluster(ctx, cluster)), badState)
	must(f.db.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: new("writer")}))
	equal(t, "with no snapshot option", code(f.db.DeleteDBCluster(ctx, &rds.DeleteDBClusterInput{DBClusterIdentifier: new("db")})), badCombination)
	equal(t, "with the member deleting", code(f.db.DeleteDBCluster(ctx, cluster)), "")
	equal(t, "the group in use", code(f.db.DeleteDBSubnetGroup(ctx, group)), "InvalidDBSubnetGroupStateFault")
	f.Advance(step)
	equal(t, "the group", code(f.db.DeleteDBSubnetGroup(ctx, group)), "")
	equal(t, "what is left", len(f.RDS.Clusters())+len(f.RDS.Instances()), 0)

	must(f.db.RestoreDBClusterFromSnapshot(ctx, &rds.RestoreDBClusterFromSnapshotInput{
		DBClusterIdentifier: new("db"), Engine: new("aurora-postgresql"), SnapshotIdentifier: new("final"), Port: new(int32(6000)),
	}))
	f.Advance(step)
	clone := must(f.db.RestoreDBClusterToPointInTime(ctx, &rds.RestoreDBClusterToPointInTimeInput{
		DBClusterIdentifier: new("clone"), SourceDBClusterIdentifier: new("db"), RestoreType: new("copy-on-write"), UseLatestRestorableTime: new(true),
	})).DBCluster
	equal(t, "the restored port", *f.cluster("db").Port, 6000)
	equal(t, "the clone", []string{f.RDS.Password("clone"), *clone.CloneGroupId}, []string{password, *f.cluster("db").CloneGroupId})
	equal(t, "with a taken snapshot name", code(f.db.DeleteDBCluster(ctx, cluster)), "DBClusterSnapshotAlreadyExistsFault")
}

func TestStopStartAndFailover(t *testing.T) {
	f, ctx := start(t, sandbox.Options{}), t.Context()
	f.create("db")
	f.addMember("one", nil)
	f.addMember("two", nil)
	must(f.db.FailoverDBCluster(ctx, &rds.FailoverDBClusterInput{DBClusterIdentifier: new("db")}))
	f.Advance(step)
	writer := f.cluster("db").DBClusterMembers[0]
	equal(t, "two is the writer", *writer.IsClusterWriter && *writer.DBInstanceIdentifier == "two", true)

	must(f.db.StopDBCluster(ctx, &rds.StopDBClusterInput{DBClusterIdentifier: new("db")}))
	f.Advance(step)
	equal(t, "the member", *f.instance("one").DBInstanceStatus, "stopped")
	equal(t, "a modify", f.modify(modifyInput{Port: new(int32(5000))}), badState)
	f.Advance(7 * 24 * time.Hour)
	equal(t, "a week later", *f.instance("one").DBInstanceStatus, "available")
}

func TestManagedPasswordLivesInASecret(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db", func(in *createInput) { in.MasterUserPassword, in.ManageMasterUserPassword = nil, new(true) })
	store, get := secretsmanager.NewFromConfig(f.config), &secretsmanager.GetSecretValueInput{SecretId: f.cluster("db").MasterUserSecret.SecretArn}
	old := f.RDS.Password("db")
	equal(t, "rotate", f.modify(modifyInput{RotateMasterUserPassword: new(true), ApplyImmediately: new(true)}), "")
	f.Advance(step)
	equal(t, "the password changed", f.RDS.Password("db") != old, true)
	equal(t, "the secret", *must(store.GetSecretValue(t.Context(), get)).SecretString, `{"password":"`+f.RDS.Password("db")+`","username":"app"}`)
	equal(t, "off with no password", f.modify(modifyInput{ManageMasterUserPassword: new(false)}), badCombination)
	equal(t, "off", f.modify(modifyInput{ManageMasterUserPassword: new(false), MasterUserPassword: new(password)}), "")
	equal(t, "the secret afterwards", code(store.GetSecretValue(t.Context(), get)), "ResourceNotFoundException")
}

func TestStaticParametersWaitForAReboot(t *testing.T) {
	f, ctx, name := start(t, sandbox.Options{}), t.Context(), new("params")
	must(f.db.CreateDBClusterParameterGroup(ctx, &rds.CreateDBClusterParameterGroupInput{
		DBClusterParameterGroupName: name, DBParameterGroupFamily: new("aurora-postgresql15"), Description: new("test"),
	}))
	f.create("db", func(in *createInput) { in.DBClusterParameterGroupName = name })
	f.addMember("writer", nil)
	params := []types.Parameter{
		{ParameterName: new("max_connections"), ParameterValue: new("99"), ApplyMethod: types.ApplyMethodImmediate},
		{ParameterName: new("timezone"), ParameterValue: new("UTC"), ApplyMethod: types.ApplyMethodImmediate},
	}
	modify := &rds.ModifyDBClusterParameterGroupInput{DBClusterParameterGroupName: name, Parameters: params}
	users := func() int {
		return len(must(f.db.DescribeDBClusterParameters(ctx, &rds.DescribeDBClusterParametersInput{DBClusterParameterGroupName: name, Source: new("user")})).Parameters)
	}
	status := func() string { return *f.cluster("db").DBClusterMembers[0].DBClusterParameterGroupStatus }
	equal(t, "static and immediate", code(f.db.ModifyDBClusterParameterGroup(ctx, modify)), badCombination)
	params[0].ApplyMethod = types.ApplyMethodPendingReboot
	must(f.db.ModifyDBClusterParameterGroup(ctx, modify))
	equal(t, "user values, less the one that equals its default", users(), 1)
	equal(t, "before the reboot", status(), "pending-reboot")
	must(f.db.RebootDBInstance(ctx, &rds.RebootDBInstanceInput{DBInstanceIdentifier: new("writer")}))
	equal(t, "after the reboot", status(), "in-sync")
	must(f.db.ResetDBClusterParameterGroup(ctx, &rds.ResetDBClusterParameterGroupInput{DBClusterParameterGroupName: name, Parameters: params[:1]}))
	equal(t, "user values after the reset", users(), 0)
	equal(t, "in use", code(f.db.DeleteDBClusterParameterGroup(ctx, &rds.DeleteDBClusterParameterGroupInput{DBClusterParameterGroupName: name})),
		"InvalidDBParameterGroupState")
}

func TestPagingAndFilters(t *testing.T) {
	f := start(t, sandbox.Options{})
	var all []string
	for i := range 101 {
		all = append(all, fmt.Sprintf("db%03d", i))
	}
	for _, id := range all[:21] {
		f.create(id)
	}
	first, marker := f.list(rds.DescribeDBClustersInput{MaxRecords: new(int32(20))})
	equal(t, "removing", f.RDS.RemoveCluster("db000"), nil)
	second, marker := f.list(rds.DescribeDBClustersInput{Marker: marker})
	equal(t, "both pages", append(first, second...), all[:21])
	equal(t, "the last marker", marker, nil)

	byID := func(ids ...string) rds.DescribeDBClustersInput {
		return rds.DescribeDBClustersInput{Filters: []types.Filter{{Name: new("db-cluster-id"), Values: ids}}}
	}
	ids, _ := f.list(byID("db001", "DB002", "unknown"))
	equal(t, "filtered", ids, []string{"db001"})
	equal(t, "too many values", code(f.db.DescribeDBClusters(t.Context(), new(byID(all...)))), badCombination)
}

func TestControlsMakeTheCloudMisbehave(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.RDS.DelayEndpoint(3)
	f.create("db")
	equal(t, "endpoint shown", []bool{f.cluster("db").Endpoint != nil, f.cluster("db").Endpoint != nil, f.cluster("db").Endpoint != nil}, []bool{false, false, true})

	f.RDS.IgnoreOnModify("DeletionProtection")
	f.RDS.SetStatusLag(step)
	equal(t, "modify", f.modify(modifyInput{DeletionProtection: new(true), Port: new(int32(5000))}), "")
	equal(t, "protection", *f.cluster("db").DeletionProtection, false)
	equal(t, "status during the lag", *f.cluster("db").Status, "available")
	f.Advance(step)
	equal(t, "status after it", *f.cluster("db").Status, "modifying")

	equal(t, "forcing", f.RDS.SetClusterStatus("db", "maintenance"), nil)
	equal(t, "upgrading", f.RDS.AutoUpgrade("db", "15.5"), nil)
	f.Advance(time.Hour)
	equal(t, "status and version", []string{*f.cluster("db").Status, *f.cluster("db").EngineVersion}, []string{"maintenance", "15.5"})
}

func TestTheCatalogueListsWhatCreateAndModifyAccept(t *testing.T) {
	f := start(t, sandbox.Options{})
	f.create("db", func(in *createInput) { in.EngineVersion = new("15.15") })
	f.addMember("writer", nil)
	for class, want := range map[string]string{"db.t4g.medium": "", "db.t3.micro": badCombination, "r6g.huge": badValue} {
		options := must(f.db.DescribeOrderableDBInstanceOptions(t.Context(), &rds.DescribeOrderableDBInstanceOptionsInput{
			Engine: new("aurora-postgresql"), EngineVersion: new("15.15"), DBInstanceClass: &class, MaxRecords: new(int32(1000)),
		})).OrderableDBInstanceOptions
		equal(t, class+" is listed", len(options) == 1, want == "")
		equal(t, class, code(f.db.CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
			DBClusterIdentifier: new("db"), DBInstanceIdentifier: new(strings.ReplaceAll(class, ".", "-")), Engine: new("aurora-postgresql"), DBInstanceClass: &class,
		})), want)
	}

	var targets []string
	running := must(f.db.DescribeDBEngineVersions(t.Context(), &rds.DescribeDBEngineVersionsInput{Engine: new("aurora-postgresql"), EngineVersion: new("15.15")}))
	for _, target := range running.DBEngineVersions[0].ValidUpgradeTarget {
		targets = append(targets, *target.EngineVersion)
	}
	equal(t, "targets", targets, []string{"16.11", "17.7"})
	equal(t, "an older release", f.modify(modifyInput{EngineVersion: new("16.4"), AllowMajorVersionUpgrade: new(true)}), badCombination)
	equal(t, "a target", f.modify(modifyInput{EngineVersion: new("16.11"), AllowMajorVersionUpgrade: new(true)}), "")
}

func TestSourceRegionsAreTheOthers(t *testing.T) {
	f := start(t, sandbox.Options{})
	listed := map[string]bool{}
	for _, region := range must(f.db.DescribeSourceRegions(t.Context(), nil)).SourceRegions {
		listed[*region.RegionName] = true
	}
	equal(t, "another region, and the caller's", []bool{listed["us-east-1"], listed["eu-west-1"]}, []bool{true, false})
}
