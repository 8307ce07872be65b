# A worker's name decides which services it owns, so a replaced pod that keeps its name gets the same ones back.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evenkeel.metadata" (list $ "-worker") | nindent 2 }}
spec:
  replicas: {{ ternary 1 .Values.worker.replicas (empty .Values.store.url) }}
  serviceName: {{ include "evenkeel.name" . }}-workers
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "evenkeel.selector" (list $ "worker") | nindent 6 }}
  template: {{- include "evenkeel.pod" (list $ "worker") | nindent 4 }}
  {{- include "evenkeel.claim" $ | nindent 2 }}
