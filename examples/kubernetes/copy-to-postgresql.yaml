# Copies the SQLite ledger of the release `turnmeter` to PostgreSQL. See docs/deploy.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: turnmeter-copy
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: copy
          image: registry.example.com/turnmeter:0.3.0
          args: [db, copy, /var/lib/turnmeter/turnmeter.db]
          env:
            - name: TURNMETER_DATABASE
              valueFrom: {secretKeyRef: {name: turnmeter-postgresql, key: url}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ledger, mountPath: /var/lib/turnmeter}
      volumes:
        - {name: ledger, persistentVolumeClaim: {claimName: turnmeter}}
