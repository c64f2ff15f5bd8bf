apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-node
  labels: {{- include "gpuprobe.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "gpuprobe.labels" . | nindent 6 }}
      app.kubernetes.io/component: node
  template:
    metadata:
      labels: {{- include "gpuprobe.labels" . | nindent 8 }}
        app.kubernetes.io/component: node
    spec:
      automountServiceAccountToken: false
      {{- with .Values.node.runtimeClassName }}
      runtimeClassName: {{ . | quote }}
      {{- end }}
      nodeSelector: {{- toYaml .Values.node.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.node.tolerations | nindent 8 }}
      # The host's folders belong to root.
      securityContext: {runAsUser: 0}
      containers:
        - name: node
          image: {{ .Values.image | quote }}
          args:
            - --shared
            # Pods often run as root, and must not write for the whole fleet.
            - --no-administrators
            - --socket=/run/gpuprobe/gpuprobe.sock
            - --http=off
            - --sync-to={{ .Release.Name }}-hub.{{ .Release.Namespace }}.svc:7447
            - --sync-token-file=/secrets/write-token
            - --sync-ca=/secrets/ca.crt
            {{- if .Values.node.featuresFolder }}
            - --labels-file=/features/gpuprobe
            {{- end }}
          env:
            - name: GPUPROBE_NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - {name: GPUPROBE_HOME, value: /var/lib/gpuprobe}
            - {name: GPUPROBE_ADDRESS, value: "unix:/run/gpuprobe/gpuprobe.sock"}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
          readinessProbe:
            exec: {command: [gpuprobe, show, sm_90]}
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [gpuprobe, show, sm_90]}
            periodSeconds: 60
            timeoutSeconds: 10
          resources: {{- toYaml .Values.node.resources | nindent 12 }}
          securityContext: {{- include "gpuprobe.restricted" . | nindent 12 }}
          volumeMounts:
            - {name: socket, mountPath: /run/gpuprobe}
            - {name: state, mountPath: /var/lib/gpuprobe}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            {{- if .Values.node.featuresFolder }}
            - {name: features, mountPath: /features}
            {{- end }}
      volumes:
        - name: socket
          hostPath: {path: /run/gpuprobe, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: /var/lib/gpuprobe, type: DirectoryOrCreate}
        - name: secrets
          secret:
            secretName: {{ include "gpuprobe.secret" . }}
            defaultMode: 0400
            items:
              - {key: write-token, path: write-token}
              - {key: ca.crt, path: ca.crt}
        {{- with .Values.node.featuresFolder }}
        - name: features
          hostPath: {path: {{ . | quote }}, type: DirectoryOrCreate}
        {{- end }}
