"""Why a node offers no DPU devices."""

from efa_stack.core.causes import Cause


class DpuCause(Cause):
    CNI_SERVER_ABSENT = "CniServerAbsent"
    """In mode `dpu`, the default image cannot attach pods. Set `daemon.image`. (fatal; strict before edition 3)"""
    NO_NODE_SELECTED = "NoNodeSelected"
    """No node has the labels. Add them, or set `nodeSelector`. (note)"""
    NO_VIRTUAL_FUNCTIONS = "NoVirtualFunctions"
    """The plugin found no matching VF. Create them and restart it, or correct `devicePlugin`. (discovery)"""
    SECOND_DAEMON = "SecondDaemon"
    """A `DpuOperatorConfig` has appeared. Delete it, or disable `dpu`. (fatal)"""
    VENDOR_PLUGIN_ABSENT = "VendorPluginAbsent"
    """A card's daemon got no devices. Start the vendor's plugin, then restart the daemon. (discovery)"""
    VENDOR_PLUGIN_UNCHECKED = "VendorPluginUnchecked"
    """In mode `host`, the vendor's plugin is invisible. Attach a pod to test it. (note)"""
