# Recorded by tools/release. Do not edit.
cluster-namespace-vran-acceleration-operators:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: vran-acceleration-operators
fec-accelerators:
  apiVersion: v1
  data:
    accelerators.json: |-
      {
        "VendorID": {
          "8086": "Intel",
          "1172": "Altera"
        },
        "Class": "12",
        "SubClass": "00",
        "Devices": {
          "0d8f": "FPGA_5GNR",
          "5052": "FPGA_LTE",
          "0d5c": "ACC100",
          "57c0": "ACC200",
          "0b32": ""
        },
        "NodeLabel": "fpga.intel.com/intel-accelerator-present"
      }
    accelerators_vrb.json: |-
      {
        "VendorID": {
          "8086": "Intel",
          "1172": "Altera"
        },
        "Class": "12",
        "SubClass": "00",
        "Devices": {},
        "NodeLabel": "fpga.intel.com/intel-accelerator-present"
      }
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: supported-accelerators
    namespace: vran-acceleration-operators
fec-crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriovfecnodeconfigs.sriovfec.intel.com
  spec:
    group: sriovfec.intel.com
    names:
      kind: SriovFecNodeConfig
      plural: sriovfecnodeconfigs
      shortNames: [sfnc]
    scope: Namespaced
    versions:
    - additionalPrinterColumns:
      - {jsonPath: '.status.conditions[?(@.type=="Configured")].reason', name: Configured, type: string}
      name: v2
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                drainSkip: {type: boolean}
                physicalFunctions:
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  type: array
              required: [physicalFunctions]
              type: object
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          type: object
      served: true
      storage: true
      subresources:
        status: {}
fec-daemon:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: sriov-fec-daemonset
    namespace: vran-acceleration-operators
  spec:
    selector:
      matchLabels: {app: sriov-fec-daemonset}
    template:
      metadata:
        annotations: {efa-stack/config: 96e33a442c, efa-stack/template: 86b58a84bf, openshift.io/required-scc: privileged}
        labels: {app: sriov-fec-daemonset}
      spec:
        containers:
        - env:
          - {name: DRAIN_TIMEOUT_SECONDS, value: '90'}
          - {name: LEASE_DURATION_SECONDS, value: '600'}
          - {name: SRIOV_FEC_METRIC_GATHER_INTERVAL, value: 0s}
          - name: SRIOV_FEC_NAMESPACE
            valueFrom:
              fieldRef: {fieldPath: metadata.namespace}
          - name: NODENAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          image: registry.connect.redhat.com/intel/sriov-fec-daemon:v2.12.0
          livenessProbe:
            failureThreshold: 3
            httpGet: {path: /healthz, port: 8081}
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          name: sriov-fec-daemon
          ports:
          - {containerPort: 8080, name: bbdevconfig}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /readyz, port: 8081}
            initialDelaySeconds: 5
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /sriov_config, name: vfiotoken, readOnly: true}
          - {mountPath: /sriov_config/config, name: config-volume, readOnly: true}
          - {mountPath: /etc/certificate, name: tlscert, readOnly: true}
          - {mountPath: /dev/vfio, name: devvfio, readOnly: true}
          - {mountPath: /lib/modules, name: libmodules, readOnly: true}
          - {mountPath: /sys/kernel/security, name: lockdown, readOnly: true}
          - {mountPath: /var/log, name: logs}
          - {mountPath: /tmp, name: tmp}
        dnsPolicy: Default
        nodeSelector: {fpga.intel.com/intel-accelerator-present: ''}
        serviceAccountName: sriov-fec-daemon
        tolerations:
        - {operator: Exists}
        volumes:
        - configMap: {name: vfio-token}
          name: vfiotoken
        - configMap: {name: supported-accelerators}
          name: config-volume
        - name: tlscert
          secret: {optional: true, secretName: tls-cert}
        - hostPath: {path: /dev/vfio}
          name: devvfio
        - hostPath: {path: /lib/modules}
          name: libmodules
        - hostPath: {path: /sys/kernel/security}
          name: lockdown
        - emptyDir: {}
          name: logs
        - emptyDir: {}
          name: tmp
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
fec-daemon-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon
    namespace: vran-acceleration-operators
fec-daemon-grant:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon-privileged
    namespace: vran-acceleration-operators
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:privileged'}
  subjects:
  - {kind: ServiceAccount, name: sriov-fec-daemon, namespace: vran-acceleration-operators}
fec-daemon-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon
    namespace: vran-acceleration-operators
  rules:
  - apiGroups: [sriovfec.intel.com]
    resources: [sriovfecclusterconfigs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [sriovvrb.intel.com]
    resources: [sriovvrbclusterconfigs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [sriovfec.intel.com]
    resources: [sriovfecnodeconfigs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [sriovvrb.intel.com]
    resources: [sriovvrbnodeconfigs]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [sriovfec.intel.com]
    resources: [sriovfecclusterconfigs/status]
    verbs: [get, update, patch]
  - apiGroups: [sriovvrb.intel.com]
    resources: [sriovvrbclusterconfigs/status]
    verbs: [get, update, patch]
  - apiGroups: [sriovfec.intel.com]
    resources: [sriovfecnodeconfigs/status]
    verbs: [get, update, patch]
  - apiGroups: [sriovvrb.intel.com]
    resources: [sriovvrbnodeconfigs/status]
    verbs: [get, update, patch]
fec-daemon-role-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon
    namespace: vran-acceleration-operators
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sriov-fec-daemon}
  subjects:
  - {kind: ServiceAccount, name: sriov-fec-daemon, namespace: vran-acceleration-operators}
fec-drain-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon
  rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
fec-drain-role-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-fec-daemon
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sriov-fec-daemon}
  subjects:
  - {kind: ServiceAccount, name: sriov-fec-daemon, namespace: vran-acceleration-operators}
fec-labeler:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: accelerator-discovery
    namespace: vran-acceleration-operators
  spec:
    selector:
      matchLabels: {app: accelerator-discovery}
    template:
      metadata:
        annotations: {efa-stack/config: 20134a8e6c, efa-stack/template: 593e1492f2}
        labels: {app: accelerator-discovery}
      spec:
        containers:
        - env:
          - name: NODENAME
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          image: registry.connect.redhat.com/intel/n3000-labeler:v2.12.0
          name: accelerator-discovery
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /labeler-workspace/config, name: config-volume, readOnly: true}
        nodeSelector: {kubernetes.io/arch: amd64}
        serviceAccountName: accelerator-discovery
        tolerations:
        - {operator: Exists}
        volumes:
        - configMap: {name: supported-accelerators}
          name: config-volume
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
fec-labeler-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: accelerator-discovery
    namespace: vran-acceleration-operators
fec-labeler-role:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: accelerator-discovery
  rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, update]
fec-labeler-role-binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: accelerator-discovery
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accelerator-discovery}
  subjects:
  - {kind: ServiceAccount, name: accelerator-discovery, namespace: vran-acceleration-operators}
fec-node-acc100-0:
  apiVersion: sriovfec.intel.com/v2
  kind: SriovFecNodeConfig
  metadata:
    annotations: {efa-stack/replaced: <uid>/1, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: acc100-0
    namespace: vran-acceleration-operators
  spec:
    drainSkip: true
    physicalFunctions:
    - bbDevConfig:
        acc100:
          downlink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          downlink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          maxQueueSize: 1024
          numVfBundles: 16
          uplink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          uplink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
      pciAddress: 0000:af:00.0
      pfDriver: vfio-pci
      vfAmount: 16
      vfDriver: vfio-pci
fec-node-acc100-1:
  apiVersion: sriovfec.intel.com/v2
  kind: SriovFecNodeConfig
  metadata:
    annotations: {efa-stack/replaced: <uid>/1, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: acc100-1
    namespace: vran-acceleration-operators
  spec:
    drainSkip: true
    physicalFunctions:
    - bbDevConfig:
        acc100:
          downlink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          downlink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          maxQueueSize: 1024
          numVfBundles: 16
          uplink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          uplink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
      pciAddress: 0000:af:00.0
      pfDriver: vfio-pci
      vfAmount: 16
      vfDriver: vfio-pci
fec-node-acc200-0:
  apiVersion: sriovfec.intel.com/v2
  kind: SriovFecNodeConfig
  metadata:
    annotations: {efa-stack/replaced: <uid>/1, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: acc200-0
    namespace: vran-acceleration-operators
  spec:
    drainSkip: false
    physicalFunctions:
    - bbDevConfig:
        acc200:
          downlink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          downlink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          maxQueueSize: 1024
          numVfBundles: 2
          qfft: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          uplink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          uplink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
      pciAddress: 0000:af:00.0
      pfDriver: vfio-pci
      vfAmount: 2
      vfDriver: vfio-pci
    - bbDevConfig:
        acc200:
          downlink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          downlink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          maxQueueSize: 1024
          numVfBundles: 2
          qfft: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
          uplink4G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 0}
          uplink5G: {aqDepthLog2: 4, numAqsPerGroups: 16, numQueueGroups: 4}
      pciAddress: 0000:b0:00.0
      pfDriver: vfio-pci
      vfAmount: 2
      vfDriver: vfio-pci
fec-plugin:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: sriov-device-plugin
    namespace: vran-acceleration-operators
  spec:
    selector:
      matchLabels: {app: sriov-device-plugin-daemonset}
    template:
      metadata:
        annotations: {efa-stack/config: 299dd539ea, efa-stack/template: d312176937, openshift.io/required-scc: privileged}
        labels: {app: sriov-device-plugin-daemonset}
      spec:
        automountServiceAccountToken: false
        containers:
        - args: [--log-level=10]
          image: ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.7.0
          name: sriov-device-plugin
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: devicesock}
          - {mountPath: /etc/pcidp, name: config-volume, readOnly: true}
        hostNetwork: true
        nodeSelector: {fpga.intel.com/intel-accelerator-present: ''}
        serviceAccountName: sriov-device-plugin
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: devicesock
        - configMap: {name: sriovdp-config}
          name: config-volume
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
fec-plugin-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-device-plugin
    namespace: vran-acceleration-operators
fec-plugin-config:
  apiVersion: v1
  data:
    config.json: |-
      {
        "resourceList": [
          {
            "resourceName": "intel_fec_5g",
            "deviceType": "accelerator",
            "selectors": {
              "vendors": [
                "8086"
              ],
              "devices": [
                "0d90"
              ],
              "drivers": [
                "pci-pf-stub",
                "igb_uio",
                "vfio-pci"
              ]
            },
            "additionalInfo": {
              "*": {
                "VFIO_TOKEN": "02bddbbf-bbb0-4d79-886b-91bad3fbb510"
              }
            }
          },
          {
            "resourceName": "intel_fec_lte",
            "deviceType": "accelerator",
            "selectors": {
              "vendors": [
                "1172"
              ],
              "devices": [
                "5050"
              ],
              "drivers": [
                "pci-pf-stub",
                "igb_uio",
                "vfio-pci"
              ]
            },
            "additionalInfo": {
              "*": {
                "VFIO_TOKEN": "02bddbbf-bbb0-4d79-886b-91bad3fbb510"
              }
            }
          },
          {
            "resourceName": "intel_fec_acc100",
            "deviceType": "accelerator",
            "selectors": {
              "vendors": [
                "8086"
              ],
              "devices": [
                "0d5d"
              ],
              "drivers": [
                "pci-pf-stub",
                "igb_uio",
                "vfio-pci"
              ]
            },
            "additionalInfo": {
              "*": {
                "VFIO_TOKEN": "02bddbbf-bbb0-4d79-886b-91bad3fbb510"
              }
            }
          },
          {
            "resourceName": "intel_fec_acc200",
            "deviceType": "accelerator",
            "selectors": {
              "vendors": [
                "8086"
              ],
              "devices": [
                "57c1"
              ],
              "drivers": [
                "pci-pf-stub",
                "igb_uio",
                "vfio-pci"
              ]
            },
            "additionalInfo": {
              "*": {
                "VFIO_TOKEN": "02bddbbf-bbb0-4d79-886b-91bad3fbb510"
              }
            }
          }
        ]
      }
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriovdp-config
    namespace: vran-acceleration-operators
fec-plugin-grant:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-device-plugin-privileged
    namespace: vran-acceleration-operators
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:privileged'}
  subjects:
  - {kind: ServiceAccount, name: sriov-device-plugin, namespace: vran-acceleration-operators}
fec-record:
  apiVersion: v1
  data: {settings: '{"daemon": {"image": "registry.connect.redhat.com/intel/sriov-fec-daemon:v2.12.0"}, "devicePlugin": {"image": "ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.7.0", "logLevel": 10}, "enabled": true, "imagePullSecrets": [], "labeler": {"image": "registry.connect.redhat.com/intel/n3000-labeler:v2.12.0"}, "namespace": "vran-acceleration-operators", "nodeSelector": {}, "policies": [{"acceleratorSelector": {"deviceID": "0d5c"}, "drainSkip": true, "name": "acc100", "nodeSelector": {}, "physicalFunction": {"bbDevConfig": {"acc100": {"downlink4G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 0}, "downlink5G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 4}, "maxQueueSize": 1024, "numVfBundles": 16, "uplink4G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 0}, "uplink5G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 4}}}, "pfDriver": "vfio-pci", "vfAmount": 16, "vfDriver": "vfio-pci"}, "priority": 0}, {"acceleratorSelector": {"deviceID": "57c0"}, "drainSkip": false, "name": "acc200", "nodeSelector": {}, "physicalFunction": {"bbDevConfig": {"acc200": {"downlink4G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 0}, "downlink5G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 4}, "maxQueueSize": 1024, "numVfBundles": 2, "qfft": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 4}, "uplink4G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 0}, "uplink5G": {"aqDepthLog2": 4, "numAqsPerGroups": 16, "numQueueGroups": 4}}}, "pfDriver": "vfio-pci", "vfAmount": 2, "vfDriver": "vfio-pci"}, "priority": 0}], "tolerations": [{"operator": "Exists"}], "vfioToken": "02bddbbf-bbb0-4d79-886b-91bad3fbb510", "wait": {"minReadyPercent": 100}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: fec}
    name: efa-stack-fec
    namespace: vran-acceleration-operators
fec-token:
  apiVersion: v1
  data: {vfiotoken: 02bddbbf-bbb0-4d79-886b-91bad3fbb510}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/fec, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: vfio-token
    namespace: vran-acceleration-operators
