"""Why a node lacks the EFA driver."""

from efa_stack.core.causes import Cause


class DriverCause(Cause):
    BUILD_FAILED = "BuildFailed"
    BUILD_NOT_STARTED = "BuildNotStarted"
    BUILDING = "Building"
    DRIVER_IMAGE_MISSING = "DriverImageMissing"
    DRIVER_LOAD_FAILED = "DriverLoadFailed"
    DRIVER_LOADING = "DriverLoading"
    DRIVER_TOO_OLD = "DriverTooOld"
    IMAGE_CHECK_STUCK = "ImageCheckStuck"
    KMM_NOT_RUNNING = "KmmNotRunning"
    KMM_STARTS_NOTHING = "KmmStartsNothing"
    KMM_TOO_OLD = "KmmTooOld"
    LOADER_STUCK = "LoaderStuck"
    MODULE_CHANGED = "ModuleChanged"
    MODULE_REWRITTEN = "ModuleRewritten"
    NO_BUILD_NODE = "NoBuildNode"
    NO_KERNEL_MAPPING = "NoKernelMapping"
    OLD_DRIVER_LOADED = "OldDriverLoaded"
    REBOOT_MISSED = "RebootMissed"
    REBOOT_UNKNOWN = "RebootUnknown"
    SIGNATURE_UNKNOWN = "SignatureUnknown"
    SIGNING_FAILED = "SigningFailed"
    SIGNING_SECRET_MISSING = "SigningSecretMissing"
    UNLOAD_PENDING = "UnloadPending"
