# Intel FEC cards for 5G. Each policy is the `spec` of a SriovFecClusterConfig, with a name.
# Before `pulumi destroy`, set `policies: []` and run `pulumi up`, or the VFs stay on the cards.
config:
  kubernetes:context: ran-site-1
  efa-stack:efa:
    enabled: false
  efa-stack:fec:
    policies:
      # Pods request intel.com/intel_fec_acc100.
      - name: acc100
        acceleratorSelector: {deviceID: "0d5c"}
        physicalFunction:
          pfDriver: vfio-pci
          vfDriver: vfio-pci
          vfAmount: 16
          bbDevConfig:
            acc100:
              numVfBundles: 16
              uplink4G: {numQueueGroups: 0, numAqsPerGroups: 16, aqDepthLog2: 4}
              downlink4G: {numQueueGroups: 0, numAqsPerGroups: 16, aqDepthLog2: 4}
              uplink5G: {numQueueGroups: 4, numAqsPerGroups: 16, aqDepthLog2: 4}
              downlink5G: {numQueueGroups: 4, numAqsPerGroups: 16, aqDepthLog2: 4}
      # Pods request intel.com/intel_fec_acc200. These nodes are drained before each change.
      - name: acc200
        acceleratorSelector: {deviceID: "57c0"}
        drainSkip: false
        physicalFunction:
          pfDriver: vfio-pci
          vfDriver: vfio-pci
          vfAmount: 2
          bbDevConfig:
            acc200:
              numVfBundles: 2
              uplink4G: {numQueueGroups: 0, numAqsPerGroups: 16, aqDepthLog2: 4}
              downlink4G: {numQueueGroups: 0, numAqsPerGroups: 16, aqDepthLog2: 4}
              uplink5G: {numQueueGroups: 4, numAqsPerGroups: 16, aqDepthLog2: 4}
              downlink5G: {numQueueGroups: 4, numAqsPerGroups: 16, aqDepthLog2: 4}
              qfft: {numQueueGroups: 4, numAqsPerGroups: 16, aqDepthLog2: 4}
