# For a Provider with runtimeConfigRef: {name: trimtab}.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: trimtab
spec:
  serviceAccountTemplate:
    metadata:
      # By default the name is the revision's, so each upgrade would lose the
      # binding below, and any cloud identity that trusts the ServiceAccount.
      name: trimtab-provider
      annotations: {} # For a pod identity, such as eks.amazonaws.com/role-arn.
---
# What Trimtab needs beyond the rights that Crossplane gives a provider.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-provider
rules:
  # To withdraw a config that is no longer published.
  - apiGroups: [aws.crossplane.io, aws.m.crossplane.io]
    resources: [providerconfigs]
    verbs: [delete]
  - apiGroups: [mysql.sql.crossplane.io, mysql.sql.m.crossplane.io, postgresql.sql.crossplane.io, postgresql.sql.m.crossplane.io]
    resources: [providerconfigs]
    verbs: [get, create, update, patch, delete]
  # Other providers' kinds that references may name.
  - apiGroups: [ec2.aws.crossplane.io, ec2.aws.m.crossplane.io]
    resources: [internetgateways, natgateways, securitygroups, subnets, transitgateways, vpcs]
    verbs: [get, list]
  - apiGroups: [kms.aws.crossplane.io, kms.aws.m.crossplane.io]
    resources: [keys]
    verbs: [get, list]
  - apiGroups: [compute.gcp.crossplane.io, compute.gcp.m.crossplane.io]
    resources: [subnetworks]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab-provider
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trimtab-provider
subjects:
  - kind: ServiceAccount
    name: trimtab-provider
    namespace: crossplane-system
