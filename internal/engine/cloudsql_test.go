package engine_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	sqlPostgres = "region: us-east1, databaseVersion: POSTGRES_16, settings: {tier: db-custom-2-7680}"
	sqlPrivate  = "settings: {ipConfiguration: {privateNetwork: main}}"
)

// project is an estate on Google Cloud.
type project struct{ *estate }

func newProject(t *testing.T) project { return project{newEstate(t)} }

func (p project) add(kindName, name string, fields ...string) *tenant {
	p.Helper()
	group := map[string]string{"CloudSQLInstance": "database", "Connection": "servicenetworking"}[kindName]
	if group == "" {
		group = "compute"
	}
	k, _ := catalog.For(schema.GroupKind{Group: group + ".gcp.crossplane.io", Kind: kindName})
	o := &tenant{Managed: k.New(false), kind: k}
	o.SetName(name)
	o.SetUID(types.UID(sim.UUID()))
	p.must(yaml.Unmarshal([]byte(`spec: {deletionPolicy: Delete, managementPolicies: ["*"], writeConnectionSecretToRef: {namespace: shop, name: `+name+`}}`), o.Managed))
	p.objects = append(p.objects, o)
	for _, f := range append(fields, "") {
		p.edit(o, f)
	}
	return o
}

// instance returns a settled instance, with no calls on record.
func (p project) instance(fields ...string) *tenant {
	p.Helper()
	o := p.add("CloudSQLInstance", "db", append([]string{sqlPostgres}, fields...)...)
	p.settle()
	p.cloud.ResetCalls()
	return o
}

func (p project) connect() (connection *tenant) {
	p.add("GlobalAddress", "range", "addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, network: main")
	return p.add("Connection", "peering", "parent: services/servicenetworking.googleapis.com, network: main, reservedPeeringRanges: [range]")
}

func (p project) held() google.Inventory {
	p.Helper()
	held, err := p.cloud.Google.Inventory(gcp.SandboxProject)
	p.must(err)
	return held
}

func (p project) db() google.Instance { return p.held().Instances["db"] }

func (p project) meddle(edit func(*google.Instance)) {
	p.Helper()
	p.must(p.cloud.Google.EditInstance(gcp.SandboxProject, "db", edit))
}

func (p project) secret(name string) map[string]string {
	var secret corev1.Secret
	_ = p.env.Reader.Get(p.Context(), types.NamespacedName{Namespace: "shop", Name: name}, &secret) // One that is missing has no keys.
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data
}

// examine returns what a plan would find.
func (p project) examine(o *tenant) engine.Findings {
	return o.kind.Examine(p.Context(), p.env, engine.Copy(o.Managed))
}

func (p project) outages(o *tenant) (keys []string) {
	for _, outage := range p.examine(o).Outages {
		keys = append(keys, outage.Key)
	}
	return keys
}

func (p project) equal(what string, got []string, want ...string) {
	p.Helper()
	if !slices.Equal(got, want) {
		p.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func TestPrivateInstanceWaitsForAConnectionThatGoesAfterIt(t *testing.T) {
	p := newProject(t)
	p.add("Network", "main")
	p.settle()
	db := p.add("CloudSQLInstance", "db", sqlPostgres, sqlPrivate)
	p.rest()
	if p.expect(db, common.OutlookWaiting, "waiting for a Connection"); p.cloud.Calls("instances.insert") > 0 {
		t.Fatal("the instance was asked for before its network had a connection")
	}
	connection := p.connect()
	p.settle()
	secret, in := p.secret("db"), p.db()
	if in.Settings.IP.Public || secret["publicIP"] != "" || !strings.HasPrefix(secret["endpoint"], "10.") || secret["endpoint"] != secret["privateIP"] {
		t.Fatalf("the instance is not private: %+v", in.Addresses)
	}
	p.cloud.ResetCalls()
	for range 20 {
		p.later(time.Minute)
	}
	p.wrote(nil)

	p.delete(db, connection)
	p.rest()
	p.expect(connection, common.OutlookWaiting, "still using this connection")
	if held := p.held(); len(held.Instances) != 0 || len(held.Backups) != 1 {
		t.Fatalf("left %d instances and %d backups", len(held.Instances), len(held.Backups))
	}
	p.settle()
	if len(p.held().Connections) != 0 {
		t.Fatal("the connection outlived Google's hold on it")
	}
}

func TestInstancePublishesTheKeysOfProviderGCP(t *testing.T) {
	p := newProject(t)
	p.add("CloudSQLInstance", "db", "region: us-east1, settings: {tier: db-n1-standard-1}")
	for p.db().State != "RUNNABLE" {
		if len(p.secret("db")) > 0 {
			t.Fatal("something was published before the instance ran")
		}
		p.step()
	}
	p.settle()
	secret := p.secret("db")
	if in := p.db(); in.Password == "" || secret["password"] != in.Password || secret["username"] != "root" || secret["port"] != "3306" {
		t.Fatalf("MySQL's root has no password, or another than was published for %s", secret["username"])
	}
	for _, key := range []string{"Cert", "CertSerialNumber", "CommonName", "CreateTime", "ExpirationTime", "Instance", "Sha1Fingerprint"} {
		if secret["serverCACertificate"+key] == "" {
			t.Errorf("serverCACertificate%s is missing", key)
		}
	}
	p.equal("the addresses", []string{secret["connectionName"], secret["endpoint"]}, gcp.SandboxProject+":us-east1:db", secret["publicIP"])
}

func TestWhatCannotBeMadeIsRefusedBeforeAnyWrite(t *testing.T) {
	p := newProject(t)
	for fields, want := range map[string]string{
		"autogeneratePassword: false":                                              "needs a password",
		"maxDiskSize: 5":                                                           "maxDiskSize is not supported",
		"failoverReplica: {name: standby}":                                         "availabilityType: REGIONAL",
		"instanceType: READ_REPLICA_INSTANCE":                                      "if it has masterInstanceName",
		"databaseVersion: ORACLE_19":                                               "no version of",
		"settings: {activationPolicy: NEVER}":                                      "cannot be created stopped",
		"settings: {dataDiskSizeGb: 5}":                                            "at least 10 GB",
		"settings: {userLabels: {trimtab-mark-0: x}}":                              "reserved",
		"settings: {ipConfiguration: {ipv4Enabled: false}}":                        "would have no address",
		"settings: {ipConfiguration: {privateNetwork: a/../b}}":                    "neither a network's name",
		"settings: {ipConfiguration: {authorizedNetworks: [{value: all}]}}":        "neither an address",
		"settings: {ipConfiguration: {requireSsl: true, sslMode: ENCRYPTED_ONLY}}": "contradicts",
	} {
		p.objects = nil
		db := p.add("CloudSQLInstance", "db", sqlPostgres, fields)
		p.rest()
		p.expect(db, common.OutlookStuck, want)
	}
	p.wrote(nil)
}

func TestInstanceDiskGrowsByItselfAndNeverShrinks(t *testing.T) {
	p := newProject(t)
	db := p.instance("settings: {dataDiskSizeGb: 20}")
	p.meddle(func(in *google.Instance) { in.Settings.DiskSize = 35 })
	p.later(time.Minute)
	p.expect(db, common.OutlookSettled)
	p.wrote(nil)

	p.edit(db, "settings: {tier: db-custom-4-15360}")
	p.settle()
	p.edit(db, "settings: {storageAutoResize: false}")
	p.rest()
	p.expect(db, common.OutlookStuck, "never shrinks: set it to 35")
	p.edit(db, "settings: {dataDiskSizeGb: 40}")
	if p.settle(); p.db().Settings.DiskSize != 40 || p.db().Settings.AutoResize {
		t.Fatalf("got %+v", p.db().Settings)
	}
}

func TestInstanceRestartsAreOutagesAndSeparateCallsAreSteps(t *testing.T) {
	p := newProject(t)
	db := p.instance(`settings: {databaseFlags: [{name: max_connections, value: "200"}]}`)
	p.meddle(func(in *google.Instance) {
		in.Settings.Flags = append(in.Settings.Flags, google.Flag{Name: "shared_buffers", Value: "1000"})
	})
	p.edit(db, `settings: {databaseFlags: [{name: max_connections, value: "200"}, {name: work_mem, value: "64"}], userLabels: {team: shop}}`)
	p.equal("a flag that needs no restart", p.outages(db))
	p.settle()

	p.edit(db, `databaseVersion: POSTGRES_17, settings: {edition: ENTERPRISE_PLUS, tier: db-perf-optimized-N-2, databaseFlags: []}`)
	p.rest()
	p.expect(db, common.OutlookStuck, "allowMajorVersionUpgrade")
	p.edit(db, "allowMajorVersionUpgrade: true")
	p.equal("the steps", p.examine(db).Steps, "upgrade to POSTGRES_17", "change the edition", "change the settings")
	p.equal("the outages", p.outages(db), "databaseVersion", "settings.tier", "settings.edition", "settings.databaseFlags[max_connections]")
	if p.settle(); len(p.db().Settings.Flags) != 1 || p.db().Version != "POSTGRES_17" {
		t.Fatalf("want only the other's flag on the new version, got %+v", p.db())
	}
	p.edit(db, "databaseVersion: POSTGRES_16")
	p.rest()
	p.expect(db, common.OutlookStuck, "cannot change from")
}

func TestFailoverAndMinorUpgradeOfAnInstanceAreNoDrift(t *testing.T) {
	p := newProject(t)
	db := p.instance("databaseVersion: MYSQL_8_0_36, settings: {locationPreference: {zone: us-east1-b}}")
	p.meddle(func(in *google.Instance) {
		in.Version, in.InstalledVersion = "MYSQL_8_0_40", "MYSQL_8_0_40"
		in.Settings.Location.Zone, in.Settings.Location.SecondaryZone = "us-east1-c", "us-east1-b"
	})
	p.later(time.Minute)
	p.expect(db, common.OutlookSettled)
	p.edit(db, "databaseVersion: MYSQL_8_0_42")
	p.settle()
	p.wrote(map[string]int{"instances.patch": 1})
}

func TestInstanceClosesWhatTheSpecDoesNotOpen(t *testing.T) {
	p := newProject(t)
	p.add("Network", "main")
	p.settle()
	p.connect()
	db := p.instance(sqlPrivate, "settings: {ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 203.0.113.0/24}]}}")
	p.meddle(func(in *google.Instance) {
		in.Settings.IP.Authorized = append(in.Settings.IP.Authorized, google.ACLEntry{Value: "0.0.0.0/0"})
	})
	p.later(time.Minute)
	if p.settle(); len(p.db().Settings.IP.Authorized) != 1 {
		t.Fatalf("a stranger's entry stayed: %v", p.db().Settings.IP.Authorized)
	}
	p.edit(db, "settings: {ipConfiguration: {ipv4Enabled: null, authorizedNetworks: null}}")
	p.equal("the outages", p.outages(db), "settings.ipConfiguration.ipv4Enabled")
	if p.settle(); p.db().Settings.IP.Public || len(p.db().Settings.IP.Authorized) > 0 {
		t.Fatalf("the instance is still open: %+v", p.db().Settings.IP)
	}
}

func TestStoppedInstanceIsStartedOnlyByTheSpecAndBeforeAnythingElse(t *testing.T) {
	p := newProject(t)
	db := p.instance()
	p.meddle(func(in *google.Instance) { in.Settings.ActivationPolicy = "NEVER" })
	p.later(time.Minute)
	if ready := db.GetCondition(xpv2.TypeReady); ready.Status != corev1.ConditionFalse || !strings.Contains(ready.Message, "stopped") {
		t.Fatalf("a stopped instance is %+v", ready)
	}
	p.wrote(nil)

	p.edit(db, "settings: {activationPolicy: ALWAYS, tier: db-custom-4-15360}")
	p.revise(db, "2")
	p.equal("the steps", p.examine(db).Steps, "start the instance", "set the password", "change the settings")
	p.settle()
	p.expectPassword()

	p.edit(db, "settings: {activationPolicy: NEVER, tier: db-custom-2-7680}")
	p.equal("the outages", p.outages(db), "settings.tier", "settings.activationPolicy")
	p.settle()
	if refused := p.takeWrites()["refused instances.patch"]; refused > 0 {
		t.Fatalf("%d patches were refused", refused)
	}
	p.delete(db)
	p.rest()
	p.expect(db, common.OutlookStuck, "cannot be backed up")
}

func TestProtectedInstanceStaysAndItsPasswordIsKeptWithTheBackup(t *testing.T) {
	p := newProject(t)
	db := p.instance()
	password := p.db().Password
	p.meddle(func(in *google.Instance) { in.Settings.Protected = true })
	p.delete(db)
	p.rest()
	p.expect(db, common.OutlookStuck, "deletion protection")
	p.wrote(nil)

	p.meddle(func(in *google.Instance) { in.Settings.Protected = false })
	p.edit(db, "")
	p.settle()
	backup := db.GetStatus().Trimtab.FinalSnapshot
	if left := p.held().Backups[backup].ExpiryTime.Sub(p.clock.Now()); left < 364*24*time.Hour {
		t.Fatalf("the backup %q is kept for %s", backup, left)
	}
	if !p.records("trimtab.snapshot."+backup, password) {
		t.Fatal("no record of the backup holds its password")
	}
}

func TestVanishedInstanceIsNotReplacedByAnEmptyOne(t *testing.T) {
	p := newProject(t)
	db := p.instance()
	remove := p.cloud.Inject(sim.Fault{Operation: "instances.get", Code: "notAuthorized", Status: http.StatusForbidden})
	p.meddle(nil)
	p.later(time.Minute)
	p.rest()
	p.expect(db, common.OutlookStuck, "not taken as proof")
	remove()
	p.later(time.Minute)
	p.expect(db, common.OutlookStuck, "it existed", "gcloud sql backups restore")
	p.wrote(nil)
}

func TestInstanceIsFoundByItsMarkUnderAnotherName(t *testing.T) {
	p := newProject(t)
	p.instance()
	p.objects = nil
	p.clock.SetTime(p.clock.Now().Add(time.Hour))
	renamed := p.add("CloudSQLInstance", "db", sqlPostgres)
	renamed.SetAnnotations(map[string]string{"crossplane.io/external-name": "db2"})
	p.rest()
	p.expect(renamed, common.OutlookStuck, `"db" in `+gcp.SandboxProject+" bears this object's mark")
}

func TestFailedCreateOfAnInstancePublishesNothing(t *testing.T) {
	p := newProject(t)
	p.must(p.cloud.Google.FailOperations("instances.insert", 1, google.Failure{Code: "INTERNAL_ERROR"}))
	db := p.add("CloudSQLInstance", "db", sqlPostgres)
	p.rest()
	if db.outlook() != common.OutlookStuck || len(p.secret("db")) > 0 {
		t.Fatalf("it is %s, and has published %d keys", db.outlook(), len(p.secret("db")))
	}
	p.delete(db)
	p.rest()
	p.expect(db, common.OutlookStuck, "skipFinalBackup")
}

func TestSQLReplicaFollowsItsPrimaryAndGoesFirst(t *testing.T) {
	p := newProject(t)
	p.add("Network", "main")
	p.settle()
	p.connect()
	replica := p.add("CloudSQLInstance", "reader", "region: us-west1, masterInstanceName: db, settings: {tier: db-custom-2-7680}")
	db := p.instance(sqlPrivate)
	reader, secret := p.held().Instances["reader"], p.secret("reader")
	if reader.Version != "POSTGRES_16" || reader.Settings.IP.Public || secret["privateIP"] == "" || secret["password"] != "" {
		t.Fatalf("the replica is %+v", reader)
	}
	p.delete(db)
	p.rest()
	p.expect(db, common.OutlookWaiting, "its replicas", "reader")
	p.delete(replica)
	if p.settle(); len(p.held().Instances) != 0 || len(p.held().Backups) != 1 {
		t.Fatalf("left %+v", p.held())
	}
}

func TestSubnetworksOfOneNameLiveInTheirOwnRegions(t *testing.T) {
	p := newProject(t)
	p.add("Network", "main")
	p.settle()
	east := p.add("Subnetwork", "east", "region: us-east1, network: main, ipCidrRange: 10.0.0.0/24")
	west := p.add("Subnetwork", "west", "region: us-west1, network: main, ipCidrRange: 10.1.0.0/24")
	for _, o := range []*tenant{east, west} {
		o.SetAnnotations(map[string]string{"crossplane.io/external-name": "apps"})
	}
	p.settle()
	if _, err := east.kind.Read(t.Context(), p.env, east.Managed, "", "apps"); err == nil || !strings.Contains(err.Error(), "us-west1/apps") {
		t.Fatalf("an import of the bare name gave %v", err)
	}
	found, err := east.kind.Read(t.Context(), p.env, east.Managed, "", "us-west1/apps")
	p.must(err)
	p.equal("an import", []string{found.Location.Region, found.Mark.Object}, "us-west1", "Subnetwork.compute.gcp.crossplane.io/west")

	p.edit(east, "ipCidrRange: 10.0.0.0/25")
	p.rest()
	p.expect(east, common.OutlookStuck, "only to a larger range")
	p.delete(east)
	p.settle()
	if _, stays := p.held().Subnetworks["us-west1/apps"]; !stays || len(p.held().Subnetworks) != 1 {
		t.Fatalf("left %v", p.held().Subnetworks)
	}
}

func TestInstanceAsProviderGCPLeftItIsTakenOverWithNoWrite(t *testing.T) {
	p := newProject(t)
	p.instance("settings: {availabilityType: REGIONAL, backupConfiguration: {enabled: true, pointInTimeRecoveryEnabled: true}}")
	p.meddle(func(in *google.Instance) {
		in.Password, in.Settings.Labels = "theirs", map[string]*string{"crossplane-name": new("db")}
	})
	q := p.otherState()
	// It copied much of what Google reported into the spec.
	db := q.add("CloudSQLInstance", "db", sqlPostgres, `gceZone: us-east1-b, instanceType: CLOUD_SQL_INSTANCE, failoverReplica: {name: ""}, replicaNames: [gone],
		settings: {activationPolicy: ALWAYS, availabilityType: REGIONAL, pricingPlan: PER_USE, replicationType: SYNCHRONOUS, dataDiskType: PD_SSD, dataDiskSizeGb: 10,
		storageAutoResize: true, userLabels: {crossplane-name: db}, locationPreference: {zone: us-east1-b}, ipConfiguration: {ipv4Enabled: true}, maintenanceWindow: {day: 0},
		backupConfiguration: {enabled: true, startTime: "12:00", replicationLogArchivingEnabled: true, backupRetentionSettings: {retainedBackups: 7, retentionUnit: COUNT}}}`)
	db.SetFinalizers([]string{"finalizer.managedresource.crossplane.io"})
	db.SetAnnotations(map[string]string{"crossplane.io/external-name": "db"})
	q.must(q.secrets().Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(db, db.kind.Info().Cluster)}},
		Type:       "connection.crossplane.io/v1alpha1", Data: map[string][]byte{"password": []byte("theirs")},
	}))
	q.settle()
	q.wrote(nil)
	q.expectPassword()
	if notices := strings.Join(db.GetStatus().Trimtab.Notices, "\n"); !strings.Contains(notices, "replicaNames has no effect") {
		t.Errorf("the notices are %q", notices)
	}
	q.revise(db, "1")
	if q.settleSafely(db, func(int) {}); q.db().Password == "theirs" {
		t.Error("nothing was rotated")
	}
}

func TestInstancesAreReadByOneList(t *testing.T) {
	p := newProject(t)
	p.env.NoBatch = false
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		p.add("CloudSQLInstance", name, sqlPostgres, `settings: {databaseFlags: [{name: work_mem, value: "64"}]}`)
	}
	p.settle()
	p.later(time.Minute)
	p.cloud.ResetCalls()
	if p.later(time.Minute); p.cloud.Stats().Total != 1 {
		t.Fatalf("a poll made the calls %v", p.cloud.Stats().Operations)
	}
}
