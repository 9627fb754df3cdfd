package cli_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
)

const anyoneTrusts = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"rds.amazonaws.com"}}]}`

// upjetEstate is as kubectl prints it, with each resolved value beside its reference.
const upjetEstate = `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: master, namespace: default}, stringData: {password: swordfish}}
- apiVersion: rds.aws.upbound.io/v1beta2
  kind: Cluster
  metadata: {name: orders, finalizers: [finalizer.managedresource.crossplane.io]}
  spec:
    forProvider:
      region: us-east-1
      engine: aurora-postgresql
      masterUsername: app
      autoGeneratePassword: true
      masterPasswordSecretRef: {namespace: default, name: master, key: password}
      tags: {crossplane-name: orders}
    initProvider: {backupRetentionPeriod: 30}
    writeConnectionSecretToRef: {namespace: default, name: orders}
- apiVersion: ec2.aws.upbound.io/v1beta1
  kind: VPC
  metadata: {name: main, annotations: {crossplane.io/external-name: %[1]s}}
  spec: {forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16}}
- apiVersion: ec2.aws.upbound.io/v1beta1
  kind: SecurityGroup
  metadata: {name: db, annotations: {crossplane.io/external-name: %[2]s}}
  spec: {forProvider: {region: us-east-1, name: db, description: db, vpcId: %[1]s, vpcIdRef: {name: main}, vpcIdSelector: {matchLabels: {a: b}}}}
- apiVersion: ec2.aws.upbound.io/v1beta1
  kind: RouteTable
  metadata: {name: public, annotations: {crossplane.io/external-name: %[3]s}}
  spec: {forProvider: {region: us-east-1, vpcIdRef: {name: main}}}
- apiVersion: ec2.aws.upbound.io/v1beta1
  kind: RouteTableAssociation
  metadata: {name: a}
  spec: {forProvider: {region: us-east-1, routeTableId: %[3]s, subnetId: %[4]s}}
- apiVersion: iam.aws.upbound.io/v1beta1
  kind: Role
  metadata: {name: monitor}
  spec: {forProvider: {assumeRolePolicy: '` + anyoneTrusts + `'}}
- apiVersion: iam.aws.upbound.io/v1beta1
  kind: RolePolicyAttachment
  metadata: {name: monitor, annotations: {crossplane.io/external-name: monitor-2024}}
  spec: {forProvider: {roleRef: {name: monitor}, policyArn: "%[5]s"}}
`

func TestConvertedManifestsAdoptWithNoCloudWrite(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	ctx := t.Context()
	config := aws.Config{Region: "us-east-1", BaseEndpoint: new(endpoint(u)), Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
	network, identity := ec2.NewFromConfig(config), iam.NewFromConfig(config)
	_, err := rds.NewFromConfig(config).CreateDBCluster(ctx, &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("orders"), Engine: new("aurora-postgresql"), MasterUsername: new("app"), MasterUserPassword: new("swordfish"),
	})
	must(t, err)
	vpc, err := network.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})
	must(t, err)
	group, err := network.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: vpc.Vpc.VpcId, GroupName: new("db"), Description: new("db")})
	must(t, err)
	table, err := network.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: vpc.Vpc.VpcId})
	must(t, err)
	subnet, err := network.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc.Vpc.VpcId, CidrBlock: new("10.0.1.0/24")})
	must(t, err)
	_, err = network.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: table.RouteTable.RouteTableId, SubnetId: subnet.Subnet.SubnetId})
	must(t, err)
	_, err = identity.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("monitor"), AssumeRolePolicyDocument: new(anyoneTrusts)})
	must(t, err)
	policy := "arn:aws:iam::aws:policy/service-role/AmazonRDSEnhancedMonitoringRole"
	_, err = identity.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: new("monitor"), PolicyArn: &policy})
	must(t, err)

	old := u.Write("upjet.yaml", fmt.Sprintf(upjetEstate, *vpc.Vpc.VpcId, *group.GroupId, *table.RouteTable.RouteTableId, *subnet.Subnet.SubnetId, policy))
	u.Run("plan", "-f", old).Exits(1).Prints("`trimtab convert` turns it into the kind DBCluster")
	converted := u.OK("convert", "-f", old).Prints("keys change in the Secret orders", "Converted 7 objects")
	ours := u.Write("ours.yaml", converted.Stdout)
	u.OK("validate", "-f", ours)

	written := cloud.Stats().Writes
	u.OK("apply", "-f", ours)
	if got := details(t, u, "dbcluster", "orders")["password"]; got != "swordfish" || cloud.Stats().Writes != written {
		t.Errorf("published %q, after %d writes", got, cloud.Stats().Writes-written)
	}
}
