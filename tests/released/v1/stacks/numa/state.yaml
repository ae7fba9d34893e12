# Recorded by tools/release. Do not edit.
- {custom: true, id: 8a11d359-6041-56ee-af0f-e063b394b751, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::efa-stack::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    clusterContext: prod-a
    clusterId: <id of prod-a>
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
          infoRefreshPeriod: 5s
          podsFingerprinting: EnabledExclusiveResources
          tolerations:
          - {effect: NoSchedule, key: nvidia.com/gpu, operator: Exists}
        daemonSet: numa-system/numaresourcesoperator-training
        pool: training
        ready: true
      - config:
          infoRefreshMode: Periodic
          infoRefreshPause: Disabled
          infoRefreshPeriod: 10s
          podsFingerprinting: EnabledExclusiveResources
          tolerations: []
        daemonSet: numa-system/numaresourcesoperator-worker
        pool: worker
        ready: true
      nodes: {ready: 3, selected: 3}
      paused: false
      problems: []
      status: Ready
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
- custom: false
  outputs: {clusterContext: prod-a, clusterId: <id of prod-a>}
  parent: urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
- {custom: false, parent: 'urn:pulumi:dev::efa-stack::pulumi:pulumi:Stack::efa-stack-dev', type: 'efa-stack:index:Numa', urn: 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa'}
- custom: true
  id: 50afa58c-e457-56e8-a802-79d313c43079
  inputs: {clusterIdentifier: efa-stack, context: prod-a, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: prod-a, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster
- custom: true
  id: numa-system
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system']
  id: numa-system/efa-stack-numa
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: noderesourcetopologies.topology.node.k8s.io
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::numa-crd
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: numa-system/numaresourcesoperator-training
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-training
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: numa-system/numaresourcesoperator-worker
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-worker
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: numa-system/numaresources-rte-metrics-service
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:Service
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:Service::numa-metrics
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: numa-system/rte
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::numa-account
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: rte
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::numa-cluster-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: numa-system/rte
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:Role
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::numa-role
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: resource-topology-exporter
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-legacy-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record']
  id: resource-topology-exporter-v2
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-scc
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::numa-cluster-role']
  id: rte
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::numa-cluster-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::numa-role']
  id: numa-system/rte
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::numa-binding
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::numa-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-training', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:Service::numa-metrics', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::numa-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::numa-cluster-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::numa-cluster-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::numa-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::numa-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-legacy-scc', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-scc']
  id: numa-system/numaresourcesoperator-training
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::numa-exporter-training
- custom: true
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-numa-system', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::numa-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-worker', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:Service::numa-metrics', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::numa-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::numa-cluster-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::numa-cluster-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::numa-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::numa-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-legacy-scc', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-scc']
  id: numa-system/numaresourcesoperator-worker
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  propertyDependencies: {}
  provider: urn:pulumi:dev::efa-stack::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::50afa58c-e457-56e8-a802-79d313c43079
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::numa-exporter-worker
- custom: false
  dependencies: ['urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition::numa-crd', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::numa-exporter-training', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:apps/v1:DaemonSet::numa-exporter-worker', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-training', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-config-worker', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ConfigMap::numa-record', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:Service::numa-metrics', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:core/v1:ServiceAccount::numa-account', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRole::numa-cluster-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding::numa-cluster-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:Role::numa-role', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::numa-binding', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-legacy-scc', 'urn:pulumi:dev::efa-stack::efa-stack:index:Numa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::numa-scc']
  parent: urn:pulumi:dev::efa-stack::efa-stack:index:Numa::numa
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::efa-stack::efa-stack:index:Numa$efa-stack:index:DestroyLock::numa-destroy-lock
