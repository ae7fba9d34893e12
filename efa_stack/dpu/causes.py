"""Why a node offers no DPU devices."""

from efa_stack.core.causes import Cause


class DpuCause(Cause):
    CNI_SERVER_ABSENT = "CniServerAbsent"
    NO_NODE_SELECTED = "NoNodeSelected"
    NO_VIRTUAL_FUNCTIONS = "NoVirtualFunctions"
    SECOND_DAEMON = "SecondDaemon"
    VENDOR_PLUGIN_ABSENT = "VendorPluginAbsent"
    VENDOR_PLUGIN_UNCHECKED = "VendorPluginUnchecked"
