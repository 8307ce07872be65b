{{/* Where pods' CPU is read. Whoever installs for some namespaces may have no right to grant anything of nodes. */}}
{{- define "evenkeel.cpu" -}}
{{ .Values.kubernetes.cpu | default (ternary "kubelet" "metrics-api" (empty .Values.kubernetes.namespaces)) }}
{{- end }}

{{/* The services that DNS shows, or empty if it is off. An upgrade with --reuse-values may bring no dns at all. */}}
{{- define "evenkeel.dnsServices" -}}
{{ join "," (.Values.dns | default dict).services }}
{{- end }}

{{/* A role's command line, a word a line. Takes (list $ ROLE). */}}
{{- define "evenkeel.args" -}}
{{- $ := first . }}
{{- $role := last . }}
{{- with $.Values }}
{{- $alone := not .store.url }}
{{ ternary "serve" $role $alone }}
--name=$(POD_NAME)
--datacenter={{ .datacenter }}
--http=0.0.0.0:18080
--drain={{ .drainSeconds }}s

{{- if ne $role "aggregator" }}
--reports=0.0.0.0:18001
{{- if .tls.secret }}
--tls-server-name={{ .tls.serverName | default (printf "%s.%s.svc" (include "evenkeel.name" $) $.Release.Namespace) }}
{{- end }}
{{- end }}

{{- if eq $role "worker" }}
--xds=0.0.0.0:18000
--advertise=$(POD_IP)
--data=/var/lib/evenkeel/data
{{- with include "evenkeel.dnsServices" $ }}
--dns=0.0.0.0:18053
--dns-services={{ . }}
{{- end }}
{{- if not .kubernetes.enabled }}
--no-kubernetes
{{- end }}
{{- if ne (include "evenkeel.cpu" $) "kubelet" }}
--kubernetes-cpu={{ include "evenkeel.cpu" $ }}
{{- end }}
{{- with .kubernetes.namespaces }}
--kubernetes-namespaces={{ join "," . }}
{{- end }}
{{- with .kubernetes.labels }}
--kubernetes-labels={{ join "," . }}
{{- end }}
{{- end }}

{{- if or $alone (eq $role "aggregator") }}
--config=/etc/evenkeel/services
--backups=/var/lib/evenkeel/backups
{{- end }}

{{- if not $alone }}
--store={{ .store.url }}
{{- if .store.tlsSecret }}
--store-ca=/etc/evenkeel/store-tls/ca.crt
{{- end }}
{{- if .store.clientCertificate }}
--store-cert=/etc/evenkeel/store-tls/tls.crt
--store-key=/etc/evenkeel/store-tls/tls.key
{{- end }}
{{- with .store.user }}
--store-user={{ . }}
--store-password-file=/etc/evenkeel/store-login/password
{{- end }}
{{- if and .store.compactAfter (eq $role "worker") }}
--store-compact-after={{ .store.compactAfter }}
{{- end }}
{{- end }}

{{- if .tls.secret }}
--tls-cert=/etc/evenkeel/tls/tls.crt
--tls-key=/etc/evenkeel/tls/tls.key
--tls-ca=/etc/evenkeel/tls/ca.crt
{{- end }}
{{- if .tls.clientCertificates }}
--tls-client-ca=/etc/evenkeel/tls/ca.crt
{{- end }}
{{- if .access.secret }}
--access=/etc/evenkeel/access/access.yaml
{{- end }}
{{- with .access.ownToken }}
--token-file=/etc/evenkeel/access/{{ . }}
{{- end }}
{{- if .insecure }}
--insecure
{{- end }}
{{- end }}
{{- end }}
