{{- define "gpuprobe.labels" -}}
app.kubernetes.io/name: gpuprobe
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gpuprobe.secret" -}}
{{ required "set `secret` to the name of the Secret described in docs/kubernetes.md" .Values.secret | quote }}
{{- end }}

{{- define "gpuprobe.restricted" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- /* A pod that names a class which does not exist is refused. */}}
{{- define "gpuprobe.runtimeClass" -}}
{{- if ne (toString .Values.node.runtimeClassName) "auto" -}}
{{ .Values.node.runtimeClassName | default "" }}
{{- else if lookup "node.k8s.io/v1" "RuntimeClass" "" "nvidia" -}}
nvidia
{{- end }}
{{- end }}
