{{/* Stops the render where the pod would not start, or would do harm. */}}
{{- define "turnmeter.checks" -}}
{{- if and (gt (int .Values.replicaCount) 1) (not .Values.postgresql.existingSecret) }}
  {{- fail "replicaCount above 1 needs PostgreSQL, because a SQLite ledger allows only one process. Set postgresql.existingSecret." }}
{{- end }}

{{- range $setting, $value := dict "database" "postgresql.existingSecret" "api_token" "apiToken.existingSecret" "ingest_token" "ingestToken.existingSecret" }}
  {{- $variable := printf "TURNMETER_%s" (upper $setting) }}
  {{- if or (hasKey $.Values.config $setting) (hasKey $.Values.env $variable) (hasKey $.Values.secretEnv $variable) }}
    {{- fail (printf "The chart sets %s itself. Remove it from config, env or secretEnv, and use %s." $setting $value) }}
  {{- end }}
{{- end }}
{{- if hasKey .Values.config "listen" }}
  {{- fail "The container always listens on port 9464. Remove config.listen, and use service.port." }}
{{- end }}
{{- with .Values.env.TURNMETER_LISTEN | default "" | toString | trim | lower }}
  {{- if or (not (regexMatch `:9464/?$` .)) (regexMatch `^(http://)?(localhost|127\.|\[::1\])` .) }}
    {{- fail "The probes and the Service use port 9464 of the pod's address. Set env.TURNMETER_LISTEN to 0.0.0.0:9464 or [::]:9464, and use service.port." }}
  {{- end }}
{{- end }}

{{- if not .Values.apiToken.existingSecret }}
  {{- if .Values.ingress.enabled }}
    {{- fail "An Ingress needs apiToken.existingSecret: without a token, Turnmeter serves neither pages nor API." }}
  {{- else if has (.Values.config.protect_metrics | toString | lower) (list "true" "yes" "on" "1") }}
    {{- fail "config.protect_metrics needs apiToken.existingSecret." }}
  {{- else if .Values.ingestToken.existingSecret }}
    {{- fail "ingestToken needs apiToken.existingSecret, which guards everything else." }}
  {{- end }}
{{- end }}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) }}
  {{- fail "An Ingress needs ingress.host." }}
{{- end }}

{{- $known := dict }}
{{- range include "turnmeter.env" . | fromYamlArray }}
  {{- if hasKey $known .name }}
    {{- fail (printf "The variable %s is set twice. Remove it from env or secretEnv." .name) }}
  {{- end }}
  {{- $_ := set $known .name true }}
{{- end }}
{{- if not .Values.envFrom }}
  {{- /* $${NAME} is an escape, and needs no variable. */}}
  {{- range regexFindAll `\$\{\w+\}` (toJson .Values.config | replace "$${" "") -1 }}
    {{- $name := trimAll "${}" . }}
    {{- if not (or (hasKey $known $name) (hasKey $known (print $name "_FILE"))) }}
      {{- fail (printf "config uses %s, which nothing sets. Add %s under secretEnv or env." . $name) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "turnmeter.protectsMetrics" -}}
{{- $open := has (.Values.config.protect_metrics | toString | lower) (list "false" "no" "off" "0") }}
{{- if and .Values.apiToken.existingSecret (not $open) }}true{{ end }}
{{- end }}

{{/* The names of credentials that are written out in `config`. */}}
{{- define "turnmeter.exposedCredentials" -}}
{{- $exposed := list }}
{{- range $entry := concat (.Values.config.servers | default list) (.Values.config.destinations | default list) }}
  {{- range $key, $value := pick $entry "api_key" "webhook_url" "token" "secret" "routing_key" }}
    {{- if and $value (not (contains "${" (toString $value))) }}
      {{- $exposed = append $exposed $key }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $exposed | uniq | join ", " }}
{{- end }}

{{/* The keys of a `match` that hold a number or a boolean. What was typed there can no longer be known. */}}
{{- define "turnmeter.unquotedNames" -}}
{{- $keys := list }}
{{- range regexFindAll `"(server|agent|customer|release|label)":(\[("[^"]*",)*)?[-0-9tf]` (toJson .Values.config.rules) -1 }}
  {{- $keys = append $keys (regexFind `\w+` .) }}
{{- end }}
{{- $keys | uniq | join ", " }}
{{- end }}
