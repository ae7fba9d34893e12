"""Why NFD or KMM does not work yet."""

from efa_stack.core.causes import Cause


class InstallCause(Cause):
    APPROVAL_NEEDED = "ApprovalNeeded"
    """A Subscription in the namespace is `Manual`. Approve the plan with the printed command. (2 min)"""
    BUNDLE_UNPACK_FAILED = "BundleUnpackFailed"
    """The operator's bundle could not be pulled. Mirror it, then delete the failed Job and its ConfigMap. (2 min)"""
    BUNDLE_UNPACKING = "BundleUnpacking"
    """OLM is pulling the operator's bundle, and gives that 10 minutes. (waits)"""
    CATALOG_UNAVAILABLE = "CatalogUnavailable"
    """A catalog does not answer, and it need not be the one with the package. Mend or remove it. (2 min)"""
    INSTALL_PLAN_FAILED = "InstallPlanFailed"
    """OLM could not apply the bundle, and does not try again. Mend the cause, then run the printed commands. (at
    once)"""
    NFD_STARTING = "NfdStarting"
    """NFD's master is not ready, or has labelled no node yet. If that lasts, read the log that the message names.
    (waits)"""
    NFD_UNSEEN = "NfdUnseen"
    """Someone else's NFD labelled the nodes, and its workers cannot be found. If it was uninstalled, delete its CRDs
    and run `pulumi up`. (note)"""
    NOT_INSTALLED = "NotInstalled"
    """The operator, the NodeFeatureDiscovery or the worker was removed. Run `pulumi up --refresh`. (at once)"""
    OLM_SILENT = "OlmSilent"
    """OLM has not touched the Subscription. See that OLM's pods run. (2 min)"""
    OPERATOR_FAILED = "OperatorFailed"
    """The ClusterServiceVersion has failed, and OLM keeps trying. Mend what the message quotes. (2 min)"""
    OPERATOR_GROUP_UNFIT = "OperatorGroupUnfit"
    """The namespace has no OperatorGroup, several, or one with the wrong scope. Keep one, as the message describes it.
    (2 min)"""
    OPERATOR_INSTALLING = "OperatorInstalling"
    """OLM is at work, or the operator's pods are starting. (waits)"""
    OPERATOR_REMOVED = "OperatorRemoved"
    """The ClusterServiceVersion was deleted, and its Subscription was not. Start over with the printed commands. (2
    min)"""
    RESOLUTION_FAILED = "ResolutionFailed"
    """The catalog lacks the package or channel, or another operator is in the way. Set `catalog` or `channel`, or
    remove what the message names. (2 min)"""
    SECOND_NFD = "SecondNfd"
    """Another NFD has come, and the two can remove each other's labels. Remove the other. (note)"""
