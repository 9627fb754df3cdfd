apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    description: Private subnets of the orders database
    # Outside the sandbox, put in subnets of your own, from two zones.
    subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBClusterParameterGroup
metadata:
  name: orders-cluster-15
spec:
  forProvider:
    region: us-east-1
    description: Settings of the orders cluster
    dbParameterGroupFamily: aurora-postgresql15
    parameters:
      - {parameterName: rds.force_ssl, parameterValue: "1", applyMethod: immediate}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBParameterGroup
metadata:
  name: orders-member-15
spec:
  forProvider:
    region: us-east-1
    description: Settings of each member of the orders cluster
    dbParameterGroupFamily: aurora-postgresql15
    parameters:
      - {parameterName: log_min_duration_statement, parameterValue: "500", applyMethod: immediate}
