- context: edge-hosts
  spec:
    platform: openshift
    version: "4.20"
    kmm: absent
    nfd: absent
    podSecurity: baseline
    options: {dpu: {multus: true}}
    nodeGroups:
      - {name: worker}
      - name: ipu-host
        count: 2
        labels: {dpu: "true"}
        pci:
          - {vendor: "8086", device: "1452"}
          - {vendor: "8086", device: "145c", count: 8}
