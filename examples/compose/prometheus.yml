global:
  scrape_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: turnmeter
    static_configs:
      - targets: ["turnmeter:9464"]
