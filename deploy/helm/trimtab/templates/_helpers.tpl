{{- define "trimtab.selectorLabels" -}}
app.kubernetes.io/name: trimtab
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "trimtab.labels" -}}
{{ include "trimtab.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/*
Sorts the CRD files, which are named group_version_Kind.json, into the managed
kinds that this release serves, the other managed kinds, and the config kinds of
the clouds that it serves. The result is JSON; each entry has a path, a group
and a plural.

legacyKinds stands for a fixed list, so that no upgrade takes a CRD from another provider unasked.
*/}}
{{- define "trimtab.kinds" -}}
{{- $served := list }}
{{- $others := list }}
{{- $configs := list }}
{{- $known := list }}
{{- $wanted := list }}
{{- $legacy := splitList " " "DBCluster DBInstance DBSubnetGroup DBClusterParameterGroup DBParameterGroup ResourceShare ResourceShareAccepter Role User Policy AccessKey RolePolicyAttachment UserPolicyAttachment GlobalAddress Network Connection" }}
{{- if and .Values.allLegacyKinds (not .Values.legacyKinds) }}{{ fail "allLegacyKinds needs legacyKinds" }}{{ end }}
{{- range .Values.kinds }}{{ $wanted = append $wanted (lower .) }}{{ end }}
{{- $files := .Subcharts.definitions.Files }}
{{- range $path, $_ := $files.Glob "files/*.json" }}
  {{- $sql := contains ".sql." $path }}
  {{- if and (or $.Values.legacyKinds (contains ".m.crossplane.io_" $path)) (or $.Values.sqlKinds (not $sql)) }}
    {{- $spec := ($files.Get $path | fromJson).spec }}
    {{- $entry := dict "path" $path "group" $spec.group "plural" $spec.names.plural "cloud" (regexFind "(aws|gcp|postgresql|mysql)\\." $spec.group) }}
    {{- if has "managed" $spec.names.categories }}
      {{- $known = append $known (lower $spec.names.kind) }}
      {{- $byDefault := or $sql (eq $spec.scope "Namespaced") $.Values.allLegacyKinds (has $spec.names.kind $legacy) }}
      {{- if or (and (empty $wanted) $byDefault) (has (lower $spec.names.kind) $wanted) }}
        {{- $served = append $served $entry }}
      {{- else }}
        {{- $others = append $others $entry }}
      {{- end }}
    {{- else }}
      {{- $configs = append $configs $entry }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if empty $known }}
  {{- fail "charts/definitions/files holds no CRDs: install from the packaged chart, or from a checkout with symbolic links" }}
{{- end }}
{{- range $wanted }}
  {{- if not (has . $known) }}{{ fail (printf "kinds: %q is not one of %s" . ($known | uniq | sortAlpha | join ", ")) }}{{ end }}
{{- end }}
{{- $clouds := dict }}
{{- range $served }}{{ $_ := set $clouds .cloud true }}{{ end }}
{{- $needed := list }}
{{- range $configs }}{{ if hasKey $clouds .cloud }}{{ $needed = append $needed . }}{{ end }}{{ end }}
{{- dict "served" $served "others" $others "configs" $needed | toJson }}
{{- end }}
