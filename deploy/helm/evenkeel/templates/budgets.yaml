{{- range $role := ternary (list "worker") (list "worker" "proxy") (empty .Values.store.url) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "evenkeel.metadata" (list $ (printf "-%s" $role)) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "evenkeel.selector" (list $ $role) | nindent 6 }}
{{- end }}
