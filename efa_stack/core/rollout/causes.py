"""What a rollout can have to say of a node."""

from efa_stack.core.causes import Cause


class RolloutCause(Cause):
    CORDONED_BY_ROLLOUT = "CordonedByRollout"
    NODE_CLOSED = "NodeClosed"
    NODE_PARKED = "NodeParked"
    NOT_MOVED = "NotMoved"
    POOL_EMPTY = "PoolEmpty"
    WAVE_STALLED = "WaveStalled"
    WAVE_UNDER_WAY = "WaveUnderWay"
    WAVE_UNPROVEN = "WaveUnproven"
