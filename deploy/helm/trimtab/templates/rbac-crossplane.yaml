{{- /*
Crossplane makes such roles for each package revision, and has no other rights over managed
kinds. Without Crossplane nothing aggregates them, and they grant nothing.
*/}}
{{- $kinds := include "trimtab.kinds" . | fromJson }}
{{- range $access := list "edit" "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:%s:aggregate-to-%s" $.Release.Namespace $.Release.Name $access | quote }}
  labels: {{- include "trimtab.labels" $ | nindent 4 }}
    rbac.crossplane.io/aggregate-to-{{ $access }}: "true"
    {{- if eq $access "edit" }}
    rbac.crossplane.io/aggregate-to-admin: "true"
    rbac.crossplane.io/aggregate-to-crossplane: "true"
    {{- end }}
rules:
  {{- range concat $kinds.served $kinds.configs }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}, {{ .plural }}/status]
    verbs: [get, list, watch{{ if eq $access "edit" }}, create, update, patch, delete, deletecollection{{ end }}]
  {{- end }}
{{- end }}
