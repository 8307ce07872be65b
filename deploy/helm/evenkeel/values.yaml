image:
  # Build deploy/Dockerfile, and push it where your cluster can pull it.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

datacenter: local

store:
  # etcd://HOST:PORT[,...][/PREFIX] or zk://... Without it, one pod runs every role on a volume of its own.
  url: ""
  # A Secret with ca.crt. With clientCertificate, its tls.crt and tls.key are shown to the store.
  tlsSecret: ""
  clientCertificate: false
  # A user, and a Secret with the key "password".
  user: ""
  passwordSecret: ""
  # Compact etcd after this long, such as 10m, even if that takes other users' history. With a user, it needs the root role.
  compactAfter: ""

# The volume of the embedded store. With store.url, each worker has one for its last routing tables, and each aggregator
# for its backups.
persistence:
  # Without it, those last only as long as their pod.
  enabled: true
  size: 2Gi
  storageClass: ""

# Whoever can report can steer traffic, so choose at least one of access.secret, tls.clientCertificates and insecure.
access:
  # A Secret with access.yaml and the token files that it names.
  secret: ""
  # Its key with the token that the roles show each other. It needs the rights read and report, for every service.
  ownToken: ""
tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it. The certificate must name serverName.
  secret: ""
  # Default: FULLNAME.NAMESPACE.svc.
  serverName: ""
  # Admit callers by a certificate that ca.crt has signed.
  clientCertificates: false
# Let in whoever can reach the pods.
insecure: false

kubernetes:
  enabled: true
  # Watch only these, under a Role in each. Default: all, under a ClusterRole.
  namespaces: []
  # Give endpoints only these labels of their pods. Default: all.
  labels: []
  # Where pods' CPU is read: kubelet, metrics-api or none. kubelet falls back to the metrics API, and needs a ClusterRole.
  # Default: kubelet; or with namespaces, metrics-api.
  cpu: ""

# Service files by name, each a mapping or a file's text. Editing them restarts nothing.
#   checkout:
#     kubernetes: {namespace: shop, port: grpc}
services: {}
# Or a ConfigMap of your own, with a key NAME.yaml for each.
servicesConfigMap: ""

dns:
  # Serve these services' weights to HAProxy and NGINX, on port 18053 of the Service FULLNAME-dns: names, or prefixes
  # followed by *. DNS has no credentials, so whoever can reach the pods can read their endpoints.
  # Default: no DNS.
  services: []

# The longest that a stopping process waits for its clients to move.
drainSeconds: 20

# Without store.url there is one worker, which runs `serve`, and no other pod.
worker:
  replicas: 3
  extraArgs: []
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 1Gi}
# With none, reports go to the workers, which forward them to each other.
proxy:
  replicas: 2
  extraArgs: []
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 512Mi}
aggregator:
  replicas: 1
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 512Mi}
    limits: {memory: 512Mi}

# For every pod.
extraEnv: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
