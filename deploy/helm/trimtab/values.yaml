image:
  # Where you pushed the image that hack/release builds.
  repository: trimtab-provider
  # The default is the chart's version.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One replica works and the others stand by.
replicas: 2

# Also serve the cluster-scoped kinds of Aurora, RAM, IAM and private service access, which
# are provider-aws's and provider-gcp's. Never run with this beside those providers.
legacyKinds: false

# With legacyKinds, serve every cluster-scoped kind: EC2's, KMS's, RolePolicy, RDSInstance,
# Subnetwork and CloudSQLInstance too. Naming one in `kinds` also does.
allLegacyKinds: false

# Also serve the kinds of PostgreSQL and MySQL, which are provider-sql's. Never run with this beside that provider.
sqlKinds: false

# The kinds to serve, such as [DBCluster, DBInstance]. Empty means all.
kinds: []

# The hosts that a namespaced ProviderConfig or StoreConfig may name, such as
# [vault.example.com:8200, "*.vpce.amazonaws.com"]. The pod calls them on a tenant's word.
tenantHosts: []

# A label selector: this release reconciles only the objects that match.
shard: ""

# The name in the marks on cloud resources. By default it is derived from the cluster.
installation: ""

# How often each resource is compared with the cloud.
poll: 1m

# debug, info, warn or error.
logLevel: info

crds:
  # Switch off in every release but one. The CRDs outlast `helm uninstall`.
  install: true

rbac:
  # Other providers' kinds that references may name. The controller may read them.
  referencedKinds:
    - group: ec2.aws.crossplane.io
      resources: [internetgateways, natgateways, securitygroups, subnets, transitgateways, vpcs]
    - group: kms.aws.crossplane.io
      resources: [keys]
    - group: compute.gcp.crossplane.io
      resources: [subnetworks]

serviceAccount:
  # For a pod identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

# Both need the Prometheus Operator.
monitoring:
  podMonitor: false
  alerts: false

resources:
  requests:
    cpu: 50m
    memory: 128Mi

env: []
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
