# Recorded by tools/release. Do not edit.
calls:
  Cluster:
  - {default: cluster, name: name, positional: true}
  - {name: context, positional: false}
  - {default: null, name: kubeconfig, positional: false}
  - {default: false, name: protect, positional: false}
  - {default: null, name: cluster_id, positional: false}
  - {default: null, name: opts, positional: false}
  Dpu:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: false}
  - {default: null, name: opts, positional: false}
  Dpu.check:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: true}
  Efa:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: false}
  - {default: null, name: opts, positional: false}
  Efa.check:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: true}
  Fec:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: false}
  - {default: null, name: opts, positional: false}
  Fec.check:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: true}
  Gpu:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: false}
  - {default: null, name: opts, positional: false}
  Gpu.check:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: true}
  Numa:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: false}
  - {default: null, name: opts, positional: false}
  Numa.check:
  - {name: name, positional: true}
  - {name: settings, positional: true}
  - {name: cluster, positional: true}
classes:
  efa_stack.dpu.settings.Daemon:
    image: {default: 'quay.io/openshift/origin-dpu-daemon:4.16', required: false}
  efa_stack.dpu.settings.DevicePlugin:
    devices:
      default: [145c]
      required: false
    drivers:
      default: [idpf]
      required: false
    image: {default: 'ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.11.0', required: false}
    log_level: {default: 10, required: false}
    resource_name: {default: intel_sriov_netdevice, required: false}
    vendors:
      default: ['8086']
      required: false
  efa_stack.dpu.settings.DpuSettings:
    cni_root: {default: null, required: false}
    daemon: {required: false}
    device_plugin: {required: false}
    enabled: {default: true, required: false}
    image_pull_policy:
      choices: [IfNotPresent, Always, Never]
      default: IfNotPresent
      required: false
    image_pull_secrets:
      default: []
      required: false
    mode:
      choices: [host, dpu]
      default: null
      required: false
    namespace: {default: dpu-system, required: false}
    node_selector:
      default: {dpu: 'true'}
      required: false
    tolerations:
      default:
      - {operator: Exists}
      required: false
    wait: {required: false}
  efa_stack.efa.settings.Cmake:
    sha256: {required: true}
    url: {required: true}
  efa_stack.efa.settings.DevicePlugin:
    architectures:
      choices: [amd64, arm64]
      default: null
      required: false
    flavor:
      choices: [ibm, aws]
      default: null
      required: false
    image: {default: null, required: false}
    service_account: {default: null, required: false}
  efa_stack.efa.settings.Driver:
    allow_reload: {default: false, required: false}
    base_image: {default: null, required: false}
    build_attempt: {default: 0, required: false}
    build_jobs: {default: 4, required: false}
    builder_image: {default: null, required: false}
    cmake: {default: null, required: false}
    future_kernels: {default: true, required: false}
    image: {default: null, required: false}
    installer_sha256: {default: null, required: false}
    installer_url: {default: null, required: false}
    installer_version: {default: null, required: false}
    mode:
      choices: [build, prebuilt, host]
      default: null
      required: false
    overrides:
      default: []
      required: false
    peer_memory: {default: false, required: false}
    proxy: {required: false}
    registry_secret: {default: null, required: false}
    signing: {default: null, required: false}
  efa_stack.efa.settings.EfaSettings:
    aws_efa_installer_ver: {default: null, required: false}
    device_plugin: {required: false}
    device_plugin_service_account: {default: null, required: false}
    driver: {required: false}
    efa_device_plugin_image: {default: null, required: false}
    enabled: {default: true, required: false}
    image_pull_secrets:
      default: []
      required: false
    kmm_namespace: {default: null, required: false}
    name: {default: aws, required: false}
    namespace: {default: efa-system, required: false}
    node_selector:
      default: {}
      required: false
    open_shift: {default: null, required: false}
    tolerations:
      default:
      - {operator: Exists}
      required: false
    tuning: {required: false}
    wait: {required: false}
  efa_stack.efa.settings.Override:
    image: {default: null, required: false}
    installer_sha256: {default: null, required: false}
    installer_url: {default: null, required: false}
    installer_version: {default: null, required: false}
    series: {required: true}
  efa_stack.efa.settings.Proxy:
    http: {default: null, required: false}
    https: {default: null, required: false}
    no_proxy: {default: null, required: false}
  efa_stack.efa.settings.Signing:
    cert_secret: {required: true}
    key_secret: {required: true}
  efa_stack.efa.settings.Source:
    image: {default: null, required: false}
    installer_sha256: {default: null, required: false}
    installer_url: {default: null, required: false}
    installer_version: {default: null, required: false}
  efa_stack.efa.settings.Tuning:
    allow_reboot:
      default: []
      required: false
    huge_pages: {default: 0, required: false}
    locked_memory: {default: false, required: false}
    pool: {default: null, required: false}
  efa_stack.efa.settings.Wait:
    discovery_seconds: {default: 300, required: false}
    min_devices_per_node: {default: 1, required: false}
    min_ready_percent: {default: 100, required: false}
    ready_seconds: {default: 1800, required: false}
  efa_stack.fec.settings.Daemon:
    image: {default: 'registry.connect.redhat.com/intel/sriov-fec-daemon:v2.12.0', required: false}
  efa_stack.fec.settings.DevicePlugin:
    image: {default: 'ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.7.0', required: false}
    log_level: {default: 10, required: false}
  efa_stack.fec.settings.FecSettings:
    allow_reload: {default: false, required: false}
    daemon: {required: false}
    device_plugin: {required: false}
    enabled: {default: true, required: false}
    image_pull_secrets:
      default: []
      required: false
    labeler: {required: false}
    namespace: {default: vran-acceleration-operators, required: false}
    node_selector:
      default: {}
      required: false
    policies:
      default: []
      required: false
    tolerations:
      default:
      - {operator: Exists}
      required: false
    vfio_token: {default: 02bddbbf-bbb0-4d79-886b-91bad3fbb510, required: false}
    wait: {required: false}
  efa_stack.fec.settings.Labeler:
    image: {default: 'registry.connect.redhat.com/intel/n3000-labeler:v2.12.0', required: false}
  efa_stack.fec.settings.Policy:
    accelerator_selector: {required: false}
    drain_skip: {default: true, required: false}
    name: {required: true}
    node_selector:
      default: {}
      required: false
    physical_function: {required: true}
    priority: {default: 0, required: false}
  efa_stack.gpu.settings.ContainerToolkit:
    enabled: {default: true, required: false}
    image: {default: 'nvcr.io/nvidia/k8s/container-toolkit:v1.20.0', required: false}
    runtime:
      choices: [containerd, crio]
      default: null
      required: false
    validator_image: {default: 'nvcr.io/nvidia/gpu-operator:v26.7.0', required: false}
  efa_stack.gpu.settings.DevicePlugin:
    image: {default: 'nvcr.io/nvidia/k8s-device-plugin:v0.20.0', required: false}
  efa_stack.gpu.settings.Driver:
    allow_reload: {default: false, required: false}
    image: {default: nvcr.io/nvidia/driver, required: false}
    kernel_module_type:
      choices: [open, proprietary, auto]
      default: open
      required: false
    manager_image: {default: 'nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0', required: false}
    mode:
      choices: [generic, precompiled, toolkit, host]
      default: null
      required: false
    module_parameters: {required: false}
    os_tags:
      default: {}
      required: false
    targets:
      default: []
      required: false
    version: {default: null, required: false}
  efa_stack.gpu.settings.GpuSettings:
    container_toolkit: {required: false}
    device_plugin: {required: false}
    driver: {required: false}
    enabled: {default: true, required: false}
    image_pull_secrets:
      default: []
      required: false
    namespace: {default: gpu-system, required: false}
    node_selector:
      default: {}
      required: false
    tolerations:
      default:
      - {operator: Exists}
      required: false
    vgpu_manager: {default: null, required: false}
    wait: {required: false}
  efa_stack.gpu.settings.Listed:
    kernel: {default: null, required: false}
    os: {required: true}
    os_version: {required: true}
    rhcos: {default: null, required: false}
  efa_stack.gpu.settings.ModuleParameters:
    nvidia:
      default: []
      required: false
    nvidia_modeset:
      default: []
      required: false
    nvidia_uvm:
      default: []
      required: false
  efa_stack.gpu.settings.VgpuManager:
    default_workload:
      choices: [container, vm-vgpu, vm-passthrough]
      default: container
      required: false
    image: {required: true}
    targets:
      default: []
      required: false
    version: {required: true}
  efa_stack.numa.settings.ExporterConfig:
    info_refresh_mode:
      choices: [Periodic, Events, PeriodicAndEvents]
      default: Periodic
      required: false
    info_refresh_pause:
      choices: [Disabled, Enabled]
      default: Disabled
      required: false
    info_refresh_period: {default: 10s, required: false}
    pods_fingerprinting:
      choices: [Disabled, Enabled, EnabledExclusiveResources]
      default: EnabledExclusiveResources
      required: false
    tolerations:
      default: []
      required: false
  efa_stack.numa.settings.Kubelet:
    config_file: {default: null, required: false}
    topology_manager_policy:
      choices: [none, best-effort, restricted, single-numa-node]
      default: null
      required: false
    topology_manager_scope:
      choices: [container, pod]
      default: null
      required: false
  efa_stack.numa.settings.LabelSelector:
    match_expressions:
      default: []
      required: false
    match_labels:
      default: {}
      required: false
  efa_stack.numa.settings.NodeGroup:
    annotations:
      default: {}
      required: false
    config: {required: false}
    kubelet: {default: null, required: false}
    machine_config_pool_selector: {default: null, required: false}
    node_selector: {default: null, required: false}
    pool_name: {default: null, required: false}
  efa_stack.numa.settings.NumaSettings:
    allow_reboot:
      default: []
      required: false
    enabled: {default: true, required: false}
    image_pull_secrets:
      default: []
      required: false
    image_spec: {default: null, required: false}
    install_crd: {default: true, required: false}
    log_level:
      choices: [Normal, Debug, Trace, TraceAll]
      default: Normal
      required: false
    multiple_pools_per_group: {default: false, required: false}
    namespace: {default: numa-system, required: false}
    node_groups:
      default: []
      required: false
    paused: {default: false, required: false}
    pod_excludes:
      default: []
      required: false
    wait: {required: false}
  efa_stack.numa.settings.PodExclude:
    name: {default: null, required: false}
    namespace: {default: null, required: false}
  efa_stack.numa.settings.Requirement:
    key: {required: true}
    operator:
      choices: [In, NotIn, Exists, DoesNotExist]
      required: true
    values:
      default: []
      required: false
configKeys:
  dpu.cniRoot: {default: null, field: cni_root, required: false}
  dpu.daemon: {class: Daemon, field: daemon, required: false}
  dpu.daemon.image: {default: 'quay.io/openshift/origin-dpu-daemon:4.16', field: image, required: false}
  dpu.devicePlugin: {class: DevicePlugin, field: device_plugin, required: false}
  dpu.devicePlugin.devices:
    default: [145c]
    field: devices
    required: false
  dpu.devicePlugin.drivers:
    default: [idpf]
    field: drivers
    required: false
  dpu.devicePlugin.image: {default: 'ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.11.0', field: image, required: false}
  dpu.devicePlugin.logLevel: {default: 10, field: log_level, required: false}
  dpu.devicePlugin.resourceName: {default: intel_sriov_netdevice, field: resource_name, required: false}
  dpu.devicePlugin.vendors:
    default: ['8086']
    field: vendors
    required: false
  dpu.enabled: {default: true, field: enabled, required: false}
  dpu.imagePullPolicy:
    choices: [IfNotPresent, Always, Never]
    default: IfNotPresent
    field: image_pull_policy
    required: false
  dpu.imagePullSecrets:
    default: []
    field: image_pull_secrets
    required: false
  dpu.mode:
    choices: [host, dpu]
    default: null
    field: mode
    required: false
  dpu.namespace: {default: dpu-system, field: namespace, required: false}
  dpu.nodeSelector:
    default: {dpu: 'true'}
    field: node_selector
    required: false
  dpu.tolerations:
    class: null
    default:
    - {operator: Exists}
    field: tolerations
    required: false
  dpu.tolerations.effect:
    choices: [NoSchedule, PreferNoSchedule, NoExecute]
    default: null
    field: effect
    required: false
  dpu.tolerations.key: {default: null, field: key, required: false}
  dpu.tolerations.operator:
    choices: [Equal, Exists]
    default: Equal
    field: operator
    required: false
  dpu.tolerations.tolerationSeconds: {default: null, field: toleration_seconds, required: false}
  dpu.tolerations.value: {default: null, field: value, required: false}
  dpu.wait: {class: null, field: wait, required: false}
  dpu.wait.discoverySeconds: {default: 300, field: discovery_seconds, required: false}
  dpu.wait.minReadyPercent: {default: 100, field: min_ready_percent, required: false}
  dpu.wait.readySeconds: {default: 1800, field: ready_seconds, required: false}
  efa.awsEfaInstallerVer: {default: null, field: aws_efa_installer_ver, required: false}
  efa.devicePlugin: {class: DevicePlugin, field: device_plugin, required: false}
  efa.devicePlugin.architectures:
    choices: [amd64, arm64]
    default: null
    field: architectures
    required: false
  efa.devicePlugin.flavor:
    choices: [ibm, aws]
    default: null
    field: flavor
    required: false
  efa.devicePlugin.image: {default: null, field: image, required: false}
  efa.devicePlugin.serviceAccount: {default: null, field: service_account, required: false}
  efa.devicePluginServiceAccount: {default: null, field: device_plugin_service_account, required: false}
  efa.driver: {class: Driver, field: driver, required: false}
  efa.driver.allowReload: {default: false, field: allow_reload, required: false}
  efa.driver.baseImage: {default: null, field: base_image, required: false}
  efa.driver.buildAttempt: {default: 0, field: build_attempt, required: false}
  efa.driver.buildJobs: {default: 4, field: build_jobs, required: false}
  efa.driver.builderImage: {default: null, field: builder_image, required: false}
  efa.driver.cmake: {class: Cmake, default: null, field: cmake, required: false}
  efa.driver.cmake.sha256: {field: sha256, required: true}
  efa.driver.cmake.url: {field: url, required: true}
  efa.driver.futureKernels: {default: true, field: future_kernels, required: false}
  efa.driver.image: {default: null, field: image, required: false}
  efa.driver.installerSha256: {default: null, field: installer_sha256, required: false}
  efa.driver.installerUrl: {default: null, field: installer_url, required: false}
  efa.driver.installerVersion: {default: null, field: installer_version, required: false}
  efa.driver.mode:
    choices: [build, prebuilt, host]
    default: null
    field: mode
    required: false
  efa.driver.overrides:
    class: Override
    default: []
    field: overrides
    required: false
  efa.driver.overrides.image: {default: null, field: image, required: false}
  efa.driver.overrides.installerSha256: {default: null, field: installer_sha256, required: false}
  efa.driver.overrides.installerUrl: {default: null, field: installer_url, required: false}
  efa.driver.overrides.installerVersion: {default: null, field: installer_version, required: false}
  efa.driver.overrides.series: {field: series, required: true}
  efa.driver.peerMemory: {default: false, field: peer_memory, required: false}
  efa.driver.proxy: {class: Proxy, field: proxy, required: false}
  efa.driver.proxy.http: {default: null, field: http, required: false}
  efa.driver.proxy.https: {default: null, field: https, required: false}
  efa.driver.proxy.noProxy: {default: null, field: no_proxy, required: false}
  efa.driver.registrySecret: {default: null, field: registry_secret, required: false}
  efa.driver.signing: {class: Signing, default: null, field: signing, required: false}
  efa.driver.signing.certSecret: {field: cert_secret, required: true}
  efa.driver.signing.keySecret: {field: key_secret, required: true}
  efa.efaDevicePluginImage: {default: null, field: efa_device_plugin_image, required: false}
  efa.enabled: {default: true, field: enabled, required: false}
  efa.imagePullSecrets:
    default: []
    field: image_pull_secrets
    required: false
  efa.kmmNamespace: {default: null, field: kmm_namespace, required: false}
  efa.name: {default: aws, field: name, required: false}
  efa.namespace: {default: efa-system, field: namespace, required: false}
  efa.nodeSelector:
    default: {}
    field: node_selector
    required: false
  efa.openShift: {default: null, field: open_shift, required: false}
  efa.tolerations:
    class: null
    default:
    - {operator: Exists}
    field: tolerations
    required: false
  efa.tolerations.effect:
    choices: [NoSchedule, PreferNoSchedule, NoExecute]
    default: null
    field: effect
    required: false
  efa.tolerations.key: {default: null, field: key, required: false}
  efa.tolerations.operator:
    choices: [Equal, Exists]
    default: Equal
    field: operator
    required: false
  efa.tolerations.tolerationSeconds: {default: null, field: toleration_seconds, required: false}
  efa.tolerations.value: {default: null, field: value, required: false}
  efa.tuning: {class: Tuning, field: tuning, required: false}
  efa.tuning.allowReboot:
    default: []
    field: allow_reboot
    required: false
  efa.tuning.hugePages: {default: 0, field: huge_pages, required: false}
  efa.tuning.lockedMemory: {default: false, field: locked_memory, required: false}
  efa.tuning.pool: {default: null, field: pool, required: false}
  efa.wait: {class: Wait, field: wait, required: false}
  efa.wait.discoverySeconds: {default: 300, field: discovery_seconds, required: false}
  efa.wait.minDevicesPerNode: {default: 1, field: min_devices_per_node, required: false}
  efa.wait.minReadyPercent: {default: 100, field: min_ready_percent, required: false}
  efa.wait.readySeconds: {default: 1800, field: ready_seconds, required: false}
  fec.allowReload: {default: false, field: allow_reload, required: false}
  fec.daemon: {class: Daemon, field: daemon, required: false}
  fec.daemon.image: {default: 'registry.connect.redhat.com/intel/sriov-fec-daemon:v2.12.0', field: image, required: false}
  fec.devicePlugin: {class: DevicePlugin, field: device_plugin, required: false}
  fec.devicePlugin.image: {default: 'ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.7.0', field: image, required: false}
  fec.devicePlugin.logLevel: {default: 10, field: log_level, required: false}
  fec.enabled: {default: true, field: enabled, required: false}
  fec.imagePullSecrets:
    default: []
    field: image_pull_secrets
    required: false
  fec.labeler: {class: Labeler, field: labeler, required: false}
  fec.labeler.image: {default: 'registry.connect.redhat.com/intel/n3000-labeler:v2.12.0', field: image, required: false}
  fec.namespace: {default: vran-acceleration-operators, field: namespace, required: false}
  fec.nodeSelector:
    default: {}
    field: node_selector
    required: false
  fec.policies:
    class: Policy
    default: []
    field: policies
    required: false
  fec.policies.acceleratorSelector: {class: null, field: accelerator_selector, required: false}
  fec.policies.acceleratorSelector.deviceID: {default: null, field: device_id, required: false}
  fec.policies.acceleratorSelector.driver:
    choices: [pci-pf-stub, pci_pf_stub, igb_uio, vfio-pci]
    default: null
    field: driver
    required: false
  fec.policies.acceleratorSelector.maxVirtualFunctions: {default: null, field: max_virtual_functions, required: false}
  fec.policies.acceleratorSelector.pciAddress: {default: null, field: pci_address, required: false}
  fec.policies.acceleratorSelector.vendorID: {default: null, field: vendor_id, required: false}
  fec.policies.drainSkip: {default: true, field: drain_skip, required: false}
  fec.policies.name: {field: name, required: true}
  fec.policies.nodeSelector:
    default: {}
    field: node_selector
    required: false
  fec.policies.physicalFunction: {class: null, field: physical_function, required: true}
  fec.policies.physicalFunction.bbDevConfig: {class: null, field: bb_dev_config, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100: {class: null, default: null, field: acc100, required: false}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink4G: {class: null, field: downlink_4g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink4G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink4G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink4G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink5G: {class: null, field: downlink_5g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink5G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink5G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.downlink5G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.maxQueueSize:
    choices: [1024]
    default: 1024
    field: max_queue_size
    required: false
  fec.policies.physicalFunction.bbDevConfig.acc100.numVfBundles: {field: num_vf_bundles, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.pfMode:
    choices: [false]
    default: null
    field: pf_mode
    required: false
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink4G: {class: null, field: uplink_4g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink4G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink4G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink4G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink5G: {class: null, field: uplink_5g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink5G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink5G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc100.uplink5G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200: {class: null, default: null, field: acc200, required: false}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink4G: {class: null, field: downlink_4g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink4G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink4G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink4G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink5G: {class: null, field: downlink_5g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink5G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink5G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.downlink5G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.fftLut: {class: null, default: null, field: fft_lut, required: false}
  fec.policies.physicalFunction.bbDevConfig.acc200.fftLut.fftChecksum: {default: null, field: fft_checksum, required: false}
  fec.policies.physicalFunction.bbDevConfig.acc200.fftLut.fftUrl: {default: null, field: fft_url, required: false}
  fec.policies.physicalFunction.bbDevConfig.acc200.maxQueueSize:
    choices: [1024]
    default: 1024
    field: max_queue_size
    required: false
  fec.policies.physicalFunction.bbDevConfig.acc200.numVfBundles: {field: num_vf_bundles, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.pfMode:
    choices: [false]
    default: null
    field: pf_mode
    required: false
  fec.policies.physicalFunction.bbDevConfig.acc200.qfft: {class: null, field: qfft, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.qfft.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.qfft.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.qfft.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink4G: {class: null, field: uplink_4g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink4G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink4G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink4G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink5G: {class: null, field: uplink_5g, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink5G.aqDepthLog2: {field: aq_depth_log2, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink5G.numAqsPerGroups: {field: num_aqs_per_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.acc200.uplink5G.numQueueGroups: {field: num_queue_groups, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000: {class: null, default: null, field: n3000, required: false}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink: {class: null, field: downlink, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.bandwidth: {field: bandwidth, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.loadBalance: {field: load_balance, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues: {class: null, field: queues, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf0: {field: vf0, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf1: {field: vf1, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf2: {field: vf2, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf3: {field: vf3, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf4: {field: vf4, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf5: {field: vf5, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf6: {field: vf6, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.downlink.queues.vf7: {field: vf7, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.flrTimeout: {default: null, field: flr_timeout, required: false}
  fec.policies.physicalFunction.bbDevConfig.n3000.networkType:
    choices: [FPGA_5GNR, FPGA_LTE]
    field: network_type
    required: true
  fec.policies.physicalFunction.bbDevConfig.n3000.pfMode:
    choices: [false]
    default: null
    field: pf_mode
    required: false
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink: {class: null, field: uplink, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.bandwidth: {field: bandwidth, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.loadBalance: {field: load_balance, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues: {class: null, field: queues, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf0: {field: vf0, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf1: {field: vf1, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf2: {field: vf2, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf3: {field: vf3, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf4: {field: vf4, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf5: {field: vf5, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf6: {field: vf6, required: true}
  fec.policies.physicalFunction.bbDevConfig.n3000.uplink.queues.vf7: {field: vf7, required: true}
  fec.policies.physicalFunction.pfDriver:
    choices: [pci-pf-stub, pci_pf_stub, igb_uio, vfio-pci]
    field: pf_driver
    required: true
  fec.policies.physicalFunction.vfAmount: {field: vf_amount, required: true}
  fec.policies.physicalFunction.vfDriver:
    choices: [pci-pf-stub, igb_uio, vfio-pci]
    field: vf_driver
    required: true
  fec.policies.priority: {default: 0, field: priority, required: false}
  fec.tolerations:
    class: null
    default:
    - {operator: Exists}
    field: tolerations
    required: false
  fec.tolerations.effect:
    choices: [NoSchedule, PreferNoSchedule, NoExecute]
    default: null
    field: effect
    required: false
  fec.tolerations.key: {default: null, field: key, required: false}
  fec.tolerations.operator:
    choices: [Equal, Exists]
    default: Equal
    field: operator
    required: false
  fec.tolerations.tolerationSeconds: {default: null, field: toleration_seconds, required: false}
  fec.tolerations.value: {default: null, field: value, required: false}
  fec.vfioToken: {default: 02bddbbf-bbb0-4d79-886b-91bad3fbb510, field: vfio_token, required: false}
  fec.wait: {class: null, field: wait, required: false}
  fec.wait.discoverySeconds: {default: 300, field: discovery_seconds, required: false}
  fec.wait.minReadyPercent: {default: 100, field: min_ready_percent, required: false}
  fec.wait.readySeconds: {default: 1800, field: ready_seconds, required: false}
  gpu.containerToolkit: {class: ContainerToolkit, field: container_toolkit, required: false}
  gpu.containerToolkit.enabled: {default: true, field: enabled, required: false}
  gpu.containerToolkit.image: {default: 'nvcr.io/nvidia/k8s/container-toolkit:v1.20.0', field: image, required: false}
  gpu.containerToolkit.runtime:
    choices: [containerd, crio]
    default: null
    field: runtime
    required: false
  gpu.containerToolkit.validatorImage: {default: 'nvcr.io/nvidia/gpu-operator:v26.7.0', field: validator_image, required: false}
  gpu.devicePlugin: {class: DevicePlugin, field: device_plugin, required: false}
  gpu.devicePlugin.image: {default: 'nvcr.io/nvidia/k8s-device-plugin:v0.20.0', field: image, required: false}
  gpu.driver: {class: Driver, field: driver, required: false}
  gpu.driver.allowReload: {default: false, field: allow_reload, required: false}
  gpu.driver.image: {default: nvcr.io/nvidia/driver, field: image, required: false}
  gpu.driver.kernelModuleType:
    choices: [open, proprietary, auto]
    default: open
    field: kernel_module_type
    required: false
  gpu.driver.managerImage: {default: 'nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0', field: manager_image, required: false}
  gpu.driver.mode:
    choices: [generic, precompiled, toolkit, host]
    default: null
    field: mode
    required: false
  gpu.driver.moduleParameters: {class: ModuleParameters, field: module_parameters, required: false}
  gpu.driver.moduleParameters.nvidia:
    default: []
    field: nvidia
    required: false
  gpu.driver.moduleParameters.nvidiaModeset:
    default: []
    field: nvidia_modeset
    required: false
  gpu.driver.moduleParameters.nvidiaUvm:
    default: []
    field: nvidia_uvm
    required: false
  gpu.driver.osTags:
    default: {}
    field: os_tags
    required: false
  gpu.driver.targets:
    class: Listed
    default: []
    field: targets
    required: false
  gpu.driver.targets.kernel: {default: null, field: kernel, required: false}
  gpu.driver.targets.os: {field: os, required: true}
  gpu.driver.targets.osVersion: {field: os_version, required: true}
  gpu.driver.targets.rhcos: {default: null, field: rhcos, required: false}
  gpu.driver.version: {default: null, field: version, required: false}
  gpu.enabled: {default: true, field: enabled, required: false}
  gpu.imagePullSecrets:
    default: []
    field: image_pull_secrets
    required: false
  gpu.namespace: {default: gpu-system, field: namespace, required: false}
  gpu.nodeSelector:
    default: {}
    field: node_selector
    required: false
  gpu.tolerations:
    class: null
    default:
    - {operator: Exists}
    field: tolerations
    required: false
  gpu.tolerations.effect:
    choices: [NoSchedule, PreferNoSchedule, NoExecute]
    default: null
    field: effect
    required: false
  gpu.tolerations.key: {default: null, field: key, required: false}
  gpu.tolerations.operator:
    choices: [Equal, Exists]
    default: Equal
    field: operator
    required: false
  gpu.tolerations.tolerationSeconds: {default: null, field: toleration_seconds, required: false}
  gpu.tolerations.value: {default: null, field: value, required: false}
  gpu.vgpuManager: {class: VgpuManager, default: null, field: vgpu_manager, required: false}
  gpu.vgpuManager.defaultWorkload:
    choices: [container, vm-vgpu, vm-passthrough]
    default: container
    field: default_workload
    required: false
  gpu.vgpuManager.image: {field: image, required: true}
  gpu.vgpuManager.targets:
    class: Listed
    default: []
    field: targets
    required: false
  gpu.vgpuManager.targets.kernel: {default: null, field: kernel, required: false}
  gpu.vgpuManager.targets.os: {field: os, required: true}
  gpu.vgpuManager.targets.osVersion: {field: os_version, required: true}
  gpu.vgpuManager.targets.rhcos: {default: null, field: rhcos, required: false}
  gpu.vgpuManager.version: {field: version, required: true}
  gpu.wait: {class: null, field: wait, required: false}
  gpu.wait.discoverySeconds: {default: 300, field: discovery_seconds, required: false}
  gpu.wait.minReadyPercent: {default: 100, field: min_ready_percent, required: false}
  gpu.wait.readySeconds: {default: 1800, field: ready_seconds, required: false}
  numa.allowReboot:
    default: []
    field: allow_reboot
    required: false
  numa.enabled: {default: true, field: enabled, required: false}
  numa.imagePullSecrets:
    default: []
    field: image_pull_secrets
    required: false
  numa.imageSpec: {default: null, field: image_spec, required: false}
  numa.installCrd: {default: true, field: install_crd, required: false}
  numa.logLevel:
    choices: [Normal, Debug, Trace, TraceAll]
    default: Normal
    field: log_level
    required: false
  numa.multiplePoolsPerGroup: {default: false, field: multiple_pools_per_group, required: false}
  numa.namespace: {default: numa-system, field: namespace, required: false}
  numa.nodeGroups:
    class: NodeGroup
    default: []
    field: node_groups
    required: false
  numa.nodeGroups.annotations:
    default: {}
    field: annotations
    required: false
  numa.nodeGroups.config: {class: ExporterConfig, field: config, required: false}
  numa.nodeGroups.config.infoRefreshMode:
    choices: [Periodic, Events, PeriodicAndEvents]
    default: Periodic
    field: info_refresh_mode
    required: false
  numa.nodeGroups.config.infoRefreshPause:
    choices: [Disabled, Enabled]
    default: Disabled
    field: info_refresh_pause
    required: false
  numa.nodeGroups.config.infoRefreshPeriod: {default: 10s, field: info_refresh_period, required: false}
  numa.nodeGroups.config.podsFingerprinting:
    choices: [Disabled, Enabled, EnabledExclusiveResources]
    default: EnabledExclusiveResources
    field: pods_fingerprinting
    required: false
  numa.nodeGroups.config.tolerations:
    class: null
    default: []
    field: tolerations
    required: false
  numa.nodeGroups.config.tolerations.effect:
    choices: [NoSchedule, PreferNoSchedule, NoExecute]
    default: null
    field: effect
    required: false
  numa.nodeGroups.config.tolerations.key: {default: null, field: key, required: false}
  numa.nodeGroups.config.tolerations.operator:
    choices: [Equal, Exists]
    default: Equal
    field: operator
    required: false
  numa.nodeGroups.config.tolerations.tolerationSeconds: {default: null, field: toleration_seconds, required: false}
  numa.nodeGroups.config.tolerations.value: {default: null, field: value, required: false}
  numa.nodeGroups.kubelet: {class: Kubelet, default: null, field: kubelet, required: false}
  numa.nodeGroups.kubelet.configFile: {default: null, field: config_file, required: false}
  numa.nodeGroups.kubelet.topologyManagerPolicy:
    choices: [none, best-effort, restricted, single-numa-node]
    default: null
    field: topology_manager_policy
    required: false
  numa.nodeGroups.kubelet.topologyManagerScope:
    choices: [container, pod]
    default: null
    field: topology_manager_scope
    required: false
  numa.nodeGroups.machineConfigPoolSelector: {class: LabelSelector, default: null, field: machine_config_pool_selector, required: false}
  numa.nodeGroups.machineConfigPoolSelector.matchExpressions:
    class: Requirement
    default: []
    field: match_expressions
    required: false
  numa.nodeGroups.machineConfigPoolSelector.matchExpressions.key: {field: key, required: true}
  numa.nodeGroups.machineConfigPoolSelector.matchExpressions.operator:
    choices: [In, NotIn, Exists, DoesNotExist]
    field: operator
    required: true
  numa.nodeGroups.machineConfigPoolSelector.matchExpressions.values:
    default: []
    field: values
    required: false
  numa.nodeGroups.machineConfigPoolSelector.matchLabels:
    default: {}
    field: match_labels
    required: false
  numa.nodeGroups.nodeSelector: {default: null, field: node_selector, required: false}
  numa.nodeGroups.poolName: {default: null, field: pool_name, required: false}
  numa.paused: {default: false, field: paused, required: false}
  numa.podExcludes:
    class: PodExclude
    default: []
    field: pod_excludes
    required: false
  numa.podExcludes.name: {default: null, field: name, required: false}
  numa.podExcludes.namespace: {default: null, field: namespace, required: false}
  numa.wait: {class: null, field: wait, required: false}
  numa.wait.discoverySeconds: {default: 300, field: discovery_seconds, required: false}
  numa.wait.minReadyPercent: {default: 100, field: min_ready_percent, required: false}
  numa.wait.readySeconds: {default: 1800, field: ready_seconds, required: false}
exports: [Cluster, Dpu, DpuSettings, Efa, EfaSettings, Fec, FecSettings, Gpu, GpuSettings, Numa, NumaSettings]
