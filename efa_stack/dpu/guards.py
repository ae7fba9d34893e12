"""What stops a run before any write."""

from collections.abc import Iterator

from efa_stack.core import errors
from efa_stack.dpu.state import Snapshot

ONE_DAEMON = "Two daemons would fight over each node's sockets. Delete it, or disable dpu in this stack."


def faults(snapshot: Snapshot) -> Iterator[errors.Fault]:
    if not snapshot.has_multus:
        what = "is not installed: the cluster serves no NetworkAttachmentDefinition"
        yield errors.Fault("Multus", what, "Install Multus CNI. Pods cannot attach to a DPU without it.")
    for name in snapshot.operators:
        yield errors.Fault(f"DpuOperatorConfig {name}", "dpu-operator manages DPUs on this cluster", ONE_DAEMON)
