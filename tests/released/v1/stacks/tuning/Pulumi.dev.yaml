# Node tuning, and the two keys of a stack that no example sets.
config:
  kubernetes:context: tuned
  kubernetes:kubeconfig: kubeconfig.yaml
  efa-stack:clusterId: <id of tuned>
  efa-stack:efa:
    driver:
      mode: host
    tuning:
      pool: efa
      lockedMemory: true
      hugePages: 5128
      # Left in place, so that no guard hides a change to the MachineConfig.
      allowReboot: [efa]
