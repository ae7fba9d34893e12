"""What `efa-stack doctor` can also find."""

from efa_stack.core.causes import Cause


class DoctorCause(Cause):
    DRIVER_NOT_LOADED = "DriverNotLoaded"
    """KMM has not loaded the node's Module. Check its build and worker pods."""
    FEWER_OFFERED = "FewerOffered"
    """The node offers fewer devices than its type takes. Compare with `lspci -d 1d0f:`. (note)"""
    MAY_HAVE_EFA = "MayHaveEfa"
    """Nothing shows whether the node has EFA. Install NFD, or run `lspci -d 1d0f:`."""
    NODE_CORDONED = "NodeCordoned"
    """The node works, but is cordoned. Learn why before uncordoning it. (note)"""
    NO_DEVICE_CLASS = "NoDeviceClass"
    """No DeviceClass names the DRA driver. Reinstall its chart."""
    NO_PLUGIN = "NoPlugin"
    """No plugin knows the node's instance type. Install one, or add the type."""
