apiVersion: v2
name: trimtab
description: Keeps Aurora, RAM, IAM and Google private service access equal to their manifests.
type: application
version: 0.0.0-dev
appVersion: 0.0.0-dev
kubeVersion: ">=1.30.0-0"
