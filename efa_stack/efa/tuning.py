"""Locked memory and huge pages for one MachineConfigPool."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import errors, pools, text
from efa_stack.core.objects import Json
from efa_stack.core.pools import Pool
from efa_stack.efa.settings import KEY, EfaSettings

# ContainerRuntimeConfig has no field for ulimits, and a pod cannot raise the limit that it inherits from CRI-O.
_MEMLOCK = {"/etc/crio/crio.conf.d/99-efa-memlock.conf": '[crio.runtime]\ndefault_ulimits = ["memlock=-1:-1"]\n'}
_SUMMARY = "/etc/efa-stack/tuning"


@dataclasses.dataclass(frozen=True)
class Machines:
    """What the cluster has of the Machine Config Operator."""

    pools: Sequence[Pool] | None = None
    """None where there is no such API."""
    hosted: bool = False
    live: Json | None = None
    """Our MachineConfig."""

    def rebooted_by(self, planned: Json | None) -> list[Pool]:
        return pools.rebooted_by(self.live, planned, self.pools or [])


def config_name(settings: EfaSettings) -> str:
    return f"99-{settings.name}-efa-tuning"


def machine_config(settings: EfaSettings, machines: Machines) -> Json | None:
    """Return None when no tuning is asked for, and refuse when the cluster cannot take it."""
    tuning, where = settings.tuning, f"{KEY}.tuning"
    if not (settings.enabled and tuning.wanted):
        return None
    if machines.hosted:
        remedy = (
            "Remove `tuning`. On the management cluster, list a MachineConfig's ConfigMap in the NodePool's "
            "spec.config and a Tuned's in spec.tuningConfig; on ROSA, use `rosa edit machinepool --tuning-configs`. "
            "docs/tuning.md has more."
        )
        raise errors.Refusal(errors.Fault(where, "a hosted control plane has no MachineConfigPools", remedy))
    if machines.pools is None:
        remedy = "Remove `tuning`, and set both in the nodes' machine image or launch template."
        raise errors.Refusal(errors.Fault(where, "needs OpenShift's Machine Config Operator", remedy))
    pool = next((pool for pool in machines.pools if pool.name == tuning.pool), None)
    if pool is None:
        remedy = f"The pools are {text.some((pool.name for pool in machines.pools), 20)}."
        raise errors.Refusal(errors.Fault(f"{where}.pool", f"there is no MachineConfigPool {tuning.pool}", remedy))
    # Without this file, the config from before an edit that only takes something out would pass for the new one.
    summary = f"lockedMemory={str(tuning.locked_memory).lower()}\nhugePages={tuning.huge_pages}\n"
    config = pools.machine_config(
        config_name(settings),
        pool,
        files={_SUMMARY: summary} | (_MEMLOCK if tuning.locked_memory else {}),
        kernel_arguments=["hugepagesz=2M", f"hugepages={tuning.huge_pages}"] if tuning.huge_pages else [],
    )
    if not pool.takes(config):
        remedy = f"Let its machineConfigSelector match {pools.ROLE}={pool.name}."
        raise errors.Refusal(errors.Fault(f"{where}.pool", f"pool {pool.name} would not pick up our config", remedy))
    return config
