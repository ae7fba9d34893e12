# p5 nodes with all 32 EFA interfaces, for Karpenter 1.11 or later. docs/aws.md shows how to fill in the variables.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: efa
spec:
  role: ${NODE_ROLE}
  # AL2023's images hold the EFA driver. A pinned release keeps a new one from replacing the nodes.
  amiSelectorTerms:
    - alias: al2023@${AMI_RELEASE}
  subnetSelectorTerms:
    - tags:
        karpenter.sh/discovery: "${CLUSTER_NAME}"
  # A node gets the groups of both terms: the cluster's own, and EFA's.
  securityGroupSelectorTerms:
    - tags:
        karpenter.sh/discovery: "${CLUSTER_NAME}"
    - id: ${SECURITY_GROUP}
  placementGroupSelector:
    name: ${PLACEMENT_GROUP}
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSize: 200Gi, volumeType: gp3, encrypted: true}
  # The first carries the node's IP traffic. Then comes one EFA interface for each network card.
  networkInterfaces:
    - {networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}
    - {networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 1, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 2, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 3, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 4, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 5, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 6, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 7, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 8, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 9, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 10, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 11, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 12, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 13, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 14, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 15, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 16, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 17, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 18, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 19, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 20, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 21, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 22, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 23, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 24, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 25, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 26, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 27, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 28, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 29, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 30, deviceIndex: 1, interfaceType: efa-only}
    - {networkCardIndex: 31, deviceIndex: 1, interfaceType: efa-only}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: efa
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: efa}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [p5.48xlarge]}
        # EFA traffic does not cross zones.
        - {key: topology.kubernetes.io/zone, operator: In, values: ["${ZONE}"]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      taints:
        - {key: nvidia.com/gpu, effect: NoSchedule}
      # By default a node is drained after 30 days, whatever runs there.
      expireAfter: Never
  limits:
    nvidia.com/gpu: 16
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10m
    # An edit of this file replaces no node under its job.
    budgets:
      - {nodes: "0", reasons: [Drifted]}
      - {nodes: 100%, reasons: [Empty]}
