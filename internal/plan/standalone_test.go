package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

const (
	plainInstance = "engine: postgres, dbInstanceClass: db.m6g.large"
	newInstance   = plainInstance + ", masterUsername: app, allocatedStorage: 20, autogeneratePassword: true"
)

// instanceOf is a DBInstance or an RDSInstance that stands for the instance id.
func instanceOf(kindName, name, id, fields string) string {
	version := map[string]string{"DBInstance": "rds.aws.crossplane.io/v1alpha1", "RDSInstance": "database.aws.crossplane.io/v1beta1"}[kindName]
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {crossplane.io/external-name: %s}}\nspec: {forProvider: {region: us-east-1, %s}}\n",
		version, kindName, name, id, fields)
}

func (a account) rdsAPI() *rds.Client {
	return rds.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &a.url, Credentials: credentials.NewStaticCredentialsProvider("any", "any", "")})
}

func markOf(markedAs, name string) (tags []types.Tag) {
	for key, value := range (kind.Mark{Owner: kind.NewOwner("test", markedAs, "", name), Set: "shop"}).Tags() {
		tags = append(tags, types.Tag{Key: &key, Value: &value})
	}
	return tags
}

// standAlone makes an instance with another client. If markedAs names a kind, it bears the mark of such an object in the set shop.
func (a account) standAlone(t *testing.T, id, markedAs string) {
	t.Helper()
	in := &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: &id, Engine: new("postgres"), EngineVersion: new("15.4"), DBInstanceClass: new("db.m6g.large"), AllocatedStorage: new(int32(20)),
		MasterUsername: new("app"), MasterUserPassword: new("swordfish"), MultiAZ: new(true), MaxAllocatedStorage: new(int32(100)),
	}
	if markedAs != "" {
		in.Tags = markOf(markedAs, id)
	}
	_, err := a.rdsAPI().CreateDBInstance(t.Context(), in)
	must(t, err)
}

func (a account) options() preview.Options {
	return preview.Options{Clouds: binding.CloudOptions{SandboxURL: a.url}, Installation: "test", Namespace: "crossplane-system"}
}

func (a account) planWith(t *testing.T, text string, o plan.Options) string {
	t.Helper()
	objects, _, err := manifest.Input{Stdin: strings.NewReader(text)}.Load([]string{"-"})
	must(t, err)
	o.Options = a.options()
	p, err := plan.Make(t.Context(), objects, o)
	must(t, err)
	return p.Text(false)
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestDBInstanceAndRDSInstanceOfOneInstanceAreRefused(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "db", "")
	first, second := instanceOf("DBInstance", "a", "db", plainInstance), instanceOf("RDSInstance", "b", "DB", plainInstance)
	_, _, err := manifest.Input{Stdin: strings.NewReader(first + second)}.Validate([]string{"-"})
	says(t, fmt.Sprint(err), "would also be managed by DBInstance/a")
	// Only the cloud can tell that the default region is the same one.
	says(t, a.plan(t, first+strings.Replace(second, "region: us-east-1, ", "", 1)).Text(false), "would also be managed by RDSInstance/b", "2 blocked")
}

func TestEachInstanceIsImportedOnceAndPlansNoChange(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "plain", "")
	a.standAlone(t, "older", "RDSInstance.database.aws.crossplane.io")
	_, err := a.rdsAPI().CreateDBInstanceReadReplica(t.Context(), &rds.CreateDBInstanceReadReplicaInput{DBInstanceIdentifier: new("reader"), SourceDBInstanceIdentifier: new("plain")})
	must(t, err)
	for words, want := range map[string]string{
		"dbinstance rdsinstance": "DBInstance/plain DBInstance/reader RDSInstance/older ",
		"rdsinstance":            "RDSInstance/older RDSInstance/plain RDSInstance/reader ",
	} {
		kinds, err := importer.KindsNamed(catalog.All(), strings.Fields(words))
		must(t, err)
		o := importer.Options{Options: a.options(), Kinds: kinds, Region: "us-east-1", Manage: true}
		o.Clouds.Ambient = true
		found, err := importer.Import(t.Context(), o)
		must(t, err)
		var got, text string
		for _, object := range found.Objects {
			document, err := json.Marshal(object)
			must(t, err)
			got, text = got+object.GetKind()+"/"+object.GetName()+" ", text+"---\n"+string(document)+"\n"
		}
		if got != want || found.Warnings != nil {
			t.Errorf("imported %s with the warnings %q, want %s", got, found.Warnings, want)
		}
		says(t, text, `"sourceDBInstanceIDRef":{"name":"plain"}`, `"maxAllocatedStorage":100`)
		for _, step := range a.plan(t, text).Steps {
			if step.Action == plan.Blocked || step.Action == plan.Create || len(step.Changes) > 0 {
				t.Errorf("%s: %q", words, step.Lines())
			}
		}
	}
}

func TestPruneByMarksDeletesAnInstanceOfEitherKindOnceWithASnapshot(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "newer", "DBInstance")
	a.standAlone(t, "older", "RDSInstance.database.aws.crossplane.io")
	says(t, a.planWith(t, instanceOf("DBInstance", "next", "next", newInstance), plan.Options{Set: "shop", Prune: true, ByMarks: true, Regions: []string{"us-east-1"}}),
		"- DBInstance/newer", "final snapshot newer-final-", "- RDSInstance/older", "final snapshot older-final-", "2 to delete")
}

func TestSourceIsDeletedOnlyWithItsReplicas(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "db", "RDSInstance.database.aws.crossplane.io")
	_, err := a.rdsAPI().CreateDBInstanceReadReplica(t.Context(), &rds.CreateDBInstanceReadReplicaInput{
		DBInstanceIdentifier: new("reader"), SourceDBInstanceIdentifier: new("db"), Tags: markOf("DBInstance", "reader"),
	})
	must(t, err)
	source, replica := instanceOf("RDSInstance", "db", "db", plainInstance), instanceOf("DBInstance", "reader", "reader", plainInstance+", sourceDBInstanceID: db")
	says(t, a.planWith(t, source, plan.Options{Delete: true}), "that this command does not delete: reader", "1 blocked")
	says(t, a.planWith(t, source+replica, plan.Options{Delete: true}), "2 to delete")
}

func TestPlanOfAStandAloneInstanceShowsOutagesAndBlocksWhatRDSWouldRefuse(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "db", "")
	const restore = plainInstance + ", restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: absent}}"
	for _, c := range [][]string{
		{"db", plainInstance + `, engineVersion: "15.6", allocatedStorage: 10`, "1 to update", "outage", "maintenance window"},
		{"db", plainInstance + ", backupRetentionPeriod: 0", "1 to update", "switches automated backups"},
		{"db", plainInstance + `, engineVersion: "15.99"`, "1 blocked", "is not a version of postgres"},
		{"db", plainInstance + `, engineVersion: "16", allowMajorVersionUpgrade: true, dbParameterGroupName: default.postgres15`, "1 blocked", "of the family postgres16"},
		{"new", newInstance, "1 to create", "storageEncrypted: true", "publiclyAccessible: false"},
		{"new", strings.Replace(newInstance, "large", "huge", 1), "1 blocked", "db.m6g.large"},
		{"new", restore, "1 blocked", `the snapshot "absent" does not exist`},
		{"new", plainInstance + ", sourceDBInstanceID: db, storageEncrypted: true", "1 blocked", "nor can its replica be"},
	} {
		says(t, a.plan(t, instanceOf("DBInstance", c[0], c[0], c[1])).Text(false), c[2:]...)
	}
}

func TestOnlyAStandAloneInstancePublishesAConfigForSQL(t *testing.T) {
	t.Parallel()
	const publishes = "}, writeConnectionSecretToRef: {namespace: default, name: db}, publishProviderConfigTo: {name: db, sslMode: require}}\n"
	publishing := func(fields string) string {
		return strings.TrimSuffix(instanceOf("DBInstance", "db", "db", fields), "}}\n") + publishes
	}
	says(t, newAccount(t).plan(t, publishing(newInstance)).Text(false), "writes ProviderConfig/db", "1 to create")
	member := publishing("engine: aurora-mysql, dbInstanceClass: db.r6g.large, dbClusterIdentifier: orders")
	_, _, err := manifest.Input{Stdin: strings.NewReader(member)}.Validate([]string{"-"})
	says(t, fmt.Sprint(err), "publishProviderConfigTo does not apply to a member")
}

func TestNamespaceCannotCopyOrReplicateAnothersInstanceOfEitherKind(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.standAlone(t, "db", "RDSInstance.database.aws.crossplane.io")
	made, _ := a.RDS.Instance("db")
	_, err := a.rdsAPI().CreateDBSnapshot(t.Context(), &rds.CreateDBSnapshotInput{DBInstanceIdentifier: new("db"), DBSnapshotIdentifier: new("nightly")})
	must(t, err)
	const latest = "restoreFrom: {source: PointInTime, pointInTime: {useLatestRestorableTime: true, "
	for _, source := range []string{
		"sourceDBInstanceID: db", "restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: nightly}}",
		latest + "sourceDBInstanceIdentifier: db}}", latest + "sourceDbiResourceId: " + *made.DbiResourceId + "}}",
	} {
		text := strings.NewReplacer("aws.crossplane.io", "aws.m.crossplane.io", "name: copy,", "name: copy, namespace: default,").
			Replace(instanceOf("DBInstance", "copy", "copy", plainInstance+", "+source))
		says(t, a.plan(t, text).Text(false), "1 blocked", "trimtab.io/allow-namespaces")
	}
}
