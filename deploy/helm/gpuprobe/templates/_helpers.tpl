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
