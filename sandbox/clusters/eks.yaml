# Plain Kubernetes with upstream NFD and no KMM: the node image brings the driver.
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
