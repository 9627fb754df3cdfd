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
    document: |
      {
        "Version": "2012-10-17",
        "Statement": [
          {"Effect": "Allow", "Action": ["rds:Describe*", "rds:ListTagsForResource"], "Resource": "*"},
          {
            "Effect": "Allow",
            "Action": [
              "rds:CreateDBCluster", "rds:ModifyDBCluster", "rds:DeleteDBCluster",
              "rds:AddTagsToResource", "rds:RemoveTagsFromResource"
            ],
            "Resource": [
              "arn:aws:rds:*:*:cluster:payments*",
              "arn:aws:rds:*:*:cluster-pg:*",
              "arn:aws:rds:*:*:og:*",
              "arn:aws:rds:*:*:subgrp:*"
            ]
          },
          {
            "Sid": "ForTheAccountsFirstDatabase",
            "Effect": "Allow",
            "Action": "iam:CreateServiceLinkedRole",
            "Resource": "arn:aws:iam::*:role/aws-service-role/rds.amazonaws.com/AWSServiceRoleForRDS"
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
