apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: staging-
labels:
  - pairs: {environment: staging}
    includeSelectors: true
resources:
  - ../base
