apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: production-
labels:
  - pairs: {environment: production}
    includeSelectors: true
resources:
  - ../base
  - reader.yaml
patches:
  - path: cluster.yaml
