{{- if .Values.kubernetes.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "evenkeel.metadata" (list $ "") | nindent 2 }}

{{- /* These live outside the release's namespace, so their name holds it. */}}
{{- $name := printf "%s.%s" (include "evenkeel.name" $) .Release.Namespace }}
{{- $cpu := include "evenkeel.cpu" $ }}
{{- range $namespace := .Values.kubernetes.namespaces | uniq | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "evenkeel.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  {{- if ne $cpu "none" }}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "evenkeel.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "evenkeel.name" $ }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}

{{- /* Nodes are in no namespace, so this is a ClusterRole whatever is watched. */}}
{{- if eq $cpu "kubelet" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}.kubelets
  labels: {{- include "evenkeel.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [nodes, nodes/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}.kubelets
  labels: {{- include "evenkeel.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}.kubelets}
subjects:
  - {kind: ServiceAccount, name: {{ include "evenkeel.name" $ }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
