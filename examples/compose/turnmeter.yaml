# Parlant's address and key, and Slack's webhook, come from compose.yaml.
public_url: http://localhost:9464
rules:
  - {name: session-cap, kind: spend, per: session, limit: 2.00, levels: [80, 100]}
  - {name: daily, kind: spend, per: all, period: day, limit: 50, forecast: true}
  - {name: growth, kind: prompt_growth}
  - {name: tools, kind: finding, findings: [oversized_result, payload_cap, replay_growth]}
