"""Why a node offers no DPU devices."""

from efa_stack.core.causes import Cause


class DpuCause(Cause):
    CNI_SERVER_ABSENT = "CniServerAbsent"
    """In mode `dpu`, the default image cannot attach pods. Set `daemon.image`. (strict note before edition 3)"""
    NO_NODE_SELECTED = "NoNodeSelected"
    """No node has the labels. Label the nodes, or set `nodeSelector`. (note)"""
    NO_VIRTUAL_FUNCTIONS = "NoVirtualFunctions"
    """The plugin found no VF that its selectors match. Create the VFs and restart it, or correct `devicePlugin`."""
    SECOND_DAEMON = "SecondDaemon"
    """A `DpuOperatorConfig` has appeared. Delete it, or disable `dpu`."""
    VENDOR_PLUGIN_ABSENT = "VendorPluginAbsent"
    """The daemon on a card got no devices. Start the vendor's plugin, then restart the daemon."""
    VENDOR_PLUGIN_UNCHECKED = "VendorPluginUnchecked"
    """In mode `host`, the vendor's plugin cannot be seen. Attach a pod to be sure. (note)"""
