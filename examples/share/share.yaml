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
    kmsKeyIDRef:
      name: ledger
    # Fit for a trial. Without it, deleting the cluster leaves a final snapshot.
    skipFinalSnapshot: true
  writeConnectionSecretToRef:
    namespace: default
    name: ledger-database
---
# Another account cannot clone a cluster under RDS's default key.
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: Key
metadata:
  name: ledger
spec:
  forProvider:
    region: us-east-1
    # For real AWS, put in your own account and then the one that may clone.
    policy: |
      {"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::123456789012:root"}, "Action": "kms:*", "Resource": "*"},
        {"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::444455556666:root"}, "Resource": "*",
         "Action": ["kms:CreateGrant", "kms:DescribeKey", "kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"],
         "Condition": {"StringEquals": {"kms:ViaService": "rds.us-east-1.amazonaws.com"}}}
      ]}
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
