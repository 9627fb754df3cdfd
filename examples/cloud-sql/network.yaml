# A network with a range for your own machines, and one that Cloud SQL takes
# its private addresses from.
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Network
metadata:
  name: store
spec:
  forProvider:
    autoCreateSubnetworks: false
    routingConfig:
      routingMode: REGIONAL
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Subnetwork
metadata:
  name: store-apps
spec:
  forProvider:
    region: us-central1
    networkRef:
      name: store
    ipCidrRange: 10.10.0.0/20
    privateIpGoogleAccess: true
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: GlobalAddress
metadata:
  name: store-services
spec:
  forProvider:
    addressType: INTERNAL
    purpose: VPC_PEERING
    address: 10.20.0.0
    prefixLength: 16
    networkRef:
      name: store
---
apiVersion: servicenetworking.gcp.crossplane.io/v1beta1
kind: Connection
metadata:
  name: store
spec:
  forProvider:
    parent: services/servicenetworking.googleapis.com
    networkRef:
      name: store
    reservedPeeringRangeRefs:
      - name: store-services
