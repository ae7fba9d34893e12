- context: edge
  spec:
    platform: openshift
    version: "4.20"
    podSecurity: baseline
    nodeGroups:
      - {name: worker}
      - name: p5
        count: 2
        instanceType: p5.48xlarge
        labels: {node-role.kubernetes.io/training: ""}
        taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
        efa: {device: efa1, count: 32}
        pci: [{vendor: 10de, device: "2330", class: "0302", count: 8}]
      - name: ipu-host
        labels: {dpu: "true"}
        pci: [{vendor: "8086", device: "1452"}, {vendor: "8086", device: "145c", count: 8}]
      - name: radio
        pci: [{vendor: "8086", device: "0d5c", class: "1200"}]
    options:
      numa: {}
      dpu: {multus: true}
      fec: {operator: false}
      machineConfig:
        pools:
          - name: training
            kubelet: {cpuManagerPolicy: static, topologyManagerPolicy: single-numa-node, topologyManagerScope: pod}
