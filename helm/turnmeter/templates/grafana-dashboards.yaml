{{- if .Values.grafanaDashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/grafana/*.json" }}
{{- $name := base $path | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $own := dict "root" $ "suffix" (print "dashboard-" $name) }}
  {{- include "turnmeter.metadata" (merge $own $.Values.grafanaDashboards) | nindent 2 }}
data:
  {{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
