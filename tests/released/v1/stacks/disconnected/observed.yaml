# Recorded by tools/release. Do not edit.
airgap:
  effects:
    configuredFecNodes: []
    nodes:
      control-plane-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
      p4d-0:
        devices: {fms.io/efa: '4'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-d5062a6da5
        hugePages: 10256Mi
        kmmReady: true
      p4d-1:
        devices: {fms.io/efa: '4'}
        efaDriver: image-registry.openshift-image-registry.svc:5000/efa-system/aws-efa-kmm:5.14.0-570.49.1.el9_6.x86_64-d5062a6da5
        hugePages: 10256Mi
        kmmReady: true
      worker-0:
        devices: {}
        efaDriver: null
        hugePages: null
        kmmReady: false
    readyPods: {efa-system/aws-efa-device-plugin: 2}
    topologies: []
    updatedPools: []
  statusKeys: [efa, efa.kernels, efa.nodeSelector, efa.nodeSelector.feature.node.kubernetes.io/fms.io.efa.present, efa.nodeStates, 'efa.nodeStates[].advertised', 'efa.nodeStates[].attached', 'efa.nodeStates[].instanceType', 'efa.nodeStates[].kernel', 'efa.nodeStates[].name', 'efa.nodeStates[].ready', 'efa.nodeStates[].zone', efa.nodes, efa.nodes.efa, efa.nodes.ready, efa.nodesBlockingDelete, efa.owner, efa.podsHoldingDevices, efa.problems, efa.resourceName, efa.status]
