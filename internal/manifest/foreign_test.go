package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/takeover/translate"
)

// foreign returns a document of three lines. Its head is as in "rds.aws/v1beta2 Cluster NAME [EXTERNAL-NAME]",
// and more goes into the spec, up to a " | " after which it goes into the status.
func foreign(head, parameters string, more ...string) string {
	words := strings.Fields(head)
	group, version, _ := strings.Cut(words[0], "/")
	if !strings.HasSuffix(group, ".io") {
		group += ".upbound.io"
	}
	metadata := "name: " + words[2] + ", labels: {is: " + words[2] + "}"
	if len(words) > 3 {
		metadata += fmt.Sprintf(", annotations: {crossplane.io/external-name: %q}", words[3])
	}
	spec, status, _ := strings.Cut(strings.Join(more, ""), " | ")
	return fmt.Sprintf("---\n{apiVersion: %s/%s, kind: %s, metadata: {%s},\n spec: {forProvider: {%s}, %s}, status: {atProvider: {%s}}}\n",
		group, version, words[1], metadata, parameters, spec, status)
}

func convertText(text string, options translate.Options) (manifest.Conversion, error) {
	return manifest.Input{Stdin: strings.NewReader(text)}.Convert([]string{"-"}, options)
}

const (
	inOhio       = "region: us-east-2, "
	trustPolicy  = `'{"Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"rds.amazonaws.com"}}]}'`
	readPolicy   = `'{"Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}'`
	readDocument = `{Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]}`
	inSecret     = "{namespace: db, name: master, key: k}"
	ordersShare  = "arn:aws:ram:us-east-2:111122223333:resource-share/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
	projectSetup = "---\n{apiVersion: gcp.upbound.io/v1beta1, kind: ProviderConfig, metadata: {name: default},\n spec: {projectID: shop-prod, credentials: {source: InjectedIdentity}}}\n"
)

var (
	upjetCluster = foreign("rds.aws/v1beta2 Cluster orders", inOhio+"engine: aurora-postgresql")
	upjetTable   = foreign("ec2.aws/v1beta1 RouteTable public rtb-0a", inOhio+"vpcId: vpc-0a")
)

func TestConvert(t *testing.T) {
	for name, c := range map[string]struct {
		input   string
		options translate.Options
		// want has the spec of each object, under "Kind/NAME EXTERNAL-NAME".
		want  map[string]string
		notes []string
	}{
		"a cluster keeps its password, references and policies": {
			input: foreign("rds.aws/v1beta1 Cluster orders", inOhio+`engine: aurora-postgresql, autoGeneratePassword: true, clusterMembers: [a],
				masterPasswordSecretRef: {namespace: db, name: master, key: k}, vpcSecurityGroupIdRefs: [{name: db}], kmsKeyIdSelector: {matchLabels: {is: key}},
				serverlessv2ScalingConfiguration: [{minCapacity: 0.5, maxCapacity: 4}], snapshotIdentifier: last, tags: {team: "no", crossplane-name: orders}`,
				"deletionPolicy: Orphan, providerConfigRef: {name: prod}, writeConnectionSecretToRef: {namespace: db, name: conn}, initProvider: {backupRetentionPeriod: 3}") +
				foreign("rds.aws/v1beta1 ClusterRoleAssociation s3", inOhio+"dbClusterIdentifier: orders, featureName: s3Import, roleArnRef: {name: s3}", "deletionPolicy: Orphan, providerConfigRef: {name: prod}"),
			want: map[string]string{"DBCluster/orders orders": `{forProvider: {region: us-east-2, engine: aurora-postgresql,
				masterUserPasswordSecretRef: {namespace: db, name: master, key: k}, vpcSecurityGroupIDRefs: [{name: db}], kmsKeyIDSelector: {matchLabels: {is: key}},
				serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 4}, restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: last}},
				tags: [{key: team, value: "no"}], associatedRoles: [{featureName: s3Import, roleARNRef: {name: s3}}]},
				deletionPolicy: Orphan, providerConfigRef: {name: prod}, writeConnectionSecretToRef: {namespace: db, name: conn}}`},
			notes: []string{"Secret conn: master_username becomes username", "--cascade=orphan", "initProvider.backupRetentionPeriod: left out"},
		},
		"a new cluster gets initProvider and a password": {
			input: foreign("rds.aws.m/v1beta1 Cluster orders", inOhio+"masterUsername: app, autoGeneratePassword: true, dbSubnetGroupNameRef: {name: db, namespace: default}",
				"initProvider: {engine: aurora-mysql}"),
			options: translate.Options{New: true},
			want:    map[string]string{"DBCluster/orders ": "{forProvider: {region: us-east-2, engine: aurora-mysql, masterUsername: app, autogeneratePassword: true, dbSubnetGroupNameRef: {name: db}}}"},
		},
		"an instance is named by its identifier, and keeps the class that it has": {
			input: foreign("rds.aws/v1beta3 Instance shop db-ABCDEFGHIJKLMNOPQRSTUVWXYZ", inOhio+"engine: postgres, identifierPrefix: shop-, multiAz: true, blueGreenUpdate: {enabled: false}",
				"initProvider: {instanceClass: db.t4g.micro} | identifier: shop-2024, instanceClass: db.m6g.large"),
			want: map[string]string{"DBInstance/shop shop-2024": "{forProvider: {region: us-east-2, engine: postgres, dbInstanceClass: db.m6g.large, multiAZ: true}}"},
		},
		"a reference to what stays behind gives way to its value": {
			input: foreign("rds.aws/v1beta1 SubnetGroup db", inOhio+"description: db, subnetIds: [subnet-0a, subnet-0b], subnetIdRefs: [{name: a}, {name: b}], subnetIdSelector: {}") +
				foreign("rds.aws/v1beta2 Cluster orders", inOhio+"engine: aurora-mysql, dbSubnetGroupName: db, dbSubnetGroupNameRef: {name: db}"),
			want: map[string]string{
				"DBSubnetGroup/db db":     "{forProvider: {region: us-east-2, description: db, subnetIds: [subnet-0a, subnet-0b]}}",
				"DBCluster/orders orders": "{forProvider: {region: us-east-2, engine: aurora-mysql, dbSubnetGroupNameRef: {name: db}}}",
			},
			notes: []string{"subnetIds: kept without its reference"},
		},
		"a value gives way to its reference, unless the two disagree": {
			input: foreign("ec2.aws/v1beta1 Subnet a subnet-0a", inOhio+"cidrBlock: 10.0.0.0/24, vpcId: vpc-0a") +
				foreign("rds.aws/v1beta1 SubnetGroup db", inOhio+"description: db, subnetIds: [subnet-0a, subnet-0b], subnetIdRefs: [{name: a}]") +
				foreign("iam.aws/v1beta1 Role watch", "assumeRolePolicy: "+trustPolicy) +
				foreign("rds.aws/v1beta2 Cluster orders", inOhio+`engine: aurora-mysql, dbSubnetGroupName: other, dbSubnetGroupNameRef: {name: db}, monitoringInterval: 60,
					monitoringRoleArn: 'arn:aws:iam::111122223333:role/watch', monitoringRoleArnRef: {name: watch}`),
			want: map[string]string{
				"Subnet/a subnet-0a":      "{forProvider: {region: us-east-2, cidrBlock: 10.0.0.0/24, vpcId: vpc-0a}}",
				"DBSubnetGroup/db db":     "{forProvider: {region: us-east-2, description: db, subnetIds: [subnet-0b], subnetIdRefs: [{name: a}]}}",
				"Role/watch watch":        "{forProvider: {assumeRolePolicyDocument: " + trustPolicy + "}}",
				"DBCluster/orders orders": "{forProvider: {region: us-east-2, engine: aurora-mysql, dbSubnetGroupName: other, monitoringInterval: 60, monitoringRoleArnRef: {name: watch}}}",
			},
			notes: []string{"dbSubnetGroupName: kept without its reference, which leads to another resource"},
		},
		"a value gives way to a reference to what is new": {
			input:   foreign("ec2.aws/v1beta1 VPC main", inOhio+"cidrBlock: 10.0.0.0/16") + foreign("ec2.aws/v1beta1 InternetGateway out", inOhio+"vpcId: vpc-0a, vpcIdRef: {name: main}"),
			options: translate.Options{New: true},
			want: map[string]string{
				"VPC/main ":            "{forProvider: {region: us-east-2, cidrBlock: 10.0.0.0/16}}",
				"InternetGateway/out ": "{forProvider: {region: us-east-2, vpcIdRef: {name: main}}}",
			},
		},
		"what was late-initialised or selected converts": {
			input: foreign("rds.aws/v1beta2 Cluster orders", inOhio+"engine: aurora-mysql, iamRoles: [b, a], vpcSecurityGroupIds: [sg-0a], vpcSecurityGroupIdSelector: {matchControllerRef: true}",
				"writeConnectionSecretToRef: {namespace: db, name: conn} | iamRoles: [a, b]") +
				foreign("sql.gcp/v1beta2 DatabaseInstance shop", "region: us-east1, instanceType: CLOUD_SQL_INSTANCE, deletionProtection: false, settings: {tier: db-f1-micro}"),
			want: map[string]string{
				"DBCluster/orders orders":    "{forProvider: {region: us-east-2, engine: aurora-mysql, vpcSecurityGroupIDs: [sg-0a]}, writeConnectionSecretToRef: {namespace: db, name: conn}}",
				"CloudSQLInstance/shop shop": "{forProvider: {region: us-east1, instanceType: CLOUD_SQL_INSTANCE, autogeneratePassword: false, settings: {tier: db-f1-micro}}}",
			},
			notes: []string{"iamRoles: left out", "kept without its selector", "the Secret conn gets no password"},
		},
		"a password in initProvider is carried over": {
			input: foreign("rds.aws/v1beta2 Cluster a", inOhio+"engine: aurora-mysql", "initProvider: {autoGeneratePassword: true, masterPasswordSecretRef: "+inSecret+"}") +
				foreign("rds.aws/v1beta3 Instance b", inOhio+"engine: postgres, identifier: b, instanceClass: db.t4g.micro", "initProvider: {passwordSecretRef: "+inSecret+"}") +
				foreign("sql.gcp/v1beta2 DatabaseInstance c", "region: us-east1, deletionProtection: false, settings: {tier: db-f1-micro}", "initProvider: {rootPasswordSecretRef: "+inSecret+"}"),
			want: map[string]string{
				"DBCluster/a a":        "{forProvider: {region: us-east-2, engine: aurora-mysql, masterUserPasswordSecretRef: " + inSecret + "}}",
				"DBInstance/b b":       "{forProvider: {region: us-east-2, engine: postgres, dbInstanceClass: db.t4g.micro, masterUserPasswordSecretRef: " + inSecret + "}}",
				"CloudSQLInstance/c c": "{forProvider: {region: us-east1, settings: {tier: db-f1-micro}, rootPasswordSecretRef: " + inSecret + "}}",
			},
			notes: []string{"initProvider.passwordSecretRef: moved to forProvider", "--cascade=orphan"},
		},
		"a role's policies that have objects get no second one": {
			input: foreign("iam.aws/v1beta1 RolePolicyAttachment a", "roleRef: {name: app}, policyArn: 'arn:aws:iam::aws:policy/A'") +
				foreign("iam.aws/v1beta1 Role app App", "assumeRolePolicy: "+trustPolicy+", inlinePolicy: [{name: read, policy: "+readPolicy+"}], "+
					"managedPolicyArns: ['arn:aws:iam::aws:policy/A', 'arn:aws:iam::aws:policy/B']") +
				foreign("iam.aws/v1beta1 RolePolicy read", "role: App, policy: "+readPolicy),
			want: map[string]string{
				"Role/app App":         "{forProvider: {assumeRolePolicyDocument: " + trustPolicy + "}}",
				"RolePolicy/read read": "{forProvider: {roleName: App, document: " + readDocument + "}}",

				"RolePolicyAttachment/a App/arn:aws:iam::aws:policy/A":     "{forProvider: {roleNameRef: {name: app}, policyArn: 'arn:aws:iam::aws:policy/A'}}",
				"RolePolicyAttachment/app-b App/arn:aws:iam::aws:policy/B": "{forProvider: {roleNameRef: {name: app}, policyArn: 'arn:aws:iam::aws:policy/B'}}",
			},
		},
		"parameters get Terraform's defaults": {
			input: foreign("rds.aws.m/v1beta1 ParameterGroup tuned", inOhio+"family: postgres16, skipDestroy: true, parameter: [{name: jit, value: 'on'}]"),
			want: map[string]string{"DBParameterGroup/tuned tuned": `{managementPolicies: [Observe, Create, Update, LateInitialize], forProvider: {region: us-east-2,
				dbParameterGroupFamily: postgres16, description: Managed by Terraform, parameters: [{parameterName: jit, parameterValue: "on", applyMethod: immediate}]}}`},
		},
		"scaling policies join their target": {
			input: foreign("appautoscaling.aws/v1beta1 Policy cpu", inOhio+`resourceIdRef: {name: readers}, policyType: TargetTrackingScaling,
				targetTrackingScalingPolicyConfiguration: [{targetValue: 60, predefinedMetricSpecification: [{predefinedMetricType: RDSReaderAverageCPUUtilization}]}]`) +
				foreign("appautoscaling.aws/v1beta1 Target readers", inOhio+`resourceId: "cluster:orders", serviceNamespace: rds, minCapacity: 1, maxCapacity: 4`) + upjetCluster,
			want: map[string]string{
				"DBCluster/orders orders":            "{forProvider: {region: us-east-2, engine: aurora-postgresql}}",
				"DBClusterAutoscaler/readers orders": "{forProvider: {region: us-east-2, dbClusterIdentifierRef: {name: orders}, minReaders: 1, maxReaders: 4, targets: [{metric: CPUUtilization, value: 60}]}}",
			},
		},
		"routes and associations join their table": {
			input: upjetTable + foreign("ec2.aws/v1beta2 Route out", inOhio+"routeTableId: rtb-0a, destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-0a, natGatewayIdRef: {name: nat}") +
				foreign("ec2.aws/v1beta1 RouteTableAssociation a", inOhio+"routeTableIdSelector: {matchLabels: {is: public}}, subnetIdRef: {name: a}"),
			want: map[string]string{"RouteTable/public rtb-0a": `{forProvider: {region: us-east-2, vpcId: vpc-0a,
				routes: [{destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-0a}], associations: [{subnetIdRef: {name: a}}]}}`},
			notes: []string{"routes is now an exact list", "associations is now an exact list"},
		},
		"a group that exists declares no rules": {
			input: foreign("ec2.aws/v1beta1 SecurityGroup db sg-0a", inOhio+"name: db") +
				foreign("ec2.aws/v1beta1 SecurityGroupEgressRule db sgr-0a", inOhio+"securityGroupIdRef: {name: db}, ipProtocol: '-1', cidrIpv4: 0.0.0.0/0") +
				foreign("ec2.aws/v1beta1 SecurityGroupRule db sgrule-1", inOhio+"securityGroupIdRef: {name: db}, type: ingress, protocol: '-1', fromPort: 0, toPort: 0, self: true", " | securityGroupRuleId: sgr-0b"),
			options: translate.Options{New: true},
			want: map[string]string{
				"SecurityGroup/db sg-0a":        "{forProvider: {region: us-east-2, groupName: db}}",
				"SecurityGroupRule/db sgr-0a":   "{forProvider: {region: us-east-2, securityGroupIdRef: {name: db}, type: egress, protocol: '-1', cidrBlock: 0.0.0.0/0}}",
				"SecurityGroupRule/db-2 sgr-0b": "{forProvider: {region: us-east-2, securityGroupIdRef: {name: db}, type: ingress, protocol: '-1', sourceSecurityGroupIdRef: {name: db}}}",
			},
		},
		"a new group is closed, and each peer is a rule": {
			input: foreign("ec2.aws/v1beta1 SecurityGroup db", inOhio) +
				foreign("ec2.aws/v1beta1 SecurityGroupRule in", inOhio+"securityGroupIdRef: {name: db}, type: ingress, protocol: all, cidrBlocks: [10.0.0.0/16, 10.1.0.0/16]"),
			options: translate.Options{New: true},
			want: map[string]string{
				"SecurityGroup/db ":          "{forProvider: {region: us-east-2, groupName: db, description: Managed by Terraform, egress: []}}",
				"SecurityGroupRule/in ":      "{forProvider: {region: us-east-2, securityGroupIdRef: {name: db}, type: ingress, protocol: all, cidrBlock: 10.0.0.0/16}}",
				"SecurityGroupRule/in-peer ": "{forProvider: {region: us-east-2, securityGroupIdRef: {name: db}, type: ingress, protocol: all, cidrBlock: 10.1.0.0/16}}",
			},
		},
		"associations join their share": {
			input: foreign("ram.aws/v1beta1 ResourceShare orders "+ordersShare, inOhio+"name: orders") +
				foreign("ram.aws/v1beta1 PrincipalAssociation a", inOhio+"resourceShareArnRef: {name: orders}, principal: '044455556666'") +
				foreign("ram.aws/v1beta1 ResourceAssociation a", inOhio+"resourceShareArn: '"+ordersShare+"', resourceArn: 'arn:aws:rds:us-east-2:111122223333:cluster:orders'"),
			want: map[string]string{"ResourceShare/orders " + ordersShare: `{forProvider: {region: us-east-2, name: orders,
				principals: ["044455556666"], resourceARNs: ["arn:aws:rds:us-east-2:111122223333:cluster:orders"]}}`},
		},
		"IAM's external names take our form": {
			input: foreign("iam.aws/v1beta1 Role app App", "assumeRolePolicy: "+trustPolicy+", inlinePolicy: [{name: Read_S3, policy: "+readPolicy+"}]", "deletionPolicy: Orphan") +
				foreign("iam.aws/v1beta1 Policy read Read", "policy: "+readPolicy, " | arn: 'arn:aws:iam::111122223333:policy/Read'") +
				foreign("iam.aws/v1beta1 RolePolicyAttachment a App-2024", "roleRef: {name: app}, policyArnRef: {name: read}"),
			want: map[string]string{
				"Role/app App":                   "{deletionPolicy: Orphan, forProvider: {assumeRolePolicyDocument: " + trustPolicy + "}}",
				"RolePolicy/app-read-s3 Read_S3": "{deletionPolicy: Orphan, forProvider: {roleNameRef: {name: app}, document: " + readDocument + "}}",

				"Policy/read arn:aws:iam::111122223333:policy/Read":                "{forProvider: {name: Read, document: " + readPolicy + "}}",
				"RolePolicyAttachment/a App/arn:aws:iam::111122223333:policy/Read": "{forProvider: {roleNameRef: {name: app}, policyArnRef: {name: read}}}",
			},
		},
		"a disabled key stays so": {
			input: foreign("kms.aws/v1beta1 Key k 0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f", inOhio+"deletionWindowInDays: 7, tags: {a: b}", " | isEnabled: false") +
				foreign("kms.aws/v1beta1 Alias k alias/orders", inOhio+"targetKeyIdRef: {name: k}"),
			want: map[string]string{
				"Key/k 0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f": "{forProvider: {region: us-east-2, pendingWindowInDays: 7, enabled: false, tags: [{tagKey: a, tagValue: b}]}}",
				"Alias/k orders": "{forProvider: {region: us-east-2, targetKeyIdRef: {name: k}}}",
			},
		},
		"Cloud SQL gets no new password, and keeps its guard": {
			input: projectSetup + foreign("sql.gcp/v1beta1 DatabaseInstance shop", "region: us-east1, project: shop-prod, settings: [{tier: db-f1-micro, ipConfiguration: [{privateNetworkRef: {name: main}}]}]",
				"initProvider: {settings: [{diskSize: 20}]}") +
				foreign("servicenetworking.gcp/v1beta1 Connection main projects%2Fx", "network: projects/shop-prod/global/networks/main, service: servicenetworking.googleapis.com, deletionPolicy: ABANDON, reservedPeeringRangesRefs: [{name: db}]"),
			want: map[string]string{
				"ProviderConfig/default ": "{projectID: shop-prod, credentials: {source: InjectedIdentity}}",
				"CloudSQLInstance/shop shop": `{forProvider: {region: us-east1, autogeneratePassword: false,
					settings: {tier: db-f1-micro, deletionProtectionEnabled: true, ipConfiguration: {privateNetworkRef: {name: main}}}}}`,
				"Connection/main main:servicenetworking.googleapis.com": `{deletionPolicy: Orphan, forProvider: {network: projects/shop-prod/global/networks/main,
					parent: services/servicenetworking.googleapis.com, reservedPeeringRangeRefs: [{name: db}]}}`,
			},
		},
		"configs": {
			input: "{apiVersion: aws.m.upbound.io/v1beta1, kind: ClusterProviderConfig, metadata: {name: pod}, spec: {credentials: {source: IRSA}, skip_region_validation: true}}\n---\n" +
				"{apiVersion: aws.upbound.io/v1beta1, kind: ProviderConfig, metadata: {name: web}, spec: {credentials: {source: WebIdentity, webIdentity: {roleARN: 'arn:aws:iam::111122223333:role/a'}}}}\n---\n" +
				"{apiVersion: aws.upbound.io/v1beta1, kind: ProviderConfigUsage, metadata: {name: x}}",
			want: map[string]string{
				"ClusterProviderConfig/pod ": "{credentials: {source: InjectedIdentity}}",
				"ProviderConfig/web ":        "{credentials: {source: None}, assumeRoleWithWebIdentity: {roleARN: 'arn:aws:iam::111122223333:role/a'}}",
			},
		},
		"outdated groups and fields": {
			input: foreign("identity.aws.crossplane.io/v1alpha1 IAMUser app", "path: /", "reclaimPolicy: Delete") +
				"---\n{apiVersion: identity.aws.crossplane.io/v1alpha3, kind: IAMRole, metadata: {name: app}, spec: {roleName: App, assumeRolePolicyDocument: " + trustPolicy + ", providerRef: {name: aws}}}",
			want: map[string]string{
				"User/app app": "{deletionPolicy: Delete, forProvider: {path: /}}",
				"Role/app App": "{deletionPolicy: Orphan, providerConfigRef: {name: aws}, forProvider: {assumeRolePolicyDocument: " + trustPolicy + "}}",
			},
		},
		"ours pass through, and others can be left out": {
			input:   cluster + "  managementPolicies: [Observe]\n---\n" + secret + foreign("s3.aws/v1beta1 Bucket logs", inOhio) + foreign("appautoscaling.aws/v1beta1 Target table", inOhio+"resourceId: table/a"),
			options: translate.Options{SkipUnserved: true},
			want:    map[string]string{"DBCluster/orders ": "{managementPolicies: [Observe], forProvider: {region: eu-west-1, engine: aurora-postgresql, skipFinalSnapshot: true}}", "Secret/db ": "null"},
			notes:   []string{"Bucket/logs: left out", "Target/table: left out"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			conversion, err := convertText(strings.ReplaceAll(c.input, "\t", " "), c.options)
			if err != nil {
				t.Fatal(err)
			}
			objects, _, err := load(string(conversion.YAML))
			if err != nil {
				t.Fatal(err)
			}
			got, want := map[string]string{}, map[string]string{}
			for _, o := range objects {
				spec, _ := yaml.Marshal(o.Object["spec"])
				got[o.GetKind()+"/"+o.GetName()+" "+o.GetAnnotations()["crossplane.io/external-name"]] = string(spec)
			}
			for key, spec := range c.want {
				asJSON, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(spec, "\t", " ")))
				if err != nil {
					t.Fatal(err)
				}
				sorted, _ := yaml.JSONToYAML(asJSON)
				want[key] = string(sorted)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			for _, note := range c.notes {
				if notes := manifest.Problems(conversion.Notes).Error(); !strings.Contains(notes, note) {
					t.Errorf("no note %q in:\n%s", note, notes)
				}
			}
		})
	}
}

func TestConvertRefuses(t *testing.T) {
	paused := strings.NewReplacer("metadata: {", "metadata: {annotations: {crossplane.io/paused: 'true'}, ").Replace
	route := func(more string) string {
		return foreign("ec2.aws/v1beta2 Route out", inOhio+"routeTableIdRef: {name: public}, destinationCidrBlock: 0.0.0.0/0, "+more)
	}
	for name, c := range map[string]struct {
		input string
		want  []string
	}{
		"each field that has no counterpart": {
			foreign("rds.aws/v1beta2 Cluster a", inOhio+"engine: aurora-mysql,\n caCertificateIdentifier: x,\n scalingConfiguration: {fast: true}") + foreign("kms.aws/v1beta1 Key k id", inOhio+"rotationPeriodInDays: 90"),
			[]string{"<stdin>:4: Cluster/a: spec.forProvider.caCertificateIdentifier: Trimtab has no such field", ":5: Cluster/a: spec.forProvider.scalingConfiguration.fast", ":8: Key/k: spec.forProvider.rotationPeriodInDays"},
		},
		"a result that is not valid":     {foreign("rds.aws/v1beta2 Cluster a", inOhio+"engine: aurora-mysql,\n port: many"), []string{":4: DBCluster/a: spec.forProvider.port: expected a number"}},
		"a VPC without its id":           {foreign("ec2.aws/v1beta1 VPC main", inOhio+"cidrBlock: 10.0.0.0/16"), []string{"id (vpc-...) is unknown", "--new"}},
		"an instance with no identifier": {foreign("rds.aws/v1beta3 Instance a db-ABCDEFGHIJKLMNOPQRSTUVWXYZ", inOhio), []string{"identifier is unknown"}},
		"a policy without its ARN":       {foreign("iam.aws/v1beta1 Policy read Read", "policy: "+readPolicy), []string{"ARN (arn:...) is unknown"}},
		"rules whose ids are unknown":    {foreign("ec2.aws/v1beta1 SecurityGroupRule a sgrule-1", inOhio+"cidrBlocks: [10.0.0.0/16, 10.1.0.0/16]"), []string{"one rule for each of these peers"}},
		"a part without its host":        {route("gatewayId: igw-0a"), []string{"routes of its RouteTable, which is not in the input"}},
		"a reference that we lack":       {upjetTable + route("natGatewayIdRef: {name: nat}"), []string{"natGatewayIdRef: Trimtab has no reference here: give natGatewayId"}},
		"a route that would be deleted": {
			foreign("ec2.aws/v1beta1 RouteTable public rtb-0a", inOhio, " | route: [{cidrBlock: 0.0.0.0/0}, {cidrBlock: 10.9.0.0/16}]") + route("gatewayId: igw-0a"),
			[]string{"the route to 10.9.0.0/16 has no Route"},
		},
		"a part of a table that only observes": {
			foreign("ec2.aws/v1beta1 RouteTable public rtb-0a", inOhio, "managementPolicies: [Observe]") + route("gatewayId: igw-0a"), []string{"whose policies allow [Observe], while"},
		},
		"a part that only observes": {
			foreign("ram.aws/v1beta1 ResourceShare orders "+ordersShare, inOhio+"name: orders") +
				foreign("ram.aws/v1beta1 PrincipalAssociation a", inOhio+"resourceShareArnRef: {name: orders}, principal: '044455556666'", "managementPolicies: [Observe]"),
			[]string{"PrincipalAssociation/a: spec: becomes part of ResourceShare/orders", "its own allow [Observe]:"},
		},
		"a part that outlives its object": {
			upjetTable + strings.Replace(route("gatewayId: igw-0a"), "spec: {", "spec: {deletionPolicy: Orphan, ", 1), []string{"Route/out", "its own allow [Observe, Create, Update]:"},
		},
		"a paused part":               {upjetTable + paused(route("gatewayId: igw-0a")), []string{"Route/out", "only one of the two is paused"}},
		"a paused host":               {paused(foreign("ec2.aws/v1beta1 RouteTable public", inOhio, " | id: rtb-0a")) + route("gatewayId: igw-0a"), []string{"only one of the two is paused"}},
		"a role yet to come":          {foreign("rds.aws/v1beta2 Cluster a", inOhio+"engine: aurora-mysql, iamRoles: [a, b]", " | iamRoles: [a]"), []string{"iamRoles: Trimtab needs each role's feature"}},
		"another namespace":           {foreign("kms.aws.m/v1beta1 Alias a", inOhio+"targetKeyIdRef: {name: k, namespace: keys}"), []string{"targetKeyIdRef.namespace"}},
		"another project":             {projectSetup + foreign("compute.gcp/v1beta1 Network main", "project: other"), []string{"default has shop-prod"}},
		"a project without a config":  {foreign("compute.gcp/v1beta1 Network main", "project: other"), []string{"config default, which is not in the input"}},
		"a kind that we do not serve": {foreign("s3.aws/v1beta1 Bucket logs", inOhio), []string{"Bucket/logs", "keep the object with its provider"}},
		"no spec":                     {"{apiVersion: rds.aws.upbound.io/v1beta1, kind: Cluster}", []string{"forProvider"}},
		"an alias in itself":          {"&a {apiVersion: rds.aws.upbound.io/v1beta1, kind: Cluster, spec: *a}", []string{"an alias contains itself"}},
		"no objects":                  {"---\n# nothing\n", []string{"holds no objects"}},
		"broken YAML":                 {upjetCluster + "---\na: [", []string{"not valid YAML"}},
	} {
		conversion, err := convertText(c.input, translate.Options{})
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) || len(conversion.YAML) > 0 {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}

func TestConvertReadsFilesAsTheyAreSaved(t *testing.T) {
	const clean = "apiVersion: rds.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata:\n  name: orders\nspec:\n  forProvider:\n    region: us-east-2\n    engine: aurora-postgresql\n    engineVersion: \"15.10\"\n"
	asJSON, _ := yaml.YAMLToJSON([]byte(clean))
	fromServer := strings.Replace(clean, "  name: orders\n", "  name: orders\n  uid: a\n  managedFields: [{manager: a}]\n  finalizers: [finalizer.managedresource.crossplane.io]\n"+
		"  annotations: {crossplane.io/external-create-pending: '2024-01-01T00:00:00Z'}\n", 1) + "status: {conditions: []}\n"
	want, err := convertText(clean, translate.Options{})
	if err != nil || !strings.Contains(string(want.YAML), `engineVersion: "15.10"`) {
		t.Fatalf("got %s, %v", want.YAML, err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents": "---\n# a comment\n---\n" + clean + "---\n",
		"JSON":            string(asJSON),
		"a List in JSON":  `{"apiVersion": "v1", "items": [` + string(asJSON) + `], "kind": "List"}`,
		"a List in YAML":  "apiVersion: v1\nitems:\n- " + strings.ReplaceAll(fromServer, "\n", "\n  ") + "\nkind: List\n",
		"a merge":         strings.Replace(clean, "region: us-east-2", "<<: {region: us-east-2}", 1),
		"converted":       string(want.YAML),
	} {
		if got, err := convertText(text, translate.Options{}); err != nil || string(got.YAML) != string(want.YAML) {
			t.Errorf("%s: got %v and\n%s", name, err, got.YAML)
		}
	}
}

func TestValidatePointsToConvert(t *testing.T) {
	for head, want := range map[string]string{
		"rds.aws/v1beta2 Cluster a":                    "`trimtab convert` turns it into the kind DBCluster of rds.aws.crossplane.io/v1alpha1",
		"sql.gcp.m/v1beta1 DatabaseInstance a":         "CloudSQLInstance of database.gcp.m.crossplane.io/v1beta1",
		"ec2.aws/v1beta2 Route a":                      "into the routes of its RouteTable",
		"identity.aws.crossplane.io/v1beta1 IAMRole a": "the kind Role of iam.aws.crossplane.io/v1beta1",
		"ec2.aws.crossplane.io/v1alpha4 RouteTable a":  "or let `trimtab convert`",
		"sql.gcp/v1beta1 Database a":                   "it has no counterpart",
	} {
		if _, _, err := load(foreign(head, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", head, err, want)
		}
	}
}
