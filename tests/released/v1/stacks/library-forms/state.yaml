# Recorded by tools/release. Do not edit.
- {custom: true, id: f3137ebc-5967-50a2-93eb-321fb27bd700, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::library-forms::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    dpu:
      mode: host
      nodeSelector: {dpu: 'true'}
      nodes: {dpu: 1, ready: 1}
      problems:
      - cause: VendorPluginUnchecked
        count: 0
        detail: pods attach only through the vendor's plugin, and the API does not show whether a host runs one
        nodes: []
        remedy: Start the vendor's plugin. If it starts after the daemon, run `kubectl -n dpu-system rollout restart daemonset/dpu-daemon`.
      resourceName: intel.com/ipu_vf
      status: Ready
    edgeContext: edge in kubeconfig.yaml
    edgeId: <id of edge>
    efa:
      kernels: [5.14.0-570.49.1.el9_6.x86_64]
      nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true', node-role.kubernetes.io/training: ''}
      nodes: {efa: 2, ready: 2}
      problems: []
      resourceName: fms.io/efa
      status: Ready
    fec: {}
    gpu:
      drivers: [nvidia-driver-9-6-20250925-0-a00382d1]
      mode: toolkit
      nodeSelector: {nvidia.com/gpu.present: 'true'}
      nodes: {gpu: 2, outdated: 0, ready: 2}
      problems: []
      resourceName: nvidia.com/gpu
      status: Ready
    numa:
      conditions:
        Available: {message: '', reason: Available, status: 'True'}
        Degraded: {message: '', reason: Degraded, status: 'False'}
        MachineConfigPoolPaused: {message: '', reason: MachineConfigPoolPaused, status: 'False'}
        Progressing: {message: '', reason: Progressing, status: 'False'}
        Upgradeable: {message: '', reason: Upgradeable, status: 'True'}
      nodeGroups:
      - config:
          infoRefreshMode: Periodic
          infoRefreshPause: Disabled
          infoRefreshPeriod: 10s
          podsFingerprinting: EnabledExclusiveResources
          tolerations: []
        daemonSet: numa-system/numaresourcesoperator-worker
        pool: worker
        ready: true
      nodes: {ready: 3, selected: 5}
      paused: false
      problems:
      - cause: UntoleratedTaint
        count: 2
        detail: the taint nvidia.com/gpu:NoSchedule is not tolerated
        nodes: [p5-0, p5-1]
        remedy: To export its topology, add the taint to nodeGroups[0].config.tolerations.
      status: Ready
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev
- custom: false
  outputs: {clusterContext: edge in kubeconfig.yaml, clusterId: <id of edge>}
  parent: urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
- {custom: false, parent: 'urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev', type: 'efa-stack:index:Dpu', urn: 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards'}
- {custom: false, parent: 'urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev', type: 'efa-stack:index:Efa', urn: 'urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric'}
- {custom: false, parent: 'urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev', type: 'efa-stack:index:Fec', urn: 'urn:pulumi:dev::library-forms::efa-stack:index:Fec::radio'}
- {custom: false, parent: 'urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev', type: 'efa-stack:index:Gpu', urn: 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus'}
- {custom: false, parent: 'urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev', type: 'efa-stack:index:Numa', urn: 'urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology'}
- custom: true
  id: b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  inputs: {clusterIdentifier: efa-stack, context: edge, enableConfigMapMutable: 'true', kubeconfig: kubeconfig.yaml, upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: edge, enableConfigMapMutable: 'true', kubeconfig: kubeconfig.yaml, upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge
- custom: true
  id: dpu-system
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system
- custom: true
  id: efa-system
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system
- custom: true
  id: gpu-system
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system
- custom: true
  id: numa-system
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Cluster::edge
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system']
  id: dpu-system/efa-stack-dpu
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system']
  id: efa-system/efa-stack-efa
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system']
  id: gpu-system/efa-stack-gpu
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system']
  id: numa-system/efa-stack-numa
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record']
  id: dpu-system/sriovdp-config
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-plugin-config
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record']
  id: dpu-system/dpu-daemon-sa
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-daemon-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record']
  id: dpu-system/sriov-device-plugin-sa
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record']
  id: dpu-system/dpu-daemon-sa-privileged
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-daemon-grant
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record']
  id: dpu-system/sriov-device-plugin-sa-privileged
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-plugin-grant
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record']
  id: efa-system/aws-efa-kmm-dockerfile
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record']
  id: efa-system/aws-efa-loader
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record']
  id: efa-system/efa-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record']
  id: efa-system/aws
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-module-parameters
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-module-parameters
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-trusted-ca
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-trusted-ca
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-container-toolkit
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-container-toolkit-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-device-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-driver
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-driver-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/nvidia-gpu
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpus-rule
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: efa-stack-nvidia
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:node.k8s.io/v1:RuntimeClass
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpus-runtime-class
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-device-plugin-role
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-driver-role
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record']
  id: gpu-system/efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:Role
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpus-container-toolkit-role
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: noderesourcetopologies.topology.node.k8s.io
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::topology-crd
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: numa-system/numaresourcesoperator-worker
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-config-worker
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: numa-system/numaresources-rte-metrics-service
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:Service
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:Service::topology-metrics
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: numa-system/rte
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::topology-account
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: rte
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::topology-cluster-role
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: numa-system/rte
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:Role
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::topology-role
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: resource-topology-exporter
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-legacy-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record']
  id: resource-topology-exporter-v2
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-daemon-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-daemon-grant']
  id: dpu-system/dpu-daemon
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::cards-daemon
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-dpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-plugin-config', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-plugin-grant']
  id: dpu-system/sriov-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::cards-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account']
  id: efa-system/aws-efa-loader-privileged
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account']
  id: aws-efa-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::fabric-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-device-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-device-plugin-role']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-device-plugin-binding
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-driver-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-driver-role']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-driver-binding
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-container-toolkit-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpus-container-toolkit-role']
  id: gpu-system/efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpus-container-toolkit-binding
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-container-toolkit-account']
  id: efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-container-toolkit-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-device-plugin-account']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-device-plugin-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-driver-account']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-driver-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::topology-cluster-role']
  id: rte
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::topology-cluster-binding
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::topology-role']
  id: numa-system/rte
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::topology-binding
- custom: false
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::cards-daemon', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::cards-plugin', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-plugin-config', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::cards-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-daemon-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::cards-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-daemon-grant', 'urn:pulumi:dev::library-forms::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::cards-plugin-grant']
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Dpu::cards
  protect: true
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Dpu$efa-stack:index:DestroyLock::cards-destroy-lock
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant']
  id: efa-system/aws-efa
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies:
    spec: ['urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule']
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::fabric-module
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-module-parameters', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-trusted-ca', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-driver-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpus-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-driver-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-driver-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-driver-scc']
  id: gpu-system/nvidia-driver-9-6-20250925-0-a00382d1
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-driver-9-6-20250925-0-a00382d1
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-numa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::topology-crd', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-config-worker', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:Service::topology-metrics', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::topology-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::topology-cluster-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::topology-cluster-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::topology-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::topology-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-legacy-scc', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-scc']
  id: numa-system/numaresourcesoperator-worker
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::topology-exporter-worker
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-efa-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::fabric-module', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::fabric-scc']
  id: efa-system/aws-efa-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::fabric-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-container-toolkit-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpus-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpus-runtime-class', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpus-container-toolkit-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpus-container-toolkit-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-container-toolkit-scc']
  id: gpu-system/nvidia-container-toolkit
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-container-toolkit
- custom: false
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::topology-crd', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::topology-exporter-worker', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-config-worker', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::topology-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:Service::topology-metrics', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::topology-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::topology-cluster-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::topology-cluster-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::topology-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::topology-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-legacy-scc', 'urn:pulumi:dev::library-forms::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::topology-scc']
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Numa::topology
  protect: true
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Numa$efa-stack:index:DestroyLock::topology-destroy-lock
- custom: false
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::fabric-plugin', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::fabric-module', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::fabric-scc']
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Efa::fabric
  protect: true
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Efa$efa-stack:index:DestroyLock::fabric-destroy-lock
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::edge-namespace-gpu-system', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-container-toolkit', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-device-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpus-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-device-plugin-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-device-plugin-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-device-plugin-scc']
  id: gpu-system/nvidia-device-plugin
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  propertyDependencies: {}
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-device-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::fabric-plugin', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::fabric-module', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::fabric-scc']
  id: default/job-defaults
  parent: urn:pulumi:dev::library-forms::pulumi:pulumi:Stack::library-forms-dev
  propertyDependencies:
    data: ['urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::fabric-plugin', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-dockerfile', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::fabric-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-loader-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::fabric-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::fabric-module', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::fabric-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fabric-loader-grant', 'urn:pulumi:dev::library-forms::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::fabric-scc']
  provider: urn:pulumi:dev::library-forms::efa-stack:index:Cluster$pulumi:providers:kubernetes::edge::b91d2a49-7b8a-5ac6-b010-7ca0144deae2
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library-forms::kubernetes:core/v1:ConfigMap::job-defaults
- custom: false
  dependencies: ['urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-container-toolkit', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-device-plugin', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpus-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-module-parameters', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-record', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpus-trusted-ca', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-container-toolkit-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-device-plugin-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpus-driver-account', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpus-rule', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpus-runtime-class', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-device-plugin-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpus-driver-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-device-plugin-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpus-driver-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpus-container-toolkit-role', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpus-container-toolkit-binding', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-container-toolkit-scc', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-device-plugin-scc', 'urn:pulumi:dev::library-forms::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpus-driver-scc']
  parent: urn:pulumi:dev::library-forms::efa-stack:index:Gpu::gpus
  protect: true
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::library-forms::efa-stack:index:Gpu$efa-stack:index:DestroyLock::gpus-destroy-lock
