package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

const (
	readOnly  = "arn:aws:iam::aws:policy/ReadOnlyAccess"
	shareARN  = "arn:aws:ram:us-east-1:111122223333:resource-share/a"
	statement = `'{"Statement": [{"Effect": "Allow"}]}'`
)

// smallest holds a valid forProvider of each kind.
var smallest = map[string]string{
	"DBCluster":               "region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true",
	"DBInstance":              "region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifier: orders",
	"RDSInstance":             "region: us-east-1, engine: mysql, dbInstanceClass: db.m6g.large, masterUsername: app, allocatedStorage: 20",
	"DBSubnetGroup":           "region: us-east-1, description: a, subnetIdSelector: {matchLabels: {a: b}}",
	"DBClusterParameterGroup": "region: us-east-1, description: a, dbParameterGroupFamily: aurora-postgresql16",
	"DBParameterGroup":        "region: us-east-1, description: a, dbParameterGroupFamily: aurora-postgresql16",
	"DBClusterSnapshot":       "region: us-east-1, dbClusterIdentifier: orders",
	"GlobalCluster":           "region: us-east-1, engine: aurora-postgresql",
	"DBClusterAutoscaler":     "region: us-east-1, dbClusterIdentifier: orders, minReaders: 1, maxReaders: 2",
	"Role":                    "assumeRolePolicyDocument: " + statement,
	"User":                    "path: /",
	"Policy":                  "name: reader, document: " + statement,
	"Key":                     "region: us-east-1",
	"Alias":                   "region: us-east-1, targetKeyIdRef: {name: a}",
	"RolePolicy":              "roleName: app, document: {Statement: {Effect: Allow}}",
	"AccessKey":               "userName: app",
	"RolePolicyAttachment":    "roleName: app, policyArn: '" + readOnly + "'",
	"UserPolicyAttachment":    "userNameRef: {name: app}, policyArnRef: {name: reader}",
	"ResourceShare":           "region: us-east-1, name: orders",
	"ResourceShareAccepter":   "region: us-east-1, resourceShareARN: '" + shareARN + "'",
	"VPC":                     "region: us-east-1, cidrBlock: 10.0.0.0/16",
	"Subnet":                  "region: us-east-1, vpcIdRef: {name: a}, cidrBlock: 10.0.0.0/24",
	"InternetGateway":         "region: us-east-1, vpcIdRef: {name: a}",
	"RouteTable":              "region: us-east-1, vpcIdRef: {name: a}",
	"SecurityGroup":           "region: us-east-1, vpcIdRef: {name: a}, groupName: db, description: a",
	"SecurityGroupRule":       "region: us-east-1, securityGroupIdRef: {name: a}, type: ingress, protocol: tcp, fromPort: 1, toPort: 1, cidrBlock: 10.0.0.0/8",
	"Subnetwork":              "region: us-east1, network: main, ipCidrRange: 10.0.0.0/24",
	"CloudSQLInstance":        "region: us-east1, databaseVersion: POSTGRES_17, settings: {tier: db-custom-1-3840}",
	"Network":                 "mtu: 1460",
	"GlobalAddress":           "ipVersion: IPV4",
	"Connection":              "parent: services/servicenetworking.googleapis.com, network: main, reservedPeeringRanges: [a]",
}

// object is a manifest of a kind, with more of each of its parts.
type object struct{ kind, name, namespace, id, fields, spec string }

func (o object) String() string {
	var apiVersion string
	for _, k := range catalog.InClouds() {
		if gvk := k.Info().GVK(o.namespace != ""); gvk.Kind == o.kind {
			apiVersion = gvk.GroupVersion().String()
		}
	}
	metadata := "name: " + o.name
	if o.namespace != "" {
		metadata += ", namespace: " + o.namespace
	}
	if o.id != "" {
		metadata += ", annotations: {crossplane.io/external-name: '" + o.id + "'}"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {forProvider: {<<: {%s}, %s}, %s}\n", apiVersion, o.kind, metadata, smallest[o.kind], o.fields, o.spec)
}

func validate(objects ...object) (warnings manifest.Problems, err error) {
	var text strings.Builder
	for _, o := range objects {
		text.WriteString(o.String())
	}
	_, warnings, err = manifest.Input{Stdin: strings.NewReader(text.String())}.Validate([]string{"-"})
	return warnings, err
}

func TestTwoObjectsForOneResourceAreRefusedForEveryKind(t *testing.T) {
	t.Parallel()
	const key, kmsKey = "AKIAIOSFODNN7EXAMPLE", "1234abcd-12ab-34cd-56ef-1234567890ab"
	twins := map[string][2]object{
		"Policy":                {{}, {fields: "name: READER, path: /team/"}},
		"Key":                   {{id: kmsKey}, {id: "arn:aws:kms:us-east-1:111122223333:key/" + kmsKey}},
		"RolePolicy":            {{}, {id: "APP:a"}},
		"AccessKey":             {{id: key}, {id: key}},
		"RolePolicyAttachment":  {{}, {id: "from-provider-aws", fields: "roleName: APP"}},
		"UserPolicyAttachment":  {},
		"DBClusterAutoscaler":   {{}, {fields: "dbClusterIdentifier: ORDERS"}},
		"ResourceShare":         {},
		"ResourceShareAccepter": {{}, {id: shareARN}},
		"VPC":                   {{id: "vpc-0123456789abcdef0"}, {id: "vpc-0123456789abcdef0"}},
		"Subnet":                {},
		"InternetGateway":       {},
		"RouteTable":            {{id: "rtb-0123456789abcdef0"}, {id: "rtb-0123456789abcdef0"}},
		"SecurityGroup":         {{}, {fields: "groupName: DB"}},
		"SecurityGroupRule":     {{}, {fields: `protocol: "6"`}},
		"Subnetwork":            {{}, {id: "a"}},
		"CloudSQLInstance":      {{}, {id: "a"}},
		"Network":               {{}, {id: "a"}},
		"GlobalAddress":         {{}, {id: "a"}},
		"Connection":            {{}, {fields: "network: projects/shop/global/networks/main"}},
	}
	for _, k := range catalog.InClouds() {
		kind := k.Info().Cluster.Kind
		pair, special := twins[kind]
		if !special {
			pair[1].id = "A"
		}
		a, b := pair[0], pair[1]
		a.kind, a.name, b.kind, b.name = kind, "a", kind, "b"
		if _, err := validate(a, b); err == nil || !strings.Contains(err.Error(), "would also be managed by "+kind+"/a (<stdin>:2)") {
			t.Errorf("%s: got %v", kind, err)
		}
		for _, spec := range []string{"providerConfigRef: {name: other}", "managementPolicies: [Observe]"} {
			b.spec = spec
			if _, err := validate(a, b); err != nil {
				t.Errorf("%s with %s: got %v", kind, spec, err)
			}
		}
	}
}

func TestOneNameInTwoNamespacesOrScopesIsOneResource(t *testing.T) {
	t.Parallel()
	if _, err := validate(object{kind: "User", name: "app", namespace: "a"}, object{kind: "User", name: "app", namespace: "b"}); err == nil {
		t.Error("two namespaces have one user")
	}
	warnings, err := validate(object{kind: "User", name: "app"}, object{kind: "User", name: "app", namespace: "b"})
	if err != nil || !strings.Contains(warnings.Error(), "if both configs lead to one account") {
		t.Errorf("two scopes gave %v and %v", err, warnings)
	}
	if _, err := validate(object{kind: "DBCluster", name: "a"}, object{kind: "DBCluster", name: "b", id: "a", fields: "region: eu-west-1"}); err != nil {
		t.Errorf("two regions gave %v", err)
	}
}

func TestTwoObjectsCannotShareWhatTheyWrite(t *testing.T) {
	t.Parallel()
	const toSecret, toStore = "writeConnectionSecretToRef: {namespace: shop, name: db}", "publishConnectionDetailsTo: {name: db}"
	const toConfig = "publishProviderConfigTo: {name: app}"
	for want, pair := range map[string][2]object{
		"Secret/shop/db would also be written":            {{kind: "DBCluster", spec: toSecret}, {kind: "User", namespace: "shop", spec: "writeConnectionSecretToRef: {name: db}"}},
		"db in StoreConfig/default would also be written": {{kind: "DBCluster", spec: toStore}, {kind: "AccessKey", spec: toStore}},
		"ProviderConfig/app would also be written":        {{kind: "Role", spec: toConfig}, {kind: "AccessKey", spec: toConfig + ", " + toSecret}},
		`the final snapshot "last" would also be taken`:   {{kind: "DBCluster", fields: "finalDBSnapshotIdentifier: last"}, {kind: "DBCluster", fields: "finalDBSnapshotIdentifier: Last"}},
		"": {{kind: "Role", spec: toConfig}, {kind: "DBCluster", spec: toConfig + ", " + toSecret}},
	} {
		pair[0].name, pair[1].name = "a", "b"
		if _, err := validate(pair[:]...); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEntriesThatTheServiceTakesForTheSameAreRefused(t *testing.T) {
	t.Parallel()
	const role, rds = "arn:aws:iam::111122223333:role/", "arn:aws:rds:us-east-1:111122223333:cluster:"
	const parameter = "{parameterValue: UTC, applyMethod: immediate, parameterName: "
	for _, c := range []struct{ kind, list, a, same, other string }{
		{"DBCluster", "tags", "{key: a}", "{key: a, value: b}", "{key: A}"},
		{"User", "tags", "{key: team}", "{key: Team}", "{key: b}"},
		{"Role", "tags", "{key: team}", "{key: TEAM}", "{key: b}"},
		{"DBClusterParameterGroup", "parameters", parameter + "timezone}", parameter + "TimeZone}", parameter + "b}"},
		{"DBParameterGroup", "parameters", parameter + "timezone}", parameter + "TimeZone}", parameter + "b}"},
		{"DBCluster", "associatedRoles", "{roleARN: '" + role + "a'}", "{roleARN: '" + role + "team/A'}", "{roleARN: '" + role + "b'}"},
		{"DBCluster", "associatedRoles", "{roleARN: a, featureName: Lambda}", "{roleARN: b, featureName: Lambda}", "{roleARN: b, featureName: s3Import}"},
		{"DBCluster", "vpcSecurityGroupIDs", "sg-1", "sg-1", "sg-2"},
		{"DBCluster", "availabilityZones", "us-east-1a", "us-east-1a", "us-east-1b"},
		{"DBCluster", "enableCloudwatchLogsExports", "postgresql", "postgresql", "instance"},
		{"DBSubnetGroup", "subnetIds", "subnet-1", "subnet-1", "subnet-2"},
		{"ResourceShare", "principals", "'444455556666'", "'444455556666'", "'777788889999'"},
		{"ResourceShare", "principals", "'" + role + "a'", "'" + role + "team/A'", "'" + role + "b'"},
		{"ResourceShare", "resourceARNs", "'" + rds + "orders'", "'" + rds + "Orders'", "'" + rds + "b'"},
		{"Connection", "reservedPeeringRanges", "a", "a", "b"},
	} {
		_, err := validate(object{kind: c.kind, name: "a", fields: fmt.Sprintf("%s: [%s, %s]", c.list, c.a, c.same)})
		if err == nil || !strings.Contains(err.Error(), c.list+" holds") {
			t.Errorf("%s %s: %s and %s gave %v", c.kind, c.list, c.a, c.same, err)
		}
		if _, err := validate(object{kind: c.kind, name: "a", fields: fmt.Sprintf("%s: [%s, %s]", c.list, c.a, c.other)}); err != nil {
			t.Errorf("%s %s: %s and %s gave %v", c.kind, c.list, c.a, c.other, err)
		}
	}
}

func TestIDThatTheKindCanNeverHaveIsRefused(t *testing.T) {
	t.Parallel()
	ids := map[string]string{
		"Policy":                "arn:aws:iam::111122223333:role/reader",
		"AccessKey":             "my-key",
		"RolePolicyAttachment":  "team/app/" + readOnly,
		"UserPolicyAttachment":  "app/arn:aws:s3:::bucket",
		"Connection":            "Main:servicenetworking.googleapis.com",
		"ResourceShareAccepter": strings.Replace(shareARN, "us-east-1", "eu-west-1", 1),
	}
	for _, k := range catalog.InClouds() {
		o := object{kind: k.Info().Cluster.Kind, name: "a", id: "arn:aws:rds:us-east-1:111122223333:cluster:a"}
		if id, special := ids[o.kind]; special {
			o.id = id
		}
		if _, err := validate(o); err == nil {
			t.Errorf("%s took the id %q", o.kind, o.id)
		}
	}
}

func TestWhatCouldNotBeMadeOrDeletedIsRefused(t *testing.T) {
	t.Parallel()
	for want, o := range map[string]object{
		"RDS does not reserve": {kind: "DBSubnetGroup", name: "default"},
		"cannot name a":        {kind: "DBParameterGroup", name: "default.mine"},
		"only AWS makes":       {kind: "Role", name: "a", fields: "path: /aws-service-role/a/"},
		"prefix is reserved":   {kind: "User", name: "a", fields: "tags: [{key: Trimtab.io/object}]"},
		"has 64 characters":    {kind: "DBCluster", name: "a", fields: "finalDBSnapshotIdentifier: " + strings.Repeat("a", 64)},
		"with a letter first":  {kind: "DBCluster", name: "a", fields: "finalDBSnapshotIdentifier: 2026-final"},
	} {
		if _, err := validate(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
