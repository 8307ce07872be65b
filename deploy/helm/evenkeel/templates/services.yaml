apiVersion: v1
kind: Service
metadata: {{- include "evenkeel.metadata" (list $ "") | nindent 2 }}
spec:
  selector: {{- include "evenkeel.selector" (list $ "worker") | nindent 4 }}
  ports:
    - {name: xds, port: 18000, targetPort: xds}
    - {name: http, port: 18080, targetPort: http}
---
apiVersion: v1
kind: Service
metadata: {{- include "evenkeel.metadata" (list $ "-reports") | nindent 2 }}
spec:
  {{- $intake := ternary "proxy" "worker" (and (ne .Values.store.url "") (gt (int .Values.proxy.replicas) 0)) }}
  selector: {{- include "evenkeel.selector" (list $ $intake) | nindent 4 }}
  ports:
    - {name: reports, port: 18001, targetPort: reports}
    - {name: http, port: 18080, targetPort: http}
---
apiVersion: v1
kind: Service
metadata: {{- include "evenkeel.metadata" (list $ "-workers") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "evenkeel.selector" (list $ "worker") | nindent 4 }}
  ports:
    - {name: xds, port: 18000, targetPort: xds}
{{- if include "evenkeel.dnsServices" $ }}
---
# A Service of its own, since Kubernetes merges ports by number, and an upgrade could not add both to another.
apiVersion: v1
kind: Service
metadata: {{- include "evenkeel.metadata" (list $ "-dns") | nindent 2 }}
spec:
  selector: {{- include "evenkeel.selector" (list $ "worker") | nindent 4 }}
  ports:
    - {name: dns, port: 18053, protocol: UDP}
    - {name: dns-tcp, port: 18053, protocol: TCP}
{{- end }}
