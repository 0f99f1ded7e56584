# Several replicas on PostgreSQL 14 or later. Add it after another of these files. Needs:
#   kubectl create secret generic turnmeter-postgresql --from-literal=url=postgresql://user:password@host/turnmeter
replicaCount: 2
postgresql: {existingSecret: turnmeter-postgresql}
podDisruptionBudget: {enabled: true}
