global:
  scrape_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: turnmeter
    authorization: {credentials_file: /run/secrets/api-token}
    static_configs:
      - targets: ["turnmeter:9464"]
