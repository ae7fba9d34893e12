name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
template:
  displayName: efa-stack
  description: AWS EFA on OpenShift or Kubernetes, with efa-stack
  quickstart: In requirements.txt, replace the variable with the wheel or URL that you gave. Then read Pulumi.dev.yaml.
  config:
    kubernetes:context:
      description: The cluster, by a name from `kubectl config get-contexts`
