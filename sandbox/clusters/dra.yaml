# Plain Kubernetes that serves resource.k8s.io/v1, with two whole p5 nodes whose image brings the driver.
platform: kubernetes
hosted: true
podSecurity: baseline
nodeGroups:
  - {name: worker}
  - {name: p5, count: 2, instanceType: p5.48xlarge, efa: {device: efa1, count: 32}}
