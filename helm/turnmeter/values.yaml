# docs/deploy.md explains these, and examples/ has values for each back end.

# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: turnmeter
  tag: "" # The default is the chart's appVersion.
  digest: "" # sha256:..., which takes the place of the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: [] # [{name: registry}]

nameOverride: ""
fullnameOverride: ""
commonLabels: {} # For every object and pod. They are in no selector.
commonAnnotations: {}

# More than one needs `postgresql`.
replicaCount: 1

# Turnmeter's configuration file, except `listen`, `database` and the tokens. It goes into a ConfigMap, so
# write each credential as ${NAME} and list NAME under `secretEnv`. Most changes reload without a restart.
config: {}
#  servers:
#    - {name: main, url: "http://parlant:8800", api_key: "${PARLANT_ADMIN_API_KEY}"}
#  rules:
#    - {name: session-cap, kind: spend, per: session, limit: 2.00, levels: [80, 100]}

# Variables from existing Secrets.
secretEnv: {}
#  PARLANT_ADMIN_API_KEY: {name: turnmeter, key: parlant-key}
#  SLACK_WEBHOOK_URL: {name: turnmeter, key: slack-webhook-url}

# Plain variables. A value may use $(NAME) for one of `secretEnv`, or $(HOST_IP) for the node's address.
env: {}
#  OTEL_EXPORTER_OTLP_ENDPOINT: http://otel-collector:4318
envFrom: [] # [{secretRef: {name: everything}}]

# Guards the API, the pages and the routes that take OpenTelemetry spans and logs.
# Without it only /healthz, /readyz and /metrics are served.
apiToken:
  existingSecret: ""
  key: api-token

# A second token, which may only send usage. It is the one for agents and laptops, and needs `apiToken`.
ingestToken:
  existingSecret: ""
  key: ingest-token

# A Secret with a URL like postgresql://user:password@host/turnmeter. Without it the ledger is SQLite.
postgresql:
  existingSecret: ""
  key: url

# The volume of a SQLite ledger. It must be block storage: SQLite is not safe on NFS.
persistence:
  enabled: true # If false, the ledger is lost with the pod.
  existingClaim: ""
  storageClass: "" # The default is the cluster's; "-" means none.
  size: 5Gi
  keep: true # `helm uninstall` leaves the claim.

service:
  type: ClusterIP
  port: 9464
  grpcPort: 4317 # For OTLP over gRPC. The Ingress has only the other port.
  labels: {}
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: "" # turnmeter.example.com; also the default of `config.public_url`.
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  from: [] # Who may connect. The default is this namespace, so add Prometheus's and the ingress controller's.
  egress: [] # If there are rules, only they and DNS are allowed.

podDisruptionBudget:
  enabled: false
  maxUnavailable: 1

# These two need the Prometheus Operator, and labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}

# One ConfigMap for each dashboard, for Grafana's sidecar to load.
grafanaDashboards:
  enabled: false
  namespace: "" # The default is the release's.
  labels:
    grafana_dashboard: "1"
  annotations: {} # {grafana_folder: Turnmeter}

# A ConfigMap with the usage plug-in, for Parlant 3's pods to mount.
parlantPlugin:
  enabled: false
  namespace: "" # Parlant's, if it is not the release's.

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

# These meet the `restricted` pod security level. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccountName: ""
priorityClassName: ""
runtimeClassName: ""
deploymentAnnotations: {}
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {} # The default prefers a different node for each replica.
topologySpreadConstraints: []
hostAliases: []
dnsConfig: {}
extraVolumes: [] # For a `ca_file`, say.
extraVolumeMounts: []
extraContainers: [] # A proxy for the database, say.
extraInitContainers: []
extraObjects: [] # Further manifests, such as an ExternalSecret. Each is rendered as a template.
