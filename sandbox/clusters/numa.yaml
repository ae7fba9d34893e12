# OpenShift with a pool of tainted training nodes whose kubelets align to one NUMA node, for examples/Pulumi.numa.yaml.
platform: openshift
version: "4.20"
kmm: absent
nodeGroups:
  - {name: worker}
  - name: p5
    count: 2
    labels: {node-role.kubernetes.io/training: ""}
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
options:
  numa: {}
  machineConfig:
    pools:
      - name: training
        kubelet:
          cpuManagerPolicy: static
          memoryManagerPolicy: Static
          topologyManagerPolicy: single-numa-node
          topologyManagerScope: pod
