# Spans and metrics straight to Grafana Cloud. The token needs metrics:write and traces:write. Needs:
#   kubectl create secret generic turnmeter --from-literal=api-token=... --from-literal=slack-webhook-url=... \
#     --from-literal=grafana-cloud-auth="$(printf %s "$INSTANCE_ID:$TOKEN" | base64 | tr -d '\n')"
config:
  servers:
    - {name: main, url: "http://parlant:8800"}
  rules:
    - {name: session-cap, kind: spend, per: session, limit: 2.00, levels: [80, 100]}
    - {name: growth, kind: prompt_growth, tokens_per_turn: 5000, turns: 10, sustained: true, min_cost: 1}
    - {name: tools, kind: finding, findings: [oversized_result, payload_cap, replay_growth], min_cost: 5}
apiToken: {existingSecret: turnmeter}
secretEnv:
  SLACK_WEBHOOK_URL: {name: turnmeter, key: slack-webhook-url, optional: true}
  GRAFANA_CLOUD_AUTH: {name: turnmeter, key: grafana-cloud-auth}

env:
  # Your stack's OpenTelemetry page gives its zone.
  OTEL_EXPORTER_OTLP_ENDPOINT: https://otlp-gateway-prod-us-east-0.grafana.net/otlp
  OTEL_EXPORTER_OTLP_HEADERS: Authorization=Basic%20$(GRAFANA_CLOUD_AUTH)
  OTEL_EXPORTER_OTLP_COMPRESSION: gzip
