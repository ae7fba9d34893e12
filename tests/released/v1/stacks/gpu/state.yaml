# Recorded by tools/release. Do not edit.
- {custom: true, id: 8a11d359-6041-56ee-af0f-e063b394b751, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::efa-stack::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    clusterContext: training-us-east-2
    clusterId: <id of training-us-east-2>
    efa:
      kernels: [5.14.0-570.49.1.el9_6.x86_64]
      nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      nodes: {efa: 2, ready: 2}
      problems: []
      resourceName: fms.io/efa
      status: Ready
    gpu:
      drivers: [nvidia-driver-9-6-20250925-0-a00382d1, nvidia-driver-9-6-20251113-0-c70437e7]
      mode: toolkit
      nodeSelector: {nvidia.com/gpu.present: 'true'}
      nodes: {gpu: 3, outdated: 0, ready: 3}
      problems: []
      resourceName: nvidia.com/gpu
      status: Ready
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
- custom: false
  outputs: {clusterContext: training-us-east-2, clusterId: <id of training-us-east-2>}
  parent: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
- {custom: false, parent: 'urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev', type: 'efa-stack:index:Efa', urn: 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa'}
- {custom: false, parent: 'urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev', type: 'efa-stack:index:Gpu', urn: 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu'}
- custom: true
  id: 50afa58c-e457-56e8-a802-79d313c43079
  inputs: {clusterIdentifier: efa-stack, context: training-us-east-2, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: training-us-east-2, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster
- custom: true
  id: efa-system
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system
- custom: true
  id: gpu-system
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system']
  id: efa-system/efa-stack-efa
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system']
  id: gpu-system/efa-stack-gpu
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws-efa-kmm-dockerfile
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws-efa-loader
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/efa-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-module-parameters
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-module-parameters
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-trusted-ca
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-trusted-ca
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-container-toolkit
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-container-toolkit-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-device-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-driver
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/nvidia-gpu
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: efa-stack-nvidia
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:node.k8s.io/v1:RuntimeClass
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpu-runtime-class
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-device-plugin-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-driver-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record']
  id: gpu-system/efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:Role
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpu-container-toolkit-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account']
  id: efa-system/aws-efa-loader-privileged
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account']
  id: aws-efa-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-device-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-device-plugin-role']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-device-plugin-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-driver-role']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-driver-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-container-toolkit-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpu-container-toolkit-role']
  id: gpu-system/efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpu-container-toolkit-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-container-toolkit-account']
  id: efa-stack-nvidia-container-toolkit
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-container-toolkit-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-device-plugin-account']
  id: efa-stack-nvidia-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-device-plugin-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account']
  id: efa-stack-nvidia-driver
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-driver-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant']
  id: efa-system/aws-efa
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies:
    spec: ['urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule']
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-module-parameters', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-trusted-ca', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-driver-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-driver-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-driver-scc']
  id: gpu-system/nvidia-driver-9-6-20250925-0-a00382d1
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20250925-0-a00382d1
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-module-parameters', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-trusted-ca', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-driver-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-driver-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-driver-scc']
  id: gpu-system/nvidia-driver-9-6-20251113-0-c70437e7
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20251113-0-c70437e7
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc']
  id: efa-system/aws-efa-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::efa-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20251113-0-c70437e7', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-container-toolkit-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpu-runtime-class', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpu-container-toolkit-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpu-container-toolkit-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-container-toolkit-scc']
  id: gpu-system/nvidia-container-toolkit
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-container-toolkit
- custom: false
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::efa-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc']
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Efa::efa
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Efa$efa-stack:index:DestroyLock::efa-destroy-lock
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-gpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-container-toolkit', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20251113-0-c70437e7', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-device-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-device-plugin-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-device-plugin-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-device-plugin-scc']
  id: gpu-system/nvidia-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-device-plugin
- custom: false
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-container-toolkit', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-device-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20250925-0-a00382d1', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:apps/v1:DaemonSet::gpu-nvidia-driver-9-6-20251113-0-c70437e7', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-module-parameters', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ConfigMap::gpu-trusted-ca', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-container-toolkit-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-device-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:core/v1:ServiceAccount::gpu-driver-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::gpu-rule', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:node.k8s.io/v1:RuntimeClass::gpu-runtime-class', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-device-plugin-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::gpu-driver-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-device-plugin-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::gpu-driver-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:Role::gpu-container-toolkit-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::gpu-container-toolkit-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-container-toolkit-scc', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-device-plugin-scc', 'urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$kubernetes:security.openshift.io/v1:SecurityContextConstraints::gpu-driver-scc']
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu::gpu
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Gpu$efa-stack:index:DestroyLock::gpu-destroy-lock
