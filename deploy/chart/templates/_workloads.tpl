{{- define "kubetwin.labels" -}}
app.kubernetes.io/name: kubetwin
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "kubetwin.metadata" -}}
name: {{ .name | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "kubetwin.labels" . | nindent 2 }}
{{- end }}

{{/* A Deployment up to its pod's containers. Two pods at once would fight over the same Nodes or files. */}}
{{- define "kubetwin.deployment" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kubetwin.metadata" . | nindent 2 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "kubetwin.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kubetwin.labels" . | nindent 8 }}
      annotations:
        kubetwin.dev/values-checksum: {{ toJson .v | sha256sum | quote }}
    spec:
      serviceAccountName: {{ .account | default .name | quote }}
      # Each container of ours mounts the token itself, so that the site's containers get none.
      automountServiceAccountToken: false
      securityContext: { fsGroup: 1000 }
      imagePullSecrets: {{ .v.imagePullSecrets | default list | toJson }}
      nodeSelector: {{ .v.podScheduling.nodeSelector | default dict | toJson }}
      tolerations: {{ .v.podScheduling.tolerations | default list | toJson }}
{{- end }}

{{- define "kubetwin.container" -}}
name: kubetwin
image: {{ .v.image | default (print "kubetwin:" .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ .v.imagePullPolicy | default "IfNotPresent" }}
securityContext:
  runAsUser: {{ .asRoot | default false | ternary 0 1000 }}
  runAsNonRoot: {{ not .asRoot }}
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "kubetwin.tokenMount" -}}
{ name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
{{- end }}

{{- define "kubetwin.tokenVolume" -}}
name: api-access
projected:
  sources:
    - serviceAccountToken: { path: token }
    - configMap: { name: kube-root-ca.crt }
    - downwardAPI:
        items: [{ path: namespace, fieldRef: { fieldPath: metadata.namespace } }]
{{- end }}

{{/* The flags by which the API server reaches the kubelet API. They need POD_IP. */}}
{{- define "kubetwin.kubeletFlags" -}}
- --host=$(POD_IP)
- --port=10250
{{- end }}

{{/* Takes Kubernetes' form or interLink's: { CPU: { request, limit }, memory: { request, limit } }. */}}
{{- define "kubetwin.resources" -}}
{{- $given := . | default dict }}
{{- $result := pick $given "requests" "limits" }}
{{- range $resource, $amounts := omit $given "requests" "limits" }}
  {{- range $side, $amount := $amounts }}
    {{- $result = merge $result (dict (print $side "s") (dict (lower $resource) $amount)) }}
  {{- end }}
{{- end }}
{{- toJson $result }}
{{- end }}
