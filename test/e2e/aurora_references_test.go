package e2e

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// natGateways is the CRD of a kind that only another provider serves.
const natGateways = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: natgateways.ec2.aws.crossplane.io}
spec:
  group: ec2.aws.crossplane.io
  scope: Cluster
  names: {kind: NATGateway, plural: natgateways}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

// servedByAnother stores an object as the controller of another provider leaves it.
func (e *env) servedByAnother(apiVersion, kind, name, id string) {
	ref := e.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {app: shop}, annotations: {crossplane.io/external-name: %s}},"+
		" spec: {forProvider: {region: us-east-1}}}", apiVersion, kind, name, id))[0]
	mg := e.Get(ref)
	mg.SetConditions(xpv2.Available())
	must(e.t, e.client.Status().Update(e.ctx, mg))
}

func TestAuroraReferencesReachAnotherProvidersKinds(t *testing.T) {
	const group, network = "DBSubnetGroup/private", "ec2.aws.crossplane.io/v1beta1"
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"), withPrivatePlane)
	e.Apply(rdsObject("DBSubnetGroup", "private", "description: x, subnetIdRefs: [{name: a}, {name: b}]") +
		rdsObject("DBCluster", "db", postgresFields+", kmsKeyIDRef: {name: db}, vpcSecurityGroupIDSelector: {matchLabels: {app: shop}}"))
	e.Says(group, common.OutlookWaiting, "Subnet/a", "does not exist")

	e.servedByAnother(network, "Subnet", "a", "subnet-a")
	e.servedByAnother(network, "Subnet", "b", "subnet-b")
	e.servedByAnother(network, "SecurityGroup", "db", "sg-db")
	e.servedByAnother("kms.aws.crossplane.io/v1alpha1", "Key", "db", "abcd-1234")
	e.Settled(group, "DBCluster/db")

	groups, err := e.rdsAPI().DescribeDBSubnetGroups(e.ctx, nil)
	must(t, err)
	subnet, firewall, key := groups.DBSubnetGroups[0].Subnets[1], e.dbCluster("db").VpcSecurityGroups[0], e.dbCluster("db").KmsKeyId
	if *subnet.SubnetIdentifier != "subnet-b" || *firewall.VpcSecurityGroupId != "sg-db" || !strings.HasSuffix(*key, ":key/abcd-1234") {
		t.Errorf("the cloud was given %s, %s and %s", *subnet.SubnetIdentifier, *firewall.VpcSecurityGroupId, *key)
	}
}

func TestAReferenceToAKindThatTrimtabLacksWaitsForItsCRD(t *testing.T) {
	e := newEnv(t, withKinds("RouteTable"), withPrivatePlane)
	table := e.Apply(`{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: RouteTable, metadata: {name: out}, spec: {forProvider: {region: us-east-1,
  vpcId: vpc-0123456789abcdef0, routes: [{destinationCidrBlock: 0.0.0.0/0, natGatewayIdRef: {name: out}}]}}}`)[0]
	e.Says(table, common.OutlookWaiting, "NATGateway", "not installed", "give the id in routes[out].natGatewayId")
	e.Apply(natGateways)
	const id = "nat-0123456789abcdef0"
	gateway := "{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: NATGateway, metadata: {name: out, annotations: {crossplane.io/external-name: " + id + "}}}"
	e.Eventually("the kind to be served", func() bool { return e.TryApply(gateway) == nil })
	e.Eventually("the gateway's id", func() bool {
		return e.Get(table).GetStatus().Trimtab.Resolved["routes[out].natGatewayId"].Value == id
	}, table)
}
