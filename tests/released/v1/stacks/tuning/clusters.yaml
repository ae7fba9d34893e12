- context: tuned
  spec:
    platform: openshift
    version: "4.20"
    kmm: absent
    nodeGroups:
      - {name: worker}
      - name: p4d
        count: 2
        efa: {device: efa0, count: 4}
        labels: {node-role.kubernetes.io/efa: ""}
    options:
      machineConfig:
        pools: [{name: efa}]
