{{- /* Templates, not crds/, so that upgrades reach them. Deleting one deletes its objects, so no tool may. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- if .Values.crds.install }}
{{- $kinds := include "trimtab.kinds" . | fromJson }}
{{- range concat $kinds.configs $kinds.served }}
{{- $crd := $.Subcharts.definitions.Files.Get .path | fromJson }}
{{- $_ := set $crd.metadata "annotations" (merge (dict) $keep (default dict $crd.metadata.annotations)) }}
---
{{ omit $crd "status" | toYaml }}
{{- end }}
{{- end }}
