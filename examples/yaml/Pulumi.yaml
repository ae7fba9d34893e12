# docs/other-languages.md says how to run this.
name: efa-from-yaml
description: AWS EFA from a YAML program
runtime: yaml
plugins:
  providers:
    - name: efa-stack
      path: ../../provider
config:
  context:
    type: string
  # `pulumi destroy` refuses until this is false and `pulumi up` has run.
  protect:
    type: boolean
    default: true
resources:
  training:
    type: efa-stack:index:EfaStack
    properties:
      context: ${context}
      protect: ${protect}
      edition: 3
      efa:
        driver:
          installerVersion: "1.51.0"
        rollout:
          maxUnavailable: 10%
        wait:
          minNodes: 2
outputs:
  status: ${training.efa.status}
  resourceName: ${training.efa.resourceName}
  readyNodes: ${training.efa.nodes.ready}
