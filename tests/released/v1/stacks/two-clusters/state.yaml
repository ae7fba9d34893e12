# Recorded by tools/release. Do not edit.
- {custom: true, id: ffc20f0b-50b0-5d90-8e84-4656d613b392, type: 'pulumi:providers:pulumi', urn: 'urn:pulumi:dev::two-clusters::pulumi:providers:pulumi::default'}
- custom: false
  outputs:
    east:
      kernels: [5.14.0-570.49.1.el9_6.x86_64]
      nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      nodes: {efa: 2, ready: 2}
      problems: []
      resourceName: fms.io/efa
      status: Ready
    eastContext: east
    eastId: <id of east>
    west:
      kernels: [6.12.90-120.164.amzn2023.x86_64]
      nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      nodes: {efa: 2, ready: 2}
      problems: []
      resourceName: vpc.amazonaws.com/efa
      status: Ready
    westContext: west
    westId: <id of west>
  type: pulumi:pulumi:Stack
  urn: urn:pulumi:dev::two-clusters::pulumi:pulumi:Stack::two-clusters-dev
- custom: false
  outputs: {clusterContext: east, clusterId: <id of east>}
  parent: urn:pulumi:dev::two-clusters::pulumi:pulumi:Stack::two-clusters-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::east
- custom: false
  outputs: {clusterContext: west, clusterId: <id of west>}
  parent: urn:pulumi:dev::two-clusters::pulumi:pulumi:Stack::two-clusters-dev
  type: efa-stack:index:Cluster
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::west
- {custom: false, parent: 'urn:pulumi:dev::two-clusters::pulumi:pulumi:Stack::two-clusters-dev', type: 'efa-stack:index:Efa', urn: 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa'}
- {custom: false, parent: 'urn:pulumi:dev::two-clusters::pulumi:pulumi:Stack::two-clusters-dev', type: 'efa-stack:index:Efa', urn: 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa'}
- custom: true
  id: d0d2dd37-2dc0-5785-b703-5576a245ec9c
  inputs: {clusterIdentifier: efa-stack, context: east, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: east, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::east
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east
- custom: true
  id: db3c1288-1346-5716-9156-f462becda550
  inputs: {clusterIdentifier: efa-stack, context: west, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  outputs: {clusterIdentifier: efa-stack, context: west, enableConfigMapMutable: 'true', kubeconfig: '', upsertExistingObjects: 'true', version: 4.25.0}
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::west
  propertyDependencies: {}
  type: pulumi:providers:kubernetes
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west
- custom: true
  id: efa-system
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::east
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system
- custom: true
  id: networking
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster::west
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west::db3c1288-1346-5716-9156-f462becda550
  type: kubernetes:core/v1:Namespace
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::west-namespace-networking
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system']
  id: efa-system/efa-stack-efa
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::west-namespace-networking']
  id: networking/efa-stack-efa
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west::db3c1288-1346-5716-9156-f462becda550
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::west-efa-record
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record']
  id: efa-system/aws-efa-kmm-dockerfile
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:core/v1:ConfigMap
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-dockerfile
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record']
  id: efa-system/aws-efa-loader
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-loader-account
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record']
  id: efa-system/efa-device-plugin
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::west-namespace-networking', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::west-efa-record']
  id: networking/efa-device-plugin
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west::db3c1288-1346-5716-9156-f462becda550
  type: kubernetes:core/v1:ServiceAccount
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::west-efa-plugin-account
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record']
  id: efa-system/aws
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::east-efa-rule
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::west-efa-record']
  id: aws
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west::db3c1288-1346-5716-9156-f462becda550
  type: kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::west-efa-rule
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::west-namespace-networking', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::west-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::west-efa-plugin-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::west-efa-rule']
  id: networking/aws-efa-device-plugin
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::west::db3c1288-1346-5716-9156-f462becda550
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::west-efa-plugin
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-loader-account']
  id: efa-system/aws-efa-loader-privileged
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::east-efa-loader-grant
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-plugin-account']
  id: aws-efa-device-plugin
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:security.openshift.io/v1:SecurityContextConstraints
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::east-efa-scc
- custom: false
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::west-efa-plugin', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::west-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::west-efa-plugin-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::west-efa-rule']
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::west-efa
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$efa-stack:index:DestroyLock::west-efa-destroy-lock
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-dockerfile', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-loader-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::east-efa-rule', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::east-efa-loader-grant']
  id: efa-system/aws-efa
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies:
    spec: ['urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::east-efa-rule']
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::east-efa-module
- custom: true
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$kubernetes:core/v1:Namespace::east-namespace-efa-system', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-dockerfile', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-loader-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-plugin-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::east-efa-module', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::east-efa-rule', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::east-efa-loader-grant', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::east-efa-scc']
  id: efa-system/aws-efa-device-plugin
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  propertyDependencies: {}
  provider: urn:pulumi:dev::two-clusters::efa-stack:index:Cluster$pulumi:providers:kubernetes::east::d0d2dd37-2dc0-5785-b703-5576a245ec9c
  type: kubernetes:apps/v1:DaemonSet
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::east-efa-plugin
- custom: false
  dependencies: ['urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:apps/v1:DaemonSet::east-efa-plugin', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-dockerfile', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ConfigMap::east-efa-record', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-loader-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:core/v1:ServiceAccount::east-efa-plugin-account', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:kmm.sigs.x-k8s.io/v1beta1:Module::east-efa-module', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:nfd.k8s-sigs.io/v1alpha1:NodeFeatureRule::east-efa-rule', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:rbac.authorization.k8s.io/v1:RoleBinding::east-efa-loader-grant', 'urn:pulumi:dev::two-clusters::efa-stack:index:Efa$kubernetes:security.openshift.io/v1:SecurityContextConstraints::east-efa-scc']
  parent: urn:pulumi:dev::two-clusters::efa-stack:index:Efa::east-efa
  type: efa-stack:index:DestroyLock
  urn: urn:pulumi:dev::two-clusters::efa-stack:index:Efa$efa-stack:index:DestroyLock::east-efa-destroy-lock
