# Production OpenShift. Copy it beside Pulumi.yaml as Pulumi.<stack>.yaml.
config:
  kubernetes:context: prod-a
  # `pulumi destroy` refuses until this is false and `pulumi up` has run.
  efa-stack:protect: true
  efa-stack:efa:
    driver:
      # A change reloads the driver on every node, so make it on purpose.
      installerVersion: "1.51.0"
    wait:
      # One bad node in twenty is reported, and does not fail the run.
      minReadyPercent: 95
