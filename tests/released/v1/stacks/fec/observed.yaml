# Recorded by tools/release. Do not edit.
ran-site-1:
  effects:
    configuredFecNodes: [acc100-0, acc100-1, acc200-0]
    nodes:
      acc100-0:
        devices: {intel.com/intel_fec_acc100: '16'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      acc100-1:
        devices: {intel.com/intel_fec_acc100: '16'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      acc200-0:
        devices: {intel.com/intel_fec_acc200: '4'}
        efaDriver: null
        hugePages: null
        kmmReady: false
      n3000-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {vran-acceleration-operators/accelerator-discovery: 5, vran-acceleration-operators/sriov-device-plugin: 4, vran-acceleration-operators/sriov-fec-daemonset: 4}
    topologies: []
    updatedPools: []
  statusKeys: [fec, fec.afterDestroy, fec.configuredCards, fec.nodeStates, 'fec.nodeStates[].advertised', 'fec.nodeStates[].cards', 'fec.nodeStates[].name', 'fec.nodeStates[].policies', 'fec.nodeStates[].ready', fec.nodes, fec.nodes.fec, fec.nodes.ready, fec.owner, fec.podsHoldingDevices, fec.problems, 'fec.problems[].cause', 'fec.problems[].count', 'fec.problems[].detail', 'fec.problems[].nodes', 'fec.problems[].remedy', fec.resources, fec.resources.intel.com/intel_fec_acc100, fec.resources.intel.com/intel_fec_acc200, fec.status]
