{{- $kinds := include "trimtab.kinds" . | fromJson }}
{{- $clusterName := printf "%s:%s" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
rules:
  # Managed objects are the user's to create and delete.
  {{- range $kinds.served }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}]
    verbs: [get, list, watch, update, patch]
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}/status]
    verbs: [update, patch]
  {{- end }}
  # The controller records usages and publishes ProviderConfigs.
  {{- range $kinds.configs }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}]
    {{- if has .plural (list "storeconfigs" "clusterproviderconfigs") }}
    verbs: [get, list, watch, update, patch]
    {{- else if eq .plural "providerconfigs" }}
    verbs: [get, list, watch, create, update, patch, delete]
    {{- else }}
    verbs: [get, list, watch, create, patch, delete]
    {{- end }}
  {{- if ne .plural "providerconfigusages" }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}/status]
    verbs: [update, patch]
  {{- end }}
  {{- end }}
  - apiGroups:
      - mysql.sql.m.crossplane.io
      - postgresql.sql.m.crossplane.io
      {{- if .Values.legacyKinds }}
      - mysql.sql.crossplane.io
      - postgresql.sql.crossplane.io
      {{- end }}
    resources: [providerconfigs]
    verbs: [get, create, update, patch, delete]
  {{- if not .Values.sqlKinds }}
  # These outlast sqlKinds, and a cloud's config is not let go while a store may build on it.
  - apiGroups:
      - mysql.sql.m.crossplane.io
      - postgresql.sql.m.crossplane.io
      {{- if .Values.legacyKinds }}
      - mysql.sql.crossplane.io
      - postgresql.sql.crossplane.io
      {{- end }}
    resources: [storeconfigs, providerconfigusages]
    verbs: [get, list, watch]
  {{- end }}
  # What references may name.
  {{- range $kinds.others }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}]
    verbs: [get, list]
  {{- end }}
  {{- range .Values.rbac.referencedKinds }}
  - apiGroups: [{{ .group | quote }}, {{ regexReplaceAll "\\.crossplane\\.io$" .group ".m.crossplane.io" | quote }}]
    resources: {{ toJson .resources }}
    verbs: [get, list]
  {{- end }}
  # Credentials, passwords and connection details, in any namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To tell an uninstall from a deletion.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # The installation's name comes from this namespace's UID.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterName | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $clusterName | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name | quote }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [trimtab-installation]
    verbs: [get]
  # RBAC cannot limit a create by name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .Release.Name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name | quote }}
    namespace: {{ .Release.Namespace | quote }}
