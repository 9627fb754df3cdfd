apiVersion: database.aws.m.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    region: us-east-1
    description: Private subnets
    subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
    tags: [{key: team, value: shop}]
---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBClusterParameterGroup
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    region: us-east-1
    description: Settings
    dbParameterGroupFamily: aurora-postgresql16
    parameters: [{parameterName: rds.force_ssl, parameterValue: "1", applyMethod: immediate}]
---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBParameterGroup
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    region: us-east-1
    description: Settings
    dbParameterGroupFamily: aurora-postgresql16
    parameters: [{parameterName: log_min_duration_statement, parameterValue: "500", applyMethod: immediate}]
---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: shop, namespace: shop}
spec:
  writeConnectionSecretToRef: {name: shop-dbcluster}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    masterUsername: app
    autogeneratePassword: true
    databaseName: shop
    storageEncrypted: false
    backupRetentionPeriod: 7
    dbSubnetGroupNameRef: {name: shop}
    dbClusterParameterGroupNameRef: {name: shop}
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 4}
    tags: [{key: team, value: shop}]
---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBInstance
metadata: {name: shop-a, namespace: shop}
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbInstanceClass: db.serverless
    dbClusterIdentifierRef: {name: shop}
    dbParameterGroupNameRef: {name: shop}
    publiclyAccessible: false
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: Policy
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    name: shop
    document: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "rds:*", "Resource": "*"}]}'
    tags: [{key: team, value: shop}]
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: Role
metadata: {name: shop, namespace: shop}
spec:
  managementPolicies: [Observe, Create, Update, LateInitialize]
  forProvider:
    assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}'
    tags: [{key: team, value: shop}]
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: RolePolicyAttachment
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    roleNameRef: {name: shop}
    policyArnRef: {name: shop}
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: User
metadata: {name: shop-deployer, namespace: shop}
spec:
  forProvider:
    path: /teams/
    tags: [{key: team, value: shop}]
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: UserPolicyAttachment
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    userNameRef: {name: shop-deployer}
    policyArnRef: {name: shop}
---
apiVersion: iam.aws.m.crossplane.io/v1beta1
kind: AccessKey
metadata: {name: shop-deployer, namespace: shop}
spec:
  writeConnectionSecretToRef: {name: shop-deployer-accesskey}
  publishProviderConfigTo: {}
  forProvider:
    userNameRef: {name: shop-deployer}
---
apiVersion: ram.aws.m.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    region: us-east-1
    name: shop
    allowExternalPrincipals: true
    principals: ["444455556666"]
    resourceRefs: [{kind: DBCluster, name: shop}]
    tags: [{key: team, value: shop}]
---
apiVersion: aws.m.crossplane.io/v1beta1
kind: ClusterProviderConfig
metadata: {name: audit}
spec:
  credentials: {source: InjectedIdentity}
  assumeRole: {roleARN: "arn:aws:iam::444455556666:role/OrganizationAccountAccessRole"}
---
apiVersion: ram.aws.m.crossplane.io/v1alpha1
kind: ResourceShareAccepter
metadata: {name: shop, namespace: shop}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: audit}
  forProvider:
    region: us-east-1
    resourceShareARNRef: {name: shop}
---
apiVersion: compute.gcp.m.crossplane.io/v1beta1
kind: Network
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    autoCreateSubnetworks: false
    routingConfig: {routingMode: REGIONAL}
---
apiVersion: compute.gcp.m.crossplane.io/v1beta1
kind: GlobalAddress
metadata: {name: shop, namespace: shop}
spec:
  writeConnectionSecretToRef: {name: shop-globaladdress}
  forProvider:
    addressType: INTERNAL
    purpose: VPC_PEERING
    prefixLength: 16
    networkRef: {name: shop}
    labels: {team: shop}
---
apiVersion: servicenetworking.gcp.m.crossplane.io/v1beta1
kind: Connection
metadata: {name: shop, namespace: shop}
spec:
  forProvider:
    parent: services/servicenetworking.googleapis.com
    networkRef: {name: shop}
    reservedPeeringRangeRefs: [{name: shop}]
