# Only production has a second member. It names the cluster as the base does.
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
