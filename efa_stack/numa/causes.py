"""Why a node publishes no topology."""

from efa_stack.core.causes import Cause


class NumaCause(Cause):
    CONFIG_OUTDATED = "ConfigOutdated"
    """The policy that a pool runs has changed since the last run. Run `pulumi up`. (strict note)"""
    EMPTY_GROUP = "EmptyGroup"
    """A group selects no node. Check its name or selector. (note)"""
    HAND_OVER = "HandOver"
    """The node has changed groups, so the run judged the old group's pod. Check `efa-stack status` after the run.
    (note)"""
    HELD_BY_DROPPED_GROUP = "HeldByDroppedGroup"
    """A dropped group's pod keeps the new one out, and proves nothing. Delete the old DaemonSet, and run again.
    (at once)"""
    INVALID_NODE_GROUP = "InvalidNodeGroup"
    """A group no longer fits the cluster, as when its pool was deleted. Correct `nodeGroups`, and run `pulumi up`.
    (at once)"""
    KUBELET_CONFIGS_DISAGREE = "KubeletConfigsDisagree"
    """Two KubeletConfigs give a pool different values, and its nodes run only the last. Keep one. (note)"""
    NOT_PUBLISHED = "NotPublished"
    """The exporter runs, and has not published the node. Read the exporter's log."""
    POLICY_CHANGING = "PolicyChanging"
    """A pool is rebooting into another topology policy. Run `pulumi up` once it has updated. (note)"""
    POLICY_PENDING = "PolicyPending"
    """A pool's MachineConfig or SELinux type is not yet what its group needs. Run `pulumi up` while the pool is not
    paused."""
    PUBLISHING_PAUSED = "PublishingPaused"
    """A group has `infoRefreshPause: Enabled`. Remove it. (note)"""
    SECOND_PUBLISHER = "SecondPublisher"
    """Another publisher has come, which in edition 1 is a strict note. Remove one of the two."""
    SEVERAL_POOLS = "SeveralPools"
    """One selector matches several pools, and all are deployed. Narrow it, or set `multiplePoolsPerGroup`. (note)"""
    SHARED_NODE = "SharedNode"
    """Two groups select the node, so one exporter stays Pending. Make the selectors disjoint. (note)"""
    WRONG_POLICY = "WrongPolicy"
    """The node's group publishes another topology policy than its pool runs. Give that pool a group of its own.
    (strict note before edition 3)"""
    ZONES_INCOMPLETE = "ZonesIncomplete"
    """The node's zones list no CPUs or no memory. Give its kubelet the static CPU and memory managers. (note)"""
