"""Pulumi components that enable AWS EFA, NVIDIA GPUs, NUMA topology export, DPUs and FEC cards.

The names below load on first use, so a stack pays only for its own components and the command never loads Pulumi.
The nested settings classes here are EFA's. Those of another component are in `efa_stack.<component>.settings`.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from efa_stack.core.errors import Refusal as Refusal
    from efa_stack.core.settings import Toleration as Toleration
    from efa_stack.dpu.component import Dpu as Dpu
    from efa_stack.dpu.settings import DpuSettings as DpuSettings
    from efa_stack.efa.component import Efa as Efa
    from efa_stack.efa.settings import Alerts as Alerts
    from efa_stack.efa.settings import Cmake as Cmake
    from efa_stack.efa.settings import DevicePlugin as DevicePlugin
    from efa_stack.efa.settings import Driver as Driver
    from efa_stack.efa.settings import EfaSettings as EfaSettings
    from efa_stack.efa.settings import Override as Override
    from efa_stack.efa.settings import Pool as Pool
    from efa_stack.efa.settings import PoolDriver as PoolDriver
    from efa_stack.efa.settings import PoolPlugin as PoolPlugin
    from efa_stack.efa.settings import Prebuild as Prebuild
    from efa_stack.efa.settings import Proxy as Proxy
    from efa_stack.efa.settings import Rollout as Rollout
    from efa_stack.efa.settings import Signing as Signing
    from efa_stack.efa.settings import Tuning as Tuning
    from efa_stack.efa.settings import Wait as Wait
    from efa_stack.engine.cluster import Cluster as Cluster
    from efa_stack.fec.component import Fec as Fec
    from efa_stack.fec.settings import FecSettings as FecSettings
    from efa_stack.gpu.component import Gpu as Gpu
    from efa_stack.gpu.settings import GpuSettings as GpuSettings
    from efa_stack.numa.component import Numa as Numa
    from efa_stack.numa.settings import NumaSettings as NumaSettings
    from efa_stack.prerequisites.component import Prerequisites as Prerequisites
    from efa_stack.prerequisites.settings import PrerequisitesSettings as PrerequisitesSettings

_MODULES = {
    "Alerts": "efa.settings",
    "Cluster": "engine.cluster",
    "Cmake": "efa.settings",
    "DevicePlugin": "efa.settings",
    "Dpu": "dpu.component",
    "DpuSettings": "dpu.settings",
    "Driver": "efa.settings",
    "Efa": "efa.component",
    "EfaSettings": "efa.settings",
    "Fec": "fec.component",
    "FecSettings": "fec.settings",
    "Gpu": "gpu.component",
    "GpuSettings": "gpu.settings",
    "Numa": "numa.component",
    "NumaSettings": "numa.settings",
    "Override": "efa.settings",
    "Pool": "efa.settings",
    "PoolDriver": "efa.settings",
    "PoolPlugin": "efa.settings",
    "Prebuild": "efa.settings",
    "Prerequisites": "prerequisites.component",
    "PrerequisitesSettings": "prerequisites.settings",
    "Proxy": "efa.settings",
    "Refusal": "core.errors",
    "Rollout": "efa.settings",
    "Signing": "efa.settings",
    "Toleration": "core.settings",
    "Tuning": "efa.settings",
    "Wait": "efa.settings",
}
__all__ = [
    "Alerts",
    "Cluster",
    "Cmake",
    "DevicePlugin",
    "Dpu",
    "DpuSettings",
    "Driver",
    "Efa",
    "EfaSettings",
    "Fec",
    "FecSettings",
    "Gpu",
    "GpuSettings",
    "Numa",
    "NumaSettings",
    "Override",
    "Pool",
    "PoolDriver",
    "PoolPlugin",
    "Prebuild",
    "Prerequisites",
    "PrerequisitesSettings",
    "Proxy",
    "Refusal",
    "Rollout",
    "Signing",
    "Toleration",
    "Tuning",
    "Wait",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
