"""Why a traffic test failed or left a node out."""

from efa_stack.core.causes import Cause


class TrafficCause(Cause):
    BUSY = "Busy"
    """The node was skipped, because a pod holds or may use its devices, or the test's pod found no room. Run again
    later."""
    CORDONED = "Cordoned"
    """The node was skipped, because it is cordoned. Name it with `--node`."""
    DEVICE_FAILED = "DeviceFailed"
    """An exchange failed on some of a node's devices. Check their security groups and the kernel log, then reboot or
    replace the node."""
    IMAGE_NOT_PULLED = "ImageNotPulled"
    """The node cannot pull the test's image. Give `--image` or `--pull-secret`."""
    IMAGE_UNUSABLE = "ImageUnusable"
    """The image lacks a program, or cannot start. Give another `--image`."""
    LOCKED_MEMORY = "LockedMemory"
    """A limit on locked memory stops libfabric. Lift it; on OpenShift, set `tuning.lockedMemory`."""
    NO_CONTROL_CONNECTION = "NoControlConnection"
    """The pods cannot reach each other over TCP (port 47592 in the traffic test). Check the namespace's
    NetworkPolicies."""
    NO_DEVICE = "NoDevice"
    """libfabric finds no EFA device in the pod, or too few. If `efa-stack status` is green, try a newer image."""
    NO_PARTNER = "NoPartner"
    """The node was skipped, because no other in its zone is free and working. Run again when one is."""
    NOT_INSTALLED = "NotInstalled"
    """The cluster has no EFA component of efa-stack. Run `pulumi up`."""
    POD_NOT_STARTED = "PodNotStarted"
    """A pod did not start within `--timeout`. Raise it, or use a smaller image."""
    POD_STOPPED = "PodStopped"
    """A pod or a rank was killed or evicted. Check the node's events and free memory, then run again."""
    REPAIR_NOT_SHOWN = "RepairNotShown"
    """This test could not have shown the fault for which the node was cordoned. Add the option or partners that the
    message names."""
    SECURITY_GROUP = "SecurityGroup"
    """A peer never answers over EFA. Allow all traffic in and out, each rule naming the security group itself."""
    SLOW = "Slow"
    """A device's best result is too slow. Check the node's placement group and kernel log, then stop and start the
    instance or replace it."""
    TAINTED = "Tainted"
    """The node was skipped, because of a taint. Add it to the stack's `tolerations`."""
    TEST_FAILED = "TestFailed"
    """The test failed in another way, or printed no result. Read the quoted output and the node's kernel log."""
