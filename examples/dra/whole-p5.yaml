# A pod with all of a p5.48xlarge: 32 EFA devices and 8 GPUs. A claim holds at most 32 devices, so it takes two.
#
# The GPUs come from NVIDIA's DRA driver. With NVIDIA's device plugin, drop the claim `gpus` and set the limit
# `nvidia.com/gpu: 8`.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: p5-efa
spec:
  spec:
    devices:
      requests:
        # `allocationMode: All` would also accept a node that has fewer.
        - name: efa
          exactly: {deviceClassName: efa.networking.k8s.aws, count: 32}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: p5-gpus
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly: {deviceClassName: gpu.nvidia.com, count: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: whole-p5
spec:
  restartPolicy: Never
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
  resourceClaims:
    - {name: efa, resourceClaimTemplateName: p5-efa}
    - {name: gpus, resourceClaimTemplateName: p5-gpus}
  containers:
    - name: training
      # Yours, with libfabric and aws-ofi-nccl.
      image: example.com/training:1
      resources:
        claims: [{name: efa}, {name: gpus}]
