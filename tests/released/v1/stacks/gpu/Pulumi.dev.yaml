# NVIDIA GPUs and EFA on OpenShift. docs/gpu.md explains the modes and how to change a driver.
config:
  kubernetes:context: training-us-east-2
  # EFA is on by default. For GPUs alone, add `efa-stack:efa: {enabled: false}`.
  efa-stack:gpu:
    driver:
      # Builds on each node with the Driver Toolkit, in one DaemonSet per RHCOS version.
      mode: toolkit
      version: "595.91.07"
      # Before an OpenShift upgrade, list the new RHCOS, so that nodes find their driver when they boot it.
      # targets:
      #   - {os: rhel, osVersion: "9.6", rhcos: 9.6.20260112-0}
    wait:
      # A first build can take 20 minutes.
      readySeconds: 2400
