# EKS 1.34 or later, where pods get EFA by ResourceClaims. The workloads in dra/ use it.
config:
  kubernetes:context: arn:aws:eks:us-east-2:111122223333:cluster/training
  efa-stack:efa:
    devicePlugin:
      flavor: dra
      image: 602401143452.dkr.ecr.us-east-2.amazonaws.com/eks/dranet:v1.2.0-eksbuild.2
    wait:
      minDevicesPerNode: all
