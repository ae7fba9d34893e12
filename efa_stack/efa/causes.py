"""Why a node offers no EFA, apart from its driver."""

from efa_stack.core.causes import Cause


class EfaCause(Cause):
    AUTO_MODE_NOT_ADVERTISED = "AutoModeNotAdvertised"
    CORDONED_BY_VERIFY = "CordonedByVerify"
    DEVICES_ABSENT = "DevicesAbsent"
    EKS_AUTO_MODE = "EksAutoMode"
    FEWER_ATTACHED = "FewerAttached"
    GPU_PLUGIN_SHARES_DEVICES = "GpuPluginSharesDevices"
    MODULE_DELETING = "ModuleDeleting"
    NO_EFA_ATTACHED = "NoEfaAttached"
    SECOND_PLUGIN = "SecondPlugin"
    SPLIT_ZONES = "SplitZones"
    TOO_FEW_DEVICES = "TooFewDevices"
    TOO_MANY_ADVERTISED = "TooManyAdvertised"
