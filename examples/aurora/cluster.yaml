apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    # A major version alone gets a release that RDS still offers.
    engineVersion: "15"
    databaseName: orders
    masterUsername: app
    autogeneratePassword: true
    dbSubnetGroupNameRef: {name: orders}
    dbClusterParameterGroupNameRef: {name: orders-cluster-15}
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 4}
    storageEncrypted: true
    backupRetentionPeriod: 7
    preferredBackupWindow: 02:00-03:00
    preferredMaintenanceWindow: sun:05:00-sun:06:00
    applyImmediately: true
    tags:
      - {key: team, value: shop}
  writeConnectionSecretToRef: {name: orders-db, namespace: default}
