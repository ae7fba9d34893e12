# Recorded by tools/release. Do not edit.
training-us-east-2:
  effects:
    configuredFecNodes: []
    nodes:
      g6-0:
        devices: {nvidia.com/gpu: '1'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      p5-0:
        devices: {fms.io/efa: '32', nvidia.com/gpu: '8'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
        hugePages: 10256Mi
        kmmReady: true
      p5-1:
        devices: {fms.io/efa: '32', nvidia.com/gpu: '8'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-6b985a3938
        hugePages: 10256Mi
        kmmReady: true
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {efa-system/aws-efa-device-plugin: 2, gpu-system/nvidia-container-toolkit: 3, gpu-system/nvidia-device-plugin: 3, gpu-system/nvidia-driver-9-6-20250925-0-a00382d1: 2, gpu-system/nvidia-driver-9-6-20251113-0-c70437e7: 1}
    topologies: []
    updatedPools: []
  statusKeys: [efa, efa.kernels, efa.nodeSelector, efa.nodeSelector.feature.node.kubernetes.io/fms.io.efa.present, efa.nodeStates, 'efa.nodeStates[].advertised', 'efa.nodeStates[].attached', 'efa.nodeStates[].instanceType', 'efa.nodeStates[].kernel', 'efa.nodeStates[].name', 'efa.nodeStates[].ready', 'efa.nodeStates[].zone', efa.nodes, efa.nodes.efa, efa.nodes.ready, efa.nodesBlockingDelete, efa.owner, efa.podsHoldingDevices, efa.problems, efa.resourceName, efa.status, gpu, gpu.drivers, gpu.mode, gpu.nodeSelector, gpu.nodeSelector.nvidia.com/gpu.present, gpu.nodeStates, 'gpu.nodeStates[].advertised', 'gpu.nodeStates[].attached', 'gpu.nodeStates[].instanceType', 'gpu.nodeStates[].kernel', 'gpu.nodeStates[].name', 'gpu.nodeStates[].ready', gpu.nodes, gpu.nodes.gpu, gpu.nodes.outdated, gpu.nodes.ready, gpu.outdatedPods, gpu.owner, gpu.podsHoldingDevices, gpu.problems, gpu.resourceName, gpu.status]
