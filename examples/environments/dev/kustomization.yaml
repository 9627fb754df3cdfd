apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: dev-
labels:
  - pairs: {environment: dev}
    includeSelectors: true
resources:
  - ../base
patches:
  - patch: |
      apiVersion: rds.aws.crossplane.io/v1alpha1
      kind: DBCluster
      metadata:
        name: orders
      spec:
        forProvider:
          backupRetentionPeriod: 1
          skipFinalSnapshot: true
