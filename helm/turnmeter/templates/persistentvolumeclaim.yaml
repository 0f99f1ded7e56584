{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not $.Values.postgresql.existingSecret) }}
{{- $annotations := ternary (dict "helm.sh/resource-policy" "keep") dict .keep -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "turnmeter.metadata" (dict "root" $ "annotations" $annotations) | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ ternary "" . (eq . "-") | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ .size }}
{{- end }}
{{- end }}
