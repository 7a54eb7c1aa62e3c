apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: memscope-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: memscope-operator
subjects:
  - kind: ServiceAccount
    name: memscope-operator
    namespace: memscope-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: memscope-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: memscope-leader-election
subjects:
  - kind: ServiceAccount
    name: memscope-operator
    namespace: memscope-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: memscope-dataplane
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: memscope-dataplane
subjects:
  - kind: ServiceAccount
    name: memscope-dataplane
    namespace: memscope-system
