{{/* The site's containers, which run in the node's pod, and what they need. */}}
{{- define "kubetwin.siteContainers" -}}
{{- $v := .v }}
{{- if $v.interlink.enabled }}
- name: interlink
  image: {{ required "interlink.image is required" $v.interlink.image | quote }}
  env: [{ name: INTERLINKCONFIGPATH, value: /etc/interlink/InterLinkConfig.yaml }]
  resources: {{ include "kubetwin.resources" $v.interlink.resources }}
  volumeMounts:
    - { name: site-config, mountPath: /etc/interlink/InterLinkConfig.yaml, subPath: server.yaml }
    {{- with $v.interlink.dataRootVolume }}
    - { name: {{ . | quote }}, mountPath: /data/interlink }
    {{- end }}
    {{- range concat .socketMounts ($v.interlink.extraVolumeMounts | default list) }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- if $v.plugin.enabled }}
- name: plugin
  image: {{ required "plugin.image is required" $v.plugin.image | quote }}
  command: {{ $v.plugin.command | default list | toJson }}
  args: {{ $v.plugin.args | default list | toJson }}
  env: {{ $v.plugin.envs | default list | toJson }}
  securityContext: { privileged: {{ $v.plugin.privileged | default false }} }
  resources: {{ include "kubetwin.resources" $v.plugin.resources }}
  volumeMounts:
    - { name: site-config, mountPath: /etc/interlink/plugin.yaml, subPath: plugin.yaml }
    {{- range concat .socketMounts ($v.plugin.extraVolumeMounts | default list) }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- if $v.sshBastion.enabled }}
- name: ssh-bastion
  image: {{ required "sshBastion.image is required" $v.sshBastion.image | quote }}
  ports: [{ name: ssh, containerPort: 2222 }]
  env:
    - { name: USER_NAME, value: interlink }
    - { name: PUBLIC_KEY_FILE, value: /opt/ssh/authorized_keys }
    - { name: PUBLIC_KEY_URL, value: {{ $v.sshBastion.clientKeys.keysURL | quote }} }
    - { name: DOCKER_MODS, value: "linuxserver/mods:openssh-server-ssh-tunnel" }
    - { name: SHELL_NOLOGIN, value: "true" }
  resources: {{ include "kubetwin.resources" $v.sshBastion.resources }}
  volumeMounts:
    - { name: site-config, mountPath: /opt/ssh/authorized_keys, subPath: authorized_keys }
    - { name: sockets, mountPath: /config/sockets }
    {{- range $v.sshBastion.extraVolumeMounts | default list }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}

{{- $v := include "kubetwin.values" . | fromJson }}
{{- $part := dict "root" . "component" "virtual-node" }}
{{- if and $v.virtualNode.enabled (or $v.interlink.enabled $v.plugin.enabled $v.sshBastion.enabled) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "kubetwin.metadata" (set $part "name" (print $v.nodeName "-site-config")) | nindent 2 }}
stringData:
  server.yaml: |
    InterlinkAddress: {{ include "kubetwin.address" $v.interlink | quote }}
    InterlinkPort: {{ $v.interlink.port | quote }}
    SidecarURL: {{ include "kubetwin.address" $v.plugin | quote }}
    SidecarPort: {{ $v.plugin.port | quote }}
    VerboseLogging: {{ $v.interlink.logging.verboseLogging | default false }}
    ErrorsOnlyLogging: {{ $v.interlink.logging.errorsOnlyLogging | default false }}
    DataRootFolder: /data/interlink
  plugin.yaml: {{ kindIs "string" $v.plugin.config | ternary $v.plugin.config (toYaml $v.plugin.config) | toJson }}
  authorized_keys: {{ toJson $v.sshBastion.clientKeys.authorizedKeys }}
{{- if $v.sshBastion.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kubetwin.metadata" (set $part "name" (print "ssh-bastion-" .Release.Name | trunc 63)) | nindent 2 }}
spec:
  type: NodePort
  selector:
    {{- include "kubetwin.labels" $part | nindent 4 }}
  ports: [{ port: 2222, targetPort: ssh, nodePort: {{ int $v.sshBastion.port }} }]
{{- end }}
{{- end }}
