"""Why NFD or KMM does not work yet."""

from efa_stack.core.causes import Cause


class InstallCause(Cause):
    APPROVAL_NEEDED = "ApprovalNeeded"
    """A Subscription in the namespace is `Manual`. Approve with the printed command. (stuck)"""
    BUNDLE_UNPACK_FAILED = "BundleUnpackFailed"
    """OLM cannot pull the bundle. Mirror it, then delete the failed Job and its ConfigMap. (stuck)"""
    BUNDLE_UNPACKING = "BundleUnpacking"
    """OLM is pulling the bundle, for up to 10 minutes. (waits)"""
    CATALOG_UNAVAILABLE = "CatalogUnavailable"
    """A catalog, perhaps an unrelated one, does not answer. Mend or remove it. (stuck)"""
    INSTALL_PLAN_FAILED = "InstallPlanFailed"
    """OLM gave up applying the bundle. Mend the cause, then run the printed commands. (fatal)"""
    NFD_STARTING = "NfdStarting"
    """NFD's master has labelled no node yet, or is unready. If that lasts, read the named log. (waits)"""
    NFD_UNSEEN = "NfdUnseen"
    """Another NFD left labels and shows no workers. If it was uninstalled, delete its CRDs and run `pulumi up`.
    (note)"""
    NOT_INSTALLED = "NotInstalled"
    """The operator, NodeFeatureDiscovery or worker was removed. Run `pulumi up --refresh`. (fatal)"""
    OLM_SILENT = "OlmSilent"
    """OLM has not touched the Subscription. Check OLM's pods. (stuck)"""
    OPERATOR_FAILED = "OperatorFailed"
    """The ClusterServiceVersion failed, and OLM keeps trying. Mend the quoted fault. (stuck)"""
    OPERATOR_GROUP_UNFIT = "OperatorGroupUnfit"
    """The namespace needs exactly one OperatorGroup. Give it the one that the message describes. (stuck)"""
    OPERATOR_INSTALLING = "OperatorInstalling"
    """OLM is installing or starting the operator. (waits)"""
    OPERATOR_REMOVED = "OperatorRemoved"
    """The Subscription's ClusterServiceVersion was deleted. Start over with the printed commands. (stuck)"""
    RESOLUTION_FAILED = "ResolutionFailed"
    """The catalog lacks the package or channel, or another operator conflicts. Set `catalog` or `channel`, or remove
    that operator. (stuck)"""
    SECOND_NFD = "SecondNfd"
    """Two NFDs can remove each other's labels. Remove the other. (strict)"""
