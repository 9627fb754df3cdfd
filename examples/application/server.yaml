# The server publishes the PostgreSQL ProviderConfig shop, with which the objects of the other files sign in.
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: administrator
    autogeneratePassword: true
  writeConnectionSecretToRef: {namespace: shop, name: administrator}
  publishProviderConfigTo: {name: shop}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata:
  name: shop-a
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    dbClusterIdentifierRef: {name: shop}
    dbInstanceClass: db.r6g.large
