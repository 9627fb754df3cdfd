package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// keyed is an account with a key that belongs to Key/db of the set prod.
type keyed struct {
	account
	*testing.T
	kms *kms.Client
	rds *rds.Client
	id  string
}

func marksOf(kindName, name string) map[string]string {
	return kind.Mark{Owner: kind.NewOwner("test", kindName, "", name), Set: "prod"}.Tags()
}

func newKeyed(t *testing.T) keyed {
	t.Parallel()
	a := newAccount(t)
	config := aws.Config{Region: "us-east-1", BaseEndpoint: &a.url, Credentials: credentials.NewStaticCredentialsProvider("any", "any", "")}
	k := keyed{account: a, T: t, kms: kms.NewFromConfig(config), rds: rds.NewFromConfig(config)}
	in := &kms.CreateKeyInput{}
	for key, value := range marksOf("Key.kms.aws.crossplane.io", "db") {
		in.Tags = append(in.Tags, kmstypes.Tag{TagKey: &key, TagValue: &value})
	}
	out, err := k.kms.CreateKey(t.Context(), in)
	must(t, err)
	k.id = *out.KeyMetadata.KeyId
	return k
}

func (k keyed) addCluster() {
	in := &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("orders"), Engine: new("aurora-postgresql"), MasterUsername: new("app"), MasterUserPassword: new("swordfish"),
		StorageEncrypted: new(true), KmsKeyId: &k.id,
	}
	for key, value := range marksOf("DBCluster", "orders") {
		in.Tags = append(in.Tags, rdstypes.Tag{Key: &key, Value: &value})
	}
	_, err := k.rds.CreateDBCluster(k.Context(), in)
	must(k, err)
}

// shows expects each text in the plan of some manifests.
func (k keyed) shows(o plan.Options, manifests string, texts ...string) {
	k.Helper()
	objects, _, err := manifest.Input{Stdin: strings.NewReader(manifests)}.Load([]string{"-"})
	must(k, err)
	o.Options = preview.Options{Clouds: binding.CloudOptions{SandboxURL: k.url}, Installation: "test", Namespace: "crossplane-system"}
	p, err := plan.Make(k.Context(), objects, o)
	must(k, err)
	for _, text := range texts {
		if !strings.Contains(p.Text(false), text) {
			k.Errorf("the plan lacks %q:\n%s", text, p.Text(false))
		}
	}
}

func keyObject(fields string) string {
	return fmt.Sprintf("---\napiVersion: kms.aws.crossplane.io/v1alpha1\nkind: Key\nmetadata: {name: db}\nspec:\n  forProvider: {region: us-east-1, %s}\n", fields)
}

var (
	applying = plan.Options{Set: "prod"}
	deleting = plan.Options{Delete: true}
)

func TestPlanSaysBeforehandWhatBecomesOfAKey(t *testing.T) {
	k := newKeyed(t)
	k.shows(deleting, keyObject(""), "- Key/db", "1 to delete")

	k.addCluster()
	k.shows(deleting, keyObject(""), "[blocked]", `needed by the DB cluster "orders", which this command does not delete`)
	for fields, text := range map[string]string{
		"skipFinalSnapshot: true, deleteAutomatedBackups: false": `needed by the automated backups of the DB cluster "orders"`,
		"skipFinalSnapshot: true":                                "2 to delete",
		"finalDBSnapshotIdentifier: last":                        `it stays in the cloud, since it is needed by the final snapshot "last"`,
	} {
		k.shows(deleting, keyObject("")+cluster("orders", "", "kmsKeyIDRef: {name: db}, "+fields), text)
	}
	k.shows(applying, keyObject("enabled: false"), "[outage]", `disabling the key interrupts the DB cluster "orders"`)

	k.Inject(sim.Fault{Operation: "DescribeDBSnapshots", Failure: sim.Deny})
	k.shows(deleting, keyObject("")+cluster("orders", "", "skipFinalSnapshot: true"), "[blocked]", "cannot be checked")
}

func TestInstanceAndItsSnapshotNeedTheirKey(t *testing.T) {
	k := newKeyed(t)
	_, err := k.rds.CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("alone"), Engine: new("postgres"), DBInstanceClass: new("db.m6g.large"), AllocatedStorage: new(int32(20)),
		MasterUsername: new("app"), MasterUserPassword: new("swordfish"), StorageEncrypted: new(true), KmsKeyId: &k.id,
	})
	must(t, err)
	k.shows(deleting, keyObject(""), "[blocked]", `needed by the DB instance "alone"`)

	_, err = k.rds.DeleteDBInstance(t.Context(), &rds.DeleteDBInstanceInput{DBInstanceIdentifier: new("alone"), FinalDBSnapshotIdentifier: new("last")})
	must(t, err)
	k.shows(deleting, keyObject(""), `it stays in the cloud, since it is needed by the DB snapshot "last"`)
}

func TestKeyPolicyThatLocksItsOwnerOutIsRefused(t *testing.T) {
	k := newKeyed(t)
	policy := func(account string) string {
		return `policy: '{"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Principal": {"AWS": "` + account + `"}, "Action": "kms:*", "Resource": "*"}}'`
	}
	k.shows(applying, keyObject(policy("123456789012")), "~ Key/db")
	k.shows(applying, keyObject(policy("444455556666")), "[blocked]", "policy would lock arn:aws:iam::123456789012:root out")
	k.shows(applying, strings.Replace(keyObject(policy("444455556666")), "name: db", "name: new", 1), "! Key/new", "policy would lock")

	bypass := keyObject(policy("444455556666") + ", bypassPolicyLockoutSafetyCheck: true")
	if _, _, err := (manifest.Input{Stdin: strings.NewReader(bypass)}).Load([]string{"-"}); err == nil || !strings.Contains(err.Error(), "bypassPolicyLockoutSafetyCheck is refused") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestPruneByMarksLeavesAKeyThatWasKeptForItsBackups(t *testing.T) {
	k := newKeyed(t)
	pruning := plan.Options{Set: "prod", Prune: true, ByMarks: true, Regions: []string{"us-east-1"}}
	other := cluster("other", "", "autogeneratePassword: true")
	k.shows(pruning, other, "- Key/db", "1 to delete")

	_, err := k.kms.TagResource(t.Context(), &kms.TagResourceInput{KeyId: &k.id, Tags: []kmstypes.Tag{{TagKey: new("trimtab.io/on-delete"), TagValue: new("keep-while-needed")}}})
	must(t, err)
	k.shows(pruning, other, "0 to delete")
	// No backup is left, and this time the deletion is asked for.
	k.shows(deleting, keyObject(""), "- Key/db", "1 to delete")
}

func TestAliasIsCheckedAgainstTheClustersKey(t *testing.T) {
	k := newKeyed(t)
	k.addCluster()
	other, err := k.kms.CreateKey(t.Context(), nil)
	must(t, err)
	for name, key := range map[string]*string{"alias/right": &k.id, "alias/wrong": other.KeyMetadata.KeyId} {
		_, err := k.kms.CreateAlias(t.Context(), &kms.CreateAliasInput{AliasName: &name, TargetKeyId: key})
		must(t, err)
	}
	under := func(key string) string { return cluster("orders", "", "kmsKeyID: "+key) }
	k.shows(applying, under(k.id), "No changes")
	k.shows(applying, under("alias/right"), "No changes")
	k.shows(applying, under(*other.KeyMetadata.KeyId), "[blocked]", "kmsKeyID")
	k.shows(applying, under("alias/wrong"), "[blocked]", "alias/wrong names the key "+*other.KeyMetadata.Arn)
	k.shows(applying, under("alias/none"), "[blocked]", "alias/none does not exist")

	k.Inject(sim.Fault{Operation: "DescribeKey", Failure: sim.Deny})
	k.shows(applying, under("alias/wrong"), "No changes", "kmsKeyID is not checked", "allow kms:DescribeKey")
}

func TestAssociatedRolesAreNamedByReferenceOrSelector(t *testing.T) {
	k := newKeyed(t)
	role := func(name string) string {
		return fmt.Sprintf("---\n{apiVersion: iam.aws.crossplane.io/v1beta1, kind: Role, metadata: {name: %s, labels: {for: %[1]s}}, "+
			`spec: {forProvider: {assumeRolePolicyDocument: '{"Statement": [{"Effect": "Allow"}]}'}}}`+"\n", name)
	}
	db := cluster("orders", "", "autogeneratePassword: true, associatedRoles: ["+
		"{roleARNRef: {name: reads}, featureName: s3Import}, {roleARNSelector: {matchLabels: {for: writes}}, featureName: s3Export}]")
	k.shows(applying, db+role("reads")+role("writes"), "3 to create", "(known after apply)", "s3Import", "s3Export")
	k.shows(applying, db+role("writes"), "[blocked]", "Role/reads")
}
