"""What `efa-stack explain` can find."""

from efa_stack.core.causes import Cause


class JobCause(Cause):
    CANNOT_CREATE_PODS = "CannotCreatePods"
    JOB_FAILED = "JobFailed"
    NO_PODS = "NoPods"
    SUSPENDED = "Suspended"


class PendingCause(Cause):
    ALL_HELD = "AllHeld"
    AWAITING_SCHEDULER = "AwaitingScheduler"
    GATED = "Gated"
    MORE_THAN_ANY_NODE = "MoreThanAnyNode"
    NO_EFA_NODES = "NoEfaNodes"
    NO_HUGE_PAGES = "NoHugePages"
    NODES_CORDONED = "NodesCordoned"
    NODES_OFFER_TOO_FEW = "NodesOfferTooFew"
    NODES_RULED_OUT = "NodesRuledOut"
    NODES_TAINTED = "NodesTainted"
    NOT_EFA = "NotEfa"
    PREEMPTING = "Preempting"
    TOO_FEW_FREE = "TooFewFree"
    UNDETERMINED = "Undetermined"
    UNKNOWN_RESOURCE = "UnknownResource"
    WRONG_ZONE = "WrongZone"


class ClaimCause(Cause):
    CLAIM_MISSING = "ClaimMissing"
    """The pod names a ResourceClaim or a ResourceClaimTemplate that its namespace lacks. Create it there."""
    CLAIM_NOT_MADE = "ClaimNotMade"
    """No claim has been made from the pod's template. The pod's events give the reason, such as a quota."""
    CLAIM_PINS_NODE = "ClaimPinsNode"
    """A claim of the pod is allocated already, on a node that does not take the pod. Make room, or use a template."""
    CLAIM_TOO_LARGE = "ClaimTooLarge"
    """A claim asks for more than 32 devices. Split it into two."""
    CONSTRAINT_UNMET = "ConstraintUnmet"
    """Too few of a node's devices share the attribute that a claim must match. Ask for fewer, and not for `All`."""
    DEVICE_CLASS_MISSING = "DeviceClassMissing"
    """A claim asks for a DeviceClass that does not exist. Correct the name, or use a limit where a plugin runs."""
    HOST_NETWORK = "HostNetwork"
    """The DRA driver starts no pod that claims a device and uses the host's network. Remove `hostNetwork`."""


class RunningCause(Cause):
    CONTAINER_FAILING = "ContainerFailing"
    DEVICES_REFUSED = "DevicesRefused"
    EFA_IN_OTHER_CONTAINER = "EfaInOtherContainer"
    EFA_SWITCHED_OFF = "EfaSwitchedOff"
    GPUS_WITHOUT_EFA = "GpusWithoutEfa"
    HOST_MOUNT = "HostMount"
    HUGE_PAGES_NOT_REQUESTED = "HugePagesNotRequested"
    NO_EFA_REQUESTED = "NoEfaRequested"
    NODE_TROUBLE = "NodeTrouble"
    NOT_STARTED = "NotStarted"
    PART_OF_DEVICES = "PartOfDevices"
    POD_FAILED = "PodFailed"


class PeerCause(Cause):
    PEERS_IN_OTHER_ZONES = "PeersInOtherZones"
    PEERS_ON_OTHER_DRIVERS = "PeersOnOtherDrivers"
    PEERS_PENDING = "PeersPending"
    PEERS_UNEQUAL = "PeersUnequal"


class LogCause(Cause):
    FEWER_NICS = "FewerNics"
    NCCL_FAILURE = "NcclFailure"
    NCCL_NOT_ON_EFA = "NcclNotOnEfa"
    NCCL_ON_EFA = "NcclOnEfa"
    NO_GPU_DIRECT = "NoGpuDirect"
