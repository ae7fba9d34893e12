# A new EKS cluster: no NFD, and the EFA nodes are tainted. The node image brings the driver.
platform: kubernetes
hosted: true
nfd: absent
kmm: absent
podSecurity: baseline
nodeGroups:
  - {name: worker}
  - name: p5
    count: 2
    instanceType: p5.48xlarge
    efa: {device: efa1, count: 32}
    taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
