"""What a diagnosis says of DPU nodes without holding a run back."""

from collections.abc import Iterator

from efa_stack.core import nodes, workloads
from efa_stack.core.report import Problem, Severity
from efa_stack.dpu import remedies
from efa_stack.dpu.causes import DpuCause
from efa_stack.dpu.settings import DpuSettings
from efa_stack.dpu.state import Observation


def advice(settings: DpuSettings, observed: Observation) -> Iterator[Problem]:
    yield from workloads.not_linux(observed.nodes, selector_key="nodeSelector")
    if not observed.nodes:
        detail = f"no node has the labels {nodes.selector(settings.node_selector)}"
        remedy = "Label the DPU nodes, or set nodeSelector. `kubectl get nodes --show-labels` shows what they have."
        yield Problem(DpuCause.NO_NODE_SELECTED, Severity.NOTE, detail, remedy)
    elif settings.mode == "host":
        detail = "pods attach only through the vendor's plugin, and the API does not show whether a host runs one"
        yield Problem(DpuCause.VENDOR_PLUGIN_UNCHECKED, Severity.NOTE, detail, remedies.start_vendor_plugin(settings))
