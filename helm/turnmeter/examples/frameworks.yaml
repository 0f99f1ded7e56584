# For agents that send their OpenTelemetry spans to http://turnmeter:9464/v1/traces, with the token. Needs:
#   kubectl create secret generic turnmeter --from-literal=api-token=... --from-literal=slack-webhook-url=...
config:
  rules:
    - {name: session-cap, kind: spend, per: session, limit: 2.00, levels: [80, 100]}
apiToken: {existingSecret: turnmeter}
secretEnv:
  SLACK_WEBHOOK_URL: {name: turnmeter, key: slack-webhook-url, optional: true}
