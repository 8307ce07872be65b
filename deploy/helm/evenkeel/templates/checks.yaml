{{- /* Mistakes that would otherwise show only as a pod that keeps restarting, or as reports that are refused. */}}
{{- with .Values }}
{{- if not .image.repository }}
{{- fail "set image.repository to where you pushed the image built from deploy/Dockerfile" }}
{{- end }}
{{- if not (or .access.secret .tls.clientCertificates .insecure) }}
{{- fail "nothing would check who calls; set access.secret or tls.clientCertificates, or insecure=true" }}
{{- end }}
{{- if and .tls.clientCertificates (not .tls.secret) }}
{{- fail "tls.clientCertificates needs tls.secret" }}
{{- end }}
{{- if and .access.ownToken (not .access.secret) }}
{{- fail "access.ownToken needs access.secret" }}
{{- end }}
{{- if and .store.url .access.secret (not (or .access.ownToken .tls.clientCertificates)) }}
{{- fail "the roles could not call each other; set access.ownToken or tls.clientCertificates" }}
{{- end }}
{{- if and .store.clientCertificate (not .store.tlsSecret) }}
{{- fail "store.clientCertificate needs store.tlsSecret" }}
{{- end }}
{{- if ne (empty .store.user) (empty .store.passwordSecret) }}
{{- fail "store.user and store.passwordSecret go together; set both or neither" }}
{{- end }}
{{- if not (or .store.url (include "evenkeel.persists" $)) }}
{{- fail "the embedded store would be lost with its pod; set persistence.enabled or store.url" }}
{{- end }}
{{- if and .services .servicesConfigMap }}
{{- fail "set services or servicesConfigMap, not both" }}
{{- end }}
{{- end }}
