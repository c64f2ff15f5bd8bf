# Build it from deploy/Dockerfile.
image: gpuprobe:0.1.0
# For a private registry, such as [{name: registry}].
imagePullSecrets: []

# The name of a Secret that you make. docs/kubernetes.md lists its keys.
secret: ""

hub:
  replicas: 2
  # The address that a hub listens on in its pod. An IPv6 cluster needs "[::]".
  address: 0.0.0.0
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {cpu: "2", memory: 2Gi}

node:
  # The daemon goes to each node that has one of these labels. An empty value matches any value.
  gpuLabels:
    # The GPU Operator, and EKS's Amazon Linux images.
    nvidia.com/gpu.present: "true"
    # Node Feature Discovery, with and without the PCI class. 10de is NVIDIA.
    feature.node.kubernetes.io/pci-10de.present: "true"
    feature.node.kubernetes.io/pci-0300_10de.present: "true"
    feature.node.kubernetes.io/pci-0302_10de.present: "true"
    cloud.google.com/gke-accelerator: ""
    kubernetes.azure.com/accelerator: nvidia
    eks.amazonaws.com/instance-gpu-manufacturer: nvidia
    karpenter.k8s.aws/instance-gpu-manufacturer: nvidia
  # A node must have all of these labels too.
  nodeSelector: {}
  # Every cluster taints its GPU nodes in its own way.
  tolerations:
    - {operator: Exists, effect: NoSchedule}

  # The next four say how the pod gets the driver, since it claims no GPU.
  # `auto` is `nvidia` if the cluster has that class. Empty is the node's default runtime.
  runtimeClassName: auto
  # Asks the GPU Operator's NRI plugin for the driver.
  nriPlugin: false
  # For runtimes that give GPUs only to pods that claim them or are privileged.
  privileged: false
  # The driver's folder on the host, where no runtime mounts it. This makes the pod privileged.
  driverFolder: ""

  # Seconds between probes of the GPUs. The pod is ready while the last probe found a GPU.
  probeEvery: 60
  # A node with a broken driver never gets ready, so a limit of one node would stop an upgrade.
  maxUnavailable: 25%
  # Node Feature Discovery's folder on the host. Empty writes no labels.
  featuresFolder: /etc/kubernetes/node-feature-discovery/features.d
  resources:
    requests: {cpu: 10m, memory: 48Mi}
    limits: {cpu: "1", memory: 1Gi}
