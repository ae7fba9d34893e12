"""What a rollout can have to say of a node."""

from efa_stack.core.causes import Cause


class RolloutCause(Cause):
    CORDONED_BY_ROLLOUT = "CordonedByRollout"
    """`efa-stack rollout` has cordoned the node. If the command was killed, run it again. (note)"""
    NODE_CLOSED = "NodeClosed"
    """A wave has taken the node's plugin and has not released it. Unless a run is under way, run `pulumi up`.
    (2 min)"""
    NODE_PARKED = "NodeParked"
    """A wave has taken the node's plugin and its driver. Unless a run is under way, run `pulumi up`. (2 min)"""
    NOT_MOVED = "NotMoved"
    """The node does not yet run what the settings want. Run `pulumi up` when it is idle, or `efa-stack rollout`.
    (note)"""
    POOL_EMPTY = "PoolEmpty"
    """No selected node is in the pool. Unless its nodes are yet to join, check its criteria and the pools before it.
    (note)"""
    WAVE_STALLED = "WaveStalled"
    """A node did not close within 2 minutes and keeps its revision, or did not unload within 5 and stays parked.
    End what holds the driver, see that NFD and KMM run, and run `pulumi up`. (at once)"""
    WAVE_UNDER_WAY = "WaveUnderWay"
    """A node's plugin is stopping, or its old driver is unloading. That needs no remedy if it passes. (waits)"""
    WAVE_UNPROVEN = "WaveUnproven"
    """A node has moved and does not offer its devices, so no other moves. Put the settings back, give this node a pool
    with the former ones, or delete it if it is broken."""
