"""Settings and a snapshot in, the objects to declare out."""

from collections.abc import Iterator

from efa_stack.core import daemons, placement
from efa_stack.core.plan import Declared, Plan
from efa_stack.dpu import manifests
from efa_stack.dpu.settings import KEY, DevicePlugin, DpuSettings
from efa_stack.dpu.state import Snapshot


def plan(settings: DpuSettings, snapshot: Snapshot) -> Plan:
    """Only the current mode's objects are planned, so a change of mode removes the other's."""
    declared = daemons.declare("daemon", manifests.daemon(settings, snapshot))
    if settings.mode == "host":
        config = Declared("plugin-config", manifests.plugin_config(settings, snapshot))
        declared += daemons.declare("plugin", manifests.plugin(settings, snapshot), config)
    else:
        declared.append(Declared("attachment", manifests.attachment(settings)))
    return Plan(tuple(declared), tuple(_warnings(settings)))


def _warnings(settings: DpuSettings) -> Iterator[str]:
    if settings.mode == "dpu" and settings.device_plugin != DevicePlugin():
        yield f"{KEY}.devicePlugin has no effect in mode dpu, where the daemon advertises the devices."
    yield from placement.eviction_warnings(KEY, settings.tolerations, loss="its DPU daemon and its devices")
