apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPC
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.30.0.0/16
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: data-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    availabilityZone: us-east-1a
    cidrBlock: 10.30.1.0/24
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: data-b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    availabilityZone: us-east-1b
    cidrBlock: 10.30.2.0/24
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    # This name counts within the VPC, so it needs no prefix.
    groupName: orders
    description: The orders database
    ingress:
      - ipProtocol: tcp
        fromPort: 5432
        toPort: 5432
        ipRanges: [{cidrIp: 10.30.0.0/16}]
