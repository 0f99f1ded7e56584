{{- define "turnmeter.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "turnmeter.fullname" -}}
{{- $name := include "turnmeter.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "turnmeter.releaseLabels" -}}
app.kubernetes.io/name: {{ include "turnmeter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The component keeps the test pod out of the Service. */}}
{{- define "turnmeter.selector" -}}
{{ include "turnmeter.releaseLabels" . }}
app.kubernetes.io/component: service
{{- end }}

{{- define "turnmeter.labels" -}}
{{ include "turnmeter.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes `root`, and optionally `suffix`, `namespace`, `labels` and `annotations`. */}}
{{- define "turnmeter.metadata" -}}
name: {{ include "turnmeter.fullname" .root }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ .namespace | default .root.Release.Namespace | quote }}
labels:
  {{- merge (include "turnmeter.labels" .root | fromYaml) (.labels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- with merge dict (.annotations | default dict) (.root.Values.commonAnnotations | default dict) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "turnmeter.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* What the service's pod and the test's have in common. */}}
{{- define "turnmeter.podSpec" -}}
automountServiceAccountToken: false
{{- /* A Service named turnmeter would otherwise add TURNMETER_* variables. */}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "serviceAccountName" "priorityClassName" "runtimeClassName" "nodeSelector" "tolerations" "hostAliases" "dnsConfig" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "turnmeter.config" -}}
{{- $config := deepCopy .Values.config }}
{{- if and .Values.ingress.enabled (not $config.public_url) }}
{{- $_ := set $config "public_url" (printf "%s://%s" (ternary "http" "https" (empty .Values.ingress.tlsSecret)) .Values.ingress.host) }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* The service reloads every other setting, so only these replace the pods. */}}
{{- define "turnmeter.restartConfig" -}}
{{- $config := include "turnmeter.config" . | fromYaml }}
{{- pick $config "listen" "public_url" "api_token" "protect_metrics" "database" "currency" "timezone" "servers" "ingest_token" "otlp" | toYaml }}
{{- end }}

{{/* In order: Kubernetes fills in $(NAME) only from variables that come earlier. */}}
{{- define "turnmeter.env" -}}
{{- $secrets := deepCopy .Values.secretEnv }}
{{- $plain := dict "TURNMETER_CONFIG" "/etc/turnmeter/turnmeter.yaml" "TURNMETER_LISTEN" "0.0.0.0:9464" }}
{{- $_ := set $plain "TURNMETER_OTLP__GRPC_LISTEN" (.Values.env.TURNMETER_LISTEN | default "0.0.0.0:9464" | toString | replace ":9464" ":9465") }}
{{- with .Values.apiToken.existingSecret }}
{{- $_ := set $secrets "TURNMETER_API_TOKEN" (dict "name" . "key" $.Values.apiToken.key) }}
{{- end }}
{{- with .Values.ingestToken.existingSecret }}
{{- $_ := set $secrets "TURNMETER_INGEST_TOKEN" (dict "name" . "key" $.Values.ingestToken.key) }}
{{- end }}
{{- with .Values.postgresql.existingSecret }}
{{- $_ := set $secrets "TURNMETER_DATABASE" (dict "name" . "key" $.Values.postgresql.key) }}
{{- else }}
{{- $_ := set $plain "TURNMETER_DATABASE" "sqlite:////var/lib/turnmeter/turnmeter.db" }}
{{- end -}}
- name: HOST_IP
  valueFrom:
    fieldRef:
      fieldPath: status.hostIP
{{- range $name, $reference := $secrets }}
- name: {{ quote $name }}
  valueFrom:
    secretKeyRef:
      {{- toYaml $reference | nindent 6 }}
{{- end }}
{{- range $name, $value := mergeOverwrite $plain .Values.env }}
- name: {{ quote $name }}
  {{- /* Through JSON, since a large number would be written as 1e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}
