"""Why a node offers no EFA on a cluster that we do not run."""

from efa_stack.core.causes import Cause


class DoctorCause(Cause):
    DRIVER_NOT_LOADED = "DriverNotLoaded"
    """KMM has not loaded a Module that selects the node. Look at KMM's build and worker pods."""
    FEWER_OFFERED = "FewerOffered"
    """The node offers fewer devices than its type takes. Compare with `lspci -d 1d0f:`. (note)"""
    MAY_HAVE_EFA = "MayHaveEfa"
    """The node offers no EFA, and nothing shows whether it has any. Install NFD, or run `lspci -d 1d0f:`."""
    NODE_CORDONED = "NodeCordoned"
    """The node's EFA works, but it gets no new job. Find out why before you uncordon it. (note)"""
    NO_DEVICE_CLASS = "NoDeviceClass"
    """No DeviceClass names the DRA driver that publishes the devices. Install its chart again."""
    NO_PLUGIN = "NoPlugin"
    """No plugin is installed, or it does not know the node's instance type. Install one, or add the type."""
