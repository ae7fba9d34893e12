# Recorded by tools/release. Do not edit.
edge:
  effects:
    configuredFecNodes: []
    nodes:
      ipu-host-0:
        devices: {intel.com/ipu_vf: '8'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      p5-0:
        devices: {fms.io/efa: '32', nvidia.com/gpu: '8'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-ff762ccfc0
        hugePages: 10256Mi
        kmmReady: true
      p5-1:
        devices: {fms.io/efa: '32', nvidia.com/gpu: '8'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-ff762ccfc0
        hugePages: 10256Mi
        kmmReady: true
      radio-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {dpu-system/dpu-daemon: 1, dpu-system/sriov-device-plugin: 1, efa-system/aws-efa-device-plugin: 2, gpu-system/nvidia-container-toolkit: 2, gpu-system/nvidia-device-plugin: 2, gpu-system/nvidia-driver-9-6-20250925-0-a00382d1: 2, numa-system/numaresourcesoperator-worker: 3}
    topologies: [ipu-host-0, radio-0, worker-0]
    updatedPools: [master, training, worker]
  statusKeys: [dpu, dpu.mode, dpu.nodeSelector, dpu.nodeSelector.dpu, dpu.nodeStates, 'dpu.nodeStates[].advertised', 'dpu.nodeStates[].architecture', 'dpu.nodeStates[].name', 'dpu.nodeStates[].ready', dpu.nodes, dpu.nodes.dpu, dpu.nodes.ready, dpu.owner, dpu.problems, 'dpu.problems[].cause', 'dpu.problems[].count', 'dpu.problems[].detail', 'dpu.problems[].nodes', 'dpu.problems[].remedy', dpu.resourceName, dpu.status, dpu.vendorMustSupply, efa, efa.kernels, efa.nodeSelector, efa.nodeSelector.feature.node.kubernetes.io/fms.io.efa.present, efa.nodeSelector.node-role.kubernetes.io/training, efa.nodeStates, 'efa.nodeStates[].advertised', 'efa.nodeStates[].attached', 'efa.nodeStates[].instanceType', 'efa.nodeStates[].kernel', 'efa.nodeStates[].name', 'efa.nodeStates[].ready', 'efa.nodeStates[].zone', efa.nodes, efa.nodes.efa, efa.nodes.ready, efa.nodesBlockingDelete, efa.owner, efa.podsHoldingDevices, efa.problems, efa.resourceName, efa.status, gpu, gpu.drivers, gpu.mode, gpu.nodeSelector, gpu.nodeSelector.nvidia.com/gpu.present, gpu.nodeStates, 'gpu.nodeStates[].advertised', 'gpu.nodeStates[].attached', 'gpu.nodeStates[].instanceType', 'gpu.nodeStates[].kernel', 'gpu.nodeStates[].name', 'gpu.nodeStates[].ready', gpu.nodes, gpu.nodes.gpu, gpu.nodes.outdated, gpu.nodes.ready, gpu.outdatedPods, gpu.owner, gpu.podsHoldingDevices, gpu.problems, gpu.resourceName, gpu.status, numa, numa.conditions, numa.conditions.Available, numa.conditions.Available.message, numa.conditions.Available.reason, numa.conditions.Available.status, numa.conditions.Degraded, numa.conditions.Degraded.message, numa.conditions.Degraded.reason, numa.conditions.Degraded.status, numa.conditions.MachineConfigPoolPaused, numa.conditions.MachineConfigPoolPaused.message, numa.conditions.MachineConfigPoolPaused.reason, numa.conditions.MachineConfigPoolPaused.status, numa.conditions.Progressing, numa.conditions.Progressing.message, numa.conditions.Progressing.reason, numa.conditions.Progressing.status, numa.conditions.Upgradeable, numa.conditions.Upgradeable.message, numa.conditions.Upgradeable.reason, numa.conditions.Upgradeable.status, numa.nodeGroups, 'numa.nodeGroups[].config', 'numa.nodeGroups[].config.infoRefreshMode', 'numa.nodeGroups[].config.infoRefreshPause', 'numa.nodeGroups[].config.infoRefreshPeriod', 'numa.nodeGroups[].config.podsFingerprinting', 'numa.nodeGroups[].config.tolerations', 'numa.nodeGroups[].daemonSet', 'numa.nodeGroups[].pool', 'numa.nodeGroups[].ready', numa.nodeStates, 'numa.nodeStates[].cause', 'numa.nodeStates[].detail', 'numa.nodeStates[].name', 'numa.nodeStates[].policy', 'numa.nodeStates[].pool', 'numa.nodeStates[].ready', numa.nodes, numa.nodes.ready, numa.nodes.selected, numa.owner, numa.problems, 'numa.problems[].cause', 'numa.problems[].count', 'numa.problems[].detail', 'numa.problems[].nodes', 'numa.problems[].remedy', numa.status, numa.topologiesOutsideTheGroups]
