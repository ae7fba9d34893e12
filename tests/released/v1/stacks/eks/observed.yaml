# Recorded by tools/release. Do not edit.
arn:aws:eks:us-east-2:111122223333:cluster/training:
  effects:
    configuredFecNodes: []
    nodes:
      p5-0:
        devices: {vpc.amazonaws.com/efa: '32'}
        efaDriver: in-tree
        hugePages: 10256Mi
        kmmReady: false
      p5-1:
        devices: {vpc.amazonaws.com/efa: '32'}
        efaDriver: in-tree
        hugePages: 10256Mi
        kmmReady: false
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {efa-system/aws-efa-device-plugin: 2}
    topologies: []
    updatedPools: []
  statusKeys: [efa, efa.kernels, efa.nodeSelector, efa.nodeSelector.feature.node.kubernetes.io/fms.io.efa.present, efa.nodeStates, 'efa.nodeStates[].advertised', 'efa.nodeStates[].attached', 'efa.nodeStates[].instanceType', 'efa.nodeStates[].kernel', 'efa.nodeStates[].name', 'efa.nodeStates[].ready', 'efa.nodeStates[].zone', efa.nodes, efa.nodes.efa, efa.nodes.ready, efa.nodesBlockingDelete, efa.owner, efa.podsHoldingDevices, efa.problems, efa.resourceName, efa.status]
