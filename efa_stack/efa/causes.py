"""Why a node offers no EFA, apart from its driver."""

from efa_stack.core.causes import Cause


class EfaCause(Cause):
    AUTO_MODE_NOT_ADVERTISED = "AutoModeNotAdvertised"
    """EKS Auto Mode offers too few of the node's devices. Replace the node. (stuck)"""
    CORDONED_BY_VERIFY = "CordonedByVerify"
    """`efa-stack verify --cordon` proved the node faulty. Repair it, test it by name, and run the printed commands.
    (strict)"""
    DEVICES_ABSENT = "DevicesAbsent"
    """No driver has bound the devices. Read `dmesg`, and in mode `host` try `build`. (waits)"""
    EKS_AUTO_MODE = "EksAutoMode"
    """EKS Auto Mode's plugin serves the node, which is still checked. (note)"""
    FEWER_ATTACHED = "FewerAttached"
    """The node has fewer interfaces than its type takes; OpenShift's Machine API attaches one. Replace it to get more.
    (strict)"""
    GPU_PLUGIN_SHARES_DEVICES = "GpuPluginSharesDevices"
    """NVIDIA's plugin 0.19.0 to 0.19.2 gives GPU pods every EFA device. Upgrade it, or set `MOFED_ENABLED=false`.
    (note)"""
    MODULE_DELETING = "ModuleDeleting"
    """KMM's Module is still being deleted. Clear the named obstacle. (fatal)"""
    NO_EFA_ATTACHED = "NoEfaAttached"
    """A GPU, Trainium or HPC instance was launched without EFA. Replace it. (strict)"""
    SECOND_PLUGIN = "SecondPlugin"
    """Another plugin or DRA driver offers the devices. Remove it, or avoid its nodes with `nodeSelector`. (fatal)"""
    SPLIT_ZONES = "SplitZones"
    """The nodes span zones, which EFA traffic cannot. Pin each job to one. (note)"""
    TOO_FEW_DEVICES = "TooFewDevices"
    """The node has fewer devices than `wait.minDevicesPerNode`. Replace it, or lower the setting. (fatal)"""
    TOO_MANY_ADVERTISED = "TooManyAdvertised"
    """The plugin also offers other RDMA devices. Use the `aws` flavour. (fatal)"""
