apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "trimtab.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "trimtab.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      # Longer than the 30 s that the controller gives the work in hand.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: provider
          image: {{ printf "%s:%s" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --legacy-kinds={{ .Values.legacyKinds }}
            - --sql-kinds={{ .Values.sqlKinds }}
            - --all-legacy-kinds={{ not (empty (or .Values.allLegacyKinds .Values.kinds)) }}
            - --poll={{ .Values.poll }}
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.kinds }}
            - --kinds={{ join "," . }}
            {{- end }}
            {{- with .Values.tenantHosts }}
            - {{ print "--tenant-hosts=" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.shard }}
            - {{ print "--shard=" . | quote }}
            {{- end }}
            {{- with .Values.installation }}
            - {{ print "--installation=" . | quote }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- with pick .Values "resources" "env" "volumeMounts" }}
          {{- toYaml . | nindent 10 }}
          {{- end }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "trimtab.selectorLabels" . | nindent 14 }}
      {{- with pick .Values "volumes" "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
