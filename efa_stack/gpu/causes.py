"""Why a node offers no GPUs."""

from efa_stack.core.causes import Cause


class GpuCause(Cause):
    CONTAINERD_ELSEWHERE = "ContainerdElsewhere"
    """The toolkit cannot configure this distribution's containerd. Use the node's own toolkit. (note)"""
    DRIVER_OUTDATED = "DriverOutdated"
    """A driver or toolkit pod predates the last change, or was edited. Delete it once its node has no GPU jobs.
    (note)"""
    EVICTION_BLOCKED = "EvictionBlocked"
    """A GPU pod that cannot be evicted keeps the new driver from loading. Wait for the named pod, or end it."""
    GPU_DIRECT_BROKEN = "GpuDirectBroken"
    """The driver's branch breaks GPUDirect over EFA on this instance type. Use R580. (note)"""
    GPU_OPERATOR_PRESENT = "GpuOperatorPresent"
    """NVIDIA's GPU Operator has taken up work since the install. Remove one of the two."""
    GPU_TOO_OLD = "GpuTooOld"
    """The driver does not support the node's GPUs, which is a note until its pod crashes. Use R580."""
    HOST_DRIVER_ABSENT = "HostDriverAbsent"
    """In mode `host`, the node's driver does not answer. Choose another mode or node image."""
    HOST_DRIVER_PRESENT = "HostDriverPresent"
    """The node's image has a driver, so ours does not start. Use mode `host`, or leave the node out."""
    NODE_LABELS_MISSING = "NodeLabelsMissing"
    """NFD has not labelled the node's OS or kernel. Enable its `system` and `kernel` sources, and run `pulumi up`."""
    OLD_POD_LEAVING = "OldPodLeaving"
    """A pod that no longer belongs on the node is still ending."""
    OTHER_RUNTIME = "OtherRuntime"
    """The toolkit is set up for another container runtime. Correct `containerToolkit.runtime`, or select nodes of one
    runtime."""
    OUTDATED_POD_FAILING = "OutdatedPodFailing"
    """An outdated driver or toolkit pod fails, and nothing replaces it. Delete it once its node has no GPU jobs."""
    PART_PAUSED = "PartPaused"
    """NVIDIA's driver manager has paused the toolkit or plugin. If that lasts, read the log of `k8s-driver-manager`."""
    PLUGIN_BUILT_IN = "PluginBuiltIn"
    """The node has a device plugin of its own. Leave the node out. (note)"""
    RUN_NEEDED = "RunNeeded"
    """No driver DaemonSet serves the node's OS, kernel or RHCOS version. Run `pulumi up`."""
    SYSTEM_LABEL_STALE = "SystemLabelStale"
    """NFD's `OSTREE_VERSION` label is stale, and picks the wrong Driver Toolkit. Restart NFD's worker there, and run
    `pulumi up`. (strict note)"""
    UPGRADE_ANNOTATION_LEFT = "UpgradeAnnotationLeft"
    """`nvidia.com/gpu-driver-upgrade-enabled` stops a new driver pod from evicting jobs. Remove the annotation.
    (note)"""
