# Stack files that set every key of the release between them. There are two because some keys exclude others.
config:
  kubernetes:context: prod-a
  kubernetes:kubeconfig: kubeconfig.yaml
  efa-stack:protect: true
  efa-stack:clusterId: 00000000-0000-0000-0000-000000000000
  efa-stack:efa:
    enabled: true
    name: fabric
    namespace: networking
    kmmNamespace: openshift-kmm
    openShift: true
    nodeSelector: {pool: training}
    tolerations: &tolerations
      - {key: nvidia.com/gpu, operator: Equal, value: present, effect: NoExecute, tolerationSeconds: 60}
    imagePullSecrets: [login]
    driver:
      mode: build
      installerVersion: 1.50.0
      installerSha256: &sha256 "0000000000000000000000000000000000000000000000000000000000000000"
      installerUrl: https://files.example.com/aws-efa-installer-1.50.0.tar.gz
      image: registry.example.com/efa
      builderImage: registry.example.com/builder:1
      baseImage: registry.example.com/base:1
      cmake: {url: "https://files.example.com/cmake.tar.gz", sha256: *sha256}
      buildJobs: 8
      buildAttempt: 1
      peerMemory: true
      signing: {keySecret: signing-key, certSecret: signing-cert}
      registrySecret: registry-login
      proxy: {http: "http://proxy.example.com:3128", https: "http://proxy.example.com:3129", noProxy: .example.com}
      overrides:
        - series: "6.12"
          installerVersion: 1.51.0
          installerSha256: *sha256
          installerUrl: https://files.example.com/aws-efa-installer-1.51.0.tar.gz
          image: registry.example.com/efa-el10
      futureKernels: false
      allowReload: true
    devicePlugin: {flavor: aws, image: "registry.example.com/plugin:1", architectures: [arm64], serviceAccount: plugin}
    tuning: {pool: efa, lockedMemory: true, hugePages: 5128, allowReboot: [efa]}
    wait: {discoverySeconds: 60, readySeconds: 600, minReadyPercent: 95, minDevicesPerNode: 32}
  efa-stack:gpu:
    enabled: true
    namespace: gpus
    wait: &wait {discoverySeconds: 60, readySeconds: 600, minReadyPercent: 95}
    nodeSelector: {pool: training}
    tolerations: *tolerations
    imagePullSecrets: [login]
    driver:
      mode: precompiled
      image: registry.example.com/driver
      version: "580"
      osTags: {rhel9: rhel9.6}
      kernelModuleType: proprietary
      moduleParameters: {nvidia: [NVreg_EnableGpuFirmware=0], nvidiaUvm: [uvm_disable_hmm=1], nvidiaModeset: [a=1]}
      targets: &targets
        - {os: rhel, osVersion: "9.6", kernel: 5.14.0-570.49.1.el9_6.x86_64, rhcos: 9.6.20260112-0}
      managerImage: registry.example.com/manager:1
      allowReload: true
    containerToolkit:
      enabled: true
      image: registry.example.com/toolkit:1
      validatorImage: registry.example.com/validator:1
      runtime: crio
    devicePlugin: {image: "registry.example.com/plugin:1"}
    vgpuManager: {image: registry.example.com/vgpu, version: 580.95.02, defaultWorkload: vm-vgpu, targets: *targets}
  efa-stack:numa:
    enabled: true
    namespace: topology
    wait: *wait
    nodeGroups:
      - poolName: training
        annotations: {config.node.openshift-kni.io/selinux-policy: custom}
        config:
          podsFingerprinting: Enabled
          infoRefreshMode: PeriodicAndEvents
          infoRefreshPeriod: 5s
          infoRefreshPause: Enabled
          tolerations: *tolerations
      - machineConfigPoolSelector:
          matchLabels: {tier: batch}
          matchExpressions: [{key: zone, operator: In, values: [a]}]
    logLevel: Debug
    podExcludes: [{namespace: "openshift-*", name: "installer-*"}]
    imageSpec: registry.example.com/exporter:1
    imagePullSecrets: [login]
    installCrd: false
    multiplePoolsPerGroup: true
    allowReboot: [training]
    paused: true
  efa-stack:dpu:
    enabled: true
    namespace: cards
    wait: *wait
    mode: host
    nodeSelector: {ipu: "true"}
    tolerations: *tolerations
    imagePullSecrets: [login]
    imagePullPolicy: Always
    cniRoot: /opt/cni
    daemon: {image: "registry.example.com/daemon:1"}
    devicePlugin:
      image: registry.example.com/plugin:1
      logLevel: 2
      resourceName: ipu_vf
      vendors: [15b3]
      devices: [101e]
      drivers: [mlx5_core]
  efa-stack:fec:
    enabled: true
    namespace: radio
    wait: *wait
    allowReload: true
    nodeSelector: {site: ran}
    tolerations: *tolerations
    imagePullSecrets: [login]
    vfioToken: 00000000-0000-4000-8000-000000000000
    labeler: {image: "registry.example.com/labeler:1"}
    daemon: {image: "registry.example.com/daemon:1"}
    devicePlugin: {image: "registry.example.com/plugin:1", logLevel: 2}
    policies:
      - name: n3000
        nodeSelector: {cell: lte}
        acceleratorSelector:
          vendorID: "1172"
          deviceID: "5052"
          pciAddress: "0000:af:00.0"
          driver: pci-pf-stub
          maxVirtualFunctions: 8
        priority: 5
        drainSkip: false
        physicalFunction:
          pfDriver: pci-pf-stub
          vfDriver: vfio-pci
          vfAmount: 2
          bbDevConfig:
            n3000:
              networkType: FPGA_LTE
              pfMode: false
              flrTimeout: 610
              uplink: &link
                bandwidth: 3
                loadBalance: 128
                queues: {vf0: 16, vf1: 16, vf2: 0, vf3: 0, vf4: 0, vf5: 0, vf6: 0, vf7: 0}
              downlink: *link
      - name: acc100
        physicalFunction:
          pfDriver: vfio-pci
          vfDriver: vfio-pci
          vfAmount: 2
          bbDevConfig:
            acc100: &acc100
              numVfBundles: 2
              pfMode: false
              maxQueueSize: 1024
              uplink4G: &groups {numQueueGroups: 2, numAqsPerGroups: 16, aqDepthLog2: 4}
              downlink4G: *groups
              uplink5G: *groups
              downlink5G: *groups
      - name: acc200
        physicalFunction:
          pfDriver: vfio-pci
          vfDriver: vfio-pci
          vfAmount: 2
          bbDevConfig:
            acc200:
              <<: *acc100
              qfft: *groups
              fftLut:
                fftUrl: https://files.example.com/lut.tar.gz
                fftChecksum: "0000000000000000000000000000000000000000"
---
config:
  kubernetes:context: plain
  efa-stack:efa:
    awsEfaInstallerVer: 1.34.0
    efaDevicePluginImage: registry.example.com/plugin:1
    devicePluginServiceAccount: plugin
  efa-stack:numa:
    nodeGroups:
      - nodeSelector: {pool: a}
        kubelet: {configFile: /etc/kubernetes/kubelet/config.json}
      - nodeSelector: {pool: b}
        kubelet: {topologyManagerPolicy: restricted, topologyManagerScope: pod}
