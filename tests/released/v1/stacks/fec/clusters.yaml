- context: ran-site-1
  spec:
    platform: openshift
    version: "4.20"
    kmm: absent
    nfd: absent
    podSecurity: baseline
    options: {fec: {operator: false}}
    nodeGroups:
      - {name: worker}
      - name: acc100
        count: 2
        pci: [{vendor: "8086", device: "0d5c", class: "1200"}]
      - name: acc200
        pci: [{vendor: "8086", device: "57c0", class: "1200", count: 2}]
      - name: n3000
        pci: [{vendor: "8086", device: "0d8f", class: "1200"}]
