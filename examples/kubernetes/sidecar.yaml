# Turnmeter in Parlant's own pod, for a Parlant with one replica. See docs/deploy.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: turnmeter-ledger
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: parlant
spec:
  replicas: 1
  strategy: {type: Recreate} # Two pods must never share a SQLite ledger.
  selector:
    matchLabels: {app: parlant}
  template:
    metadata:
      labels: {app: parlant}
    spec:
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # With `restartPolicy: Always` it starts before Parlant and stops after it (Kubernetes 1.29 or later).
      # It has no startup or readiness probe, so that its troubles never keep Parlant from serving.
      initContainers:
        - name: turnmeter
          image: registry.example.com/turnmeter:0.3.0
          restartPolicy: Always
          args: [serve, --parlant-url, "http://127.0.0.1:8800", --session-budget, "2"]
          env:
            - name: TURNMETER_API_TOKEN
              valueFrom: {secretKeyRef: {name: turnmeter, key: api-token, optional: true}}
            - name: PARLANT_ADMIN_API_KEY
              valueFrom: {secretKeyRef: {name: turnmeter, key: parlant-key, optional: true}}
            - name: SLACK_WEBHOOK_URL
              valueFrom: {secretKeyRef: {name: turnmeter, key: slack-webhook-url, optional: true}}
          ports:
            - {name: turnmeter, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: turnmeter}
            initialDelaySeconds: 60
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ledger, mountPath: /var/lib/turnmeter}
            - {name: turnmeter-tmp, mountPath: /tmp}
      containers:
        - name: parlant
          image: registry.example.com/your-parlant-application:1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - {name: ledger, persistentVolumeClaim: {claimName: turnmeter-ledger}}
        - {name: turnmeter-tmp, emptyDir: {}}
