# Made with the team's new key, in the same apply. One delete removes it first,
# and then the identity.
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: payments
spec:
  providerConfigRef:
    name: payments
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: payments_admin
    autogeneratePassword: true
    # Fit for a trial. Without it, deleting the cluster leaves a final snapshot.
    skipFinalSnapshot: true
  writeConnectionSecretToRef:
    namespace: default
    name: payments-database
