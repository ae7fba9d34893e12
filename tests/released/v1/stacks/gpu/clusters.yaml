- context: training-us-east-2
  spec:
    platform: openshift
    version: "4.20"
    podSecurity: baseline
    nodeGroups:
      - {name: worker}
      - name: p5
        count: 2
        instanceType: p5.48xlarge
        efa: {device: efa1, count: 32}
        pci:
          - {vendor: 10de, device: "2330", class: "0302", count: 8}
          - {vendor: 10de, device: 22a3, class: "0680", count: 4}
        taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}]
      - name: g6
        instanceType: g6.xlarge
        kernel: 5.14.0-570.62.1.el9_6.x86_64
        osImage: Red Hat Enterprise Linux CoreOS 9.6.20251113-0 (Plow)
        pci: [{vendor: 10de, device: 27b8, class: "0302"}]
