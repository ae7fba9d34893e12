"""What more than one component reports."""

import enum


class Cause(enum.StrEnum):
    """The base of every list of causes. Users match on the values, so none ever changes.

    The docstring under a member is its entry in the manual: what it means, and the remedy. `make docs` reads it from
    the source, so it costs a run nothing.
    """


class Shared(Cause):
    CRASH_LOOP = "CrashLoop"
    """A container keeps exiting. Read its log, which `efa-stack status` quotes. (2 min)"""
    DELETING = "Deleting"
    """A DaemonSet or namespace of the stack is being deleted. Delete dead Nodes that hold it, and let it finish. (at
    once)"""
    IMAGE_EDITED = "ImageEdited"
    """Someone changed an image in a DaemonSet; a webhook's rewrite does not count. Run `pulumi up --refresh`. (at
    once)"""
    IMAGE_PULL_FAILED = "ImagePullFailed"
    """An image has a wrong name or needs a login. Set `imagePullSecrets`, or for ECR let the nodes' role read it. (2
    min)"""
    INTERNAL_ERROR = "InternalError"
    """The diagnosis itself failed, so nothing is proven. Please report the message."""
    NFD_NOT_RUNNING = "NfdNotRunning"
    """NFD has labelled no node. Start it, or set `efa-stack:prerequisites`. (at once)"""
    NFD_WORKER_ABSENT = "NfdWorkerAbsent"
    """NFD's worker has not run on the node, which is only a note if its type cannot have EFA. Let the worker tolerate
    the node's taints, or leave the node out. (waits)"""
    NO_DRIVER_TOOLKIT = "NoDriverToolkit"
    """No Driver Toolkit image fits the node's OS, or a prebuilt kernel. For EFA, finish the node's upgrade or set
    `builderImage`; for GPUs, repair the imagestream or use mode `precompiled`."""
    NO_IMAGE_FOR_ARCHITECTURE = "NoImageForArchitecture"
    """The image lacks the node's architecture. Set another image. (at once)"""
    NODE_NOT_READY = "NodeNotReady"
    """The node is down, which fails a run only if all are. Repair or delete it. (note)"""
    NOT_ADVERTISED = "NotAdvertised"
    """The node offers fewer devices than it has. Read the plugin's log and `dmesg`, then delete the plugin's pod.
    (waits)"""
    NOT_APPLIED = "NotApplied"
    """A DaemonSet, DRA's class or rights, or the alerts differ from the settings, after an unfinished run or an edit.
    Run `pulumi up --refresh`."""
    NOT_CHECKED = "NotChecked"
    """You may not list ResourceSlices, or `all` stands for no known number on this instance type. Apply the current
    roles, or give a number. (note)"""
    NOT_LINUX = "NotLinux"
    """A Windows node is left out. (note)"""
    NOT_SCANNED = "NotScanned"
    """NFD has not applied the stack's rule to the node. Read the log of NFD's master. (waits)"""
    NOT_SELECTED = "NotSelected"
    """`nodeSelector` leaves out a node that has the devices. Widen it if that is not meant. (note)"""
    OBJECT_MISSING = "ObjectMissing"
    """An object was deleted by hand, or a prebuild was left to nodes that are gone. Run `pulumi up --refresh`. (at
    once)"""
    OTHER_OWNER = "OtherOwner"
    """Another stack claimed the component as this run started. Switch the component off in one of them."""
    POD_OUTDATED = "PodOutdated"
    """The pod dates from before the last change, and is yet to be replaced. (waits)"""
    POD_REFUSED = "PodRefused"
    """A quota or an admission policy refuses the pod. Exempt the namespace. (2 min)"""
    POD_SECURITY_REFUSED = "PodSecurityRefused"
    """A namespace that the stack did not make forbids privileged pods. Run the printed `kubectl label`. (2 min)"""
    POD_STARTING = "PodStarting"
    """The pod is starting, and after a change must stay up for 5 seconds. (waits)"""
    POD_UNSCHEDULABLE = "PodUnschedulable"
    """The node has no room for the pod. Free some. (waits)"""
    POOL_DEGRADED = "PoolDegraded"
    """A MachineConfigPool cannot finish. Read `oc describe machineconfigpool`. (2 min)"""
    POOL_PAUSED = "PoolPaused"
    """A MachineConfigPool is paused and takes no change. Unpause it when its nodes may reboot. (note)"""
    POOL_UPDATING = "PoolUpdating"
    """A MachineConfigPool is draining and rebooting its nodes. A pod that cannot be evicted holds it up. (waits)"""
    READ_FAILED = "ReadFailed"
    """The API server does not answer, or forbids a read. Restore access and run again. (2 min)"""
    RECORD_UNREADABLE = "RecordUnreadable"
    """The settings that the stack stored in the cluster cannot be read. Run `pulumi up`."""
    ROLL_STOPPED = "RollStopped"
    """New pods that do not start have used up `maxUnavailable`, so other nodes keep their old pod. Cure the cause that
    it names, and run `pulumi up`. (2 min)"""
    SCC_REFUSED = "SccRefused"
    """No SecurityContextConstraints admit the pod. Run `pulumi up --refresh`. (2 min)"""
    TOO_FEW_NODES = "TooFewNodes"
    """Fewer nodes work than `wait.minNodes`. Add or repair nodes. (waits)"""
    UNTOLERATED_TAINT = "UntoleratedTaint"
    """A taint keeps the stack's pods off the node. Add it to `tolerations`, which KMM honours from 2.3. (2 min)"""
