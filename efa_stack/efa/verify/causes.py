"""Why a traffic test failed or left a node out."""

from efa_stack.core.causes import Cause


class TrafficCause(Cause):
    BUSY = "Busy"
    CORDONED = "Cordoned"
    DEVICE_FAILED = "DeviceFailed"
    IMAGE_NOT_PULLED = "ImageNotPulled"
    IMAGE_UNUSABLE = "ImageUnusable"
    LOCKED_MEMORY = "LockedMemory"
    NO_CONTROL_CONNECTION = "NoControlConnection"
    NO_DEVICE = "NoDevice"
    NO_PARTNER = "NoPartner"
    NOT_INSTALLED = "NotInstalled"
    POD_NOT_STARTED = "PodNotStarted"
    POD_STOPPED = "PodStopped"
    REPAIR_NOT_SHOWN = "RepairNotShown"
    SECURITY_GROUP = "SecurityGroup"
    SLOW = "Slow"
    TAINTED = "Tainted"
    TEST_FAILED = "TestFailed"
