# Recorded by tools/release. Do not edit.
cluster-namespace-numa-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: numa-system
numa-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: rte
    namespace: numa-system
numa-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: rte
    namespace: numa-system
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rte}
  subjects:
  - {kind: ServiceAccount, name: rte, namespace: numa-system}
numa-cluster-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: rte
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rte}
  subjects:
  - {kind: ServiceAccount, name: rte, namespace: numa-system}
numa-cluster-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: rte
  rules:
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [create, update, patch, get, list]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]
numa-config-training:
  apiVersion: v1
  data:
    config.yaml: |
      kubelet:
        topologyManagerPolicy: single-numa-node
        topologyManagerScope: pod
      podExclude:
      - namePattern: installer-*
        namespacePattern: openshift-*
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {nodegroup.nodetopology.openshift.io/machineconfigpool: training, numaresourcesoperator.nodetopology.openshift.io/name: numaresourcesoperator}
    name: numaresourcesoperator-training
    namespace: numa-system
numa-config-worker:
  apiVersion: v1
  data:
    config.yaml: |
      kubelet:
        topologyManagerPolicy: none
        topologyManagerScope: container
      podExclude:
      - namePattern: installer-*
        namespacePattern: openshift-*
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {nodegroup.nodetopology.openshift.io/machineconfigpool: worker, numaresourcesoperator.nodetopology.openshift.io/name: numaresourcesoperator}
    name: numaresourcesoperator-worker
    namespace: numa-system
numa-crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations: {api-approved.kubernetes.io: 'https://github.com/kubernetes/enhancements/pull/1870', efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: noderesourcetopologies.topology.node.k8s.io
  spec:
    group: topology.node.k8s.io
    names:
      kind: NodeResourceTopology
      plural: noderesourcetopologies
      shortNames: [node-res-topo]
    scope: Cluster
    versions:
    - name: v1alpha1
      schema:
        openAPIV3Schema:
          properties:
            topologyPolicies:
              items: {type: string}
              type: array
            zones:
              items:
                properties:
                  attributes:
                    items:
                      properties:
                        name: {type: string}
                        value: {type: string}
                      required: [name, value]
                      type: object
                    type: array
                  costs:
                    items:
                      properties:
                        name: {type: string}
                        value: {format: int64, type: integer}
                      required: [name, value]
                      type: object
                    type: array
                  name: {type: string}
                  parent: {type: string}
                  resources:
                    items:
                      properties:
                        allocatable: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        available: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        capacity: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        name: {type: string}
                      required: [allocatable, available, capacity, name]
                      type: object
                    type: array
                  type: {type: string}
                required: [name, type]
                type: object
              type: array
          required: [topologyPolicies, zones]
          type: object
      served: true
      storage: false
    - name: v1alpha2
      schema:
        openAPIV3Schema:
          properties:
            attributes:
              items:
                properties:
                  name: {type: string}
                  value: {type: string}
                required: [name, value]
                type: object
              type: array
            topologyPolicies:
              items: {type: string}
              type: array
            zones:
              items:
                properties:
                  attributes:
                    items:
                      properties:
                        name: {type: string}
                        value: {type: string}
                      required: [name, value]
                      type: object
                    type: array
                  costs:
                    items:
                      properties:
                        name: {type: string}
                        value: {format: int64, type: integer}
                      required: [name, value]
                      type: object
                    type: array
                  name: {type: string}
                  parent: {type: string}
                  resources:
                    items:
                      properties:
                        allocatable: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        available: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        capacity: {pattern: '^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$', x-kubernetes-int-or-string: true}
                        name: {type: string}
                      required: [allocatable, available, capacity, name]
                      type: object
                    type: array
                  type: {type: string}
                required: [name, type]
                type: object
              type: array
          required: [zones]
          type: object
      served: true
      storage: true
numa-exporter-training:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: numaresourcesoperator-training
    namespace: numa-system
  spec:
    selector:
      matchLabels: {efa-stack/numa-pool: training, name: resource-topology}
    template:
      metadata:
        annotations: {configmap.hash: 'SHA256:af63ddfa44ff31ef4d54e841287f36f7dda4439f2d059f34d677b8e3e8f348d9', efa-stack/template: 48248e99ee, openshift.io/required-scc: resource-topology-exporter-v2}
        labels: {efa-stack/numa-pool: training, name: resource-topology}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {name: resource-topology}
              topologyKey: kubernetes.io/hostname
        containers:
        - args: [--sysfs=/host-sys, '--podresources-socket=unix:///host-podresources/kubelet.sock', -v=2, --refresh-node-resources, --add-nrt-owner=false, --metrics-mode=httptls, --pods-fingerprint, --pods-fingerprint-method=with-exclusive-resources, --sleep-interval=5s]
          command: [/bin/resource-topology-exporter]
          env:
          - {name: REFERENCE_CONTAINER_NAME, value: shared-pool-container}
          - {name: METRICS_PORT, value: '2112'}
          - {name: PFP_STATUS_DUMP, value: /run/pfpstatus}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: REFERENCE_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          - name: REFERENCE_POD_NAME
            valueFrom:
              fieldRef: {fieldPath: metadata.name}
          image: quay.io/k8stopologyawareschedwg/resource-topology-exporter:v0.19.3@sha256:6e9b01d6b18a38909d523082a06f1a626161f58c72fd0a8f17db2dae9f5e14c3
          name: resource-topology-exporter
          ports:
          - {containerPort: 2112, name: metrics-port}
          securityContext:
            runAsGroup: 0
            runAsUser: 0
            seLinuxOptions: {level: s0, type: container_device_plugin_t}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /host-sys, name: host-sys, readOnly: true}
          - {mountPath: /host-podresources, name: host-podresources}
          - {mountPath: /etc/resource-topology-exporter/, name: config}
          - {mountPath: /run/pfpstatus, name: run-pfpstatus}
          - {mountPath: /etc/secrets/rte/, name: metrics-cert, readOnly: true}
        - command: [/bin/sh, -c, trap 'exit 0' TERM; while true; do sleep 3600 & wait; done]
          image: quay.io/k8stopologyawareschedwg/resource-topology-exporter:v0.19.3@sha256:6e9b01d6b18a38909d523082a06f1a626161f58c72fd0a8f17db2dae9f5e14c3
          name: shared-pool-container
          terminationMessagePolicy: FallbackToLogsOnError
        nodeSelector: {node-role.kubernetes.io/training: ''}
        priorityClassName: system-node-critical
        readinessGates:
        - {conditionType: PodresourcesFetched}
        - {conditionType: NodeTopologyUpdated}
        serviceAccountName: rte
        tolerations:
        - {effect: NoSchedule, key: nvidia.com/gpu, operator: Exists}
        volumes:
        - hostPath: {path: /sys, type: Directory}
          name: host-sys
        - hostPath: {path: /var/lib/kubelet/pod-resources, type: Directory}
          name: host-podresources
        - configMap: {name: numaresourcesoperator-training}
          name: config
        - emptyDir: {medium: Memory, sizeLimit: 8Mi}
          name: run-pfpstatus
        - name: metrics-cert
          secret: {secretName: rte-metrics-service-cert}
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
numa-exporter-worker:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: numaresourcesoperator-worker
    namespace: numa-system
  spec:
    selector:
      matchLabels: {efa-stack/numa-pool: worker, name: resource-topology}
    template:
      metadata:
        annotations: {configmap.hash: 'SHA256:41562c3a763a4294a4b440d939337b162f82ff867888515dce798b1dcc3e3578', efa-stack/template: 72722bcfd4, openshift.io/required-scc: resource-topology-exporter-v2}
        labels: {efa-stack/numa-pool: worker, name: resource-topology}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: node-role.kubernetes.io/training
                  operator: NotIn
                  values: ['']
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {name: resource-topology}
              topologyKey: kubernetes.io/hostname
        containers:
        - args: [--sysfs=/host-sys, '--podresources-socket=unix:///host-podresources/kubelet.sock', -v=2, --refresh-node-resources, --add-nrt-owner=false, --metrics-mode=httptls, --pods-fingerprint, --pods-fingerprint-method=with-exclusive-resources, --sleep-interval=10s]
          command: [/bin/resource-topology-exporter]
          env:
          - {name: REFERENCE_CONTAINER_NAME, value: shared-pool-container}
          - {name: METRICS_PORT, value: '2112'}
          - {name: PFP_STATUS_DUMP, value: /run/pfpstatus}
          - name: NODE_NAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          - name: REFERENCE_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          - name: REFERENCE_POD_NAME
            valueFrom:
              fieldRef: {fieldPath: metadata.name}
          image: quay.io/k8stopologyawareschedwg/resource-topology-exporter:v0.19.3@sha256:6e9b01d6b18a38909d523082a06f1a626161f58c72fd0a8f17db2dae9f5e14c3
          name: resource-topology-exporter
          ports:
          - {containerPort: 2112, name: metrics-port}
          securityContext:
            runAsGroup: 0
            runAsUser: 0
            seLinuxOptions: {level: s0, type: container_device_plugin_t}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /host-sys, name: host-sys, readOnly: true}
          - {mountPath: /host-podresources, name: host-podresources}
          - {mountPath: /etc/resource-topology-exporter/, name: config}
          - {mountPath: /run/pfpstatus, name: run-pfpstatus}
          - {mountPath: /etc/secrets/rte/, name: metrics-cert, readOnly: true}
        - command: [/bin/sh, -c, trap 'exit 0' TERM; while true; do sleep 3600 & wait; done]
          image: quay.io/k8stopologyawareschedwg/resource-topology-exporter:v0.19.3@sha256:6e9b01d6b18a38909d523082a06f1a626161f58c72fd0a8f17db2dae9f5e14c3
          name: shared-pool-container
          terminationMessagePolicy: FallbackToLogsOnError
        nodeSelector: {node-role.kubernetes.io/worker: ''}
        priorityClassName: system-node-critical
        readinessGates:
        - {conditionType: PodresourcesFetched}
        - {conditionType: NodeTopologyUpdated}
        serviceAccountName: rte
        volumes:
        - hostPath: {path: /sys, type: Directory}
          name: host-sys
        - hostPath: {path: /var/lib/kubelet/pod-resources, type: Directory}
          name: host-podresources
        - configMap: {name: numaresourcesoperator-worker}
          name: config
        - emptyDir: {medium: Memory, sizeLimit: 8Mi}
          name: run-pfpstatus
        - name: metrics-cert
          secret: {secretName: rte-metrics-service-cert}
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
numa-legacy-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegeEscalation: false
  allowPrivilegedContainer: false
  allowedCapabilities: []
  apiVersion: security.openshift.io/v1
  defaultAddCapabilities: []
  fsGroup: {type: RunAsAny}
  groups: []
  kind: SecurityContextConstraints
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: resource-topology-exporter
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: RunAsAny}
  seLinuxContext:
    seLinuxOptions: {level: s0, type: rte.process}
    type: MustRunAs
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:numa-system:rte']
  volumes: [configMap, downwardAPI, emptyDir, hostPath, projected, secret]
numa-metrics:
  apiVersion: v1
  kind: Service
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true', service.beta.openshift.io/serving-cert-secret-name: rte-metrics-service-cert}
    name: numaresources-rte-metrics-service
    namespace: numa-system
  spec:
    ports:
    - {name: metrics-port, port: 2112, protocol: TCP, targetPort: metrics-port}
    selector: {name: resource-topology}
numa-record:
  apiVersion: v1
  data: {settings: '{"enabled": true, "imagePullSecrets": [], "installCrd": true, "logLevel": "Normal", "multiplePoolsPerGroup": false, "namespace": "numa-system", "nodeGroups": [{"annotations": {}, "config": {"infoRefreshMode": "Periodic", "infoRefreshPause": "Disabled", "infoRefreshPeriod": "5s", "podsFingerprinting": "EnabledExclusiveResources", "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}, "poolName": "training"}, {"annotations": {}, "config": {"infoRefreshMode": "Periodic", "infoRefreshPause": "Disabled", "infoRefreshPeriod": "10s", "podsFingerprinting": "EnabledExclusiveResources", "tolerations": []}, "poolName": "worker"}], "podExcludes": [{"name": "installer-*", "namespace": "openshift-*"}], "wait": {"minReadyPercent": 100}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: numa}
    name: efa-stack-numa
    namespace: numa-system
numa-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: rte
    namespace: numa-system
  rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get]
  - apiGroups: ['']
    resources: [pods/status]
    verbs: [update]
numa-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegeEscalation: false
  allowPrivilegedContainer: false
  allowedCapabilities: []
  apiVersion: security.openshift.io/v1
  defaultAddCapabilities: []
  fsGroup: {type: RunAsAny}
  groups: []
  kind: SecurityContextConstraints
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/numa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: resource-topology-exporter-v2
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: RunAsAny}
  seLinuxContext:
    seLinuxOptions: {level: s0, type: container_device_plugin_t}
    type: MustRunAs
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:numa-system:rte']
  volumes: [configMap, downwardAPI, emptyDir, hostPath, projected, secret]
