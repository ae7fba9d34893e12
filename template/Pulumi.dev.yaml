# One cluster. For another stack, copy these keys to its Pulumi.<stack>.yaml.
config:
  # `pulumi destroy` checks for no jobs. It refuses until this is false and `pulumi up` has run.
  efa-stack:protect: true
  # A later release may bring fixes that restart pods or nodes. They wait until you raise this.
  efa-stack:edition: 3
  efa-stack:efa:
    driver:
      # The driver to build on OpenShift. Elsewhere the nodes' own is used: remove this, or set `mode`.
      installerVersion: "1.51.0"
    # A new driver or plugin goes to idle nodes, this many at a time. `efa-stack rollout` sees it through.
    rollout:
      maxUnavailable: 10%
