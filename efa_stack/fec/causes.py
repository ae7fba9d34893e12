"""Why a node offers no VFs."""

from efa_stack.core.causes import Cause


class FecCause(Cause):
    CONFIGURATION_FAILED = "ConfigurationFailed"
    """The daemon reports a fault, such as a missing kernel argument. Mend it; the daemon keeps trying. (2 min)"""
    CONFIGURING = "Configuring"
    """The daemon is waiting its turn, draining or programming. If that lasts, read its log. (waits)"""
    LABELER_FAILING = "LabelerFailing"
    """The labeler fails, so a new node would get no label. Follow the message. (strict note)"""
    NO_CARDS = "NoCards"
    """The node has the label, and the daemon lists no card. Remove the label. (strict note)"""
    NO_INVENTORY = "NoInventory"
    """The daemon has not listed the cards. If that lasts, read its log. (waits)"""
    NOT_INSPECTED = "NotInspected"
    """A taint keeps the labeler off a worker. Tolerate it if the node has a card. (note)"""
    OPERATOR_CONFLICT = "OperatorConflict"
    """The FEC operator or one of its policies has appeared. Remove it, or disable `fec`. (at once)"""
    POLICY_DOES_NOT_FIT = "PolicyDoesNotFit"
    """The winning policy does not suit the card or the cluster, so the node was not written. Correct the policy or its
    selectors. (at once)"""
    PRIORITY_TIE = "PriorityTie"
    """The order of the list decided a card's policy. Give the policies different priorities. (note)"""
    SPEC_NOT_WRITTEN = "SpecNotWritten"
    """The node's live spec is not what the policies give. Run `pulumi up`. (at once)"""
    UNMATCHED_CARD = "UnmatchedCard"
    """No policy matches the card. Add one if it is to have VFs. (note)"""
    UNUSED_POLICY = "UnusedPolicy"
    """The policy wins no card. Check its selectors and priority. (note)"""
    VFS_NOT_ADVERTISED = "VfsNotAdvertised"
    """The node advertises another number of VFs than it has. If that lasts, delete the plugin's pod. (waits)"""
    VFS_LOST = "VfsLost"
    """A card has lost VFs since its spec was applied, and daemon v2.12.0 does not make them again. Delete the daemon's
    pod on that node, which resets the node's cards. (2 min)"""
    PF_BB_CONFIG_DEAD = "PfBbConfigDead"
    """The daemon repeats an unchanged spec, as it does once the process that a `vfio-pci` card needs has died. Delete
    the daemon's pod on that node, which resets the node's cards. (2 min)"""
