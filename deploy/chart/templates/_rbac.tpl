{{/* A ServiceAccount. `rules` maps a namespace, or "" for the whole cluster, to its rules there as YAML text. */}}
{{- define "kubetwin.account" -}}
{{- $namespace := .root.Release.Namespace }}
{{- $role := print "kubetwin:" $namespace ":" .name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kubetwin.metadata" . | nindent 2 }}
{{- range $scope, $rules := .rules }}
{{- $kind := empty $scope | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $role | quote }}
  {{- with $scope }}
  namespace: {{ . | quote }}
  {{- end }}
rules:
  {{- $rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $role | quote }}
  {{- with $scope }}
  namespace: {{ . | quote }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $role | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.name | quote }}, namespace: {{ $namespace | quote }} }
{{- end }}
{{- end }}

{{/* What every kind of node needs. */}}
{{- define "kubetwin.kubeletRules" -}}
- apiGroups: [""]
  resources: [nodes, pods, services, configmaps, secrets, persistentvolumeclaims]
  verbs: [list, watch]
- { apiGroups: [""], resources: [nodes], verbs: [create] }
- { apiGroups: [""], resources: [pods], verbs: [delete] }
- { apiGroups: [""], resources: [pods/status], verbs: [update] }
- { apiGroups: [""], resources: [events], verbs: [create, patch] }
# To tell who may read logs.
- { apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get] }
- { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
- { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
{{- end }}
