# A static IP address in Google Cloud. Read it with:
#   trimtab connection globaladdress storefront
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: GlobalAddress
metadata:
  name: storefront
spec:
  forProvider:
    addressType: EXTERNAL
    ipVersion: IPV4
  writeConnectionSecretToRef:
    namespace: default
    name: storefront-address
