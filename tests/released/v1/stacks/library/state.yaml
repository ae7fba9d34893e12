# Recorded by tools/release. Do not edit.
- {custom: true, id: 8c8bcc18-d4f3-5176-b8c7-62c865c7b5d1, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::library::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    clusterContext: sandbox
    clusterId: <id of sandbox>
    efa:
      kernels: [5.14.0-570.49.1.el9_6.x86_64]
      nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      nodes: {efa: 2, ready: 2}
      problems: []
      resourceName: fms.io/efa
      status: Ready
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::library::pulumi:pulumi:Stack::library-dev
- custom: false
  outputs: {clusterContext: sandbox, clusterId: <id of sandbox>}
  parent: urn:pulumi:dev::library::pulumi:pulumi:Stack::library-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::library::efa-stack:index:Cluster::cluster
- {custom: false, parent: 'urn:pulumi:dev::library::pulumi:pulumi:Stack::library-dev', type: 'efa-stack:index:Efa', urn: 'urn:pulumi:dev::library::efa-stack:index:Efa::efa'}
- custom: true
  id: fb3750cc-7251-59a4-91b7-65e51750865a
  inputs: {clusterIdentifier: efa-stack, context: sandbox, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: sandbox, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::library::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster
- custom: true
  id: efa-system
  parent: urn:pulumi:dev::library::efa-stack:index:Cluster::cluster
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system']
  id: efa-system/efa-stack-efa
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws-efa-kmm-dockerfile
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws-efa-loader
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/efa-device-plugin
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record']
  id: efa-system/aws
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account']
  id: efa-system/aws-efa-loader-privileged
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account']
  id: aws-efa-device-plugin
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant']
  id: efa-system/aws-efa
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies:
    spec: ['urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule']
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module
- custom: true
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::cluster-namespace-efa-system', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc']
  id: efa-system/aws-efa-device-plugin
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::library::efa-stack:index:Cluster$pulumi:providers:kubernetes::cluster::fb3750cc-7251-59a4-91b7-65e51750865a
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::efa-plugin
- custom: false
  dependencies: ['urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::efa-plugin', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-dockerfile', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::efa-record', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-loader-account', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::efa-plugin-account', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::efa-module', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::efa-rule', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::efa-loader-grant', 'urn:pulumi:dev::library::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::efa-scc']
  parent: urn:pulumi:dev::library::efa-stack:index:Efa::efa
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::library::efa-stack:index:Efa$efa-stack:index:DestroyLock::efa-destroy-lock
