"""Why a node lacks the EFA driver."""

from efa_stack.core.causes import Cause


class DriverCause(Cause):
    BUILD_FAILED = "BuildFailed"
    """The driver does not build for the kernel, and the build's log says why. Correct the settings or raise
    `buildAttempt`, then run `pulumi up` and any printed command. (at once)"""
    BUILD_NOT_STARTED = "BuildNotStarted"
    """The build cannot start, as when a quota refuses its pod. Remove the obstacle that the message quotes. (2 min)"""
    BUILDING = "Building"
    """The driver is being built. A node that booted a new kernel has none until then. (waits)"""
    DRIVER_IMAGE_MISSING = "DriverImageMissing"
    """A driver's image cannot be pulled; KMM needs even the old one, to unload it. Push it, or check `registrySecret`.
    (2 min)"""
    DRIVER_LOAD_FAILED = "DriverLoadFailed"
    """`modprobe` fails, or the image does not fit the node. Read the quoted log and `dmesg`; Secure Boot needs
    `signing`. (2 min)"""
    DRIVER_LOADING = "DriverLoading"
    """KMM's worker pod is still loading the driver. (waits)"""
    DRIVER_TOO_OLD = "DriverTooOld"
    """The driver predates the device or the kernel. Raise `installerVersion`, or use mode `build`. (at once)"""
    IMAGE_CHECK_STUCK = "ImageCheckStuck"
    """The pod in which KMM 2.4 and later first tries the image cannot finish. Run the printed command. (2 min)"""
    KMM_NOT_RUNNING = "KmmNotRunning"
    """KMM has not picked up the Module. Read its controller's log. (2 min)"""
    KMM_STARTS_NOTHING = "KmmStartsNothing"
    """KMM has not made a pod or build that is due. Only its controller's log says why. (2 min)"""
    KMM_TOO_OLD = "KmmTooOld"
    """KMM 2.0 cannot name an image for a `+rt` or `+64k` kernel. Upgrade KMM. (at once)"""
    LOADER_STUCK = "LoaderStuck"
    """A worker pod could not start, and KMM never replaces it. Delete it with the printed command. (2 min)"""
    MODULE_CHANGED = "ModuleChanged"
    """The Module was edited, or the last run stopped before writing it. Run `pulumi up --refresh`. (at once)"""
    MODULE_REWRITTEN = "ModuleRewritten"
    """An admission webhook changes the image's registry. Set `driver.image` as the message says, or exempt Modules from
    it. (at once)"""
    NO_BUILD_NODE = "NoBuildNode"
    """Every node of the architecture is tainted, so no build can run. Add an untainted one. (2 min)"""
    NO_KERNEL_MAPPING = "NoKernelMapping"
    """The Module has nothing for this kernel. Run `pulumi up`, or use mode `prebuilt` if two architectures share the
    kernel's name. (at once)"""
    OLD_DRIVER_LOADED = "OldDriverLoaded"
    """The previous driver is still in use. End the pods that `efa-stack status` lists. (waits)"""
    REBOOT_MISSED = "RebootMissed"
    """KMM before 2.4 missed a reboot, so the node runs its own driver or none. Run the printed command, and upgrade
    KMM. (2 min)"""
    REBOOT_UNKNOWN = "RebootUnknown"
    """KMM before 2.4 does not show whether the node has rebooted since the load. Upgrade KMM. (note)"""
    REGISTRY_REMOVED = "RegistryRemoved"
    """The image belongs in OpenShift's own registry, which is switched off. Run the printed command and give it lasting
    storage, or set `driver.image`. (2 min)"""
    REGISTRY_UNAVAILABLE = "RegistryUnavailable"
    """OpenShift's own registry does not run, most often for want of storage. Mend what the message quotes. (2 min)"""
    SIGNATURE_UNKNOWN = "SignatureUnknown"
    """KMM 2.7 found the image in the registry and has no record of signing it. That is a note for a loaded driver; for
    a prebuild, run the printed command."""
    SIGNING_FAILED = "SigningFailed"
    """The signing failed, and KMM 2.4 and later then builds without end. Correct the Secrets, and run the printed
    command. (at once)"""
    SIGNING_SECRET_MISSING = "SigningSecretMissing"
    """KMM has built the driver and not begun to sign it. Make the Secrets with the printed commands. (2 min)"""
    UNLOAD_PENDING = "UnloadPending"
    """A change was taken back, yet KMM's worker would still unload the driver when the jobs end. Delete it with the
    printed command. (2 min)"""
