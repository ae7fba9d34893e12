# The sandbox of `make demo` and `make shell`. For a real cluster, start from a file in examples/.
config:
  kubernetes:context: sandbox
  efa-stack:efa:
    driver:
      installerVersion: "1.51.0"
    wait:
      readySeconds: 120
