# Private service access: Cloud SQL and Google's other managed services get
# addresses from a range of your own network.
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Network
metadata:
  name: shop
spec:
  forProvider:
    autoCreateSubnetworks: false
    routingConfig:
      routingMode: REGIONAL
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: GlobalAddress
metadata:
  name: shop-services
spec:
  forProvider:
    addressType: INTERNAL
    purpose: VPC_PEERING
    prefixLength: 16 # Google chooses where the range starts.
    networkRef:
      name: shop
    labels:
      team: shop
  writeConnectionSecretToRef:
    namespace: default
    name: shop-services
---
apiVersion: servicenetworking.gcp.crossplane.io/v1beta1
kind: Connection
metadata:
  name: shop
spec:
  forProvider:
    parent: services/servicenetworking.googleapis.com
    networkRef:
      name: shop
    reservedPeeringRangeRefs:
      - name: shop-services
