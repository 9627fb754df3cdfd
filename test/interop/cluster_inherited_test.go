//go:build interop && linux

package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

// This file builds a cloud and a cluster as provider-aws and provider-gcp leave them.

const (
	inheritedPassword = "generated-by-provider-aws"
	inheritedGroup    = "sg-0123456789abcdef0"

	rdsVersion     = "rds.aws.crossplane.io/v1alpha1"
	iamVersion     = "iam.aws.crossplane.io/v1beta1"
	computeVersion = "compute.gcp.crossplane.io/v1beta1"
)

// unservedCRD has two of the old provider's other kinds: one that Trimtab serves only if asked, and one that it never does. It takes their owner.
const unservedCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: securitygroups.ec2.aws.crossplane.io, %[1]s}
spec:
  group: ec2.aws.crossplane.io
  scope: Cluster
  names: {kind: SecurityGroup, plural: securitygroups}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buckets.s3.aws.crossplane.io, %[1]s}
spec:
  group: s3.aws.crossplane.io
  scope: Cluster
  names: {kind: Bucket, plural: buckets}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: s3.aws.crossplane.io/v1beta1, kind: Bucket, metadata: {name: old}}
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata: {name: old, annotations: {crossplane.io/external-name: ` + inheritedGroup + `}}
status: {conditions: [{type: Ready, status: "True", reason: Available, lastTransitionTime: "2026-01-01T00:00:00Z"}]}
`

// onRequest reports whether the chart installs a CRD only with allLegacyKinds.
func onRequest(crd *extv1.CustomResourceDefinition) bool {
	return catalog.InServer(crd.Spec.Group) || catalog.OnRequest(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind})
}

// inheritCRDs installs the cluster-scoped CRDs without Trimtab's rules, as another
// manager. It returns their owner, which stands for the package's revision, and a
// CRD that Trimtab does not have.
func (e inCluster) inheritCRDs() (revision, unserved cluster.Object) {
	revision = e.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: old-revision}")[0]
	for _, crd := range crds.All() {
		if !strings.HasSuffix(crd.Name, ".m.crossplane.io") && !onRequest(crd) {
			crd = crd.DeepCopy()
			crd.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(revision, revision.GroupVersionKind())}
			fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
			dropRules(fields)
			if strings.HasSuffix(crd.Name, "gcp.crossplane.io") {
				delete(fields.Properties["spec"].Properties, "managementPolicies") // provider-gcp predates them.
			}
			text, err := json.Marshal(crd)
			e.must(err)
			e.Apply(e.t, string(text))
		}
	}
	return revision, e.apply(unservedCRD, controlledBy(revision))[0]
}

func dropRules(props *extv1.JSONSchemaProps) {
	props.XValidations = nil
	for name, property := range props.Properties {
		dropRules(&property)
		props.Properties[name] = property
	}
}

// inherit makes an object as the old provider left it, with its usage. With no
// external name, its create is half finished.
func (e inCluster) inherit(apiVersion, kind, name, externalName, spec string) cluster.Object {
	e.t.Helper()
	now := time.Now().UTC().Format(time.RFC3339)
	annotations := fmt.Sprintf("crossplane.io/external-create-pending: %q", now)
	if externalName != "" {
		annotations += fmt.Sprintf(", crossplane.io/external-create-succeeded: %q, crossplane.io/external-name: %q", now, externalName)
	}
	o := e.apply(`
apiVersion: %s
kind: %s
metadata: {name: %s, finalizers: [finalizer.managedresource.crossplane.io], annotations: {%s}}
spec: {%s}
`, apiVersion, kind, name, annotations, spec)[0]
	status := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Available","lastTransitionTime":%[1]q},
		{"type":"Synced","status":"True","reason":"ReconcileSuccess","lastTransitionTime":%[1]q}]}}`, now)
	e.must(e.Client.Status().Patch(e.t.Context(), o, client.RawPatch(types.MergePatchType, []byte(status))))
	_, configGroup, _ := strings.Cut(o.GroupVersionKind().Group, ".")
	e.apply(`
apiVersion: %s/v1beta1
kind: ProviderConfigUsage
metadata: {name: %s, labels: {crossplane.io/provider-config: default}, %s}
providerConfigRef: {name: default}
resourceRef: {apiVersion: %s, kind: %s, name: %s}
`, configGroup, o.GetUID(), controlledBy(o), apiVersion, kind, name)
	return o
}

func controlledBy(o cluster.Object) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true, blockOwnerDeletion: true}]",
		o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID())
}

// inheritSecret gives an object its connection Secret, inherited/NAME.
func (e inCluster) inheritSecret(o cluster.Object, data string) {
	e.Patch(e.t, o, `{"spec":{"writeConnectionSecretToRef":{"namespace":"inherited","name":"`+o.GetName()+`"}}}`)
	e.apply(`
apiVersion: v1
kind: Secret
metadata: {namespace: inherited, name: %s, %s}
type: connection.crossplane.io/v1alpha1
stringData: {%s}
`, o.GetName(), controlledBy(o), data)
}

func (e inCluster) awsConfig() sdk.Config {
	return sdk.Config{Region: "us-east-1", BaseEndpoint: &e.cloudURL, Credentials: credentials.NewStaticCredentialsProvider("old", "old", "")}
}

// inheritAurora returns a cluster, then its member and its groups.
func (e inCluster) inheritAurora() []cluster.Object {
	const family = "aurora-postgresql16"
	api, ctx, old := rds.NewFromConfig(e.awsConfig()), e.t.Context(), new("old")
	tags := []rdstypes.Tag{{Key: new("crossplane-name"), Value: old}}
	_, err := api.CreateDBSubnetGroup(ctx, &rds.CreateDBSubnetGroupInput{
		DBSubnetGroupName: old, DBSubnetGroupDescription: old, SubnetIds: []string{"subnet-0a", "subnet-0b", "subnet-0c"},
	})
	e.must(err)
	_, err = api.CreateDBClusterParameterGroup(ctx, &rds.CreateDBClusterParameterGroupInput{DBClusterParameterGroupName: old, DBParameterGroupFamily: new(family), Description: old})
	e.must(err)
	_, err = api.CreateDBParameterGroup(ctx, &rds.CreateDBParameterGroupInput{DBParameterGroupName: old, DBParameterGroupFamily: new(family), Description: old})
	e.must(err)
	_, err = api.CreateDBCluster(ctx, &rds.CreateDBClusterInput{
		DBClusterIdentifier: old, Engine: new("aurora-postgresql"), EngineVersion: new("16"), MasterUsername: new("app"), MasterUserPassword: new(inheritedPassword),
		DBSubnetGroupName: old, DBClusterParameterGroupName: old, VpcSecurityGroupIds: []string{inheritedGroup}, Tags: tags,
	})
	e.must(err)
	_, err = api.CreateDBInstance(ctx, &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("old-1"), DBClusterIdentifier: old, Engine: new("aurora-postgresql"), DBInstanceClass: new("db.r6g.large"), DBParameterGroupName: old,
	})
	e.must(err)
	var member rdstypes.DBInstance
	cluster.Eventually(e.t, func() error {
		member, _ = e.cloud.RDS.Instance("old-1")
		return cluster.Unless(sdk.ToString(member.DBInstanceStatus) == "available", "the member is not available")
	})
	db, _ := e.cloud.RDS.Cluster("old")

	const group = "forProvider: {region: us-east-1, description: old, dbParameterGroupFamily: " + family + "}"
	objects := []cluster.Object{
		e.inherit(rdsVersion, "DBCluster", "old", "old", fmt.Sprintf(`forProvider: {region: us-east-1, engine: aurora-postgresql, engineVersion: "16",
  masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true, tags: [{key: crossplane-name, value: old}],
  dbSubnetGroupName: old, dbSubnetGroupNameRef: {name: old}, dbClusterParameterGroupName: old, dbClusterParameterGroupNameRef: {name: old},
  vpcSecurityGroupIDs: [%s], vpcSecurityGroupIDRefs: [{name: old}]}`, inheritedGroup)),
		e.inherit(rdsVersion, "DBInstance", "old-1", "old-1", fmt.Sprintf(`forProvider: {region: us-east-1, engine: aurora-postgresql,
  dbInstanceClass: db.r6g.large, dbClusterIdentifier: old, dbClusterIdentifierRef: {name: old}, dbParameterGroupName: old,
  autoMinorVersionUpgrade: %t, availabilityZone: %s, caCertificateIdentifier: %s, enablePerformanceInsights: false, licenseModel: %s, masterUsername: app,
  storageThroughput: 0, multiAZ: false, preferredMaintenanceWindow: %q, promotionTier: %d, publiclyAccessible: false, port: %d, dbSubnetGroupName: old}`,
			*member.AutoMinorVersionUpgrade, *member.AvailabilityZone, *member.CACertificateIdentifier, *member.LicenseModel,
			*member.PreferredMaintenanceWindow, *member.PromotionTier, *member.Endpoint.Port)),
		e.inherit(rdsVersion, "DBClusterParameterGroup", "old", "old", group),
		e.inherit(rdsVersion, "DBParameterGroup", "old", "old", group),
		e.inherit("database.aws.crossplane.io/v1beta1", "DBSubnetGroup", "old", "old",
			"forProvider: {region: us-east-1, description: old, subnetIds: [subnet-0a, subnet-0b, subnet-0c]}"),
	}
	e.inheritSecret(objects[0], fmt.Sprintf(`password: %s, username: app, endpoint: %s, readerEndpoint: %s, port: "%d"`,
		inheritedPassword, *db.Endpoint, *db.ReaderEndpoint, *db.Port))
	e.inheritSecret(objects[1], fmt.Sprintf(`password: "", username: app, endpoint: %s, port: "%d"`, *member.Endpoint.Address, *member.Endpoint.Port))
	e.apply(`
apiVersion: v1
kind: Secret
metadata: {namespace: %s, name: dbcluster.%s}
stringData: {dbMasterUserPassword: %s}
`, cluster.Namespace, objects[0].GetUID(), inheritedPassword)
	return objects
}

func (e inCluster) inheritIdentities() []cluster.Object {
	const (
		trust  = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"rds.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
		rights = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"rds:Describe*","Resource":"*"}]}`
	)
	api, ctx, old := iam.NewFromConfig(e.awsConfig()), e.t.Context(), new("old")
	role, err := api.CreateRole(ctx, &iam.CreateRoleInput{RoleName: old, AssumeRolePolicyDocument: new(trust)})
	e.must(err)
	_, err = api.CreateUser(ctx, &iam.CreateUserInput{UserName: old})
	e.must(err)
	policy, err := api.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: old, PolicyDocument: new(rights)})
	e.must(err)
	arn := *policy.Policy.Arn
	_, err = api.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: old, PolicyArn: &arn})
	e.must(err)
	_, err = api.AttachUserPolicy(ctx, &iam.AttachUserPolicyInput{UserName: old, PolicyArn: &arn})
	e.must(err)
	key, err := api.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: old})
	e.must(err)

	const ofUser = "userName: old, userNameRef: {name: old}"
	ofPolicy := fmt.Sprintf("policyArn: %q, policyArnRef: {name: old}", arn)
	objects := []cluster.Object{
		e.inherit(iamVersion, "Role", "old-role", "old", fmt.Sprintf("forProvider: {assumeRolePolicyDocument: %q, maxSessionDuration: 3600, path: /}", trust)),
		e.inherit(iamVersion, "AccessKey", "old-key", *key.AccessKey.AccessKeyId, "forProvider: {accessKeyStatus: Active, "+ofUser+"}"),
		e.inherit(iamVersion, "User", "old", "old", "forProvider: {path: /}"),
		e.inherit(iamVersion, "Policy", "old", arn, fmt.Sprintf("forProvider: {name: old, document: %q}", rights)),
		e.inherit(iamVersion, "RolePolicyAttachment", "to-role", "to-role", "forProvider: {roleName: old, roleNameRef: {name: old-role}, "+ofPolicy+"}"),
		e.inherit(iamVersion, "UserPolicyAttachment", "to-user", "to-user", "forProvider: {"+ofUser+", "+ofPolicy+"}"),
	}
	e.inheritSecret(objects[0], fmt.Sprintf("arn: %q", *role.Role.Arn))
	e.inheritSecret(objects[1], fmt.Sprintf("username: %s, password: %q", *key.AccessKey.AccessKeyId, *key.AccessKey.SecretAccessKey))
	return objects
}

// inheritShare makes a share with these principals, and an object that declares only the first.
func (e inCluster) inheritShare(name string, finished bool, principals ...string) cluster.Object {
	out, err := ram.NewFromConfig(e.awsConfig()).CreateResourceShare(e.t.Context(), &ram.CreateResourceShareInput{Name: &name, Principals: principals})
	e.must(err)
	arn := ""
	if finished {
		arn = *out.ResourceShare.ResourceShareArn
	}
	return e.inherit("ram.aws.crossplane.io/v1alpha1", "ResourceShare", name, arn,
		fmt.Sprintf("forProvider: {region: us-east-1, name: %s, principals: [%q]}", name, principals[0]))
}

// postToGoogle tries until what the resource builds on is ready.
func (e inCluster) postToGoogle(path, body string) {
	e.t.Helper()
	cluster.Eventually(e.t, func() error {
		request, err := http.NewRequestWithContext(e.t.Context(), http.MethodPost, e.cloudURL+path, strings.NewReader(body))
		e.must(err)
		response, err := http.DefaultClient.Do(request)
		e.must(err)
		e.must(response.Body.Close())
		return cluster.Unless(response.StatusCode == http.StatusOK, "POST %s: %s", path, response.Status)
	})
}

func (e inCluster) inheritPrivateAccess() []cluster.Object {
	const global, network = "/compute/v1/projects/" + googleProject + "/global", "projects/" + googleProject + "/global/networks/old"
	e.postToGoogle(global+"/networks", `{"name":"old","autoCreateSubnetworks":false}`)
	e.postToGoogle(global+"/addresses", `{"name":"old","addressType":"INTERNAL","purpose":"VPC_PEERING","address":"10.20.0.0","prefixLength":16,"network":"`+network+`"}`)
	objects := []cluster.Object{
		e.inherit(computeVersion, "Network", "old", "old", "forProvider: {autoCreateSubnetworks: false, routingConfig: {routingMode: REGIONAL}}"),
		e.inherit(computeVersion, "GlobalAddress", "old", "old",
			"forProvider: {addressType: INTERNAL, purpose: VPC_PEERING, address: 10.20.0.0, prefixLength: 16, network: "+network+", networkRef: {name: old}}"),
		e.inherit("servicenetworking.gcp.crossplane.io/v1beta1", "Connection", "old", "old", `forProvider: {parent: services/servicenetworking.googleapis.com,
  network: `+network+", networkRef: {name: old}, reservedPeeringRanges: [old], reservedPeeringRangeRefs: [{name: old}]}"),
	}
	byNumber := "projects/" + google.ProjectNumber(googleProject) + "/global/networks/old"
	e.postToGoogle("/v1/services/servicenetworking.googleapis.com/connections", `{"network":"`+byNumber+`","reservedPeeringRanges":["old"]}`)
	cluster.Eventually(e.t, func() error {
		held, err := e.cloud.Google.Inventory(googleProject)
		return cluster.Unless(len(held.Connections) == 1, "the connection was not made (%v)", err)
	})
	return objects
}
