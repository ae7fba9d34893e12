"""Simulations of what a cluster without hardware or OpenShift lacks.

What they leave out:

- `kubelet` runs no command or probe, serves no exec and evicts no pod. A node that is not ready starts and ends no pod.
- `efa-plugins` reports neither NUMA topology nor a device's health.
- `openshift` checks no SCC's group strategies or unsafe sysctls, and syncs no Pod Security labels.
- `builds` moves an OpenShift Build through its phases, with no pod and without running the Dockerfile.
- The packages of the operators, such as `kmm`, `nfd` and `olm`, each have a list of their own.

What they assume:

- An init container whose command or arguments mention `infiniband` waits for the EFA driver to expose a device. It
  must read /sys or mount the host's /dev.
- AWS's plugin is closed source. It crashes here without the host network, privileges and mounts of AWS's chart.
- A built driver supports the devices that its installer does. The installer's version is the first `1.NN.N` among the
  build arguments or in the Dockerfile.
- After a reboot, a pod's containers start again before KMM loads the driver, and their restart counts rise by one.
- A container that fails is in CrashLoopBackOff at once, and recovers as soon as the cause has gone.

To add one, subclass `base.StandIn`, whose hooks are all optional, and list it in `catalog`:

- A subscriber to the cache only enqueues. The call then runs on the stand-in's own thread, and again after a conflict,
  a refusal or a `RetryError`.
- The kubelet calls `run_container` whenever a pod on the node, the machine or the images change. After changing a
  machine, call `world.machine_changed`. `world.container_logs.write` sets what a container has logged.
- `crds.upstream_or` prefers an upstream CRD to a minimal one.
"""
