name: efa-stack
description: AWS EFA, NVIDIA GPUs, NUMA export, DPUs and FEC cards on OpenShift and Kubernetes
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
