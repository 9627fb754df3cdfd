package rds

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// database is a sandbox with the cluster db, of version 15.4, and its members.
type database struct {
	*testing.T
	session   *aws.Session
	cloud     *sandbox.Cloud
	clusters  clusterClient
	instances instanceClient
}

func newCluster() clusterSpec {
	return clusterSpec{Engine: "aurora-postgresql", EngineVersion: new("15.4"), MasterUsername: new("app"), AutogeneratePassword: new(true)}
}

func newMember() instanceSpec {
	return instanceSpec{Engine: "aurora-postgresql", DBClusterIdentifier: new("db"), DBInstanceClass: "db.r6g.large"}
}

func newDatabase(t *testing.T, members ...string) database {
	s, cloud := newSession(t)
	d := database{t, s, cloud, NewClusterClient(s).(clusterClient), NewInstanceClient(s).(instanceClient)}
	must(d.clusters.Create(t.Context(), kind.Request[clusterSpec]{ID: "db", Want: newCluster(), Password: "password"}))
	for _, id := range members {
		must(d.instances.Create(t.Context(), kind.Request[instanceSpec]{ID: id, Want: newMember()}))
	}
	return d
}

func (d database) cluster() cluster { return must(d.clusters.Get(d.Context(), "db", clusterSpec{})) }

func (d database) member(id string) instance {
	return must(d.instances.Get(d.Context(), id, instanceSpec{}))
}

// editCluster makes one pass of an update, and returns the steps that a plan listed for it.
func (d database) editCluster(set clusterSpec, password kind.Secret) []kind.Step {
	have, delta := d.cluster(), kind.Delta[clusterSpec]{Set: mutable(set)}
	steps := Cluster().Steps(set, have, delta, password != "")
	must(d.clusters.Update(d.Context(), kind.Request[clusterSpec]{ID: "db", Want: set, Password: password}, have, delta))
	return steps
}

func (d database) editMember(set instanceSpec) []kind.Step {
	const id = "a"
	have, delta := d.member(id), kind.Delta[instanceSpec]{Set: memberSettings(set)}
	steps := clusterMember().Steps(set, have, delta, false)
	must(d.instances.Update(d.Context(), kind.Request[instanceSpec]{ID: id, Want: set}, have, delta))
	return steps
}

func outageKeys(steps []kind.Step) (keys []string) {
	for _, step := range steps {
		for _, outage := range step.Outages {
			keys = append(keys, outage.Key)
		}
	}
	return keys
}

func TestAStepNamesTheQueuedUpgradeThatItReleases(t *testing.T) {
	now, week := new(true), new(int32(7))
	for name, c := range map[string]struct {
		set      clusterSpec
		password kind.Secret
		outages  []string
		running  string
	}{
		"applied immediately": {clusterSpec{BackupRetentionPeriod: week, ApplyImmediately: now}, "", []string{"releases engineVersion 16.4"}, "16.4"},
		"queued too":          {clusterSpec{BackupRetentionPeriod: week}, "", nil, "15.4"},
		"never deferred":      {clusterSpec{DeletionProtection: new(true), ApplyImmediately: now}, "new-password", nil, "15.4"},
		"no modify":           {clusterSpec{Tags: []common.Tag{{Key: "a"}}, EnableHTTPEndpoint: new(true), ApplyImmediately: now}, "", nil, "15.4"},
		"withdrawn":           {clusterSpec{BackupRetentionPeriod: week, EngineVersion: new("15"), ApplyImmediately: now}, "", nil, "15.4"},
		"replaced":            {clusterSpec{EngineVersion: new("15.6"), ApplyImmediately: now}, "", nil, "15.6"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t, "a")
			d.editCluster(clusterSpec{EngineVersion: new("16.4"), AllowMajorVersionUpgrade: new(true)}, "")
			equal(t, "outages", outageKeys(d.editCluster(c.set, c.password)), c.outages)
			equal(t, "the running version", d.cluster().Status.EngineVersion, c.running)
		})
	}
}

func TestAStepNamesTheQueuedResizeThatItReleases(t *testing.T) {
	const class, authority = "releases dbInstanceClass db.r6g.xlarge", "releases caCertificateIdentifier rds-ca-ecc384-g1"
	now, tier := new(true), new(int32(3))
	for name, c := range map[string]struct {
		set     instanceSpec
		outages []string
		running string
	}{
		"applied immediately": {instanceSpec{PromotionTier: tier, ApplyImmediately: now}, []string{class, authority}, "db.r6g.xlarge"},
		"not immediately":     {instanceSpec{PromotionTier: tier}, nil, "db.r6g.large"},
		"no modify":           {instanceSpec{Tags: []common.Tag{{Key: "a"}}, ApplyImmediately: now}, nil, "db.r6g.large"},
		"class withdrawn":     {instanceSpec{DBInstanceClass: "db.r6g.large", ApplyImmediately: now}, []string{authority}, "db.r6g.large"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t, "a")
			d.editMember(instanceSpec{DBInstanceClass: "db.r6g.xlarge", CACertificateIdentifier: new("rds-ca-ecc384-g1")})
			equal(t, "outages", outageKeys(d.editMember(c.set)), c.outages)
			running, _ := d.cloud.RDS.Instance("a")
			equal(t, "the running class", *running.DBInstanceClass, c.running)
		})
	}
}

func TestAnUpdateMakesTheListedStepsInOrder(t *testing.T) {
	d := newDatabase(t)
	d.editCluster(clusterSpec{AssociatedRoles: []v1alpha1.AssociatedRole{{RoleARN: roleARN + "s3", FeatureName: new("s3Import")}}}, "")
	want := newCluster()
	want.Port, want.EnableHTTPEndpoint, want.Tags = new(int32(6000)), new(true), []common.Tag{{Key: "a"}}
	want.AssociatedRoles = []v1alpha1.AssociatedRole{{RoleARN: roleARN + "s3", FeatureName: new("s3Export")}}
	r := kind.Request[clusterSpec]{ID: "db", Want: want, Password: "new-password"}
	remaining := []string{
		"modify port, masterUserPassword", "enable the Data API", "remove the role " + roleARN + "s3", "change the tags", "add the role " + roleARN + "s3",
	}
	for _, operations := range [][]string{{"ModifyDBCluster"}, {"EnableHttpEndpoint"}, {"RemoveRoleFromDBCluster"}, {"AddTagsToResource", "AddRoleToDBCluster"}} {
		have := d.cluster()
		delta := clusterSchema.Compare(want, have.Have, nil).Delta
		var listed, sent []string
		for _, step := range Cluster().Steps(want, have, delta, r.Password != "") {
			listed = append(listed, step.Summary)
		}
		equal(t, "steps", listed, remaining)
		d.cloud.ResetCalls()
		result := must(d.clusters.Update(t.Context(), r, have, delta))
		for _, call := range d.cloud.Log() {
			sent = append(sent, call.Operation)
		}
		equal(t, "calls", sent, operations)
		remaining, r.Password = remaining[len(operations):], ""
		equal(t, "partial", result.Partial, len(remaining) > 0)
	}
}

func TestAClusterIsUnsettledWhileItsMembersReboot(t *testing.T) {
	d := newDatabase(t, "a", "b")
	d.cloud.SetTransition(time.Hour)
	d.editCluster(clusterSpec{Port: new(int32(6000))}, "")
	if err := d.cloud.RDS.SetClusterStatus("db", "available"); err != nil {
		t.Fatal(err)
	}
	equal(t, "at once", must(d.clusters.Unsettled(t.Context(), d.cluster())), "the member a is rebooting, the member b is rebooting")
	d.cloud.Advance(time.Hour)
	equal(t, "later", must(d.clusters.Unsettled(t.Context(), d.cluster())), "")

	for status, want := range map[string]string{"available": "the member a has yet to move to port 6000", "stopped": "", "deleting": "", "failed": ""} {
		member := types.DBInstance{DBInstanceIdentifier: new("a"), DBInstanceStatus: &status, Endpoint: &types.Endpoint{Port: new(int32(5432))}}
		equal(t, "on the old port, and "+status, interruption(member, 6000), want)
	}
}

func TestAClusterWithoutMembersSettlesWithoutACall(t *testing.T) {
	d := newDatabase(t)
	equal(t, "unsettled", must(d.clusters.Unsettled(t.Context(), d.cluster())), "")
	equal(t, "calls", d.cloud.Calls("DescribeDBInstances"), 0)
}

func TestAGroupHoldsLiveProtectionAndTheMembersThatStay(t *testing.T) {
	d := newDatabase(t, "writer", "reader", "leaving")
	d.editCluster(clusterSpec{DeletionProtection: new(true)}, "")
	d.cloud.SetTransition(time.Hour)
	must(d.instances.Delete(t.Context(), kind.Request[instanceSpec]{ID: "leaving"}, d.member("leaving")))
	reader := d.member("reader")
	equal(t, "group", must(d.instances.Group(t.Context(), reader)),
		kind.Group{ID: "db", Noun: "DB cluster", Protected: true, Members: []string{"reader", "writer"}, Leader: "writer", Kind: aws.ToDBCluster.Tie("", kind.AddsTo, "db").Kind})

	if err := d.cloud.RDS.RemoveCluster("db"); err != nil {
		t.Fatal(err)
	}
	for _, have := range []instance{reader, {ID: "stand-alone"}} {
		if _, err := d.instances.Group(t.Context(), have); !errors.Is(err, kind.ErrNotFound) {
			t.Errorf("%s: got %v, want no group", have.ID, err)
		}
	}
}

func TestNewDatabasesAreEncryptedAndPrivate(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*clusterSpec)
		want *bool
	}{
		"silent":    {func(*clusterSpec) {}, new(true)},
		"a key":     {func(p *clusterSpec) { p.KMSKeyID = new("alias/db") }, new(true)},
		"opted out": {func(p *clusterSpec) { p.StorageEncrypted = new(false) }, new(false)},
		"snapshot":  {func(p *clusterSpec) { p.RestoreFrom = &v1alpha1.RestoreFrom{Source: "Snapshot"} }, nil},
		"S3":        {func(p *clusterSpec) { p.RestoreFrom = &v1alpha1.RestoreFrom{Source: "S3"} }, new(true)},
		"replica":   {func(p *clusterSpec) { p.ReplicationSourceIdentifier = new("source") }, nil},
		"global":    {func(p *clusterSpec) { p.GlobalClusterIdentifier = new("world") }, nil},
	} {
		want := newCluster()
		c.edit(&want)
		want = Cluster().Defaults(want)
		equal(t, name, want.StorageEncrypted, c.want)
		checkError(t, name, Cluster().CheckCreate(want), "")
	}
	equal(t, "a Multi-AZ cluster", Cluster().Defaults(clusterSpec{Engine: "postgres"}).PubliclyAccessible, new(false))
	equal(t, "a member", clusterMember().Defaults(newMember()).PubliclyAccessible, new(false))
	equal(t, "a public member", clusterMember().Defaults(instanceSpec{PubliclyAccessible: new(true)}).PubliclyAccessible, new(true))
}

func TestTheDatabaseComesFromTheSpec(t *testing.T) {
	got := []kind.Database{
		Cluster().Database(clusterSpec{Engine: "Aurora-PostgreSQL", DatabaseName: new("orders")}, clusterStatus{}),
		Cluster().Database(clusterSpec{Engine: "aurora-mysql"}, clusterStatus{}),
		clusterMember().Database(instanceSpec{Engine: "aurora-postgresql", DBName: new("orders")}, instanceStatus{}),
		clusterMember().Database(instanceSpec{}, instanceStatus{}),
	}
	want := []kind.Database{{Protocol: "postgresql", Name: "orders", NoWriter: true}, {Protocol: "mysql", NoWriter: true}, {Protocol: "postgresql", Name: "orders"}, {}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
