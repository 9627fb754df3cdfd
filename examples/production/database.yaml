apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    description: Private subnets of the orders database
    subnetIdRefs: [{name: shop-data-a}, {name: shop-data-b}]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBClusterParameterGroup
metadata:
  name: orders-16
spec:
  forProvider:
    region: us-east-1
    description: Settings of the orders cluster
    dbParameterGroupFamily: aurora-postgresql16
    parameters:
      - {parameterName: rds.force_ssl, parameterValue: "1", applyMethod: immediate}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    engineVersion: "16"
    databaseName: orders
    masterUsername: app
    autogeneratePassword: true
    dbSubnetGroupNameRef: {name: orders}
    vpcSecurityGroupIDRefs: [{name: orders-db}]
    dbClusterParameterGroupNameRef: {name: orders-16}
    storageEncrypted: true
    kmsKeyIDRef: {name: orders}
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 8}
    backupRetentionPeriod: 14
    # Set this to true once the database holds data.
    deletionProtection: false
  writeConnectionSecretToRef: {name: orders-db, namespace: default}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata:
  name: orders-a
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbClusterIdentifierRef: {name: orders}
    dbInstanceClass: db.serverless
    availabilityZone: us-east-1a
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata:
  name: orders-b
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbClusterIdentifierRef: {name: orders}
    dbInstanceClass: db.serverless
    availabilityZone: us-east-1b
