# Recorded by tools/release. Do not edit.
- {custom: true, id: 8a11d359-6041-56ee-af0f-e063b394b751, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::efa-stack::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    clusterContext: edge-hosts
    clusterId: <id of edge-hosts>
    dpu:
      mode: host
      nodeSelector: {dpu: 'true'}
      nodes: {dpu: 2, ready: 2}
      problems:
      - cause: VendorPluginUnchecked
        count: 0
        detail: pods attach only through the vendor's plugin, and the API does not show whether a host runs one
        nodes: []
        remedy: Start the vendor's plugin. If it starts after the daemon, run `kubectl -n dpu-system rollout restart daemonset/dpu-daemon`.
      resourceName: intel.com/ipu_vf
      status: Ready
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
- custom: false
  outputs: {clusterContext: edge-hosts, clusterId: <id of edge-hosts>}
  parent: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
- {custom: false, parent: 'urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev', type: 'efa-stack:index:Dpu', urn: 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu'}
- custom: true
  id: 50afa58c-e457-56e8-a802-79d313c43079
  inputs: {clusterIdentifier: efa-stack, context: edge-hosts, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: edge-hosts, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster
- custom: true
  id: dpu-system
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system']
  id: dpu-system/efa-stack-dpu
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record']
  id: dpu-system/sriovdp-config
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-plugin-config
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record']
  id: dpu-system/dpu-daemon-sa
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-daemon-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record']
  id: dpu-system/sriov-device-plugin-sa
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record']
  id: dpu-system/dpu-daemon-sa-privileged
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-daemon-grant
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record']
  id: dpu-system/sriov-device-plugin-sa-privileged
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-plugin-grant
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-daemon-grant']
  id: dpu-system/dpu-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::dpu-daemon
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-dpu-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-plugin-grant']
  id: dpu-system/sriov-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::dpu-plugin
- custom: false
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::dpu-daemon', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:apps/v1:DaemonSet::dpu-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ConfigMap::dpu-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:core/v1:ServiceAccount::dpu-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::dpu-plugin-grant']
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu::dpu
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Dpu$efa-stack:index:DestroyLock::dpu-destroy-lock
