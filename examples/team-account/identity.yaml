# Your own credentials make a user for the team, with only the rights it needs.
apiVersion: iam.aws.crossplane.io/v1beta1
kind: User
metadata:
  name: payments-deployer
spec:
  forProvider:
    path: /teams/
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Policy
metadata:
  name: payments-databases
spec:
  forProvider:
    name: payments-databases
    # As printed by:
    #   trimtab permissions -f examples/team-account --identity aws/ProviderConfig/payments --for apply
    document: |
      {
        "Version": "2012-10-17",
        "Statement": [
          {
            "Effect": "Allow",
            "Action": ["iam:CreateServiceLinkedRole"],
            "Resource": ["arn:aws:iam::*:role/aws-service-role/rds.amazonaws.com/AWSServiceRoleForRDS"]
          },
          {
            "Effect": "Allow",
            "Action": ["rds:AddTagsToResource", "rds:CreateDBClusterSnapshot"],
            "Resource": ["arn:aws:rds:us-east-1:*:cluster-snapshot:payments-*", "arn:aws:rds:us-east-1:*:cluster:payments"]
          },
          {
            "Effect": "Allow",
            "Action": ["rds:CreateDBCluster"],
            "Resource": [
              "arn:aws:rds:us-east-1:*:cluster-pg:default.*",
              "arn:aws:rds:us-east-1:*:cluster:payments",
              "arn:aws:rds:us-east-1:*:og:default:*",
              "arn:aws:rds:us-east-1:*:subgrp:default"
            ]
          },
          {
            "Effect": "Allow",
            "Action": ["rds:DeleteDBCluster", "rds:ModifyDBCluster", "rds:PromoteReadReplicaDBCluster", "rds:RemoveTagsFromResource"],
            "Resource": ["arn:aws:rds:us-east-1:*:cluster:payments"]
          },
          {
            "Effect": "Allow",
            "Action": ["rds:DescribeDBClusterSnapshots"],
            "Resource": ["arn:aws:rds:us-east-1:*:cluster-snapshot:*", "arn:aws:rds:us-east-1:*:cluster:payments"]
          },
          {"Effect": "Allow", "Action": ["rds:DescribeDBClusters"], "Resource": ["arn:aws:rds:*:*:cluster:*"]},
          {"Effect": "Allow", "Action": ["rds:DescribeDBEngineVersions", "rds:DescribeEvents", "rds:DescribeSourceRegions"], "Resource": ["*"]},
          {"Effect": "Allow", "Action": ["rds:DescribeDBInstances"], "Resource": ["arn:aws:rds:us-east-1:*:db:*"]},
          {"Effect": "Allow", "Action": ["rds:DescribeGlobalClusters"], "Resource": ["arn:aws:rds::*:global-cluster:*"]},
          {
            "Effect": "Allow",
            "Action": ["rds:FailoverDBCluster"],
            "Resource": ["arn:aws:rds:us-east-1:*:cluster:payments", "arn:aws:rds:us-east-1:*:db:*"]
          },
          {
            "Effect": "Allow",
            "Action": ["rds:RemoveFromGlobalCluster"],
            "Resource": ["arn:aws:rds::*:global-cluster:*", "arn:aws:rds:us-east-1:*:cluster:payments"]
          }
        ]
      }
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: UserPolicyAttachment
metadata:
  name: payments-databases
spec:
  forProvider:
    userNameRef:
      name: payments-deployer
    policyArnRef:
      name: payments-databases
---
# The key becomes the ProviderConfig `payments`. Neither it nor the attachment
# leaves the cloud while anything uses that config.
apiVersion: iam.aws.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: payments-deployer
spec:
  forProvider:
    userNameRef:
      name: payments-deployer
  writeConnectionSecretToRef:
    namespace: default
    name: payments-deployer
  publishProviderConfigTo:
    name: payments
