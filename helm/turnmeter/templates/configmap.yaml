apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "turnmeter.metadata" (dict "root" .) | nindent 2 }}
data:
  turnmeter.yaml: |
    {{- include "turnmeter.config" . | nindent 4 }}
