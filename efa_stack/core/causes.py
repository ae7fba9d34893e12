"""What several components report."""

import enum


class Cause(enum.StrEnum):
    """The base of every list of causes. Users match on the values, so none ever changes.

    The docstring under a member is its entry in the manual: what it means, and the remedy. `make docs` reads it from
    the source, so it costs a run nothing.
    """


class Shared(Cause):
    CRASH_LOOP = "CrashLoop"
    """A container keeps exiting. Read the log that `efa-stack status` quotes. (stuck)"""
    DELETING = "Deleting"
    """A DaemonSet or namespace is still being deleted. Delete any dead Nodes that hold it. (fatal)"""
    IMAGE_EDITED = "ImageEdited"
    """Someone, not a webhook, changed a DaemonSet's image. Run `pulumi up --refresh`. (fatal)"""
    IMAGE_PULL_FAILED = "ImagePullFailed"
    """An image is misnamed or needs a login. Set `imagePullSecrets`, or let the nodes' role read ECR. (stuck)"""
    INTERNAL_ERROR = "InternalError"
    """The diagnosis itself failed. Please report the message. (fatal)"""
    NFD_NOT_RUNNING = "NfdNotRunning"
    """NFD has labelled no node. Start it, or set `efa-stack:prerequisites`. (fatal)"""
    NFD_WORKER_ABSENT = "NfdWorkerAbsent"
    """NFD's worker has not run on the node. Let it tolerate the node's taints, or exclude the node. (waits; note if the
    type cannot have EFA)"""
    NO_DRIVER_TOOLKIT = "NoDriverToolkit"
    """No Driver Toolkit fits the OS or prebuilt kernel. For EFA, finish the node's upgrade or set `builderImage`; for
    GPUs, repair the imagestream or use mode `precompiled`. (fatal)"""
    NO_IMAGE_FOR_ARCHITECTURE = "NoImageForArchitecture"
    """The image lacks the node's architecture. Set another. (fatal)"""
    NODE_NOT_READY = "NodeNotReady"
    """The node is down. Repair or delete it. (strict; fatal if all are)"""
    NOT_ADVERTISED = "NotAdvertised"
    """The node offers fewer devices than it has. Read `dmesg` and the plugin's log, then delete its pod. (waits)"""
    NOT_APPLIED = "NotApplied"
    """An edit or unfinished run left an object unlike the settings. Run `pulumi up --refresh`. (fatal)"""
    NOT_CHECKED = "NotChecked"
    """You may not list ResourceSlices, or `all` is unknown for this instance type. Apply the current roles, or give a
    number. (note)"""
    NOT_LINUX = "NotLinux"
    """A Windows node is left out. (note)"""
    NOT_SCANNED = "NotScanned"
    """NFD has not applied our rule to the node. Read its master's log. (waits)"""
    NOT_SELECTED = "NotSelected"
    """`nodeSelector` excludes a node with devices. Widen it if unintended. (note)"""
    OBJECT_MISSING = "ObjectMissing"
    """An object was deleted, or a prebuild's nodes are gone. Run `pulumi up --refresh`. (fatal)"""
    OTHER_OWNER = "OtherOwner"
    """Another stack claimed the component first. Disable it here. (fatal)"""
    POD_OUTDATED = "PodOutdated"
    """The pod predates the last change, and awaits replacement. (waits)"""
    POD_REFUSED = "PodRefused"
    """A quota or admission policy refuses the pod. Exempt the namespace. (stuck)"""
    POD_SECURITY_REFUSED = "PodSecurityRefused"
    """Someone else's namespace forbids privileged pods. Run the printed `kubectl label`. (stuck)"""
    POD_STARTING = "PodStarting"
    """The pod is starting, and after a change must last 5 seconds. (waits)"""
    POD_UNSCHEDULABLE = "PodUnschedulable"
    """The node lacks room for the pod. Free some. (waits)"""
    POOL_DEGRADED = "PoolDegraded"
    """A MachineConfigPool cannot finish. Read `oc describe machineconfigpool`. (stuck)"""
    POOL_PAUSED = "PoolPaused"
    """A paused MachineConfigPool takes no change. Unpause it when its nodes may reboot. (note)"""
    POOL_UPDATING = "PoolUpdating"
    """A MachineConfigPool is rebooting its nodes. An unevictable pod holds it up. (waits)"""
    READ_FAILED = "ReadFailed"
    """The API server is silent, or forbids a read. Restore access. (stuck)"""
    RECORD_UNREADABLE = "RecordUnreadable"
    """A command cannot read the settings stored in the cluster. Run `pulumi up`."""
    ROLL_STOPPED = "RollStopped"
    """Failing new pods have used up `maxUnavailable`, so other nodes keep old ones. Cure the named cause, and run
    `pulumi up`. (stuck)"""
    SCC_REFUSED = "SccRefused"
    """No SecurityContextConstraints admit the pod. Run `pulumi up --refresh`. (stuck)"""
    TOO_FEW_NODES = "TooFewNodes"
    """Fewer nodes work than `wait.minNodes`. Add or repair nodes. (waits)"""
    UNTOLERATED_TAINT = "UntoleratedTaint"
    """A taint keeps our pods away. Add it to `tolerations`, which KMM honours from 2.3. (stuck)"""
