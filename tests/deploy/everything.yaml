# Every option of the chart, switched on.
image: {repository: registry.example.com/turnmeter, tag: "1"}
imagePullSecrets: [{name: registry}]
config:
  protect_metrics: true
  servers: [{name: main, url: "http://parlant:8800", api_key: "${PARLANT_ADMIN_API_KEY}"}]
  prices: {"acme:large": {input: 0.0000001, output: 10}}
  rules: [{name: tokens, kind: spend, per: session, unit: tokens, limit: 25000000, to: []}]
secretEnv:
  PARLANT_ADMIN_API_KEY: {name: turnmeter, key: parlant-key}
env: {OTEL_METRIC_EXPORT_INTERVAL: 1000000, OTEL_SDK_DISABLED: true}
envFrom: [{secretRef: {name: more, optional: true}}]
apiToken: {existingSecret: turnmeter}
persistence: {storageClass: "-", size: 1Gi}
service: {port: 80, labels: {team: agents}, annotations: {team: agents}}
ingress: {enabled: true, className: nginx, host: turnmeter.example.com, tlsSecret: tls, annotations: {team: agents}}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  egress: [{ports: [{port: 443}]}]
podDisruptionBudget: {enabled: true, maxUnavailable: 50%}
serviceMonitor: {enabled: true, metricRelabelings: [{action: labeldrop, regex: pod}]}
prometheusRule: {enabled: true}
grafanaDashboards: {enabled: true, annotations: {grafana_folder: Turnmeter}}
parlantPlugin: {enabled: true}
serviceAccountName: default
podAnnotations: {team: agents}
podLabels: {team: agents}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: spot, operator: Exists}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/ca}]
commonLabels: {cost-centre: "42", team: platform, app.kubernetes.io/component: ignored}
commonAnnotations: {owner: platform}
deploymentAnnotations: {reloader.stakater.com/auto: "true"}
hostAliases: [{ip: 192.0.2.1, hostnames: [parlant]}]
dnsConfig: {options: [{name: ndots, value: "2"}]}
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {team: agents}}}
extraContainers:
  - name: proxy
    image: registry.example.com/proxy
    securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
extraInitContainers: [{name: wait, image: registry.example.com/wait, securityContext: *restricted}]
extraObjects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca, labels: {of: "{{ .Release.Name }}"}}}
  - "{apiVersion: v1, kind: ServiceAccount, metadata: {name: '{{ .Release.Name }}-own', labels: {}}}"
