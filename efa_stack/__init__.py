"""Pulumi components that enable AWS EFA, NVIDIA GPUs, NUMA export, DPUs and FEC cards.

The names below load on first use, so a stack pays only for its own components and the command never loads Pulumi.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from efa_stack.core.errors import Refusal as Refusal
    from efa_stack.dpu.component import Dpu as Dpu
    from efa_stack.dpu.settings import DpuSettings as DpuSettings
    from efa_stack.efa.component import Efa as Efa
    from efa_stack.efa.settings import EfaSettings as EfaSettings
    from efa_stack.engine.cluster import Cluster as Cluster
    from efa_stack.fec.component import Fec as Fec
    from efa_stack.fec.settings import FecSettings as FecSettings
    from efa_stack.gpu.component import Gpu as Gpu
    from efa_stack.gpu.settings import GpuSettings as GpuSettings
    from efa_stack.numa.component import Numa as Numa
    from efa_stack.numa.settings import NumaSettings as NumaSettings

__all__ = [
    "Cluster",
    "Dpu",
    "DpuSettings",
    "Efa",
    "EfaSettings",
    "Fec",
    "FecSettings",
    "Gpu",
    "GpuSettings",
    "Numa",
    "NumaSettings",
    "Refusal",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    key = name.removesuffix("Settings").lower()
    module = (
        "engine.cluster" if name == "Cluster" else f"{key}.{'settings' if name.endswith('Settings') else 'component'}"
    )
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
