apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-node
  labels: {{- include "gpuprobe.labels" . | nindent 4 }}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: {{ .Values.node.maxUnavailable }}}
  selector:
    matchLabels: {{- include "gpuprobe.labels" . | nindent 6 }}
      app.kubernetes.io/component: node
  template:
    metadata:
      labels: {{- include "gpuprobe.labels" . | nindent 8 }}
        app.kubernetes.io/component: node
      {{- if .Values.node.nriPlugin }}
      annotations:
        nvidia.cdi.k8s.io/container.node: management.nvidia.com/gpu=all
      {{- end }}
    spec:
      automountServiceAccountToken: false
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      {{- with include "gpuprobe.runtimeClass" . }}
      runtimeClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.node.gpuLabels }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- range $label, $value := . }}
              - matchExpressions:
                  - key: {{ $label | quote }}
                    {{- if toString $value }}
                    operator: In
                    values: [{{ $value | quote }}]
                    {{- else }}
                    operator: Exists
                    {{- end }}
              {{- end }}
      {{- end }}
      nodeSelector: {{- toYaml .Values.node.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.node.tolerations | nindent 8 }}
      # The host's folders belong to root.
      securityContext: {runAsUser: 0, runAsGroup: 0}
      containers:
        - name: node
          image: {{ .Values.image | quote }}
          args:
            - --shared
            # Pods often run as root, and must not write for the whole fleet.
            - --no-administrators
            - --socket=/run/gpuprobe/gpuprobe.sock
            - --http=off
            - --probe-every={{ int .Values.node.probeEvery }}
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
            - {name: GPUPROBE_ADDRESS, value: "unix:/run/gpuprobe/gpuprobe.sock"}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
          # Only a new container gets a driver that was installed after this one started. So one
          # that has seen no GPU in ten minutes is started again.
          startupProbe:
            exec: {command: [gpuprobe, show, "0"]}
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 120
          # The daemon answers from its last probe, so this does not call the driver.
          readinessProbe:
            exec: {command: [gpuprobe, show, "0"]}
            timeoutSeconds: 10
          # This needs no GPU. If the driver breaks, the daemon stays up to tell the hub.
          livenessProbe:
            exec: {command: [gpuprobe, show, sm_90]}
            periodSeconds: 60
            timeoutSeconds: 10
          resources: {{- toYaml .Values.node.resources | nindent 12 }}
          {{- if or .Values.node.privileged .Values.node.driverFolder }}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          {{- else }}
          securityContext: {{- include "gpuprobe.restricted" . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - {name: socket, mountPath: /run/gpuprobe}
            - {name: state, mountPath: /var/lib/gpuprobe}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            {{- if .Values.node.featuresFolder }}
            - {name: features, mountPath: /features}
            {{- end }}
            {{- if .Values.node.driverFolder }}
            - {name: driver, mountPath: /usr/local/nvidia, readOnly: true}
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
        {{- with .Values.node.driverFolder }}
        - name: driver
          hostPath: {path: {{ . | quote }}, type: Directory}
        {{- end }}
        {{- with .Values.node.featuresFolder }}
        - name: features
          hostPath: {path: {{ . | quote }}, type: DirectoryOrCreate}
        {{- end }}
