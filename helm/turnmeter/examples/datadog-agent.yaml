# Spans and metrics to the Datadog Agent on the pod's node. Install the Agent's chart with
# datadog.otlp.receiver.protocols.http.enabled=true. Needs:
#   kubectl create secret generic turnmeter --from-literal=api-token=... --from-literal=slack-webhook-url=...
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

env:
  OTEL_EXPORTER_OTLP_ENDPOINT: http://$(HOST_IP):4318 # Turnmeter adds the brackets of an IPv6 address.
  OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: delta
