- context: arn:aws:eks:us-east-2:111122223333:cluster/training
  spec:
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
