package e2e

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/importer"
)

func TestImportByTagGivesManifestsThatReferToEachOther(t *testing.T) {
	e := newEnv(t, withKinds("DBSubnetGroup", "DBCluster", "DBInstance", "ResourceShare", "Role", "RolePolicyAttachment", "Network", "GlobalAddress", "Connection"))
	const tag = ", tags: [{key: team, value: shop}]"
	attachment := func(role string) string {
		return iamObject("RolePolicyAttachment", role+"-rights", "roleNameRef: {name: "+role+"}, policyArn: '"+awsPolicies+"ReadOnlyAccess'")
	}
	e.Settled(e.Apply(rdsObject("DBSubnetGroup", "private", "description: a, subnetIds: [subnet-a, subnet-b]"+tag) +
		rdsObject("DBCluster", "orders", postgresFields+", dbSubnetGroupNameRef: {name: private}"+tag) + rdsObject("DBCluster", "other", postgresFields+", tags: [{key: team, value: data}]") +
		rdsObject("DBInstance", "orders-a", memberOfOrders+tag) + shareManifest("clones", "resourceRefs: [{kind: DBCluster, name: orders}]"+tag) +
		iamObject("Role", "deploy", trusting(shareOutsider)+tag) + attachment("deploy") + iamObject("Role", "untagged", trusting(shareOutsider)) + attachment("untagged") +
		googleNetwork + googleAddress("range", "addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, networkRef: {name: main}, labels: {team: shop}") +
		googleConnection("sql", "networkRef: {name: main}, reservedPeeringRangeRefs: [{name: range}]"))...)

	found := e.Import(importer.Options{Kinds: catalog.InClouds(), Region: "us-east-1", Tags: map[string]*string{"team": new("shop")}})
	var refs []string
	for _, o := range found.Objects {
		refs = append(refs, refOf(o))
	}
	want := []string{
		"Connection/sql", "DBCluster/orders", "DBInstance/orders-a", "DBSubnetGroup/private", "GlobalAddress/range", "Network/main",
		"ResourceShare/clones", "Role/deploy", "RolePolicyAttachment/deploy-rights",
	}
	if !slices.Equal(refs, want) {
		t.Errorf("imported %v, want %v", refs, want)
	}
	text, err := yaml.Marshal(found.Objects)
	must(t, err)
	for _, part := range []string{"dbClusterIdentifierRef:", "resourceRefs:", "roleNameRef:", "networkRef:", "reservedPeeringRangeRefs:", "assumeRolePolicyDocument: |"} {
		if !strings.Contains(string(text), part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
	if strings.Count(string(text), "- Observe\n") != len(want) || strings.Contains(string(text), "trimtab.io/") || strings.Contains(string(text), "status") {
		t.Errorf("want manifests that only observe, with no mark or status:\n%s", text)
	}
	if n := strings.Count(string(text), "dbSubnetGroupNameRef:"); n != 1 {
		t.Errorf("%d objects refer to the subnet group, want only the cluster", n)
	}
	elsewhere := e.withNoState()
	elsewhere.Installation = "another"
	e.PlanIsEmpty("after an import", found.Objects, elsewhere)
}
