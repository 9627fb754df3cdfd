package permissions_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/permissions"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/iam"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	rds     = "arn:aws:rds:us-east-1:111122223333:"
	iamARN  = "arn:aws:iam::111122223333:"
	secrets = "arn:aws:secretsmanager:us-east-1:111122223333:secret:"
	key     = "arn:aws:kms:us-east-1:111122223333:key/"
)

func object(apiVersion, kind, name, spec string) string {
	group, version, _ := strings.Cut(apiVersion, "/")
	return fmt.Sprintf("---\n{apiVersion: %s.crossplane.io/%s, kind: %s, metadata: {name: %s}, spec: {%s}}\n", group, version, kind, name, spec)
}

func cluster(name, fields, spec string) string {
	return object("rds.aws/v1alpha1", "DBCluster", name,
		"forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, "+fields+"}, "+spec)
}

func role(name, spec string) string {
	return object("iam.aws/v1beta1", "Role", name,
		`forProvider: {assumeRolePolicyDocument: '{"Statement":{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"sts:AssumeRole"}}'}, `+spec)
}

func config(name, spec string) string { return object("aws/v1beta1", "ProviderConfig", name, spec) }

type printed struct {
	*testing.T
	grants   []permissions.Grant
	warnings []string
}

func load(t *testing.T, path, text string) []manifest.Object {
	t.Helper()
	objects, _, err := manifest.Input{Stdin: strings.NewReader(text)}.Load([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func printFor(t *testing.T, text string, o permissions.Options) printed {
	t.Helper()
	grants, warnings, err := permissions.Of(load(t, "-", text), o)
	if err != nil {
		t.Fatal(err)
	}
	return printed{t, grants, warnings}
}

func (p printed) documents(identity, command string) (texts []string) {
	for _, g := range p.grants {
		for _, d := range g.Documents {
			if g.Identity == identity && g.For == command {
				texts = append(texts, string(d.Text))
			}
		}
	}
	return texts
}

// expect takes lines of "+" or "-", an action, a resource, and perhaps a condition key and its value.
func (p printed) expect(identity, command string, lines ...string) {
	p.Helper()
	documents := p.documents(identity, command)
	for _, line := range lines {
		words := strings.Fields(line)
		check := sim.Check{Action: words[1], Resource: words[2]}
		if len(words) > 3 {
			check.Context = map[string]string{words[3]: words[4]}
		}
		if allowed, err := iam.Allows(documents, check); err != nil || allowed != (words[0] == "+") {
			p.Errorf("to %s as %s, want %s, got %t and %v from %s", command, identity, line, allowed, err, documents)
		}
	}
}

func TestAPolicyFollowsTheFieldsAndNamesOfTheFiles(t *testing.T) {
	plain := printFor(t, cluster("orders", "skipFinalSnapshot: true", ""), permissions.Options{})
	plain.expect("aws", "apply", "+ rds:DeleteDBCluster "+rds+"cluster:orders", "- rds:DeleteDBCluster "+rds+"cluster:orders-2",
		"- rds:DeleteDBCluster arn:aws:rds:eu-west-1:111122223333:cluster:orders", "- rds:CreateDBClusterSnapshot "+rds+"cluster:billing", "- rds:RebootDBInstance "+rds+"db:billing",
		"- iam:PassRole "+iamARN+"role/monitor", "- kms:DescribeKey "+key+"1", "- rds:DescribeDBSubnetGroups "+rds+"subgrp:*")
	plain.expect("aws", "plan", "+ rds:DescribeDBClusters "+rds+"cluster:*", "- rds:AddTagsToResource "+rds+"cluster:orders")

	printFor(t, role("monitor", "")+cluster("orders", "monitoringInterval: 60, monitoringRoleArnRef: {name: monitor}, kmsKeyID: alias/storage, dbSubnetGroupNameRef: {name: elsewhere}", ""),
		permissions.Options{}).expect("aws", "apply",
		"+ iam:PassRole "+iamARN+"role/monitor", "+ iam:PassRole "+iamARN+"role/team/monitor", "- iam:PassRole "+iamARN+"role/admin",
		"+ kms:CreateGrant "+key+"1 kms:resourcealiases alias/storage", "- kms:CreateGrant "+key+"1 kms:resourcealiases alias/other",
		"+ rds:CreateDBCluster "+rds+"subgrp:whatever-it-is-called", "+ rds:CreateDBClusterSnapshot "+rds+"cluster-snapshot:orders-final-abc")
}

func TestAPruneMayTakeTheFinalSnapshotThatTheSpecSkips(t *testing.T) {
	printFor(t, cluster("orders", "skipFinalSnapshot: true", ""), permissions.Options{Prune: true}).expect("aws", "apply",
		"+ rds:DeleteDBCluster "+rds+"cluster-snapshot:orders-final-abc", "+ rds:CreateDBClusterSnapshot "+rds+"cluster-snapshot:orders-final-abc",
		"- rds:CreateDBClusterSnapshot "+rds+"cluster-snapshot:billing-final-abc")
}

func TestManagementPoliciesLeaveOutTheWritesThatTheyForbid(t *testing.T) {
	p := printFor(t, cluster("kept", "", "deletionPolicy: Orphan")+cluster("watched", "", "managementPolicies: [Observe]"), permissions.Options{})
	p.expect("aws", "apply", "+ rds:ModifyDBCluster "+rds+"cluster:kept", "- rds:DeleteDBCluster "+rds+"cluster:kept",
		"- rds:ModifyDBCluster "+rds+"cluster:watched", "- rds:AddTagsToResource "+rds+"cluster:watched")
}

func TestUsersTextStaysTextInAPolicy(t *testing.T) {
	p := printFor(t, cluster("orders", `monitoringInterval: 60, monitoringRoleARN: "`+iamARN+`role/a*?"`, "")+
		object("aws/v1alpha1", "StoreConfig", "default", `type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1, kmsKeyId: "${aws:username}"}`)+
		cluster("stored", "", "publishConnectionDetailsTo: {name: stored}"), permissions.Options{})
	p.expect("aws", "apply", "+ iam:PassRole "+iamARN+"role/a*?", "- iam:PassRole "+iamARN+"role/admin", "- iam:PassRole "+iamARN+"role/a*x", "+ kms:Decrypt "+key+"${aws:username}")
}

func TestAStoreIsOpenedOnlyForTheObjectsEntriesAndRecords(t *testing.T) {
	p := printFor(t, object("aws/v1alpha1", "StoreConfig", "default", "type: SecretsManager, defaultScope: shop/, secretsManager: {region: us-east-1, kmsKeyId: k, providerConfigRef: {name: keeper}}")+
		config("keeper", "credentials: {source: Environment, env: {name: KEYS}}")+cluster("orders", "", "publishConnectionDetailsTo: {name: orders}"), permissions.Options{})
	const keeper = "aws/ProviderConfig/keeper"
	p.expect(keeper, "plan", "+ secretsmanager:GetSecretValue "+secrets+"shop/orders-AbCdEf", "- secretsmanager:GetSecretValue "+secrets+"shop/orders-2-AbCdEf",
		"+ secretsmanager:GetSecretValue "+secrets+"shop/trimtab.dbcluster.orders-abcdefg-AbCdEf",
		"- secretsmanager:GetSecretValue "+secrets+"shop/trimtab.dbcluster.orders-archive-abcdefg-AbCdEf",
		"- secretsmanager:PutSecretValue "+secrets+"shop/orders-AbCdEf", "+ kms:Decrypt "+key+"k", "- kms:GenerateDataKey "+key+"k")
	p.expect(keeper, "apply", "+ kms:GenerateDataKey "+key+"k", "+ secretsmanager:CreateSecret "+secrets+"shop/trimtab.snapshot.orders-final-abc-abcdefg-AbCdEf")
	p.expect("aws", "apply", "- secretsmanager:GetSecretValue "+secrets+"shop/orders-AbCdEf")
}

func TestEachIdentityOfAChainGetsOnlyItsOwnPart(t *testing.T) {
	const hub, team = iamARN + "role/hub", "arn:aws:iam::444455556666:role/team"
	p := printFor(t, config("team", "credentials: {source: InjectedIdentity}, assumeRoleChain: [{roleARN: '"+hub+"'}], assumeRole: {roleARN: '"+team+"', tags: [{key: a, value: b}]}")+
		role("reports", "providerConfigRef: {name: team}, publishProviderConfigTo: {}")+cluster("orders", "", "providerConfigRef: {name: reports}")+
		cluster("other", "", "providerConfigRef: {name: unseen}"), permissions.Options{})
	p.expect("aws", "plan", "+ sts:AssumeRole "+hub, "- sts:TagSession "+hub, "- sts:AssumeRole "+team)
	p.expect(hub, "plan", "+ sts:AssumeRole "+team, "+ sts:TagSession "+team)
	p.expect(team, "apply", "+ iam:CreateRole arn:aws:iam::444455556666:role/reports", "- iam:CreateRole "+iamARN+"role/reports",
		"+ sts:AssumeRole arn:aws:iam::444455556666:role/reports", "- rds:CreateDBCluster "+rds+"cluster:orders")
	p.expect("aws/ProviderConfig/reports", "apply", "+ rds:CreateDBCluster "+rds+"cluster:orders", "- rds:CreateDBCluster "+rds+"cluster:other")
	if len(p.warnings) != 1 || !strings.HasPrefix(p.warnings[0], "ProviderConfig/unseen is not in these files") {
		t.Errorf("got the warnings %q, want one of the missing config", p.warnings)
	}

	circle := config("a", "credentials: {source: ProviderConfig, providerConfigRef: {name: b}}") + config("b", "credentials: {source: ProviderConfig, providerConfigRef: {name: a}}")
	if _, _, err := permissions.Of(load(t, "-", circle), permissions.Options{}); err == nil || !strings.Contains(err.Error(), "builds on itself") {
		t.Errorf("a circle of configs gave %v", err)
	}
}

func TestImpersonationIsGrantedOnTheServiceAccountAlone(t *testing.T) {
	const account = "deployer@shop.iam.gserviceaccount.com"
	p := printFor(t, object("gcp/v1beta1", "ProviderConfig", "default", "credentials: {source: InjectedIdentity}, impersonateServiceAccount: {name: "+account+"}")+
		object("compute.gcp/v1beta1", "GlobalAddress", "front", "forProvider: {}"), permissions.Options{})
	if d := p.grants[0].Documents[0]; d.On != "the service account "+account || !strings.Contains(string(d.Text), `["iam.serviceAccounts.getAccessToken"]`) {
		t.Errorf("the machine's credentials get %s on %s", d.Text, d.On)
	}
	if role := p.documents(account, "apply")[0]; !strings.Contains(role, `"compute.globalAddresses.create"`) || strings.Contains(role, "Internal") {
		t.Errorf("an external address gets %s", role)
	}
}

func TestManyObjectsGetSeveralPoliciesThatIAMTakes(t *testing.T) {
	var text strings.Builder
	var lines []string
	for i := range 40 {
		text.WriteString(cluster(fmt.Sprint("orders-", i), "", ""))
		lines = append(lines, fmt.Sprint("+ rds:DeleteDBCluster ", rds, "cluster:orders-", i))
	}
	p := printFor(t, text.String(), permissions.Options{Prune: true})
	if p.expect("aws", "apply", append(lines, "+ iam:ListRoles *", "- iam:DeleteRole "+iamARN+"role/x")...); len(p.documents("aws", "apply")) < 2 {
		t.Error("the files fit one policy, so nothing was split")
	}
}

func TestTheTeamOfTheExampleHoldsThePrintedPolicy(t *testing.T) {
	objects := load(t, "../../examples/team-account", "")
	grants, _, err := permissions.Of(objects, permissions.Options{})
	policy := objects[slices.IndexFunc(objects, func(o manifest.Object) bool { return o.GetKind() == "Policy" })]
	document, _, _ := unstructured.NestedString(policy.Object, "spec", "forProvider", "document")
	var want, got any
	if err != nil || json.Unmarshal([]byte(printed{grants: grants}.documents("aws/ProviderConfig/payments", "apply")[0]), &want) != nil || json.Unmarshal([]byte(document), &got) != nil {
		t.Fatalf("a policy cannot be read: %v", err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the example's policy is not the printed one (-want +got):\n%s", diff)
	}
}

func TestAccountWideListsArePrintedOnlyWhereTheyPay(t *testing.T) {
	for roles, want := range map[string]bool{"a b": false, "a b c": true} {
		text := ""
		for name := range strings.FieldsSeq(roles) {
			text += role(name, "")
		}
		for _, grant := range printFor(t, text, permissions.Options{}).grants {
			if got := strings.Contains(string(grant.Documents[0].Text), "iam:GetAccountAuthorizationDetails"); got != want {
				t.Errorf("the policy for the roles %s is:\n%s", roles, grant.Documents[0].Text)
			}
		}
	}
}
