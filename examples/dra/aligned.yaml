# A pod with one GPU of a p5.48xlarge and the four EFA devices on its PCIe root, as GPUDirect needs.
#
# The GPU must come from NVIDIA's DRA driver. On a p4d, a root has two GPUs and one EFA device. For more roots, give
# the pod one claim from this template for each.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: gpu-with-efa
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly: {deviceClassName: gpu.nvidia.com, count: 1}
        # `allocationMode: All` means all of the node's, which no one root has.
        - name: efa
          exactly: {deviceClassName: efa.networking.k8s.aws, count: 4}
      constraints:
        - requests: [gpu, efa]
          matchAttribute: resource.kubernetes.io/pcieRoot
---
apiVersion: v1
kind: Pod
metadata:
  name: aligned
spec:
  restartPolicy: Never
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
  resourceClaims:
    - {name: root, resourceClaimTemplateName: gpu-with-efa}
  containers:
    - name: training
      # Yours, with libfabric and aws-ofi-nccl.
      image: example.com/training:1
      resources:
        claims: [{name: root}]
