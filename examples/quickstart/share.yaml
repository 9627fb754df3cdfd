# Shares the cluster with another AWS account, which can then clone it. The
# reference makes the share wait for the cluster, whatever the order of the files.
apiVersion: ram.aws.crossplane.io/v1alpha1
kind: ResourceShare
metadata:
  name: orders-for-analytics
spec:
  forProvider:
    region: us-east-1
    name: orders-for-analytics
    allowExternalPrincipals: true
    # A made-up account: put in your own before applying this to real AWS.
    principals:
      - "444455556666"
    resourceRefs:
      - kind: DBCluster
        name: orders
