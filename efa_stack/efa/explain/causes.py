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
