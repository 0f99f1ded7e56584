apiVersion: 1
providers:
  - name: Turnmeter
    folder: Turnmeter
    type: file
    options: {path: /etc/grafana/dashboards}
