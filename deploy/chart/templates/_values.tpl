{{/* Every value that has an effect. */}}
{{- define "kubetwin.knownValues" -}}
image imagePullPolicy imagePullSecrets nodeName extraVolumes podScheduling.nodeSelector podScheduling.tolerations
virtualNode.enabled virtualNode.nodeLabels virtualNode.nodeTaints virtualNode.JobScriptBuilderURL
virtualNode.resources.CPUs virtualNode.resources.memGiB virtualNode.resources.pods virtualNode.resources.accelerators
virtualNode.HTTP.insecure virtualNode.HTTP.CACert virtualNode.HTTPProxies.HTTP virtualNode.HTTPProxies.HTTPs
virtualNode.network.enableTunnel virtualNode.network.fullMesh virtualNode.containerResources virtualNode.extraVolumeMounts
interlink.address interlink.port interlink.socket interlink.disableProjectedVolumes interlink.skipDownwardAPIResolution
interlink.tls.enabled interlink.tls.certFile interlink.tls.keyFile interlink.tls.caCertFile interlink.tls.secretName
interlink.kubernetesApiAddr interlink.kubernetesApiPort interlink.kubernetesApiCaCrt
interlink.enabled interlink.image interlink.dataRootVolume interlink.resources interlink.extraVolumeMounts
interlink.logging.verboseLogging interlink.logging.errorsOnlyLogging
plugin.address plugin.port plugin.socket plugin.direct plugin.enabled plugin.image plugin.command plugin.args plugin.envs
plugin.config plugin.privileged plugin.resources plugin.extraVolumeMounts
sshBastion.enabled sshBastion.image sshBastion.port sshBastion.resources sshBastion.extraVolumeMounts
sshBastion.clientKeys.authorizedKeys sshBastion.clientKeys.keysURL
OAUTH.enabled OAUTH.TokenURL OAUTH.ClientID OAUTH.ClientSecret OAUTH.RefreshToken OAUTH.GrantType OAUTH.Audience
OAUTH.existingSecret
simulated.enabled simulated.config simulated.args simulated.extraRules simulated.resources
recorder.enabled recorder.config recorder.extraRules recorder.args recorder.port recorder.existingClaim recorder.resources
{{- end }}

{{/*
The values as JSON, under the spellings of values.yaml, with the list `ignored` beside them.
Templates begin with: $v := include "kubetwin.values" . | fromJson
*/}}
{{- define "kubetwin.values" -}}
{{- $known := dict
  "virtualnode.cpus" "virtualNode.resources.CPUs"
  "virtualnode.memgib" "virtualNode.resources.memGiB"
  "virtualnode.pods" "virtualNode.resources.pods"
  "virtualnode.accelerators" "virtualNode.resources.accelerators"
  "plugin.commands" "plugin.command" }}
{{- range regexSplit "\\s+" (include "kubetwin.knownValues" .) -1 }}
  {{- $_ := set $known (lower .) . }}
{{- end }}
{{- $state := dict "known" $known "found" dict "ignored" list }}
{{- include "kubetwin.sortValues" (list $state "" (omit .Values "global")) }}
{{- $result := dict "ignored" $state.ignored }}
{{- range $path := values $known }}
  {{- $place := $result }}
  {{- $steps := splitList "." $path }}
  {{- range initial $steps }}
    {{- $place = get (set $place . (get $place . | default dict)) . }}
  {{- end }}
  {{- $_ := set $place (last $steps) (get $state.found $path) }}
{{- end }}
{{- toJson $result }}
{{- end }}

{{/* Sorts values into found and ignored. Another spelling than that of values.yaml is the user's, so it wins. */}}
{{- define "kubetwin.sortValues" -}}
{{- $state := index . 0 }}
{{- $prefix := index . 1 }}
{{- range $key, $value := index . 2 }}
  {{- $path := print $prefix $key }}
  {{- $name := get $state.known (lower $path | replace "_" "") }}
  {{- if kindIs "invalid" $value }}
  {{- else if $name }}
    {{- if or (ne $name $path) (not (hasKey $state.found $name)) }}
      {{- $_ := set $state.found $name $value }}
    {{- end }}
  {{- else if kindIs "map" $value }}
    {{- include "kubetwin.sortValues" (list $state (print $path ".") $value) }}
  {{- else }}
    {{- $_ := set $state "ignored" (append $state.ignored $path) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A number or text, as text. `print` would write a large number with an exponent. */}}
{{- define "kubetwin.text" -}}
{{- kindIs "string" . | ternary . (toJson .) }}
{{- end }}
