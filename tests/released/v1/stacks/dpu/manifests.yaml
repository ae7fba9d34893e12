# Recorded by tools/release. Do not edit.
cluster-namespace-dpu-system:
  apiVersion: v1
  kind: Namespace
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/cluster, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {pod-security.kubernetes.io/audit: privileged, pod-security.kubernetes.io/enforce: privileged, pod-security.kubernetes.io/warn: privileged}
    name: dpu-system
dpu-daemon:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: dpu-daemon
    namespace: dpu-system
  spec:
    selector:
      matchLabels: {app: dpu-daemon}
    template:
      metadata:
        annotations: {efa-stack/template: a782cadb92, openshift.io/required-scc: privileged}
        labels: {app: dpu-daemon}
      spec:
        automountServiceAccountToken: false
        containers:
        - args: [--mode, host]
          env:
          - {name: NAMESPACE, value: dpu-system}
          - name: K8S_NODE
            valueFrom:
              fieldRef: {fieldPath: spec.nodeName}
          image: quay.io/openshift/origin-dpu-daemon:4.16
          imagePullPolicy: IfNotPresent
          name: dpu-daemon
          securityContext: {privileged: true, runAsUser: 0}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet, name: devicesock}
          - {mountPath: /var/run/dpu-daemon, mountPropagation: Bidirectional, name: dpu-daemon-mount}
          - {mountPath: /var/lib/cni, name: cni-dir}
          - {mountPath: /var/lib/cni/bin, name: cni-bin}
          - {mountPath: /var/run/netns, mountPropagation: Bidirectional, name: host-run}
          - {mountPath: /proc, name: proc}
        hostNetwork: true
        hostPID: true
        nodeSelector: {dpu: 'true'}
        serviceAccountName: dpu-daemon-sa
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet}
          name: devicesock
        - hostPath: {path: /var/run/dpu-daemon}
          name: dpu-daemon-mount
        - hostPath: {path: /var/lib/cni}
          name: cni-dir
        - hostPath: {path: /var/lib/cni/bin, type: Directory}
          name: cni-bin
        - hostPath: {path: /var/run/netns}
          name: host-run
        - hostPath: {path: /proc}
          name: proc
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
dpu-daemon-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: dpu-daemon-sa
    namespace: dpu-system
dpu-daemon-grant:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: dpu-daemon-sa-privileged
    namespace: dpu-system
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:privileged'}
  subjects:
  - {kind: ServiceAccount, name: dpu-daemon-sa, namespace: dpu-system}
dpu-plugin:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true', pulumi.com/waitFor: 'jsonpath={.metadata.uid}'}
    name: sriov-device-plugin
    namespace: dpu-system
  spec:
    selector:
      matchLabels: {name: sriov-device-plugin}
    template:
      metadata:
        annotations: {efa-stack/config: ed16080dcb, efa-stack/template: 5966cd1e37, openshift.io/required-scc: privileged}
        labels: {name: sriov-device-plugin}
      spec:
        automountServiceAccountToken: false
        containers:
        - args: [--log-level=10]
          image: ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.11.0
          imagePullPolicy: IfNotPresent
          name: sriov-device-plugin
          resources:
            limits: {cpu: '1', memory: 200Mi}
            requests: {cpu: 250m, memory: 40Mi}
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /var/lib/kubelet/device-plugins, name: devicesock}
          - {mountPath: /var/lib/kubelet/plugins_registry, name: plugins-registry}
          - {mountPath: /var/log, name: log}
          - {mountPath: /var/run/k8s.cni.cncf.io/devinfo/dp, name: device-info}
          - {mountPath: /etc/pcidp, name: config-volume, readOnly: true}
        hostNetwork: true
        nodeSelector: {dpu: 'true'}
        priorityClassName: system-node-critical
        serviceAccountName: sriov-device-plugin-sa
        tolerations:
        - {operator: Exists}
        volumes:
        - hostPath: {path: /var/lib/kubelet/device-plugins}
          name: devicesock
        - hostPath: {path: /var/lib/kubelet/plugins_registry}
          name: plugins-registry
        - hostPath: {path: /var/log}
          name: log
        - hostPath: {path: /var/run/k8s.cni.cncf.io/devinfo/dp, type: DirectoryOrCreate}
          name: device-info
        - configMap: {name: sriovdp-config}
          name: config-volume
    updateStrategy:
      rollingUpdate: {maxUnavailable: 100%}
      type: RollingUpdate
dpu-plugin-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-device-plugin-sa
    namespace: dpu-system
dpu-plugin-config:
  apiVersion: v1
  data:
    config.json: |-
      {
        "resourceList": [
          {
            "resourceName": "ipu_vf",
            "selectors": {
              "vendors": [
                "8086"
              ],
              "devices": [
                "145c"
              ],
              "drivers": [
                "idpf"
              ]
            }
          }
        ]
      }
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriovdp-config
    namespace: dpu-system
dpu-plugin-grant:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    name: sriov-device-plugin-sa-privileged
    namespace: dpu-system
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:privileged'}
  subjects:
  - {kind: ServiceAccount, name: sriov-device-plugin-sa, namespace: dpu-system}
dpu-record:
  apiVersion: v1
  data: {settings: '{"daemon": {"image": "quay.io/openshift/origin-dpu-daemon:4.16"}, "devicePlugin": {"devices": ["145c"], "drivers": ["idpf"], "image": "ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin:v3.11.0", "logLevel": 10, "resourceName": "ipu_vf", "vendors": ["8086"]}, "enabled": true, "imagePullPolicy": "IfNotPresent", "imagePullSecrets": [], "mode": "host", "namespace": "dpu-system", "nodeSelector": {"dpu": "true"}, "tolerations": [{"operator": "Exists"}], "wait": {"minReadyPercent": 100}}'}
  kind: ConfigMap
  metadata:
    annotations: {efa-stack/owner: efa-stack/dev/dpu, pulumi.com/patchFieldManager: efa-stack, pulumi.com/patchForce: 'true'}
    labels: {efa-stack/record: dpu}
    name: efa-stack-dpu
    namespace: dpu-system
