{{- define "kubetwin.interlinkRules" -}}
{{ include "kubetwin.kubeletRules" . }}
- { apiGroups: [""], resources: [nodes], resourceNames: [{{ .nodeName | quote }}], verbs: [get, update] }
- { apiGroups: [""], resources: [nodes/status], resourceNames: [{{ .nodeName | quote }}], verbs: [update] }
# For a job's id, and the tolerations that keep it through an outage.
- { apiGroups: [""], resources: [pods], verbs: [get, update] }
{{- if not .interlink.disableProjectedVolumes }}
- { apiGroups: [""], resources: [serviceaccounts/token], verbs: [create] }
{{- end }}
{{- end }}

{{- define "kubetwin.interlinkLeaseRules" -}}
- { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
- { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ .nodeName | quote }}], verbs: [get, update] }
# The record of each job.
- { apiGroups: [""], resources: [configmaps], verbs: [create, delete] }
{{- end }}

{{- define "kubetwin.oauthRules" -}}
# To keep a refresh token that has been replaced.
- { apiGroups: [""], resources: [secrets], resourceNames: [{{ include "kubetwin.oauthSecret" . | quote }}], verbs: [patch] }
{{- end }}

{{- $v := include "kubetwin.values" . | fromJson }}
{{- if $v.virtualNode.enabled }}
{{- $rules := dict "" (include "kubetwin.interlinkRules" $v) "kube-node-lease" (include "kubetwin.interlinkLeaseRules" $v) }}
{{- if $v.OAUTH.enabled }}
  {{- $_ := set $rules .Release.Namespace (print (get $rules .Release.Namespace) "\n" (include "kubetwin.oauthRules" $v)) }}
{{- end }}
{{ include "kubetwin.account" (dict "root" . "component" "virtual-node" "name" $v.nodeName "rules" $rules) }}
{{- end }}
