# Build it from deploy/Dockerfile.
image: gpuprobe:0.1.0

# The name of a Secret that you make. docs/kubernetes.md lists its keys.
secret: ""

hub:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {cpu: "2", memory: 2Gi}

node:
  # It mounts the driver without claiming a GPU. Empty uses the cluster's default runtime.
  runtimeClassName: nvidia
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # Node Feature Discovery's folder on the host. Empty writes no labels.
  featuresFolder: /etc/kubernetes/node-feature-discovery/features.d
  resources:
    requests: {cpu: 10m, memory: 48Mi}
    limits: {cpu: "1", memory: 1Gi}
