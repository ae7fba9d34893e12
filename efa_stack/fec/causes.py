"""Why a node offers no VFs."""

from efa_stack.core.causes import Cause


class FecCause(Cause):
    CONFIGURATION_FAILED = "ConfigurationFailed"
    CONFIGURING = "Configuring"
    LABELER_FAILING = "LabelerFailing"
    NO_CARDS = "NoCards"
    NO_INVENTORY = "NoInventory"
    NOT_INSPECTED = "NotInspected"
    OPERATOR_CONFLICT = "OperatorConflict"
    POLICY_DOES_NOT_FIT = "PolicyDoesNotFit"
    PRIORITY_TIE = "PriorityTie"
    SPEC_NOT_WRITTEN = "SpecNotWritten"
    UNMATCHED_CARD = "UnmatchedCard"
    UNUSED_POLICY = "UnusedPolicy"
    VFS_NOT_ADVERTISED = "VfsNotAdvertised"
