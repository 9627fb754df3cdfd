apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    serverlessV2ScalingConfiguration: {minCapacity: 2, maxCapacity: 32}
    backupRetentionPeriod: 30
    deletionProtection: true
