apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  writeConnectionSecretToRef: {namespace: shop, name: orders}
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: app
    autogeneratePassword: true
    applyImmediately: true
    backupRetentionPeriod: 9
