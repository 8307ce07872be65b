{{/* A role's pod template. Takes (list $ ROLE). */}}
{{- define "evenkeel.pod" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- $own := get $.Values $role }}
{{- with $.Values }}
{{- $readsFiles := or (not .store.url) (eq $role "aggregator") }}
{{- $watches := and .kubernetes.enabled (eq $role "worker") }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .tls.secret) }}
{{- $secrets := dict "tls" .tls.secret "access" .access.secret "store-tls" .store.tlsSecret "store-login" .store.passwordSecret -}}
metadata:
  labels:
    {{- include "evenkeel.selector" (list $ $role) | nindent 4 }}
    {{- with .podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations: {{- toYaml .podAnnotations | nindent 4 }}
spec:
  {{- if $watches }}
  serviceAccountName: {{ include "evenkeel.name" $ }}
  {{- end }}
  automountServiceAccountToken: {{ $watches }}
  # A Service named evenkeel-something would set EVENKEEL_* variables, which are our flags.
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ add .drainSeconds 15 }}
  securityContext: {{- toYaml .podSecurityContext | nindent 4 }}
  nodeSelector: {{- toYaml .nodeSelector | nindent 4 }}
  tolerations: {{- toYaml .tolerations | nindent 4 }}
  {{- with .priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- with .image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  topologySpreadConstraints:
    {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "evenkeel.selector" (list $ $role) | nindent 10 }}
    {{- end }}
  containers:
    - name: evenkeel
      image: {{ printf "%s:%s" .image.repository (.image.tag | default $.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .image.pullPolicy }}
      args:
        {{- $args := include "evenkeel.args" (list $ $role) | splitList "\n" | compact }}
        {{- concat $args $own.extraArgs | toYaml | nindent 8 }}
      env:
        - name: POD_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: POD_IP
          valueFrom: {fieldRef: {fieldPath: status.podIP}}
        {{- with .extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - {name: http, containerPort: 18080}
        {{- if ne $role "aggregator" }}
        - {name: reports, containerPort: 18001}
        {{- end }}
        {{- if eq $role "worker" }}
        - {name: xds, containerPort: 18000}
        {{- end }}
      # Neither probe fails when the store does: a worker goes on serving its last tables.
      startupProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 90
      livenessProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
        periodSeconds: 5
        timeoutSeconds: 5
      # Connections still arrive until every node has heard that this pod is leaving.
      lifecycle:
        preStop: {exec: {command: [sleep, "5"]}}
      resources: {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if ne $role "proxy" }}
        - {name: data, mountPath: /var/lib/evenkeel}
        {{- end }}
        {{- if $readsFiles }}
        - {name: services, mountPath: /etc/evenkeel/services, readOnly: true}
        {{- end }}
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - {name: {{ $volume }}, mountPath: /etc/evenkeel/{{ $volume }}, readOnly: true}
        {{- end }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if and (ne $role "proxy") (not (include "evenkeel.persists" $)) }}
    - {name: data, emptyDir: {}}
    {{- end }}
    {{- if $readsFiles }}
    - name: services
      configMap: {name: {{ .servicesConfigMap | default (printf "%s-services" (include "evenkeel.name" $)) | quote }}}
    {{- end }}
    {{- range $volume, $secret := $secrets }}
    {{- if $secret }}
    - name: {{ $volume }}
      secret: {secretName: {{ quote $secret }}, defaultMode: 0440}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{/* Empty for no. An upgrade with --reuse-values brings no default for a value that its last chart lacked. Takes $. */}}
{{- define "evenkeel.persists" -}}
{{ ternary "yes" "" (dig "enabled" true .Values.persistence) }}
{{- end }}

{{/* The volume of each pod of a StatefulSet. Takes $. */}}
{{- define "evenkeel.claim" -}}
{{- if include "evenkeel.persists" . -}}
volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: {{ quote .Values.persistence.size }}}}
      {{- with .Values.persistence.storageClass }}
      storageClassName: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}
