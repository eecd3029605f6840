{{- define "kubetwin.oauthSecret" -}}
{{ .OAUTH.existingSecret | default (print .nodeName "-oauth") }}
{{- end }}

{{/* The address of `interlink` or `plugin`. */}}
{{- define "kubetwin.address" -}}
{{- if .socket }}unix://{{ trimPrefix "unix://" .socket }}{{ else }}{{ .address | default "http://localhost" }}{{ end }}
{{- end }}

{{- $v := include "kubetwin.values" . | fromJson }}
{{- if $v.virtualNode.enabled }}
{{- $node := $v.virtualNode }}
{{- $part := dict "root" . "component" "virtual-node" }}
{{- range $v.ignored }}
# Ignored value: {{ . }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kubetwin.metadata" (set $part "name" (print $v.nodeName "-virtual-kubelet-config")) | nindent 2 }}
data:
  InterLinkConfig.yaml: |
    NodeName: {{ $v.nodeName | quote }}
    Namespace: {{ .Release.Namespace | quote }}
    {{- if $v.plugin.direct }}
    SidecarURL: {{ include "kubetwin.address" $v.plugin | quote }}
    SidecarPort: {{ $v.plugin.port | quote }}
    {{- else }}
    InterlinkURL: {{ include "kubetwin.address" $v.interlink | quote }}
    InterlinkPort: {{ $v.interlink.port | quote }}
    {{- end }}
    Resources:
      CPU: {{ include "kubetwin.text" $node.resources.CPUs | quote }}
      Memory: {{ print (include "kubetwin.text" $node.resources.memGiB) "Gi" | quote }}
      Pods: {{ include "kubetwin.text" $node.resources.pods | quote }}
      Accelerators: {{ $node.resources.accelerators | default list | toJson }}
    NodeLabels: {{ $node.nodeLabels | default list | toJson }}
    NodeTaints: {{ $node.nodeTaints | default list | toJson }}
    HTTP:
      Insecure: {{ toJson $node.HTTP.insecure }}
      CaCert: {{ toJson $node.HTTP.CACert }}
    {{- with $v.interlink }}
    {{- if .tls.enabled }}
    TLS:
      Enabled: true
      CertFile: {{ toJson .tls.certFile }}
      KeyFile: {{ toJson .tls.keyFile }}
      CACertFile: {{ toJson .tls.caCertFile }}
    {{- end }}
    KubernetesApiAddr: {{ toJson .kubernetesApiAddr }}
    KubernetesApiPort: {{ toJson .kubernetesApiPort }}
    KubernetesApiCaCrt: {{ toJson .kubernetesApiCaCrt }}
    DisableProjectedVolumes: {{ toJson .disableProjectedVolumes }}
    SkipDownwardAPIResolution: {{ toJson .skipDownwardAPIResolution }}
    {{- end }}
    JobScriptBuilderURL: {{ toJson $node.JobScriptBuilderURL }}
    {{- if or $node.network.enableTunnel $node.network.fullMesh }}
    Network:
      EnableTunnel: {{ toJson $node.network.enableTunnel }}
      FullMesh: {{ toJson $node.network.fullMesh }}
    {{- end }}
    {{- if $v.OAUTH.enabled }}
    OAuth:
      TokenURL: {{ required "OAUTH.TokenURL is required" $v.OAUTH.TokenURL | toJson }}
      ClientID: {{ required "OAUTH.ClientID is required" $v.OAUTH.ClientID | toJson }}
      GrantType: {{ toJson $v.OAUTH.GrantType }}
      Audience: {{ toJson $v.OAUTH.Audience }}
      SecretName: {{ include "kubetwin.oauthSecret" $v | quote }}
    {{- end }}

{{- if and $v.OAUTH.enabled (not $v.OAUTH.existingSecret) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "kubetwin.metadata" (set $part "name" (include "kubetwin.oauthSecret" $v)) | nindent 2 }}
data:
  clientSecret: {{ include "kubetwin.text" $v.OAUTH.ClientSecret | b64enc | quote }}
  refreshToken: {{ include "kubetwin.text" $v.OAUTH.RefreshToken | b64enc | quote }}
{{- end }}
{{- end }}
