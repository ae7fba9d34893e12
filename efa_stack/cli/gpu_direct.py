"""What GPUDirect over EFA needs of a node's two drivers, which neither component sees alone.

The routes are DMA-BUF (NVIDIA/cloud-native-docs, gpu-operator-rdma.rst) and peer memory (amzn/amzn-drivers, issue 282).
"""

import dataclasses
import re
from collections.abc import Mapping

from efa_stack.core import report
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.efa import hardware
from efa_stack.gpu.causes import GpuCause

COLUMN = "gpuDirect"
_DMA_BUF_KERNEL = (5, 12)
_DMA_BUF_EFA = (1, 16)
# From here on, EFA's driver cannot take symbols straight from NVIDIA's. Some older kernels have the same limit.
_GPL_ONLY_KERNEL = (6, 6)
_OPEN_BY_DEFAULT = (560,)
_BY_CAUSE = {GpuCause.GPU_DIRECT_UNAVAILABLE: "unknown", GpuCause.GPU_DIRECT_BROKEN: "no"}
"""What the GPU component says of a driver by itself overrules any route. The last one wins."""

_Facts = Mapping[str, str | int]


def checked(gpu: Report, efa: Report) -> Report:
    """Return the GPU component's report with each node's route, and a note for those that have none."""
    if gpu.deleting or efa.deleting:
        return gpu
    efa_nodes = {state.name: state for state in efa.nodes}
    judged = {
        name: route
        for cause, route in _BY_CAUSE.items()
        for problem in gpu.problems
        if problem.cause == cause
        for name in problem.nodes
    }
    states, notes = [], []
    for state in gpu.nodes:
        route, note = _route(state, efa_nodes.get(state.name))
        route = judged.get(state.name, route)
        states.append(dataclasses.replace(state, facts={**state.facts, COLUMN: route}))
        notes += [dataclasses.replace(note, nodes=(state.name,))] if note else []
    return dataclasses.replace(gpu, nodes=tuple(states), problems=report.grouped([*gpu.problems, *notes]))


def _route(gpu: NodeState, efa: NodeState | None) -> tuple[str, Problem | None]:
    if not hardware.needs_gpu_direct(str(gpu.facts["instanceType"])):
        return "not needed", None
    if efa is None:
        return "no EFA", None
    if gpu.problem or efa.problem:
        return "not ready", None
    if gpu.facts.get("peerMemory"):
        return "peer memory", None
    if lack := _lack(gpu.facts, efa.facts):
        return "unknown" if lack.if_strict is Severity.NOTE else "no", lack
    return "DMA-BUF" if _has_open_modules(gpu.facts) else "unknown", None


def _lack(gpu: _Facts, efa: _Facts) -> Problem | None:
    kernel = _version(gpu["kernel"])
    if gpu.get("modules") == "proprietary":
        lack, remedy = "NVIDIA's open kernel modules", "Set efa-stack:gpu.driver.kernelModuleType to open."
    elif () < kernel < _DMA_BUF_KERNEL:
        lack = f"Linux 5.12 or later, where the node runs {gpu['kernel']}"
        remedy = "Upgrade the node, or have EFA's driver built with efa-stack:efa.driver.peerMemory."
    elif () < _version(efa["driver"]) < _DMA_BUF_EFA:
        lack = f"EFA driver 1.16 or later, where the node runs {efa['driver']}"
        remedy = "Raise efa-stack:efa.driver.installerVersion."
    else:
        return None
    detail = f"GPUDirect over DMA-BUF needs {lack}, and efa_nv_peermem is not known to be loaded"
    if kernel < _GPL_ONLY_KERNEL:
        remedy += " On this kernel, AWS's own EFA driver may still reach the GPU: `efa-stack verify --nccl` tells."
    if_strict = Severity.NOTE if kernel < _GPL_ONLY_KERNEL else Severity.FATAL
    return Problem(GpuCause.GPU_DIRECT_UNAVAILABLE, Severity.NOTE, detail, remedy, if_strict=if_strict)


def _has_open_modules(gpu: _Facts) -> bool:
    return gpu.get("modules") == "open" or (
        gpu.get("modules") == "auto" and _version(gpu["driver"]) >= _OPEN_BY_DEFAULT
    )


def _version(value: object) -> tuple[int, ...]:
    """Return the first two numbers, or none for such as `host`."""
    match = re.match(r"(\d+)\.(\d+)", str(value))
    return (int(match[1]), int(match[2])) if match else ()
