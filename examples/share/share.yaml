# One account shares an Aurora cluster, and another accepts it and can clone it.
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: ledger
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: ledger_admin
    autogeneratePassword: true
    # A new cluster is encrypted by default, with a key of RDS's that cannot be
    # shared, so the other account could not clone it. For real data, drop this
    # line and give a kmsKeyID whose policy lets that account use it.
    storageEncrypted: false
    # Fit for a trial. Without it, deleting the cluster leaves a final snapshot.
    skipFinalSnapshot: true
  writeConnectionSecretToRef:
    namespace: default
    name: ledger-database
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata:
  name: ledger-for-audit
spec:
  forProvider:
    region: us-east-1
    name: ledger-for-audit
    allowExternalPrincipals: true
    # A made-up account: put in your own, here and below, before using real AWS.
    principals:
      - "444455556666"
    resourceRefs:
      - kind: DBCluster
        name: ledger
---
# The receiving account, reached by a role there.
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata:
  name: audit
spec:
  credentials:
    source: InjectedIdentity
  assumeRole:
    roleARN: arn:aws:iam::444455556666:role/OrganizationAccountAccessRole
---
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShareAccepter
metadata:
  name: ledger-for-audit
spec:
  forProvider:
    region: us-east-1
    resourceShareARNRef:
      name: ledger-for-audit
  providerConfigRef:
    name: audit
