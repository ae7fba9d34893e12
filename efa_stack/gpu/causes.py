"""Why a node offers no GPUs."""

from efa_stack.core.causes import Cause


class GpuCause(Cause):
    CONTAINERD_ELSEWHERE = "ContainerdElsewhere"
    DRIVER_OUTDATED = "DriverOutdated"
    EVICTION_BLOCKED = "EvictionBlocked"
    GPU_DIRECT_BROKEN = "GpuDirectBroken"
    GPU_OPERATOR_PRESENT = "GpuOperatorPresent"
    GPU_TOO_OLD = "GpuTooOld"
    HOST_DRIVER_ABSENT = "HostDriverAbsent"
    HOST_DRIVER_PRESENT = "HostDriverPresent"
    NODE_LABELS_MISSING = "NodeLabelsMissing"
    OLD_POD_LEAVING = "OldPodLeaving"
    OTHER_RUNTIME = "OtherRuntime"
    OUTDATED_POD_FAILING = "OutdatedPodFailing"
    PART_PAUSED = "PartPaused"
    PLUGIN_BUILT_IN = "PluginBuiltIn"
    RUN_NEEDED = "RunNeeded"
    SYSTEM_LABEL_STALE = "SystemLabelStale"
    UPGRADE_ANNOTATION_LEFT = "UpgradeAnnotationLeft"
