# Made with the config that the AccessKey publishes. A state that never held the
# key's secret cannot read it.
apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata: {name: deployed}
spec:
  providerConfigRef: {name: orders-deployer}
  forProvider:
    region: us-east-1
    description: Made with a published config
    subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
