package rds

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"reflect"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

const roleARN = "arn:aws:iam::111111111111:role/"

func newSession(t *testing.T) (*aws.Session, *sandbox.Cloud) {
	t.Helper()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	cloud := must(sandbox.New(sandbox.Options{Transition: new(time.Duration(0))}))
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return must(aws.NewConnector(aws.Options{SandboxURL: server.URL}).Session(t.Context(), aws.Settings{}, "us-east-1")), cloud
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// maybe leaves a field unset one time in three.
func maybe[T any](r *rand.Rand, choices ...T) *T {
	if r.IntN(3) == 0 {
		return nil
	}
	return new(pick(r, choices...))
}

// some returns a shuffled part of the choices, which is nil or empty at times.
func some[T any](r *rand.Rand, choices ...T) []T {
	r.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return value(maybe(r, choices[:r.IntN(len(choices)+1)]))
}

func randomTags(r *rand.Rand) []common.Tag {
	return some(r, common.Tag{Key: "team", Value: pick(r, "shop", "café + bar")}, common.Tag{Key: "Team", Value: "x=y"}, common.Tag{Key: "empty"})
}

func randomCluster(r *rand.Rand, engine string) clusterSpec {
	p := clusterSpec{
		Engine: engine, MasterUsername: new("app"), DatabaseName: maybe(r, "orders"), Tags: randomTags(r),
		ApplyImmediately: maybe(r, true, false), AutoMinorVersionUpgrade: maybe(r, true, false),
		AllocatedStorage: maybe[int32](r, 1), EngineMode: maybe(r, "provisioned"), NetworkType: maybe(r, "IPV4", "DUAL"),
		AvailabilityZones: some(r, "us-east-1a", "us-east-1d"), VPCSecurityGroupIDs: some(r, "sg-1", "sg-2", "sg-3"),
		Port: maybe[int32](r, 5432, 6000), BackupRetentionPeriod: maybe[int32](r, 1, 35), StorageType: maybe(r, "aurora", "aurora-iopt1"),
		PreferredBackupWindow:      maybe[v1alpha1.BackupWindow](r, "2:00-3:00", "01:30-02:00"),
		PreferredMaintenanceWindow: maybe[v1alpha1.MaintenanceWindow](r, "Sun:05:00-Sun:06:00", "mon:4:00-mon:5:00"),
		CopyTagsToSnapshot:         maybe(r, true, false), DeletionProtection: maybe(r, true, false), EnableHTTPEndpoint: maybe(r, true, false),
		EnableIAMDatabaseAuthentication: maybe(r, true, false), EnableLocalWriteForwarding: maybe(r, true, false),
		EnableGlobalWriteForwarding: maybe(r, false), EnablePerformanceInsights: new(pick(r, true, false)),
		PerformanceInsightsRetentionPeriod: maybe[int32](r, 7, 465), PerformanceInsightsKMSKeyID: maybe(r, "insights"),
		MonitoringInterval: maybe[int32](r, 0, 15), MonitoringRoleARN: new(roleARN + pick(r, "a", "b")),
		EngineVersion: maybe(r, "16", "16.4"), BacktrackWindow: maybe[int64](r, 0), EnableCloudwatchLogsExports: some(r, "postgresql", "instance"),
		AssociatedRoles: some(r,
			v1alpha1.AssociatedRole{RoleARN: roleARN + "s3", FeatureName: new(pick(r, "s3Import", "s3Export"))},
			v1alpha1.AssociatedRole{RoleARN: roleARN + "lambda", FeatureName: maybe(r, "Lambda")}),
		ServerlessV2ScalingConfiguration: maybe(r,
			v1alpha1.ServerlessV2Scaling{MinCapacity: new(0.5), MaxCapacity: new(pick(r, 1.5, 256))},
			v1alpha1.ServerlessV2Scaling{MinCapacity: new(0.0), MaxCapacity: new(8.0), SecondsUntilAutoPause: maybe[int32](r, 600)}),
	}
	if !isPostgres(engine) {
		p.EngineVersion, p.BacktrackWindow = maybe(r, "8.0", "8.0.mysql_aurora.3.05.2"), maybe[int64](r, 0, 3600)
		p.EnableCloudwatchLogsExports = some(r, "audit", "error", "slowquery")
	}
	if p.KMSKeyID = maybe(r, "alias/db", "1234abcd"); p.KMSKeyID != nil {
		p.StorageEncrypted = new(true)
	}
	if p.Domain = maybe(r, "none", "d-1", "d-2"); p.Domain != nil {
		p.DomainIAMRoleName = new("directory")
	}
	return p
}

func randomInstance(r *rand.Rand) instanceSpec {
	return instanceSpec{
		Engine: "aurora-postgresql", DBClusterIdentifier: new(pick(r, "parent", "Parent")), DBInstanceClass: pick(r, "db.r6g.large", "db.t4g.medium"),
		ApplyImmediately: maybe(r, true, false), AutoMinorVersionUpgrade: maybe(r, true, false), PubliclyAccessible: maybe(r, true, false),
		AvailabilityZone: maybe(r, "us-east-1b"), PromotionTier: maybe[int32](r, 0, 15), Tags: randomTags(r),
		CACertificateIdentifier:    maybe(r, "rds-ca-rsa2048-g1", "rds-ca-ecc384-g1"),
		PreferredMaintenanceWindow: maybe[v1alpha1.MaintenanceWindow](r, "Sun:05:00-Sun:06:00", "mon:4:00-mon:5:00"),
		MonitoringInterval:         maybe[int32](r, 0, 15), MonitoringRoleARN: new(roleARN + pick(r, "a", "b")),
		EnablePerformanceInsights: new(pick(r, true, false)), PerformanceInsightsRetentionPeriod: maybe[int32](r, 7, 731),
		Port: maybe[int32](r, 5432), EngineVersion: maybe(r, "16", "16.4"), StorageType: maybe(r, "aurora"), MasterUsername: maybe(r, "app"),
	}
}

func randomGroup(r *rand.Rand) groupSpec {
	parameters := []v1alpha1.Parameter{
		{ParameterName: "rds.force_ssl", ParameterValue: pick(r, "0", "1"), ApplyMethod: pick(r, "immediate", pendingReboot)},
		{ParameterName: "shared_preload_libraries", ParameterValue: pick(r, "pg_stat_statements", "pg_cron,pgaudit"), ApplyMethod: pendingReboot},
	}
	for i := range pick(r, 1, 130) {
		parameters = append(parameters, v1alpha1.Parameter{ParameterName: fmt.Sprint("app.setting", i), ParameterValue: pick(r, "{a&b}", "2"), ApplyMethod: "immediate"})
	}
	p := groupSpec{Description: "settings", Tags: randomTags(r), Parameters: some(r, parameters...)}
	if p.DBParameterGroupFamily = maybe(r, "aurora-postgresql16"); p.DBParameterGroupFamily == nil {
		p.DBParameterGroupFamilySelector = &v1alpha1.FamilySelector{Engine: "aurora-postgresql", EngineVersion: maybe(r, "16", "16.2")}
	}
	return p
}

func randomSubnetGroup(r *rand.Rand) subnetGroupSpec {
	return subnetGroupSpec{Description: pick(r, "one", "<two>"), Tags: randomTags(r), SubnetIDs: append(some(r, "subnet-c", "subnet-d"), "subnet-b", "subnet-a")}
}

// checkConverges creates random specs and expects no difference at once; then it
// moves each to another random spec, at once or field by field. The kind
// has to declare a permission for every call that this takes.
func checkConverges[P, O any](t *testing.T, cloud *sandbox.Cloud, name string, def kind.Definition[P, O], client kind.Client[P, O], random func(*rand.Rand) P) {
	const seeds, mostUpdates = 20, 6
	fields := schema.For[P]()
	if name == "member" {
		fields = schema.ForMember[P]()
	}
	cloud.ResetCalls()
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(name, "/seed ", seed), func(t *testing.T) {
			ctx, source := t.Context(), rand.New(rand.NewPCG(seed, 1))
			r := kind.Request[P]{ID: fmt.Sprint(name, seed), Want: random(source), Password: "password"}
			declared := fields.Declared(r.Want)
			compare := func() (kind.Remote[P, O], schema.Result[P]) {
				remote := must(client.Get(ctx, r.ID, r.Want))
				have := remote.Have
				if def.Respell != nil {
					have = def.Respell(r.Want, have)
				}
				return remote, fields.Compare(r.Want, have, declared)
			}
			if _, err := client.Create(ctx, r); err != nil {
				t.Fatal(err)
			}
			if _, result := compare(); result.Changes != nil {
				t.Fatalf("differs after the create: %v", result.Changes)
			}
			converge := func() {
				declared = append(declared, fields.Declared(r.Want)...)
				remote, result := compare()
				for updates := 0; result.Changes != nil; updates++ {
					if _, err := client.Update(ctx, r, remote, result.Delta); err != nil || updates == mostUpdates {
						t.Fatalf("update %d of %v: %v", updates, result.Changes, err)
					}
					remote, result = compare()
				}
			}
			r.Password = ""
			next := random(source)
			for i, f := range fields.Fields {
				if f.Class == schema.Mutable {
					reflect.ValueOf(&r.Want).Elem().Field(i).Set(reflect.ValueOf(next).Field(i))
					if seed%3 == 0 {
						converge()
					}
				}
			}
			converge()
		})
	}
	for _, call := range cloud.Log() {
		if call.Service == "rds" && !declares(def.Permissions.Summary(), call.Operation) {
			t.Fatalf("%s: rds:%s is not among its permissions", name, call.Operation)
		}
	}
}

func TestRandomSpecsConverge(t *testing.T) {
	s, cloud := newSession(t)
	for _, engine := range []string{"aurora-postgresql", "aurora-mysql"} {
		checkConverges(t, cloud, engine, Cluster(), NewClusterClient(s), func(r *rand.Rand) clusterSpec { return randomCluster(r, engine) })
	}
	must(NewClusterClient(s).Create(t.Context(), kind.Request[clusterSpec]{
		ID: "parent", Password: "password", Want: clusterSpec{Engine: "aurora-postgresql", MasterUsername: new("app")},
	}))
	checkConverges(t, cloud, "member", clusterMember(), NewInstanceClient(s), randomInstance)
	checkConverges(t, cloud, "subnets", SubnetGroup(), NewSubnetGroupClient(s), randomSubnetGroup)
	checkConverges(t, cloud, "cluster-group", ClusterParameterGroup(), NewClusterParameterGroupClient(s), randomGroup)
	checkConverges(t, cloud, "member-group", InstanceParameterGroup(), NewInstanceParameterGroupClient(s),
		func(r *rand.Rand) instanceGroupSpec { return instanceGroupSpec(randomGroup(r)) })
}

func TestListsFollowEveryPage(t *testing.T) {
	const made = 101
	s, cloud := newSession(t)
	client := NewClusterClient(s)
	for i := range made {
		must(client.Create(t.Context(), kind.Request[clusterSpec]{
			ID: fmt.Sprint("db", i), Password: "password", Want: clusterSpec{Engine: "aurora-mysql", MasterUsername: new("app")},
		}))
	}
	cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.EmptyFirstPage, Times: 1})
	listed := map[string]bool{}
	for row, err := range client.List(t.Context()) {
		listed[must(row, err).ID] = true
	}
	if pages := cloud.Calls("DescribeDBClusters"); len(listed) != made || pages != 3 {
		t.Errorf("listed %d clusters in %d pages, want %d in three", len(listed), pages, made)
	}
}
