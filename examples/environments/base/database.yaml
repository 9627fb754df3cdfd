apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    description: Private subnets of the orders database
    # A reference follows the overlay's prefix, which a selector would not.
    subnetIdRefs: [{name: data-a}, {name: data-b}]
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
    masterUsername: orders_admin
    autogeneratePassword: true
    dbSubnetGroupNameRef: {name: orders}
    vpcSecurityGroupIDRefs: [{name: orders}]
    storageEncrypted: true
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 4}
    backupRetentionPeriod: 7
  writeConnectionSecretToRef: {namespace: default, name: orders-database}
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
