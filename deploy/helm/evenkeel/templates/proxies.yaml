{{- if .Values.store.url }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "evenkeel.metadata" (list $ "-proxy") | nindent 2 }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "evenkeel.selector" (list $ "proxy") | nindent 6 }}
  template: {{- include "evenkeel.pod" (list $ "proxy") | nindent 4 }}
{{- end }}
