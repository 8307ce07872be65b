# All that Evenkeel's workers need of Kubernetes. Run their pods with `serviceAccountName: evenkeel`.
#
#   kubectl create namespace evenkeel
#   kubectl apply -f rbac.yaml
#
# With --kubernetes-namespaces, replace the ClusterRoleBinding by a RoleBinding to the same role in each namespace.
# That grants no nodes, so add --kubernetes-cpu metrics-api.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel
  namespace: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  # For their labels, limits and requests.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # For pods' CPU where a kubelet cannot be read.
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  # For pods' CPU: a kubelet's address, and its pages of metrics. This opens nothing else of a kubelet.
  - apiGroups: [""]
    resources: [nodes, nodes/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel
subjects:
  - kind: ServiceAccount
    name: evenkeel
    namespace: evenkeel
