name: eks-cluster
description: An EKS cluster with EFA, from one program. Install efa-stack and pulumi-eks into .venv first.
runtime:
  name: python
  options:
    virtualenv: .venv
