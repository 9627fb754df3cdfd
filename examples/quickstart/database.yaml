# An Aurora cluster with a generated password. Read its endpoint and password with:
#   trimtab connection dbcluster orders
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    databaseName: orders
    masterUsername: orders_admin
    autogeneratePassword: true
    # share.yaml lets another account clone this cluster, which it could not do
    # under the default key of RDS. For real data, drop this line and give a
    # kmsKeyID whose policy lets that account use it.
    storageEncrypted: false
    backupRetentionPeriod: 7
    applyImmediately: true
    # Fit for a trial. Without it, deleting the cluster leaves a final snapshot.
    skipFinalSnapshot: true
    tags:
      - key: team
        value: payments
  writeConnectionSecretToRef:
    namespace: default
    name: orders-database
