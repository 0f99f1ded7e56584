{{- if .Values.grafanaDashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/grafana/*.json" }}
{{- $name := base $path | trimSuffix ".json" | trimPrefix "turnmeter-" | replace "_" "-" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $own := dict "root" $ "suffix" (print "dashboard-" $name) }}
  {{- include "turnmeter.metadata" (merge $own $.Values.grafanaDashboards) | nindent 2 }}
data:
  {{- /* The sidecar puts everyone's dashboards into one folder, by this name. */}}
  turnmeter-{{ $name }}.json: |
    {{- $.Files.Get $path | trim | nindent 4 }}
{{- end }}
{{- end }}
