{{- with .Values.parlantPlugin }}
{{- if .enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "turnmeter.metadata" (dict "root" $ "suffix" "parlant-plugin" "namespace" .namespace) | nindent 2 }}
data:
  {{- ($.Files.Glob "files/turnmeter_plugin.py").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
