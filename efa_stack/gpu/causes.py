"""Why a node offers no GPUs."""

from efa_stack.core.causes import Cause


class GpuCause(Cause):
    CONTAINERD_ELSEWHERE = "ContainerdElsewhere"
    """The toolkit serves another distribution's containerd. Run edition 3, or exclude the node. (strict)"""
    CORDON_AT_RISK = "CordonAtRisk"
    """A driver pod that predates `rollout` uncordons its node after a reboot. Taint the node too. (note)"""
    CUDA_FAILED = "CudaFailed"
    """A CUDA check fails, so the plugin does not start. Read the log of `cuda-validation`. (stuck)"""
    DRIVER_OUTDATED = "DriverOutdated"
    """A driver or toolkit pod is outdated or edited. Delete it once its node is idle. (note)"""
    EVICTION_BLOCKED = "EvictionBlocked"
    """An unevictable GPU pod blocks the new driver. Wait for it, or end it. (stuck)"""
    FABRIC_MODULES_MISSING = "FabricModulesMissing"
    """A B200 or B300 node lacks `mlx5_ib` and `ib_umad`, which Fabric Manager needs. Add them to its image. (stuck)"""
    GDRCOPY_NOT_LOADED = "GdrcopyNotLoaded"
    """`gdrdrv` is not loaded. Read the sidecar's log, or replace a driver pod that has none. (stuck; strict for such a
    pod)"""
    GPU_DIRECT_BROKEN = "GpuDirectBroken"
    """The driver breaks GPUDirect over EFA on p6e. Use R580 with the printed option. (strict)"""
    GPU_DIRECT_UNAVAILABLE = "GpuDirectUnavailable"
    """No known route joins the GPU and EFA drivers. Change the named setting. (strict if certain)"""
    GPU_OPERATOR_PRESENT = "GpuOperatorPresent"
    """NVIDIA's GPU Operator is at work too. Remove it, or disable `gpu`. (fatal)"""
    GPU_TOO_OLD = "GpuTooOld"
    """The driver does not support these GPUs. Use R580 with `kernelModuleType: auto`. (strict;
    fatal once its pod crashes)"""
    HOST_DRIVER_ABSENT = "HostDriverAbsent"
    """In mode `host`, no driver answers. Choose another mode or node image. (waits)"""
    HOST_DRIVER_PRESENT = "HostDriverPresent"
    """The node's own driver blocks ours. Use mode `host`, or exclude the node. (fatal)"""
    MODULE_IN_USE = "ModuleInUse"
    """`efa_nv_peermem` or a process holds the old driver. Reboot the node. (stuck)"""
    NODE_LABELS_MISSING = "NodeLabelsMissing"
    """NFD has not labelled the OS or kernel. Enable its `system` and `kernel` sources, and run `pulumi up`. (fatal or
    stuck)"""
    OLD_POD_LEAVING = "OldPodLeaving"
    """An unwanted pod is still ending. (waits)"""
    OTHER_RUNTIME = "OtherRuntime"
    """The toolkit expects another runtime. Correct `containerToolkit.runtime`, or select nodes of one runtime.
    (fatal)"""
    OUTDATED_POD_FAILING = "OutdatedPodFailing"
    """An outdated driver or toolkit pod fails. Delete it once its node is idle. (fatal)"""
    PART_PAUSED = "PartPaused"
    """NVIDIA's `k8s-driver-manager` has paused the toolkit or plugin. If that lasts, read its log. (waits)"""
    PLUGIN_BUILT_IN = "PluginBuiltIn"
    """The node has its own device plugin. Exclude the node. (strict)"""
    RUN_NEEDED = "RunNeeded"
    """No driver serves the node's OS, kernel or RHCOS version. Run `pulumi up`. (fatal)"""
    SYSTEM_LABEL_STALE = "SystemLabelStale"
    """A stale `OSTREE_VERSION` label picks the wrong Driver Toolkit. Restart NFD's worker, and run `pulumi up`.
    (strict)"""
    UPGRADE_ANNOTATION_LEFT = "UpgradeAnnotationLeft"
    """The annotation `nvidia.com/gpu-driver-upgrade-enabled` stops a new driver from evicting jobs. Remove it.
    (note)"""
