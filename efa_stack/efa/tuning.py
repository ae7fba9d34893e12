"""Locked memory and huge pages for one MachineConfigPool."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import editions, errors, frozen, pools, text, ulimits
from efa_stack.core.objects import Json
from efa_stack.core.pools import MachinePool
from efa_stack.efa.settings import KEY, EfaSettings

# ContainerRuntimeConfig has no field for ulimits, and a pod cannot raise the limit that it inherits from CRI-O.
_DROP_IN = f"{ulimits.DROP_INS}99-efa-memlock.conf"
_MEMLOCK = "memlock=-1:-1"
_SUMMARY = "/etc/efa-stack/tuning"


@frozen.dataclass
class Machines:
    """What the cluster has of the Machine Config Operator."""

    pools: Sequence[MachinePool] | None = None
    """None where there is no such API."""
    hosted: bool = False
    live: Json | None = None
    """Our MachineConfig."""
    rendered: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """By name, the rendered config of each of `pools_with_limits`."""

    def rebooted_by(self, planned: Json | None) -> list[MachinePool]:
        return pools.rebooted_by(self.live, planned, self.pools or [])


def config_name(settings: EfaSettings) -> str:
    return f"99-{settings.name}-efa-tuning"


def pools_with_limits(settings: EfaSettings, live_pools: Sequence[MachinePool]) -> list[MachinePool]:
    """Return the pools whose containers get our limits: the named one, and those that take its configs too."""
    named = [pool for pool in live_pools if pool.name == settings.tuning.pool]
    if not (named and settings.tuning.locked_memory):
        return []
    return [pool for pool in live_pools if pool.takes({"metadata": {"labels": named[0].config_labels}})]


def machine_config(settings: EfaSettings, machines: Machines, edition: int) -> Json | None:
    """Return None when no tuning is asked for, and refuse when the cluster cannot take it."""
    tuning, where = settings.tuning, f"{KEY}.tuning"
    if not (settings.enabled and tuning.wanted):
        return None
    if machines.hosted:
        remedy = (
            "Remove `tuning`. On the management cluster, list a MachineConfig's ConfigMap in the NodePool's "
            "spec.config and a Tuned's in spec.tuningConfig; on ROSA, use `rosa edit machinepool --tuning-configs`. "
            "`efa-stack manual tuning` has more."
        )
        raise errors.Refusal(errors.Fault(where, "a hosted control plane has no MachineConfigPools", remedy))
    if machines.pools is None:
        remedy = "Remove `tuning`, and set both in the nodes' machine image or launch template."
        raise errors.Refusal(errors.Fault(where, "needs OpenShift's Machine Config Operator", remedy))
    pool = next((pool for pool in machines.pools if pool.name == tuning.pool), None)
    if pool is None:
        remedy = f"The pools are {text.some((pool.name for pool in machines.pools), 20)}."
        raise errors.Refusal(errors.Fault(f"{where}.pool", f"there is no MachineConfigPool {tuning.pool}", remedy))
    if not pool.takes({"metadata": {"labels": pool.config_labels}}):
        remedy = f"Let its machineConfigSelector match {pools.ROLE}={pool.name}."
        raise errors.Refusal(errors.Fault(f"{where}.pool", f"pool {pool.name} would not pick up our config", remedy))
    # Without this file, the config from before an edit that only takes something out would pass for the new one.
    summary = f"lockedMemory={str(tuning.locked_memory).lower()}\nhugePages={tuning.huge_pages}\n"
    files = {_SUMMARY: summary}
    if tuning.locked_memory:
        kept = [] if edition == editions.FIRST else _limits_to_keep(machines, pool.name)
        files[_DROP_IN] = ulimits.drop_in([*kept, _MEMLOCK])
    return pools.machine_config(
        config_name(settings),
        pool,
        files=files,
        kernel_arguments=["hugepagesz=2M", f"hugepages={tuning.huge_pages}"] if tuning.huge_pages else [],
    )


def lacks(settings: EfaSettings, machines: Machines, edition: int) -> list[str]:
    pool = str(settings.tuning.pool)
    if edition > editions.FIRST or not (dropped := _known_limits(machines, pool)):
        return []
    return [f"tuning.lockedMemory keeps the pool's {', '.join(dropped)}, which it now drops. That reboots pool {pool}."]


def warnings(settings: EfaSettings, machines: Machines) -> Iterator[str]:
    """One file serves every pool that takes it, and only the last file with limits counts."""
    where, kept = f"{KEY}.tuning.lockedMemory", _known_limits(machines, str(settings.tuning.pool))
    for name, rendered in machines.rendered.items():
        later = {path: limits for path, limits in _readable(rendered).items() if path > _DROP_IN}
        if later and not any(limit.startswith("memlock=-1") for limit in later[max(later)]):
            yield f"{where} has no effect in pool {name}, where {max(later)} replaces it. Add {_MEMLOCK} to that file."
        elif lost := [limit for limit in _known_limits(machines, name) if limit not in kept]:
            yield f"{where} also reaches pool {name}, and drops its {', '.join(lost)}. Tune that pool in its place."


def inherits_other_limits(machines: Machines, planned: Json | None) -> bool:
    """Tell whether the settings give the live MachineConfig but for the limits that it keeps."""
    files = [pools.files_of(config) for config in (machines.live, planned)]
    return all(files) and files[0].get(_SUMMARY) == files[1].get(_SUMMARY) and files[0] != files[1]


def _limits_to_keep(machines: Machines, pool: str) -> list[str]:
    if pool not in machines.rendered:
        what = "has no rendered config yet, so the limits that its containers must keep are unknown"
        remedy = f"Run again when `oc get machineconfigpool {pool}` shows one."
        raise errors.Refusal(errors.Fault(f"MachineConfigPool {pool}", what, remedy))
    return _replaced(ulimits.by_file(machines.rendered[pool]))


def _known_limits(machines: Machines, pool: str) -> list[str]:
    return _replaced(_readable(machines.rendered[pool])) if pool in machines.rendered else []


def _readable(rendered: Json) -> dict[str, list[str]]:
    """A file that cannot be read stops no run that does not need it."""
    try:
        return ulimits.by_file(rendered)
    except errors.Refusal:
        return {}


def _replaced(by_file: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the list that our file takes the place of, less its limit on locked memory."""
    earlier = [path for path in by_file if path < _DROP_IN]
    return [limit for limit in by_file[max(earlier)] if not limit.startswith("memlock=")] if earlier else []
