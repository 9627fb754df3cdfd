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
    kmsKeyIDRef:
      name: orders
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
---
# The account in share.yaml could not clone a cluster under RDS's default key.
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: Key
metadata:
  name: orders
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
