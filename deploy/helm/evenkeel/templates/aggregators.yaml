{{- if .Values.store.url }}
# A StatefulSet, so that its backups outlive its pod.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evenkeel.metadata" (list $ "-aggregator") | nindent 2 }}
spec:
  replicas: {{ .Values.aggregator.replicas }}
  serviceName: {{ include "evenkeel.name" . }}-aggregators
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "evenkeel.selector" (list $ "aggregator") | nindent 6 }}
  template: {{- include "evenkeel.pod" (list $ "aggregator") | nindent 4 }}
  {{- include "evenkeel.claim" $ | nindent 2 }}
{{- end }}
