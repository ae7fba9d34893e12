"""Kernel Module Management, flaws included.

Comments cite files of rh-ecosystem-edge/kernel-module-management, with the release branch in which they were read.

It follows OpenShift's KMM 2.0 to 2.7, and heals nothing that the real one leaves broken. tests/e2e/test_standins.py
shows these flaws:

- A loader pod is replaced only after its `worker` container has restarted. One that is stuck in its init container
  keeps its old image.
- An Unload pod is never withdrawn, even when the config that it unloads is wanted again.
- After a boot into a new kernel, a loader runs with the old image until the new one exists. It removes the node's own
  driver and then fails.
- A foreground delete of a Module waits for a running build.
- No pod leaves a termination message. modprobe's error is only in the pod's log.
- `imageRepoSecret` is also the push secret, so OpenShift's own registry refuses a build unless it has a login for that.
- While a signing Secret is missing, no signing starts and no object says why.
- From 2.2, configs are compared exactly, so dropping `imagePullPolicy: IfNotPresent` reloads the driver.
- Before 2.4, no boot ID is recorded, so a reboot through which the node stays Ready is missed.
- From 2.4, a pull pod has no selector or tolerations, and one that fails, has no node or lacks a Secret is left.
- From 2.4, a failed signature starts the build again, without end.
- From 2.5, a ModuleImagesConfig without `pushBuiltImage` reports that the image exists, though nothing was pushed.
- In 2.7, the unsigned build is pushed to the final tag. After a new rebuild trigger it counts as finished.

One flaw is not copied: the real KMM notices a new kernel only when the node's labels or taints change, which the
sandbox's instant reboot may not cause. The stand-in also ignores `devicePlugin`, `dra` and ordered upgrades, and tries
again within a second. It assumes that upstream KMM is like OpenShift's, except that it builds in a pod and replaces a
failed build when any input changes, and that the workers of 2.0 and 2.1 have the init container of later versions.
"""
