# OpenShift as it is installed: OLM and Red Hat's catalog, but neither NFD nor KMM.
platform: openshift
version: "4.20"
nfd: absent
kmm: absent
nodeGroups:
  - {name: control-plane, role: control-plane}
  - {name: worker}
  - name: p4d
    count: 2
    instanceType: p4d.24xlarge
    efa: {device: efa0, count: 4}
