# Spans and metrics straight to Datadog's intake, with no Agent. Needs:
#   kubectl create secret generic turnmeter --from-literal=api-token=... --from-literal=slack-webhook-url=... \
#     --from-literal=datadog-api-key=...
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
  DD_API_KEY: {name: turnmeter, key: datadog-api-key}

env:
  # Each Datadog site has its own host, and the wrong one answers 403.
  OTEL_EXPORTER_OTLP_ENDPOINT: https://otlp.datadoghq.com
  OTEL_EXPORTER_OTLP_HEADERS: dd-api-key=$(DD_API_KEY)
  OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: delta
  OTEL_EXPORTER_OTLP_COMPRESSION: gzip
