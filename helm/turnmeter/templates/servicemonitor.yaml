{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "turnmeter.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "turnmeter.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if include "turnmeter.protectsMetrics" . }}
      authorization:
        credentials:
          name: {{ .Values.apiToken.existingSecret | quote }}
          key: {{ .Values.apiToken.key | quote }}
      {{- end }}
{{- end }}
