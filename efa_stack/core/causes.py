"""The stable names of what can be wrong. Each has an entry of that name in the manual."""

import enum


class Cause(enum.StrEnum):
    """The base of every list of causes. Users match on the values, so none ever changes."""


class Shared(Cause):
    """Those that more than one component reports."""

    CRASH_LOOP = "CrashLoop"
    DELETING = "Deleting"
    IMAGE_EDITED = "ImageEdited"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    INTERNAL_ERROR = "InternalError"
    NFD_NOT_RUNNING = "NfdNotRunning"
    NFD_WORKER_ABSENT = "NfdWorkerAbsent"
    NO_DRIVER_TOOLKIT = "NoDriverToolkit"
    NO_IMAGE_FOR_ARCHITECTURE = "NoImageForArchitecture"
    NODE_NOT_READY = "NodeNotReady"
    NOT_ADVERTISED = "NotAdvertised"
    NOT_APPLIED = "NotApplied"
    NOT_CHECKED = "NotChecked"
    NOT_LINUX = "NotLinux"
    NOT_SCANNED = "NotScanned"
    NOT_SELECTED = "NotSelected"
    OBJECT_MISSING = "ObjectMissing"
    OTHER_OWNER = "OtherOwner"
    POD_OUTDATED = "PodOutdated"
    POD_REFUSED = "PodRefused"
    POD_SECURITY_REFUSED = "PodSecurityRefused"
    POD_STARTING = "PodStarting"
    POD_UNSCHEDULABLE = "PodUnschedulable"
    POOL_DEGRADED = "PoolDegraded"
    POOL_PAUSED = "PoolPaused"
    POOL_UPDATING = "PoolUpdating"
    READ_FAILED = "ReadFailed"
    RECORD_UNREADABLE = "RecordUnreadable"
    ROLL_STOPPED = "RollStopped"
    SCC_REFUSED = "SccRefused"
    TOO_FEW_NODES = "TooFewNodes"
    UNTOLERATED_TAINT = "UntoleratedTaint"
