"""Settings and a snapshot in, the objects to declare out."""

from efa_stack.core import daemons
from efa_stack.core.plan import Declared, Plan
from efa_stack.dpu import manifests
from efa_stack.dpu.settings import KEY, DevicePlugin, DpuSettings
from efa_stack.dpu.state import Snapshot


def plan(settings: DpuSettings, snapshot: Snapshot) -> Plan:
    """Only the current mode's objects are planned, so a change of mode removes the other's."""
    declared = daemons.declare("daemon", manifests.daemon(settings, snapshot))
    if settings.mode == "host":
        config = Declared("plugin-config", manifests.plugin_config(settings))
        return Plan((*declared, *daemons.declare("plugin", manifests.plugin(settings, snapshot), config)))
    ignored = f"{KEY}.devicePlugin has no effect in mode dpu, where the daemon advertises the devices."
    return Plan(
        (*declared, Declared("attachment", manifests.attachment(settings))),
        () if settings.device_plugin == DevicePlugin() else (ignored,),
    )
