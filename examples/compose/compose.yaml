# Turnmeter, Prometheus and Grafana, beside a Parlant that runs elsewhere. See docs/deploy.md.
name: turnmeter

services:
  turnmeter:
    build: ../..
    restart: unless-stopped
    environment:
      TURNMETER_CONFIG: /etc/turnmeter/turnmeter.yaml
      TURNMETER_API_TOKEN: ${TURNMETER_API_TOKEN:?choose one, such as the output of openssl rand -hex 24}
      PARLANT_ADMIN_API_KEY: ${PARLANT_ADMIN_API_KEY:-}
      SLACK_WEBHOOK_URL: ${SLACK_WEBHOOK_URL:-}
    command: [serve, --parlant-url, "${PARLANT_URL:-http://host.docker.internal:8800}"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:9464:9464"]
    volumes:
      - ./turnmeter.yaml:/etc/turnmeter/turnmeter.yaml:ro
      - ledger:/var/lib/turnmeter
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [api-token]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../dashboards/prometheus/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    environment:
      # No sign-in, which is why the port is published on loopback only.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/turnmeter.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/turnmeter.yaml:ro
      - ../../dashboards/grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  api-token: {environment: TURNMETER_API_TOKEN}

volumes:
  ledger:
  prometheus:
  grafana:
