apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-trimtab-legacy
  annotations:
    meta.crossplane.io/source: github.com/trimtab-cloud/trimtab
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: >-
      Aurora, RDS, Cloud SQL and their networks, keys and identities, as namespaced kinds and
      as the cluster-scoped kinds of provider-aws and provider-gcp. Install it in
      place of those providers and of provider-trimtab.
spec:
  capabilities:
    - safe-start
  crossplane:
    version: ">=v2.0.0-0"
