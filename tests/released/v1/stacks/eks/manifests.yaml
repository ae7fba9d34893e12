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
        annotations: {efa-stack/template: '8076132065'}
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
        automountServiceAccountToken: false
        containers:
        - image: 602401143452.dkr.ecr.us-east-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20
          name: device-plugin
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: device-plugins}
          - {mountPath: /dev/infiniband, name: infiniband}
          - {mountPath: /opt/aws/neuron, name: neuron}
        hostNetwork: true
        nodeSelector: {feature.node.kubernetes.io/fms.io.efa.present: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: efa-device-plugin
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: device-plugins
        - hostPath: {path: /dev/infiniband, type: Directory}
          name: infiniband
        - hostPath: {path: /opt/aws/neuron, type: DirectoryOrCreate}
          name: neuron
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
  data: {settings: '{"devicePlugin": {"flavor": "aws", "image": "602401143452.dkr.ecr.us-east-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20"}, "driver": {"buildAttempt": 0, "buildJobs": 4, "futureKernels": true, "mode": "host", "overrides": [], "peerMemory": false, "proxy": {}}, "enabled": true, "imagePullSecrets": [], "name": "aws", "namespace": "efa-system", "nodeSelector": {}, "tolerations": [{"operator": "Exists"}], "tuning": {"hugePages": 0, "lockedMemory": false}, "wait": {"minDevicesPerNode": 32, "minReadyPercent": 100}}'}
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
