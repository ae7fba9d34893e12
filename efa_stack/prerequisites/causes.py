"""Why NFD or KMM does not work yet."""

from efa_stack.core.causes import Cause


class InstallCause(Cause):
    APPROVAL_NEEDED = "ApprovalNeeded"
    BUNDLE_UNPACK_FAILED = "BundleUnpackFailed"
    BUNDLE_UNPACKING = "BundleUnpacking"
    CATALOG_UNAVAILABLE = "CatalogUnavailable"
    INSTALL_PLAN_FAILED = "InstallPlanFailed"
    NFD_STARTING = "NfdStarting"
    NFD_UNSEEN = "NfdUnseen"
    NOT_INSTALLED = "NotInstalled"
    OLM_SILENT = "OlmSilent"
    OPERATOR_FAILED = "OperatorFailed"
    OPERATOR_GROUP_UNFIT = "OperatorGroupUnfit"
    OPERATOR_INSTALLING = "OperatorInstalling"
    OPERATOR_REMOVED = "OperatorRemoved"
    RESOLUTION_FAILED = "ResolutionFailed"
    SECOND_NFD = "SecondNfd"
