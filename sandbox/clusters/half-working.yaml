# An EKS cluster with no NFD, for `efa-stack doctor`. AWS's chart would serve only the first p5 group: it does not
# tolerate the second's taint, and the p4d was launched without EFA.
platform: kubernetes
hosted: true
nfd: absent
kmm: absent
nodeGroups:
  - {name: worker, count: 2}
  - {name: p5, count: 4, instanceType: p5.48xlarge, efa: {device: efa1, count: 32}}
  - name: p5-new
    count: 2
    instanceType: p5.48xlarge
    efa: {device: efa1, count: 32}
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
  - {name: p4d, instanceType: p4d.24xlarge}
