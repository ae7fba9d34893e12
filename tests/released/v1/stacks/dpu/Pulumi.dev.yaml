# The servers that hold Intel IPUs. The cards form a cluster of their own, whose stack has `mode: dpu`.
# Label the servers first: kubectl label node NAME dpu=true
config:
  kubernetes:context: edge-hosts
  efa-stack:efa:
    enabled: false
  efa-stack:dpu:
    mode: host
    devicePlugin:
      # Pods request intel.com/ipu_vf.
      resourceName: ipu_vf
