# Recorded by tools/release. Do not edit.
edge-hosts:
  effects:
    configuredFecNodes: []
    nodes:
      ipu-host-0:
        devices: {intel.com/ipu_vf: '8'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      ipu-host-1:
        devices: {intel.com/ipu_vf: '8'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {dpu-system/dpu-daemon: 2, dpu-system/sriov-device-plugin: 2}
    topologies: []
    updatedPools: []
  statusKeys: [dpu, dpu.mode, dpu.nodeSelector, dpu.nodeSelector.dpu, dpu.nodeStates, 'dpu.nodeStates[].advertised', 'dpu.nodeStates[].architecture', 'dpu.nodeStates[].name', 'dpu.nodeStates[].ready', dpu.nodes, dpu.nodes.dpu, dpu.nodes.ready, dpu.owner, dpu.problems, 'dpu.problems[].cause', 'dpu.problems[].count', 'dpu.problems[].detail', 'dpu.problems[].nodes', 'dpu.problems[].remedy', dpu.resourceName, dpu.status, dpu.vendorMustSupply]
