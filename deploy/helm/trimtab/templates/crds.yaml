{{- /* Templates, not crds/, so that upgrades reach them. Helm never deletes them. */}}
{{- if .Values.crds.install }}
{{- $kinds := include "trimtab.kinds" . | fromJson }}
{{- range concat $kinds.configs $kinds.served }}
{{- $crd := $.Files.Get .path | fromJson }}
{{- $_ := set $crd.metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") (default dict $crd.metadata.annotations)) }}
---
{{ omit $crd "status" | toYaml }}
{{- end }}
{{- end }}
