# A pod that asks its own node's daemon, and is scheduled only where its kernel's 96 KiB fit.
apiVersion: v1
kind: Pod
metadata:
  name: gpuprobe-example
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: feature.node.kubernetes.io/gpuprobe.shared-optin, operator: Gt, values: ["98303"]}
  containers:
    - name: example
      image: gpuprobe:0.1.0
      command: [gpuprobe, check, --registers, "32", --block, "256", --shared, 96K, --opt-in, 96K]
      env:
        - {name: GPUPROBE_ADDRESS, value: "unix:/run/gpuprobe/gpuprobe.sock"}
      volumeMounts:
        - {name: gpuprobe, mountPath: /run/gpuprobe, readOnly: true}
  volumes:
    - name: gpuprobe
      hostPath: {path: /run/gpuprobe, type: Directory}
