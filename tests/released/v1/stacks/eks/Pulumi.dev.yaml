# EKS. Its AL2023 and Bottlerocket images hold the driver, so NFD is all that the cluster needs.
config:
  kubernetes:context: arn:aws:eks:us-east-2:111122223333:cluster/training
  efa-stack:efa:
    driver:
      mode: host
    devicePlugin:
      flavor: aws
      image: 602401143452.dkr.ecr.us-east-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20
    wait:
      # A p5 that was launched with fewer than all its interfaces fails the run.
      minDevicesPerNode: 32
