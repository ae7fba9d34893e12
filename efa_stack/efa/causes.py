"""Why a node offers no EFA, apart from its driver."""

from efa_stack.core.causes import Cause


class EfaCause(Cause):
    AUTO_MODE_NOT_ADVERTISED = "AutoModeNotAdvertised"
    """EKS Auto Mode offers fewer devices than the node has. Have the node replaced. (2 min)"""
    CORDONED_BY_VERIFY = "CordonedByVerify"
    """`efa-stack verify --cordon` proved the node faulty. Repair it, test it by name, and run the printed commands.
    (note)"""
    DEVICES_ABSENT = "DevicesAbsent"
    """No driver has bound the devices. Read `dmesg`, and in mode `host` try `build`. (waits)"""
    EKS_AUTO_MODE = "EksAutoMode"
    """EKS Auto Mode has its own plugin, so ours stays away. The node is still checked. (note)"""
    FEWER_ATTACHED = "FewerAttached"
    """The node has fewer interfaces than its type takes; OpenShift's Machine API attaches only one. Replace the node to
    get more. (note)"""
    GPU_PLUGIN_SHARES_DEVICES = "GpuPluginSharesDevices"
    """NVIDIA's plugin 0.19.0 to 0.19.2 puts every EFA device into each GPU pod. Upgrade it, or set
    `MOFED_ENABLED=false`. (note)"""
    MODULE_DELETING = "ModuleDeleting"
    """The delete of KMM's Module has not finished. Clear what the message says is holding it. (at once)"""
    NO_EFA_ATTACHED = "NoEfaAttached"
    """A GPU, Trainium or HPC instance could have EFA and has none. Replace it with one launched with EFA. (note)"""
    SECOND_PLUGIN = "SecondPlugin"
    """Another plugin or DRA driver hands out the node's EFA devices. Remove it, or keep clear with `nodeSelector`. (at
    once)"""
    SPLIT_ZONES = "SplitZones"
    """EFA nodes are in several zones, and EFA traffic crosses none. Pin each job to a zone. (note)"""
    TOO_FEW_DEVICES = "TooFewDevices"
    """The node has fewer devices than `wait.minDevicesPerNode`. Replace it, or lower the setting. (at once)"""
    TOO_MANY_ADVERTISED = "TooManyAdvertised"
    """The plugin offers RDMA devices that are not EFA. Use the `aws` flavour. (at once)"""
