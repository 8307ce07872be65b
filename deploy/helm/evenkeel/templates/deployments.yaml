{{- if .Values.store.url }}
{{- range $role := list "proxy" "aggregator" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "evenkeel.metadata" (list $ (printf "-%s" $role)) | nindent 2 }}
spec:
  replicas: {{ (get $.Values $role).replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "evenkeel.selector" (list $ $role) | nindent 6 }}
  template: {{- include "evenkeel.pod" (list $ $role) | nindent 4 }}
{{- end }}
{{- end }}
