# For kube-prometheus-stack, installed as the release `kube-prometheus-stack`. Needs:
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

serviceMonitor:
  enabled: true
  labels: {release: kube-prometheus-stack}
prometheusRule:
  enabled: true
  labels: {release: kube-prometheus-stack}
grafanaDashboards: {enabled: true}
