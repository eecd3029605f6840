{{- $v := include "kubetwin.values" . | fromJson }}
{{- if $v.virtualNode.enabled }}
{{- $node := $v.virtualNode }}
{{- $mounts := $node.extraVolumeMounts | default list }}

{{- $socketMounts := list }}
{{- range compact (list $v.interlink.socket $v.plugin.socket) }}
  {{- $socketMounts = append $socketMounts (dict "name" "sockets" "mountPath" (trimPrefix "unix://" . | dir)) | uniq }}
{{- end }}
{{- $usesSocket := not (empty ($v.plugin.direct | default false | ternary $v.plugin.socket $v.interlink.socket)) }}

{{- $tls := $v.interlink.tls }}
{{- $tlsMounts := list }}
{{- range $file := $tls.enabled | default false | ternary (compact (list $tls.certFile $tls.keyFile $tls.caCertFile)) list }}
  {{- $isMounted := false }}
  {{- range $mounts }}
    {{- $isMounted = or $isMounted (hasPrefix (print (trimSuffix "/" .mountPath) "/") (print $file "/")) }}
  {{- end }}
  {{- if not $isMounted }}
    {{- $tlsMounts = append $tlsMounts (dict "name" "tls" "mountPath" (dir $file) "readOnly" true) | uniq }}
  {{- end }}
{{- end }}

{{- /* The site's containers make their sockets as root, and only the owner may connect. */}}
{{- $part := dict "root" . "v" $v "component" "virtual-node" "name" (print $v.nodeName "-node") "account" $v.nodeName "asRoot" $usesSocket }}
{{ include "kubetwin.deployment" $part }}
      containers:
        - {{ include "kubetwin.container" $part | indent 10 | trim }}
          args:
            - node
            - --config=/etc/interlink/InterLinkConfig.yaml
            {{- include "kubetwin.kubeletFlags" . | nindent 12 }}
          env:
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            {{- if or $node.HTTPProxies.HTTP $node.HTTPProxies.HTTPs }}
            - { name: HTTP_PROXY, value: {{ $node.HTTPProxies.HTTP | quote }} }
            - { name: HTTPS_PROXY, value: {{ $node.HTTPProxies.HTTPs | quote }} }
            - { name: NO_PROXY, value: $(KUBERNETES_SERVICE_HOST) }
            {{- end }}
          ports: [{ name: kubelet, containerPort: 10250 }]
          resources: {{ include "kubetwin.resources" $node.containerResources }}
          volumeMounts:
            - { name: config, mountPath: /etc/interlink/InterLinkConfig.yaml, subPath: InterLinkConfig.yaml }
            {{- range concat ($usesSocket | ternary $socketMounts list) $tlsMounts $mounts }}
            - {{ toJson . }}
            {{- end }}
            - {{ include "kubetwin.tokenMount" . }}
        {{- include "kubetwin.siteContainers" (dict "v" $v "socketMounts" $socketMounts) | nindent 8 }}
      volumes:
        - {{ include "kubetwin.tokenVolume" . | indent 10 | trim }}
        - { name: config, configMap: { name: {{ print $v.nodeName "-virtual-kubelet-config" | quote }} } }
        {{- if or $socketMounts $v.sshBastion.enabled }}
        - { name: sockets, emptyDir: {} }
        {{- end }}
        {{- if $tlsMounts }}
        - { name: tls, secret: { secretName: {{ $tls.secretName | default (print $v.nodeName "-tls-certs") | quote }} } }
        {{- end }}
        {{- if or $v.interlink.enabled $v.plugin.enabled $v.sshBastion.enabled }}
        - { name: site-config, secret: { secretName: {{ print $v.nodeName "-site-config" | quote }} } }
        {{- end }}
        {{- range $v.extraVolumes | default list }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
