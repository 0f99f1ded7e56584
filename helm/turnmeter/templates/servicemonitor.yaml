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
      {{- range $key, $rules := pick .Values.serviceMonitor "relabelings" "metricRelabelings" }}
      {{- if $rules }}
      {{- dict $key $rules | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if include "turnmeter.protectsMetrics" . }}
      authorization:
        credentials:
          name: {{ .Values.apiToken.existingSecret | quote }}
          key: {{ .Values.apiToken.key | quote }}
      {{- end }}
{{- end }}
