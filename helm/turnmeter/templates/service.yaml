apiVersion: v1
kind: Service
metadata:
  {{- include "turnmeter.metadata" (dict "root" . "labels" .Values.service.labels "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "turnmeter.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
    - name: otlp-grpc
      port: {{ .Values.service.grpcPort }}
      targetPort: otlp-grpc
      appProtocol: grpc
