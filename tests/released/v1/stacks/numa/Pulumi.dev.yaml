# NUMA topology export on OpenShift 4.18 or later. docs/numa.md explains each part.
config:
  kubernetes:context: prod-a
  # EFA is on unless it is switched off. Remove these two lines to have both.
  efa-stack:efa:
    enabled: false
  # The `spec` of a NUMAResourcesOperator can be pasted here.
  efa-stack:numa:
    nodeGroups:
      # A MachineConfigPool. The policy that its nodes publish comes from its KubeletConfig.
      - poolName: training
        config:
          infoRefreshPeriod: 5s
          # The exporter tolerates no taint unless it is told to.
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      - poolName: worker
    # Pods whose CPUs and devices are not counted as taken.
    podExcludes:
      - {namespace: "openshift-*", name: "installer-*"}
    # Before 4.18 the exporter needs an SELinux policy, and installing it reboots the pools named here.
    # allowReboot: [training, worker]
