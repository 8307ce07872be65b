{{- if not .Values.servicesConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "evenkeel.metadata" (list $ "-services") | nindent 2 }}
{{- $files := dict }}
{{- range $name, $file := .Values.services }}
{{- $_ := set $files (printf "%s.yaml" $name) (ternary $file (toYaml $file) (kindIs "string" $file)) }}
{{- end }}
data: {{- toYaml $files | nindent 2 }}
{{- end }}
