# The key stays for as long as a snapshot needs it.
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: Key
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    description: Encrypts the orders database and its snapshots
    enableKeyRotation: true
---
apiVersion: kms.aws.crossplane.io/v1alpha1
kind: Alias
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    targetKeyIdRef: {name: orders}
