# One becomes the writer and the other a reader. A lower promotionTier would choose the writer.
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
    dbParameterGroupNameRef: {name: orders-member-15}
    applyImmediately: true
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
    dbParameterGroupNameRef: {name: orders-member-15}
    applyImmediately: true
