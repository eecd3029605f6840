{{- define "kubetwin.recorderRules" -}}
- { apiGroups: [""], resources: [limitranges, nodes, pods], verbs: [get, list, watch] }
- { apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch] }
- { apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch] }
- { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch] }
- { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch] }
- { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch] }
{{- range .recorder.extraRules | default list }}
- { apiGroups: {{ toJson .apiGroups }}, resources: {{ toJson .resources }}, verbs: [get, list, watch] }
{{- end }}
{{- end }}

{{- $v := include "kubetwin.values" . | fromJson }}
{{- if $v.recorder.enabled }}
{{- $port := int $v.recorder.port }}
{{- $rules := dict "" (include "kubetwin.recorderRules" $v) }}
{{- $part := dict "root" . "v" $v "component" "recorder" "name" (print .Release.Name "-recorder") "rules" $rules }}
{{ include "kubetwin.account" $part }}
{{- with $v.recorder.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kubetwin.metadata" $part | nindent 2 }}
data:
  tracer.yaml: {{ toYaml . | toJson }}
{{- end }}
{{- if $port }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kubetwin.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "kubetwin.labels" $part | nindent 4 }}
  ports: [{ name: export, port: {{ $port }} }]
{{- end }}
---
{{ include "kubetwin.deployment" $part }}
      containers:
        - {{ include "kubetwin.container" $part | indent 10 | trim }}
          args:
            - record
            - --output=/data/recording.sktrace
            {{- if $v.recorder.config }}
            - --config-file=/etc/kubetwin/tracer.yaml
            {{- end }}
            {{- if $port }}
            - --host=0.0.0.0
            - --server-port={{ $port }}
            {{- end }}
            {{- range $v.recorder.args | default list }}
            - {{ quote . }}
            {{- end }}
          {{- if $port }}
          ports: [{ name: export, containerPort: {{ $port }} }]
          readinessProbe: { tcpSocket: { port: export } }
          {{- end }}
          resources: {{ include "kubetwin.resources" $v.recorder.resources }}
          volumeMounts:
            - { name: data, mountPath: /data }
            {{- if $v.recorder.config }}
            - { name: config, mountPath: /etc/kubetwin }
            {{- end }}
            - {{ include "kubetwin.tokenMount" . }}
      volumes:
        - {{ include "kubetwin.tokenVolume" . | indent 10 | trim }}
        {{- if $v.recorder.config }}
        - { name: config, configMap: { name: {{ $part.name | quote }} } }
        {{- end }}
        {{- with $v.recorder.existingClaim }}
        - { name: data, persistentVolumeClaim: { claimName: {{ quote . }} } }
        {{- else }}
        - { name: data, emptyDir: {} }
        {{- end }}
{{- end }}
