"""Why a node lacks the EFA driver."""

from efa_stack.core.causes import Cause


class DriverCause(Cause):
    BUILD_FAILED = "BuildFailed"
    BUILDING = "Building"
    DRIVER_IMAGE_MISSING = "DriverImageMissing"
    DRIVER_LOAD_FAILED = "DriverLoadFailed"
    DRIVER_LOADING = "DriverLoading"
    DRIVER_TOO_OLD = "DriverTooOld"
    KMM_NOT_RUNNING = "KmmNotRunning"
    KMM_TOO_OLD = "KmmTooOld"
    MODULE_CHANGED = "ModuleChanged"
    NO_BUILD_NODE = "NoBuildNode"
    NO_KERNEL_MAPPING = "NoKernelMapping"
    OLD_DRIVER_LOADED = "OldDriverLoaded"
