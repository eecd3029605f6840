{{- define "kubetwin.simulatedRules" -}}
{{ include "kubetwin.kubeletRules" . }}
- { apiGroups: [""], resources: [nodes], verbs: [get, update, patch, delete] }
- { apiGroups: [""], resources: [nodes/status], verbs: [update] }
{{- range .simulated.extraRules | default list }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- $v := include "kubetwin.values" . | fromJson }}
{{- if $v.simulated.enabled }}
{{- $leaseRules := "- { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update, delete] }" }}
{{- $rules := dict "" (include "kubetwin.simulatedRules" $v) "kube-node-lease" $leaseRules }}
{{- $part := dict "root" . "v" $v "component" "simulated" "name" (print .Release.Name "-simulated") "rules" $rules }}
{{ include "kubetwin.account" $part }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kubetwin.metadata" $part | nindent 2 }}
data:
  kubetwin.yaml: {{ $v.simulated.config | default dict | toYaml | toJson }}
---
{{ include "kubetwin.deployment" $part }}
      containers:
        - {{ include "kubetwin.container" $part | indent 10 | trim }}
          args:
            - node
            - --config=/etc/kubetwin/kubetwin.yaml
            {{- include "kubetwin.kubeletFlags" . | nindent 12 }}
            {{- range $v.simulated.args | default list }}
            - {{ quote . }}
            {{- end }}
          env: [{ name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }]
          ports: [{ name: kubelet, containerPort: 10250 }]
          resources: {{ include "kubetwin.resources" $v.simulated.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/kubetwin }
            - {{ include "kubetwin.tokenMount" . }}
      volumes:
        - {{ include "kubetwin.tokenVolume" . | indent 10 | trim }}
        - { name: config, configMap: { name: {{ $part.name | quote }} } }
{{- end }}
