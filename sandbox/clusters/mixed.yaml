# Every EFA generation, two kernel series, both architectures and a GPU taint.
platform: openshift
version: "4.20"
kmm: "2.7"
podSecurity: baseline
nodeGroups:
  - {name: control-plane, role: control-plane}
  - {name: worker}
  - name: efa0
    instanceType: p4d.24xlarge
    efa: {device: efa0, count: 4}
  - name: efa1
    instanceType: p5.48xlarge
    efa: {device: efa1, count: 32}
    pci: [{vendor: 10de, device: "2330", class: "0302", count: 8}]
    taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
  - name: efa2
    instanceType: p5en.48xlarge
    efa: {device: efa2, count: 16}
  - name: efa3
    instanceType: hpc8a.96xlarge
    efa: {device: efa3, count: 2}
  - name: efa4
    kernel: 6.12.0-211.22.1.el10_2.x86_64
    osImage: Red Hat Enterprise Linux CoreOS 10.2.20260622-0 (Coughlan)
    efa: {device: efa4, count: 1}
  - name: arm
    arch: arm64
    instanceType: hpc7g.16xlarge
    efa: {device: efa2, count: 1}
