apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-hub
  labels: {{- include "gpuprobe.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.hub.replicas }}
  selector:
    matchLabels: {{- include "gpuprobe.labels" . | nindent 6 }}
      app.kubernetes.io/component: hub
  template:
    metadata:
      labels: {{- include "gpuprobe.labels" . | nindent 8 }}
        app.kubernetes.io/component: hub
    spec:
      automountServiceAccountToken: false
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.hub.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.hub.tolerations | nindent 8 }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
      containers:
        - name: hub
          image: {{ .Values.image | quote }}
          args:
            - --hub
            - --listen={{ .Values.hub.address }}:7447
            - --http={{ .Values.hub.address }}:7448
            - --tls-cert=/secrets/tls.crt
            - --tls-key=/secrets/tls.key
            - --read-token-file=/secrets/read-token
            - --write-token-file=/secrets/write-token
          env:
            - name: GPUPROBE_POSTGRES
              valueFrom:
                secretKeyRef: {name: {{ include "gpuprobe.secret" . }}, key: postgres}
          ports:
            - {name: grpc, containerPort: 7447}
            - {name: https, containerPort: 7448}
          # A hub migrates its tables before it listens, and must not be killed for that.
          startupProbe:
            tcpSocket: {port: https}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 6
          # Restarting a hub does not mend its database, so this asks only whether it listens.
          livenessProbe:
            tcpSocket: {port: https}
          resources: {{- toYaml .Values.hub.resources | nindent 12 }}
          securityContext: {{- include "gpuprobe.restricted" . | nindent 12 }}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: state, mountPath: /var/lib/gpuprobe}
      volumes:
        - {name: state, emptyDir: {}}
        - name: secrets
          secret: {secretName: {{ include "gpuprobe.secret" . }}, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-hub
  labels: {{- include "gpuprobe.labels" . | nindent 4 }}
spec:
  selector: {{- include "gpuprobe.labels" . | nindent 4 }}
    app.kubernetes.io/component: hub
  ports:
    - {name: grpc, port: 7447}
    - {name: https, port: 7448}
