apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPC
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.20.0.0/16
    enableDnsSupport: true
    enableDnsHostNames: true
    tags:
      - {key: Name, value: shop}
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    availabilityZone: us-east-1a
    cidrBlock: 10.20.1.0/24
    tags:
      - {key: tier, value: data}
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    availabilityZone: us-east-1b
    cidrBlock: 10.20.2.0/24
    tags:
      - {key: tier, value: data}
---
# With no route of its own, nothing in these subnets can leave the VPC.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: shop-data
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    routes: []
    associations:
      - subnetIdRef: {name: shop-data-a}
      - subnetIdRef: {name: shop-data-b}
---
# Give this group to whatever may connect to the database.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: orders-clients
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    groupName: orders-clients
    description: Clients of the orders database
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: orders-db
spec:
  forProvider:
    region: us-east-1
    vpcIdRef: {name: shop}
    groupName: orders-db
    description: The orders database
    # Both lists are exact: a rule that someone adds by hand is removed.
    ingress:
      - ipProtocol: tcp
        fromPort: 5432
        toPort: 5432
        userIdGroupPairs:
          - groupIdRef: {name: orders-clients}
    egress: []
