package rds

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type (
	clusterProposal  = kind.Proposal[clusterSpec, clusterStatus]
	instanceProposal = kind.Proposal[instanceSpec, instanceStatus]
)

func ofFamily(major string) groupSpec {
	return groupSpec{Description: "settings", DBParameterGroupFamily: new("aurora-postgresql" + major)}
}

// withGroups makes the groups live-15 and live-16 of both kinds, and returns a
// plan that is about to make planned-15, planned-16 and selected-16.
func (d database) withGroups() *kind.Peers {
	peers := &kind.Peers{}
	for _, major := range []string{"15", "16"} {
		must(NewClusterParameterGroupClient(d.session).Create(d.Context(), kind.Request[groupSpec]{ID: "live-" + major, Want: ofFamily(major)}))
		must(NewInstanceParameterGroupClient(d.session).Create(d.Context(), kind.Request[instanceGroupSpec]{ID: "live-" + major, Want: instanceGroupSpec(ofFamily(major))}))
		kind.AddPeer(peers, "planned-"+major, ofFamily(major))
		kind.AddPeer(peers, "planned-"+major, instanceGroupSpec(ofFamily(major)))
	}
	kind.AddPeer(peers, "selected-16", groupSpec{DBParameterGroupFamilySelector: &v1alpha1.FamilySelector{Engine: "aurora-postgresql", EngineVersion: new("16")}})
	return peers
}

// verdict expects no note, and a refusal that holds text, or none for "".
func (d database) verdict(subject, text string) func([]string, error) {
	return func(notes []string, err error) {
		d.Helper()
		checkError(d.T, subject, err, text)
		if notes != nil || (err != nil && kind.ClassOf(err) != kind.Invalid) {
			d.Errorf("%s: got the notes %q and the class %v", subject, notes, kind.ClassOf(err))
		}
	}
}

func declares(permissions []kind.Permission, operation string) bool {
	return slices.ContainsFunc(permissions, func(p kind.Permission) bool { return slices.Contains(p.Actions, "rds:"+operation) })
}

func (d database) declaresItsCalls(permissions []kind.Permission) {
	for _, call := range d.cloud.Log() {
		if call.Write || !declares(permissions, call.Operation) {
			d.Errorf("rds:%s is a write, or not among the kind's permissions", call.Operation)
		}
	}
}

// placed gives a restore the network that a plan would otherwise remark on.
func placed(want clusterSpec) clusterSpec {
	if want.RestoreFrom != nil {
		want.DBSubnetGroupName, want.VPCSecurityGroupIDs = new("default"), []string{"sg-1"}
	}
	return want
}

func fromSnapshot(id string) *v1alpha1.RestoreFrom {
	return &v1alpha1.RestoreFrom{Source: "Snapshot", Snapshot: &v1alpha1.ClusterSnapshotSource{SnapshotIdentifier: id}}
}

func TestAPlanRefusesANewClusterThatRDSWouldRefuse(t *testing.T) {
	d := newDatabase(t)
	peers := d.withGroups()
	must(d.clusters.api.CreateDBClusterSnapshot(t.Context(), &sdk.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("db"), DBClusterSnapshotIdentifier: new("nightly")}))
	const postgres, mysql = "aurora-postgresql", "aurora-mysql"
	cases := map[string]struct {
		want    clusterSpec
		refusal string
	}{
		"default":        {clusterSpec{Engine: "Aurora-PostgreSQL", DBClusterParameterGroupName: new("live-16")}, ""},
		"prefix":         {clusterSpec{Engine: postgres, EngineVersion: new("15"), DBClusterParameterGroupName: new("Live-15")}, ""},
		"mysql":          {clusterSpec{Engine: mysql, EngineVersion: new("8.0.mysql_aurora.3.05.2")}, ""},
		"engine":         {clusterSpec{Engine: "aurora-postgres"}, "use one of aurora-mysql, aurora-postgresql, mariadb, mysql, postgres"},
		"minor":          {clusterSpec{Engine: postgres, EngineVersion: new("15.99")}, "15.14, 15.15"},
		"major":          {clusterSpec{Engine: postgres, EngineVersion: new("1")}, "use one of 11, 12, 13, 14, 15, 16, 17"},
		"family":         {clusterSpec{Engine: postgres, EngineVersion: new("16.4"), DBClusterParameterGroupName: new("live-15")}, "name a group of the family aurora-postgresql16"},
		"default-family": {clusterSpec{Engine: postgres, DBClusterParameterGroupName: new("default.aurora-postgresql15")}, "will run 16.4"},
		"snapshot":       {clusterSpec{Engine: postgres, RestoreFrom: fromSnapshot("nightly"), DBClusterParameterGroupName: new("live-15")}, ""},
		"no-snapshot":    {clusterSpec{Engine: postgres, RestoreFrom: fromSnapshot("weekly")}, `the snapshot "weekly" does not exist`},
		"its-engine":     {clusterSpec{Engine: mysql, RestoreFrom: fromSnapshot("nightly")}, "is of the engine aurora-postgresql"},
		"its-family":     {clusterSpec{Engine: postgres, RestoreFrom: fromSnapshot("nightly"), DBClusterParameterGroupName: new("live-16")}, "will run 15.4"},
		"its-floor":      {clusterSpec{Engine: postgres, RestoreFrom: fromSnapshot("nightly"), EngineVersion: new("15.2")}, ""},
		"its-major":      {clusterSpec{Engine: postgres, RestoreFrom: fromSnapshot("nightly"), EngineVersion: new("14")}, "earlier than the snapshot's 15.4"},
		"multi-az":       {clusterSpec{Engine: "postgres", DBClusterInstanceClass: new("db.m6gd.large")}, ""},
		"class":          {clusterSpec{Engine: "postgres", DBClusterInstanceClass: new("db.m6gd.huge")}, "db.m6gd.large"},
	}
	d.cloud.ResetCalls()
	for name, c := range cases {
		d.verdict(name, c.refusal)(d.clusters.Preflight(t.Context(), clusterProposal{Want: placed(c.want), Peers: peers}))
	}
	d.declaresItsCalls(Cluster().Permissions.Summary())
	for name, c := range cases {
		c.want.MasterUsername = new("app")
		if _, err := d.clusters.Create(t.Context(), kind.Request[clusterSpec]{ID: name, Want: c.want, Password: "password"}); (err == nil) != (c.refusal == "") {
			t.Errorf("%s: the plan says %q, and the create %v", name, c.refusal, err)
		}
	}

	for group, refusal := range map[string]string{"planned-15": "", "planned-16": "is of the family", "selected-16": "is of the family", "not-made-yet": ""} {
		w := clusterProposal{Want: newCluster(), Peers: peers}
		w.Want.DBClusterParameterGroupName = &group
		d.verdict(group, refusal)(d.clusters.Preflight(t.Context(), w))
		w.Unknown = []string{"dbClusterParameterGroupName"}
		d.verdict(group+", as a placeholder", "")(d.clusters.Preflight(t.Context(), w))
	}
}

func TestAPlanRefusesAnUpgradeThatRDSWouldRefuse(t *testing.T) {
	d := newDatabase(t, "a")
	peers := d.withGroups()
	plan := func(version, clusterGroup, memberGroup string) ([]string, error) {
		have, want := d.cluster(), newCluster()
		want.EngineVersion, want.DBClusterParameterGroupName, want.DBInstanceParameterGroupName = &version, nonEmpty(&clusterGroup), nonEmpty(&memberGroup)
		delta := clusterSchema.Compare(want, respellCluster(want, have.Have), nil).Delta
		return d.clusters.Preflight(t.Context(), clusterProposal{ID: "db", Want: want, Have: &have, Delta: delta, Peers: peers})
	}
	d.verdict("default groups", "")(plan("16", "", ""))

	peers = &kind.Peers{}
	kind.AddPeer(peers, "planned-16", ofFamily("16"))
	kind.AddPeer(peers, "planned-16", instanceGroupSpec(ofFamily("16")))
	d.editCluster(clusterSpec{DBClusterParameterGroupName: new("live-15")}, "")
	d.editMember(instanceSpec{DBParameterGroupName: new("live-15")})
	d.cloud.ResetCalls()
	d.verdict("minor", "")(plan("15.6", "live-15", "live-15"))
	d.verdict("new groups", "")(plan("16.4", "planned-16", "planned-16"))
	d.verdict("no such version", `"15.99" is not a version`)(plan("15.99", "", ""))
	d.verdict("the old cluster group", `dbClusterParameterGroupName: the group "live-15"`)(plan("16.4", "live-15", "live-16"))
	d.verdict("no cluster group", `dbClusterParameterGroupName: the group "live-15"`)(plan("16.4", "", "live-16"))
	d.verdict("the old member group", `dbInstanceParameterGroupName: the group "live-15"`)(plan("16.4", "live-16", "live-15"))
	d.verdict("no member group", "set dbInstanceParameterGroupName")(plan("16.4", "live-16", ""))
	d.verdict("a new group alone", "will run 15.4")(plan("15.4", "live-16", ""))
	d.declaresItsCalls(Cluster().Permissions.Summary())

	if err := d.cloud.RDS.AutoUpgrade("db", "15.15"); err != nil {
		t.Fatal(err)
	}
	d.verdict("no target", `cannot upgrade 15.15 to "16.4": use one of 16.11`)(plan("16.4", "live-16", "live-16"))
	d.cloud.ResetCalls()
	d.verdict("a version that is not sent", "")(plan("15.1", "live-15", ""))
	equal(t, "look-ups for nothing", d.cloud.Calls("DescribeDBEngineVersions"), 0)
}

func TestAPlanRefusesAMemberThatRDSWouldRefuse(t *testing.T) {
	d := newDatabase(t, "a")
	d.withGroups()
	d.editMember(instanceSpec{DBParameterGroupName: new("live-15")})
	have := d.member("a")
	d.cloud.ResetCalls()
	for name, c := range map[string]struct{ class, group, planned, refusal string }{
		"fine":                    {"db.serverless", "live-15", "", ""},
		"class":                   {"r6g.huge", "", "", "db.r6g.large, db.r6g.xlarge"},
		"class of no family":      {"db.z9.large", "", "", "db.r6g.large, db.r6i.large"},
		"ahead of the cluster":    {"db.r6g.large", "live-16", "", "will run 15.4"},
		"with the cluster":        {"db.r6g.large", "live-16", "16.4", ""},
		"left behind by the plan": {"db.r6g.large", "live-15", "16", "name a group of the family aurora-postgresql16"},
	} {
		want, peers := newMember(), &kind.Peers{}
		want.DBInstanceClass, want.DBParameterGroupName = c.class, nonEmpty(&c.group)
		kind.AddPeer(peers, "db", clusterSpec{EngineVersion: nonEmpty(&c.planned)})
		delta := memberSchema.Compare(want, have.Have, nil).Delta
		d.verdict(name+", new", c.refusal)(d.instances.Preflight(t.Context(), instanceProposal{Want: want, Peers: peers}))
		d.verdict(name+", changed", c.refusal)(d.instances.Preflight(t.Context(), instanceProposal{Want: want, Have: &have, Delta: delta, Peers: peers}))
	}
	d.verdict("engine", "use one of aurora-mysql")(d.instances.Preflight(t.Context(), instanceProposal{Want: instanceSpec{Engine: "aurora-postgres"}}))
	d.declaresItsCalls(clusterMember().Permissions.Summary())
}

func TestAPlanRefusesAGroupOfNoFamily(t *testing.T) {
	d := newDatabase(t)
	groups := NewClusterParameterGroupClient(d.session).(kind.Preflighter[groupSpec, clusterGroupStatus])
	for refusal, want := range map[string]groupSpec{
		"":                             ofFamily("16"),
		"is not one that RDS has":      ofFamily("16.4"),
		`engineVersion "99" is not a `: {DBParameterGroupFamilySelector: &v1alpha1.FamilySelector{Engine: "aurora-postgresql", EngineVersion: new("99")}},
	} {
		d.verdict("group", refusal)(groups.Preflight(t.Context(), kind.Proposal[groupSpec, clusterGroupStatus]{Want: want}))
	}
}

func TestAPlanOfManyDatabasesSharesItsLookUps(t *testing.T) {
	d := newDatabase(t)
	peers := d.withGroups()
	d.cloud.ResetCalls()
	for i := range 1000 {
		id := fmt.Sprint("db", i)
		parent, member := newCluster(), newMember()
		parent.DBClusterParameterGroupName, member.DBParameterGroupName, member.DBClusterIdentifier = &id, &id, &id
		d.verdict(id, "")(d.clusters.Preflight(t.Context(), clusterProposal{Want: parent, Peers: peers}))
		kind.AddPeer(peers, id, parent)
		d.verdict(id, "")(d.instances.Preflight(t.Context(), instanceProposal{Want: member, Peers: peers}))
	}
	equal(t, "calls", d.cloud.Stats().Operations, map[string]int{
		"DescribeDBEngineVersions": 2, "DescribeOrderableDBInstanceOptions": 1, "DescribeDBClusterParameterGroups": 1, "DescribeDBParameterGroups": 1,
	})
}

func TestALookUpThatFailsIsANote(t *testing.T) {
	parent := clusterSpec{Engine: "aurora-postgresql", EngineVersion: new("15.99"), RestoreFrom: fromSnapshot("weekly")}
	member := instanceSpec{Engine: "aurora-postgresql", DBInstanceClass: "r6g.huge"}
	expectNotes := func(d database, cause string) {
		clusterNotes, clusterErr := d.clusters.Preflight(t.Context(), clusterProposal{Want: placed(parent)})
		memberNotes, memberErr := d.instances.Preflight(t.Context(), instanceProposal{Want: member})
		notes := slices.Concat(clusterNotes, memberNotes)
		if clusterErr != nil || memberErr != nil || len(notes) != 4 || !strings.Contains(notes[1], "engineVersion was not checked against RDS: "+cause) {
			t.Errorf("%s: got %q, %v and %v, want four notes", cause, notes, clusterErr, memberErr)
		}
	}
	for cause, fault := range map[string]sim.Fault{
		"AccessDenied": {Failure: sim.Deny}, "InvalidAction": {Code: "InvalidAction"}, "the endpoint lists none": {Code: "InvalidParameterValue"},
	} {
		d := newDatabase(t)
		d.cloud.Inject(fault)
		expectNotes(d, cause)
	}

	emptyLists := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult/></%[1]sResponse>", r.FormValue("Action"))
	}))
	defer emptyLists.Close()
	d := newDatabase(t)
	d.clusters.api = sdk.NewFromConfig(d.session.Config, func(o *sdk.Options) { o.BaseEndpoint = &emptyLists.URL })
	d.instances.api = d.clusters.api
	expectNotes(d, "the endpoint lists none")
}

func TestValuesThatCanNameNothingAreRefusedOffline(t *testing.T) {
	const placeholder = "(known after apply)"
	for key, refusal := range map[string]string{
		"1234abcd-12ab-34cd-56ef-1234567890ab": "", "mrk-1234": "", "alias/aws/rds": "", "arn:aws-cn:kms:cn-north-1:111111111111:key/1234": "", placeholder: "",
		"${KMS_ARN}": "expands no variables", "$KMS_ARN": "expands no variables", "<your key>": "is no KMS key", "{{ .key }}": "is no KMS key",
		roleARN + "app": "is no KMS key",
	} {
		checkError(t, key, Cluster().Validate("db", clusterSpec{KMSKeyID: &key}), refusal)
	}
	checkError(t, "groups", Cluster().Validate("db", clusterSpec{VPCSecurityGroupIDs: []string{"sg-1", "$(GROUP)"}}), "vpcSecurityGroupIDs holds $(GROUP)")
	checkError(t, "snapshot", Cluster().Validate("db", clusterSpec{RestoreFrom: fromSnapshot("orders-${DAY}")}), "restoreFrom holds ${DAY}")
	checkError(t, "subnets", SubnetGroup().Validate("db", subnetGroupSpec{SubnetIDs: []string{"${A}"}}), "subnetIds holds ${A}")
	checkError(t, "role", clusterMember().Validate("a", instanceSpec{Engine: "aurora-mysql", MonitoringRoleARN: new("arn:aws:iam::${ACCOUNT}:role/a")}), "${ACCOUNT}")

	want := newCluster()
	want.KMSKeyID, want.DBSubnetGroupName, want.MonitoringRoleARN, want.MonitoringInterval = new(placeholder), new(placeholder), new(placeholder), new(int32(15))
	checkError(t, "a create with placeholders", Cluster().CheckCreate(Cluster().Defaults(want)), "")
	checkError(t, "an update with placeholders", Cluster().CheckUpdate(want, cluster{}, kind.Delta[clusterSpec]{Set: clusterSpec{MonitoringRoleARN: new(placeholder)}}), "")
	checkError(t, "subnets that are placeholders", SubnetGroup().CheckCreate(subnetGroupSpec{SubnetIDs: []string{placeholder, placeholder}}), "")
}

func TestAPlanRefusesACopyThatCouldNeverMatchItsSpec(t *testing.T) {
	d := newDatabase(t)
	must(d.clusters.api.CreateDBClusterSnapshot(t.Context(), &sdk.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("db"), DBClusterSnapshotIdentifier: new("plain")}))
	for refusal, want := range map[string]clusterSpec{
		"":                   {MasterUsername: new("app"), StorageEncrypted: new(true), KMSKeyID: new("alias/db")},
		`has the user "app"`: {MasterUsername: new("admin")},
		"give kmsKeyID":      {StorageEncrypted: new(true)},
	} {
		want.Engine, want.RestoreFrom = "aurora-postgresql", fromSnapshot("plain")
		d.verdict("copy", refusal)(d.clusters.Preflight(t.Context(), clusterProposal{Want: placed(want)}))
	}
	clone := clusterSpec{AvailabilityZones: []string{"us-east-1d"}, RestoreFrom: &v1alpha1.RestoreFrom{Source: "PointInTime", PointInTime: &v1alpha1.PointInTimeSource{}}}
	checkError(t, "zones", Cluster().CheckCreate(clone), "remove availabilityZones")
}

func TestAPlanRecallsThatAnUpgradeHasFailed(t *testing.T) {
	d := newDatabase(t, "a")
	if err := d.cloud.RDS.FailUpgrades("db", "Unable to upgrade DB cluster db: it has a prepared transaction."); err != nil {
		t.Fatal(err)
	}
	set := clusterSpec{EngineVersion: new("15.6"), ApplyImmediately: new(true)}
	d.editCluster(set, "")
	notes := must(d.clusters.Preflight(t.Context(), clusterProposal{Want: set, Have: new(d.cluster()), Delta: kind.Delta[clusterSpec]{Set: set}}))
	if len(notes) != 1 || !strings.Contains(notes[0], "it has a prepared transaction") {
		t.Errorf("got the notes %q", notes)
	}
}
