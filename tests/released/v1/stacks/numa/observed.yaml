# Recorded by tools/release. Do not edit.
prod-a:
  effects:
    configuredFecNodes: []
    nodes:
      p5-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
      p5-1:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {numa-system/numaresourcesoperator-training: 2, numa-system/numaresourcesoperator-worker: 1}
    topologies: [p5-0, p5-1, worker-0]
    updatedPools: [master, training, worker]
  statusKeys: [numa, numa.conditions, numa.conditions.Available, numa.conditions.Available.message, numa.conditions.Available.reason, numa.conditions.Available.status, numa.conditions.Degraded, numa.conditions.Degraded.message, numa.conditions.Degraded.reason, numa.conditions.Degraded.status, numa.conditions.MachineConfigPoolPaused, numa.conditions.MachineConfigPoolPaused.message, numa.conditions.MachineConfigPoolPaused.reason, numa.conditions.MachineConfigPoolPaused.status, numa.conditions.Progressing, numa.conditions.Progressing.message, numa.conditions.Progressing.reason, numa.conditions.Progressing.status, numa.conditions.Upgradeable, numa.conditions.Upgradeable.message, numa.conditions.Upgradeable.reason, numa.conditions.Upgradeable.status, numa.nodeGroups, 'numa.nodeGroups[].config', 'numa.nodeGroups[].config.infoRefreshMode', 'numa.nodeGroups[].config.infoRefreshPause', 'numa.nodeGroups[].config.infoRefreshPeriod', 'numa.nodeGroups[].config.podsFingerprinting', 'numa.nodeGroups[].config.tolerations', 'numa.nodeGroups[].config.tolerations[].effect', 'numa.nodeGroups[].config.tolerations[].key', 'numa.nodeGroups[].config.tolerations[].operator', 'numa.nodeGroups[].daemonSet', 'numa.nodeGroups[].pool', 'numa.nodeGroups[].ready', numa.nodeStates, 'numa.nodeStates[].name', 'numa.nodeStates[].policy', 'numa.nodeStates[].pool', 'numa.nodeStates[].ready', numa.nodes, numa.nodes.ready, numa.nodes.selected, numa.owner, numa.problems, numa.status, numa.topologiesOutsideTheGroups]
