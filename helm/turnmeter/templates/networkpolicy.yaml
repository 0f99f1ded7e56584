{{- with .Values.networkPolicy }}
{{- if .enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "turnmeter.metadata" (dict "root" $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "turnmeter.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: http
        - port: otlp-grpc
      from:
        {{- with .from }}
        {{- toYaml . | nindent 8 }}
        {{- /* For `helm test`. */}}
        - podSelector:
            matchLabels:
              {{- include "turnmeter.releaseLabels" $ | nindent 14 }}
        {{- else }}
        - podSelector: {}
        {{- end }}
  {{- with .egress }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
