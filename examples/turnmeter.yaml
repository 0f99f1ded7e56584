# turnmeter doctor --config examples/turnmeter.yaml
# turnmeter serve --config examples/turnmeter.yaml
#
# It needs SLACK_WEBHOOK_URL in the environment. Every setting is optional; docs/reference/settings.md has them all.

listen: 127.0.0.1:9464
database: sqlite:///turnmeter.db
timezone: UTC                      # where a budget's day begins
# public_url: https://turnmeter.example.com    # for links in alerts
# api_token: ${TURNMETER_API_TOKEN}            # needed to serve the API and pages beyond loopback

servers:
  - name: main
    url: http://localhost:8800     # PARLANT_ADMIN_API_KEY is its key, if it needs one

# Per million tokens. Well-known models have a price already, and the doctor names those that lack one.
prices:
  "acme:large": {input: 2, cache_read: 0.2, cache_write: 2.5, output: 10}

rules:
  - {name: session-cap, kind: spend, per: session, limit: $2.00, levels: [80%, 100%]}
  - {name: burn, kind: spend, per: session, window: 5m, limit: $0.50}
  - {name: daily, kind: spend, per: agent, period: day, limit: $50, forecast: true}
  - {name: growth, kind: prompt_growth, tokens_per_turn: 1000, turns: 3}
  - {name: big-prompt, kind: prompt_size, limit: 150k}
  - {name: tools, kind: finding, findings: [oversized_result, payload_cap, replay_growth]}

destinations:
  - name: ops
    type: slack
    webhook_url: ${SLACK_WEBHOOK_URL}
