apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata: {name: orders}
spec:
  forProvider:
    region: us-east-1
    description: Private subnets
    subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
    tags: [{key: team, value: orders}]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBClusterParameterGroup
metadata: {name: orders}
spec:
  forProvider:
    region: us-east-1
    description: Settings
    dbParameterGroupFamily: aurora-postgresql16
    parameters: [{parameterName: rds.force_ssl, parameterValue: "1", applyMethod: immediate}]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBParameterGroup
metadata: {name: orders}
spec:
  forProvider:
    region: us-east-1
    description: Settings
    dbParameterGroupFamily: aurora-postgresql16
    parameters: [{parameterName: log_min_duration_statement, parameterValue: "500", applyMethod: immediate}]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: orders, annotations: {trimtab.io/password-revision: "2"}}
spec:
  writeConnectionSecretToRef: {name: orders-dbcluster, namespace: default}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    masterUsername: app
    autogeneratePassword: true
    databaseName: orders
    storageEncrypted: false
    backupRetentionPeriod: 7
    dbSubnetGroupNameRef: {name: orders}
    dbClusterParameterGroupNameRef: {name: orders}
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 4}
    tags: [{key: team, value: orders}]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata: {name: orders-a}
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbInstanceClass: db.serverless
    dbClusterIdentifierRef: {name: orders}
    dbParameterGroupNameRef: {name: orders}
    publiclyAccessible: true
---
apiVersion: v1
kind: Secret
metadata: {name: supplied, namespace: default}
stringData: {password: only-for-the-sandbox}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: supplied}
spec:
  writeConnectionSecretToRef: {name: supplied-dbcluster, namespace: default}
  deletionPolicy: Orphan
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    masterUsername: app
    masterUserPasswordSecretRef: {namespace: default, name: supplied, key: password}
---
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: default}
spec:
  type: SecretsManager
  defaultScope: databases
  secretsManager: {region: us-east-1}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: stored}
spec:
  publishConnectionDetailsTo: {name: stored}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    masterUsername: app
    autogeneratePassword: true
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: restored}
spec:
  writeConnectionSecretToRef: {name: restored-dbcluster, namespace: default}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    autogeneratePassword: true
    restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: orders, restoreType: copy-on-write}}
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Policy
metadata: {name: orders}
spec:
  forProvider:
    name: orders
    document: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "rds:*", "Resource": "*"}]}'
    tags: [{key: team, value: orders}]
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Role
metadata: {name: orders}
spec:
  forProvider:
    assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}'
    tags: [{key: team, value: orders}]
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: RolePolicyAttachment
metadata: {name: orders}
spec:
  forProvider:
    roleNameRef: {name: orders}
    policyArnRef: {name: orders}
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: User
metadata: {name: orders-deployer}
spec:
  forProvider:
    path: /teams/
    tags: [{key: team, value: orders}]
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: UserPolicyAttachment
metadata: {name: orders}
spec:
  forProvider:
    userNameRef: {name: orders-deployer}
    policyArnRef: {name: orders}
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: AccessKey
metadata: {name: orders-deployer}
spec:
  writeConnectionSecretToRef: {name: orders-deployer-accesskey, namespace: default}
  publishProviderConfigTo: {}
  forProvider:
    userNameRef: {name: orders-deployer}
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {name: orders}
spec:
  forProvider:
    region: us-east-1
    name: orders
    allowExternalPrincipals: true
    principals: ["444455556666"]
    resourceRefs: [{kind: DBCluster, name: orders}]
    tags: [{key: team, value: orders}]
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: audit}
spec:
  credentials: {source: InjectedIdentity}
  assumeRole: {roleARN: "arn:aws:iam::444455556666:role/OrganizationAccountAccessRole"}
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShareAccepter
metadata: {name: orders}
spec:
  providerConfigRef: {name: audit}
  forProvider:
    region: us-east-1
    resourceShareARNRef: {name: orders}
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Network
metadata: {name: orders}
spec:
  forProvider:
    autoCreateSubnetworks: false
    routingConfig: {routingMode: REGIONAL}
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: GlobalAddress
metadata: {name: orders}
spec:
  writeConnectionSecretToRef: {name: orders-globaladdress, namespace: default}
  forProvider:
    addressType: INTERNAL
    purpose: VPC_PEERING
    prefixLength: 16
    networkRef: {name: orders}
    labels: {team: orders}
---
apiVersion: servicenetworking.gcp.crossplane.io/v1beta1
kind: Connection
metadata: {name: orders}
spec:
  forProvider:
    parent: services/servicenetworking.googleapis.com
    networkRef: {name: orders}
    reservedPeeringRangeRefs: [{name: orders}]
