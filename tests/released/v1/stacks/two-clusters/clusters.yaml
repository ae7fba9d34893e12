- context: east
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
- context: west
  spec:
    platform: kubernetes
    hosted: true
    kmm: absent
    podSecurity: baseline
    nodeGroups:
      - {name: worker}
      - name: p5
        count: 2
        instanceType: p5.48xlarge
        efa: {device: efa1, count: 32}
