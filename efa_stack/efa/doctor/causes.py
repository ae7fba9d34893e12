"""Why a node offers no EFA on a cluster that we do not run."""

from efa_stack.core.causes import Cause


class DoctorCause(Cause):
    DRIVER_NOT_LOADED = "DriverNotLoaded"
    FEWER_OFFERED = "FewerOffered"
    MAY_HAVE_EFA = "MayHaveEfa"
    NODE_CORDONED = "NodeCordoned"
    NO_DEVICE_CLASS = "NoDeviceClass"
    NO_PLUGIN = "NoPlugin"
