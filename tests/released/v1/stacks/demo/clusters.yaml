- context: sandbox
  spec:
    platform: openshift
    version: "4.20"
    kmm: "2.7"
    nodeGroups:
      - {name: control-plane, role: control-plane}
      - {name: worker}
      - name: p4d
        count: 2
        instanceType: p4d.24xlarge
        efa: {device: efa0, count: 4}
