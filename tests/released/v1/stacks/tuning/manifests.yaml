# Recorded by tools/release. Do not edit.
cluster-namespace-efa-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: efa-system
efa-plugin:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: aws-efa-device-plugin
    namespace: efa-system
  spec:
    selector:
      matchLabels: {efa-stack/pod: aws-efa-device-plugin}
    template:
      metadata:
        annotations: {efa-stack/template: 2df3ca24c7, openshift.io/required-scc: aws-efa-device-plugin}
        labels: {efa-stack/pod: aws-efa-device-plugin}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: eks.amazonaws.com/compute-type
                  operator: NotIn
                  values: [auto]
                - key: kubernetes.io/arch
                  operator: In
                  values: [amd64]
        automountServiceAccountToken: false
        containers:
        - command: [/usr/local/bin/ocp-efa-device-plugin]
          image: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
          name: device-plugin
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: device-plugins}
          - {mountPath: /dev, name: dev}
        initContainers:
        - command:
          - /bin/sh
          - -c
          - |
            all_there() {
              found=
              for pci in "$1"/bus/pci/devices/*; do
                case "$(cat "$pci/vendor"):$(cat "$pci/device")" in 0x1d0f:0xefa?) ;; *) continue ;; esac
                for verbs in "$pci"/infiniband_verbs/uverbs*; do
                  [ -e "$2/infiniband/${verbs##*/}" ] || return 1
                done
                found=yes
              done
              [ -n "$found" ]
            }
            until all_there "$1" "$2"; do echo "waiting for the EFA driver"; sleep 2; done
          - wait-for-devices
          - /sys
          - /dev
          image: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
          name: wait-for-devices
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /dev, name: dev}
        nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: efa-device-plugin
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: device-plugins
        - hostPath: {path: /dev}
          name: dev
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
efa-plugin-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: efa-device-plugin
    namespace: efa-system
efa-record:
  apiVersion: v1
  data: {settings: '{"devicePlugin": {}, "driver": {"buildAttempt": 0, "buildJobs": 4, "futureKernels": true, "mode": "host", "overrides": [], "peerMemory": false, "proxy": {}}, "enabled": true, "imagePullSecrets": [], "name": "aws", "namespace": "efa-system", "nodeSelector": {}, "tolerations": [{"operator": "Exists"}], "tuning": {"hugePages": 5128, "lockedMemory": true, "pool": "efa"}, "wait": {"minDevicesPerNode": 1, "minReadyPercent": 100}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: efa}
    name: efa-stack-efa
    namespace: efa-system
efa-rule:
  apiVersion: nfd.k8s-sigs.io/v1alpha1
  kind: NodeFeatureRule
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws
    namespace: efa-system
  spec:
    rules:
    - labels: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
      labelsTemplate: feature.node.kubernetes.io/fms.io.efa.count={{ len .pci.device }}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa0, efa1, efa2, efa3, efa4, efa5, efa6, efa7, efa8, efa9, efaa, efab, efac, efad, efae, efaf]
          vendor:
            op: In
            value: [1d0f]
      name: efa
    - labelsTemplate: feature.node.kubernetes.io/fms.io.dev.count={{ len .pci.device }}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          vendor: {op: Exists}
      name: pci-devices
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa0}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa0]
          vendor:
            op: In
            value: [1d0f]
      name: efa0
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa1}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa1]
          vendor:
            op: In
            value: [1d0f]
      name: efa1
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa2}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa2]
          vendor:
            op: In
            value: [1d0f]
      name: efa2
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa3}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa3]
          vendor:
            op: In
            value: [1d0f]
      name: efa3
    - labels: {feature.node.kubernetes.io/fms.io.efa.device: efa4}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          device:
            op: In
            value: [efa4]
          vendor:
            op: In
            value: [1d0f]
      name: efa4
    - labels: {feature.node.kubernetes.io/fms.io.efa.scan: 1b956a3753}
      matchFeatures:
      - feature: pci.device
        matchExpressions:
          vendor: {op: Exists}
      name: aws-scan
efa-scc:
  allowHostDirVolumePlugin: true
  allowHostIPC: false
  allowHostNetwork: false
  allowHostPID: false
  allowHostPorts: false
  allowPrivilegeEscalation: true
  allowPrivilegedContainer: true
  allowedCapabilities: []
  apiVersion: security.openshift.io/v1
  defaultAddCapabilities: []
  fsGroup: {type: RunAsAny}
  groups: []
  kind: SecurityContextConstraints
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: aws-efa-device-plugin
  priority: 0
  readOnlyRootFilesystem: false
  requiredDropCapabilities: []
  runAsUser: {type: MustRunAs, uid: 0}
  seLinuxContext: {type: RunAsAny}
  supplementalGroups: {type: RunAsAny}
  users: ['system:serviceaccount:efa-system:efa-device-plugin']
  volumes: [hostPath]
efa-tuning:
  apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfig
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/efa, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {machineconfiguration.openshift.io/role: efa}
    name: 99-aws-efa-tuning
  spec:
    config:
      ignition: {version: 3.2.0}
      storage:
        files:
        - contents: {source: 'data:text/plain;charset=utf-8;base64,bG9ja2VkTWVtb3J5PXRydWUKaHVnZVBhZ2VzPTUxMjgK'}
          mode: 420
          overwrite: true
          path: /etc/efa-stack/tuning
        - contents: {source: 'data:text/plain;charset=utf-8;base64,W2NyaW8ucnVudGltZV0KZGVmYXVsdF91bGltaXRzID0gWyJtZW1sb2NrPS0xOi0xIl0K'}
          mode: 420
          overwrite: true
          path: /etc/crio/crio.conf.d/99-efa-memlock.conf
    kernelArguments: [hugepagesz=2M, hugepages=5128]
