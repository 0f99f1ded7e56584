{{- include "turnmeter.checks" . }}
{{- $sqlite := not .Values.postgresql.existingSecret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "turnmeter.metadata" (dict "root" . "annotations" .Values.deploymentAnnotations) | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    {{- if $sqlite }}
    {{- /* The old pod must let go of the ledger before the new one opens it. */}}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- end }}
  selector:
    matchLabels:
      {{- include "turnmeter.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "turnmeter.labels" . | fromYaml) .Values.podLabels (.Values.commonLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "turnmeter.restartConfig" . | sha256sum | quote }}
        {{- with merge dict .Values.podAnnotations (.Values.commonAnnotations | default dict) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "turnmeter.podSpec" . | nindent 6 }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "turnmeter.selector" . | nindent 20 }}
        {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.extraInitContainers }}
      initContainers:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: turnmeter
          image: {{ include "turnmeter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            {{- include "turnmeter.env" . | nindent 12 }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 9464
            {{- /* Not 4317, which a Collector in the same pod may have. */}}
            - name: otlp-grpc
              containerPort: 9465
          {{- /* Ten minutes, since a large ledger may have to be migrated first. */}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/turnmeter, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: ledger, mountPath: /var/lib/turnmeter}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "turnmeter.fullname" . }}
        - name: tmp
          emptyDir: {}
        {{- if and $sqlite .Values.persistence.enabled }}
        - name: ledger
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "turnmeter.fullname" .) | quote }}
        {{- else if $sqlite }}
        - name: ledger
          emptyDir: {}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
