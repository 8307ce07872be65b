# All that Evenkeel's workers need of Kubernetes. Run their pods with `serviceAccountName: evenkeel`.
#
#   kubectl create namespace evenkeel
#   kubectl apply -f rbac.yaml
#
# With --kubernetes-namespaces, replace the ClusterRoleBinding by a RoleBinding to the same role in each namespace.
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
  # For labels. Evenkeel asks for metadata alone, but RBAC cannot grant less than whole pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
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
