apiVersion: v1
kind: Pod
metadata:
  name: {{ include "turnmeter.fullname" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- $test := dict "app.kubernetes.io/component" "test" }}
    {{- merge $test (include "turnmeter.releaseLabels" . | fromYaml) (.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  annotations:
    {{- with .Values.commonAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "turnmeter.podSpec" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      image: {{ include "turnmeter.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command:
        - python
        - -c
        - |
          import sys, urllib.request
          for url in sys.argv[1:]:
              print(urllib.request.urlopen(url, timeout=20).status, url)
      args:
        {{- $url := printf "http://%s:%d" (include "turnmeter.fullname" .) (int .Values.service.port) }}
        - {{ $url }}/readyz
        {{- if not (include "turnmeter.protectsMetrics" .) }}
        - {{ $url }}/metrics
        {{- end }}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 64Mi}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
