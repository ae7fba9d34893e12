# Recorded by tools/release. Do not edit.
- {custom: true, id: 8a11d359-6041-56ee-af0f-e063b394b751, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::efa-stack::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    clusterContext: ran-site-1
    clusterId: <id of ran-site-1>
    fec:
      afterDestroy: ['VFs are left on acc100-0 0000:af:00.0 (16 VFs).', 'VFs are left on acc100-1 0000:af:00.0 (16 VFs).', 'VFs are left on acc200-0 0000:af:00.0 (2 VFs).', 'VFs are left on acc200-0 0000:b0:00.0 (2 VFs).', 'To remove them first, set `policies: []` and run `pulumi up`.', 'Otherwise nothing advertises them, and those of a vfio-pci card stop working.', 'To remove them later, reboot the node or write 0 to /sys/bus/pci/devices/<address>/sriov_numvfs.']
      nodes: {fec: 4, ready: 4}
      problems:
      - cause: UnmatchedCard
        count: 1
        detail: no policy matches the FPGA_5GNR at 0000:af:00.0
        nodes: [n3000-0]
        remedy: Add a policy, if the card is to have VFs.
      resources: {intel.com/intel_fec_acc100: 32, intel.com/intel_fec_acc200: 4}
      status: Ready
      workloads: efa-stack
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
- custom: false
  outputs: {clusterContext: ran-site-1, clusterId: <id of ran-site-1>}
  parent: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
- {custom: false, parent: 'urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev', type: 'efa-stack:index:Fec', urn: 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec'}
- custom: true
  id: 50afa58c-e457-56e8-a802-79d313c43079
  inputs: {clusterIdentifier: efa-stack, context: ran-site-1, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: ran-site-1, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster
- custom: true
  id: vran-acceleration-operators
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators']
  id: vran-acceleration-operators/efa-stack-fec
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: sriovfecnodeconfigs.sriovfec.intel.com
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/supported-accelerators
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriovdp-config
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/vfio-token
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriov-fec-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/accelerator-discovery
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriov-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: sriov-fec-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: accelerator-discovery
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriov-fec-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:Role
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriov-fec-daemon-privileged
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record']
  id: vran-acceleration-operators/sriov-device-plugin-privileged
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant']
  id: vran-acceleration-operators/sriov-device-plugin
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role']
  id: sriov-fec-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role']
  id: accelerator-discovery
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role']
  id: vran-acceleration-operators/sriov-fec-daemon
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding']
  id: vran-acceleration-operators/sriov-fec-daemonset
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-daemon
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding']
  id: vran-acceleration-operators/accelerator-discovery
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-labeler
- custom: false
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-daemon', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-labeler', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant']
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$efa-stack:index:DestroyLock::fec-destroy-lock
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-daemon', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-labeler', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant']
  id: vran-acceleration-operators/acc100-0
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  retainOnDelete: true
  type: kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch::fec-node-acc100-0
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-daemon', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-labeler', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant']
  id: vran-acceleration-operators/acc100-1
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  retainOnDelete: true
  type: kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch::fec-node-acc100-1
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-vran-acceleration-operators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::fec-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-daemon', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-labeler', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:apps/v1:DaemonSet::fec-plugin', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-accelerators', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-plugin-config', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ConfigMap::fec-token', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-daemon-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-labeler-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:core/v1:ServiceAccount::fec-plugin-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-drain-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::fec-labeler-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-drain-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::fec-labeler-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:Role::fec-daemon-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-grant', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-daemon-role-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::fec-plugin-grant']
  id: vran-acceleration-operators/acc200-0
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Fec::fec
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  retainOnDelete: true
  type: kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Fec$kubernetes:sriovfec.intel.com/v2:SriovFecNodeConfigPatch::fec-node-acc200-0
