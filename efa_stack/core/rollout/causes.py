"""What a rollout reports."""

from efa_stack.core.causes import Cause


class RolloutCause(Cause):
    CORDONED_BY_ROLLOUT = "CordonedByRollout"
    """`efa-stack rollout` cordoned the node. If it was killed, run it again. (note)"""
    NODE_CLOSED = "NodeClosed"
    """A wave has taken the node's plugin. Unless a run is active, run `pulumi up`. (stuck)"""
    NODE_PARKED = "NodeParked"
    """A wave has taken the node's plugin and driver. Unless a run is active, run `pulumi up`. (stuck)"""
    NOT_MOVED = "NotMoved"
    """The node has older settings. Run `efa-stack rollout`, or `pulumi up` when it is idle. (note)"""
    POOL_EMPTY = "PoolEmpty"
    """The pool has no node. Check its criteria and the pools before it. (note)"""
    WAVE_STALLED = "WaveStalled"
    """A node did not close in 2 minutes and keeps its revision, or did not unload in 5 and stays parked. End what holds
    the driver, check NFD and KMM, and run `pulumi up`. (fatal)"""
    WAVE_UNDER_WAY = "WaveUnderWay"
    """A node's plugin is stopping, or its old driver unloading. (waits)"""
    WAVE_UNPROVEN = "WaveUnproven"
    """A moved node offers no devices, so no other moves. Restore the settings, for all or in a pool for it, or delete
    it if broken. (as the node's cause)"""
