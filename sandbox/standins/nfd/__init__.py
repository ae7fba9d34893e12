"""Node Feature Discovery.

Like the real master, it does not watch Nodes. It writes no NodeFeatures, never prunes, lets no two masters disagree,
and applies no rule's taints, annotations or extended resources. It crashes on `matchName`, and on a template action
other than `len`, `range` and an element's attribute.

With `nfd: absent`, anyone may install NFD. A node gets its labels once the three CRDs are established, a ready pod runs
`nfd-master`, and one on that node runs `nfd-worker`, each with `NODE_NAME` and the rights of NFD's chart. The sandbox's
log says what is missing. A worker needs /host-sys for PCI devices and /host-etc/os-release for the operating system,
and reads nfd-worker.conf. Its report lasts as long as one of the owners in `-owner-refs`. Without a master, the labels
stay as they are. On OpenShift up to 4.16, a NodeFeatureDiscovery needs `spec.operand.image`.
"""
