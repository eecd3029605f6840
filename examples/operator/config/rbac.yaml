apiVersion: v1
kind: ServiceAccount
metadata: { name: website-operator, namespace: default }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: website-operator }
rules:
  - { apiGroups: [example.com], resources: [websites], verbs: [list, watch] }
  - { apiGroups: [example.com], resources: [websites/status], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: website-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: website-operator }
subjects:
  - { kind: ServiceAccount, name: website-operator, namespace: default }
