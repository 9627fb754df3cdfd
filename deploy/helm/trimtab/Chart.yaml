apiVersion: v2
name: trimtab
description: Keeps Aurora, RDS and Cloud SQL, and the networks, keys, shares and credentials around them, equal to their manifests.
type: application
version: 0.0.0-dev
appVersion: 0.0.0-dev
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: definitions
    version: 1.0.0
