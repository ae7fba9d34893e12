"""Why a node publishes no topology."""

from efa_stack.core.causes import Cause


class NumaCause(Cause):
    CONFIG_OUTDATED = "ConfigOutdated"
    EMPTY_GROUP = "EmptyGroup"
    HAND_OVER = "HandOver"
    HELD_BY_DROPPED_GROUP = "HeldByDroppedGroup"
    INVALID_NODE_GROUP = "InvalidNodeGroup"
    KUBELET_CONFIGS_DISAGREE = "KubeletConfigsDisagree"
    NOT_PUBLISHED = "NotPublished"
    POLICY_PENDING = "PolicyPending"
    PUBLISHING_PAUSED = "PublishingPaused"
    SECOND_PUBLISHER = "SecondPublisher"
    SEVERAL_POOLS = "SeveralPools"
    SHARED_NODE = "SharedNode"
