package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// foreignKind is the CRD of a kind that another provider serves.
func foreignKind(service, kind string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s.aws.crossplane.io}
spec:
  group: %[2]s.aws.crossplane.io
  scope: Cluster
  names: {kind: %[3]s, plural: %[1]ss}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`, strings.ToLower(kind), service, kind)
}

func foreignObject(service, kind, name, id string) string {
	return fmt.Sprintf("---\napiVersion: %s.aws.crossplane.io/v1beta1\nkind: %s\n"+
		"metadata: {name: %s, labels: {app: shop}, annotations: {crossplane.io/external-name: %s}}\n", service, kind, name, id)
}

func TestAuroraReferencesReachAnotherProvidersKinds(t *testing.T) {
	const group = "DBSubnetGroup/private"
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"), withPrivatePlane)
	e.Apply(rdsObject("DBSubnetGroup", "private", "description: x, subnetIdRefs: [{name: a}, {name: b}]") +
		rdsObject("DBCluster", "grouped", postgresFields+", vpcSecurityGroupIDSelector: {matchLabels: {app: shop}}"))
	e.Says(group, common.OutlookWaiting, "Subnet", "not installed", "give the id in subnetIds")
	e.Says("DBCluster/grouped", common.OutlookWaiting, "SecurityGroup", "give the id in vpcSecurityGroupIDs")

	e.Apply(foreignKind("ec2", "Subnet") + foreignKind("ec2", "SecurityGroup"))
	objects := foreignObject("ec2", "Subnet", "a", "subnet-a") + foreignObject("ec2", "Subnet", "b", "subnet-b") +
		foreignObject("ec2", "SecurityGroup", "db", "sg-db")
	e.Eventually("the kinds to be served", func() bool { return e.TryApply(objects) == nil })
	e.Settled(group, "DBCluster/grouped")

	groups, err := e.rdsAPI().DescribeDBSubnetGroups(e.ctx, nil)
	must(t, err)
	subnet, firewall := groups.DBSubnetGroups[0].Subnets[1], e.dbCluster("grouped").VpcSecurityGroups[0]
	if *subnet.SubnetIdentifier != "subnet-b" || *firewall.VpcSecurityGroupId != "sg-db" {
		t.Errorf("the cloud was given %s and %s", *subnet.SubnetIdentifier, *firewall.VpcSecurityGroupId)
	}
}
