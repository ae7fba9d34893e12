"""OpenShift's MachineConfigPools: which of them a change reboots, and when they have finished."""

import base64
import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated

import pydantic

from efa_stack.core import approval, errors, fields, frozen, manifests, nodes, objects, rights, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity

_API_VERSION = "machineconfiguration.openshift.io/v1"
POOLS = Api(_API_VERSION, "MachineConfigPool", "machineconfigpools", namespaced=False)
MACHINE_CONFIGS = Api(_API_VERSION, "MachineConfig", "machineconfigs", namespaced=False)
ROLE = "machineconfiguration.openshift.io/role"
MASTER, WORKER = "master", "worker"


def _split(value: object) -> object:
    # One `pulumi config set` cannot write a list, nor add to a name that was given alone.
    return value.split(",") if isinstance(value, str) else value


PoolNames = Annotated[fields.ObjectNames, pydantic.BeforeValidator(_split)]


@frozen.dataclass
class MachinePool:
    name: str
    labels: Mapping[str, str] = dataclasses.field(default_factory=dict)
    node_selector: Json | None = None
    config_selector: Json | None = None
    paused: bool = False
    machines: int = 0
    updated_machines: int = 0
    settled: bool = True
    """Its status describes its current spec, and every node runs that."""
    rendered: str = ""
    """The rendered config that its nodes run."""
    sources: frozenset[str] = frozenset()
    """The MachineConfigs in that rendered config."""
    degraded: str = ""
    """Why it is degraded, if it is."""
    newest_rendered: str = ""
    """The rendered config that its nodes run or are moving to."""
    uid: str = ""
    generation: int = 0
    """Each new rendered config is written to its spec, and so raises this."""

    @classmethod
    def parse(cls, raw: Json) -> "MachinePool":
        spec, status = raw["spec"], dig(raw, "status", default={})
        conditions = {condition["type"]: condition for condition in dig(status, "conditions", default=[])}
        faults = [
            conditions[kind] for kind in ("RenderDegraded", "NodeDegraded", "Degraded") if objects.is_true(raw, kind)
        ]
        rendered = dig(status, "configuration", "name", default="")
        newest = dig(spec, "configuration", "name", default=rendered)
        machines = status.get("machineCount", 0)
        # Just after a change, the counts and `Updated` are still those of the config before.
        is_stale = newest != rendered and objects.is_true(raw, "Updated")
        updated = 0 if is_stale else status.get("updatedMachineCount", 0)
        return cls(
            name=raw["metadata"]["name"],
            labels=dig(raw, "metadata", "labels", default={}),
            node_selector=spec.get("nodeSelector"),
            config_selector=spec.get("machineConfigSelector"),
            paused=spec.get("paused", False),
            machines=machines,
            updated_machines=updated,
            settled=machines == updated and newest == rendered and dig(conditions, "Updated", "status") != "False",
            rendered=rendered,
            sources=frozenset(source["name"] for source in dig(status, "configuration", "source", default=[])),
            degraded=(faults[0].get("message") or faults[0]["type"]) if faults else "",
            newest_rendered=newest,
            uid=raw["metadata"].get("uid", ""),
            generation=raw["metadata"].get("generation", 0),
        )

    @property
    def config_labels(self) -> dict[str, str]:
        """Return the labels that put a MachineConfig into this pool."""
        return dict(dig(self.config_selector, "matchLabels") or {ROLE: self.name})

    def takes(self, config: Json) -> bool:
        return nodes.selects(self.config_selector, dig(config, "metadata", "labels", default={}))


@frozen.dataclass
class PoolProgress:
    """A pool, and whether its nodes run the present content of one MachineConfig."""

    pool: MachinePool
    has_config: bool


def pool_of(node: nodes.Node, pools: Iterable[MachinePool]) -> MachinePool | None:
    """Return the one pool that configures a node. Its other roles beat `worker`, and `master` beats them all."""
    selecting = [pool for pool in pools if nodes.selects(pool.node_selector, node.labels)]
    return min(selecting, key=lambda pool: (pool.name != MASTER, pool.name == WORKER), default=None)


def rights_for_configs() -> list[rights.Right]:
    return [*rights.to(POOLS, "list"), *rights.to_declare(MACHINE_CONFIGS)]


def machine_config(
    name: str,
    pool: MachinePool,
    *,
    files: Mapping[str, str],
    units: Sequence[Json] = (),
    kernel_arguments: Sequence[str] = (),
) -> Json:
    """Return a MachineConfig for the pool. `files` maps paths on the node to their text."""
    stored = [
        {
            "path": path,
            "mode": 0o644,
            "overwrite": True,
            "contents": {
                "source": f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content.encode()).decode()}"
            },
        }
        for path, content in files.items()
    ]
    config = {
        "ignition": {"version": "3.2.0"},
        "storage": objects.compact({"files": stored}),
        "systemd": objects.compact({"units": list(units)}),
    }
    spec = objects.compact({"config": objects.compact(config), "kernelArguments": list(kernel_arguments)})
    manifest = manifests.new(MACHINE_CONFIGS, name, spec=spec)
    manifest["metadata"]["labels"] = pool.config_labels
    return manifest


def _content(config: Json | None) -> tuple[list[Json], list[Json], list[str]]:
    spec = dig(config, "spec")
    files = dig(spec, "config", "storage", "files", default=[])
    return files, dig(spec, "config", "systemd", "units", default=[]), dig(spec, "kernelArguments", default=[])


def files_of(config: Json | None) -> dict[str, str]:
    """Return each file's source by its path."""
    return {file["path"]: dig(file, "contents", "source") for file in _content(config)[0]}


def is_rendered_into(config: Json, rendered: Json | None) -> bool:
    """Tell whether a rendered config holds the present content. A pool's list of sources names an edited one too.

    A rendered config merges many, so it cannot show that something was taken out. Every edit must change a file.
    """
    files, units, arguments = _content(config)
    _, rendered_units, rendered_arguments = _content(rendered)
    sources = files_of(rendered)
    contents = {unit["name"]: unit.get("contents") for unit in rendered_units}
    return (
        all(sources.get(file["path"]) == file["contents"]["source"] for file in files)
        and all(contents.get(unit["name"]) == unit.get("contents") for unit in units)
        and set(arguments) <= set(rendered_arguments)
    )


def rebooted_by(live: Json | None, planned: Json | None, pools: Iterable[MachinePool]) -> list[MachinePool]:
    """Return the pools whose nodes reboot. A custom pool takes the worker pool's configs too, so it can be several."""

    def content_in(pool: MachinePool, config: Json | None) -> object:
        return _content(config if config and pool.takes(config) else None)

    return [pool for pool in pools if pool.machines and content_in(pool, live) != content_in(pool, planned)]


def guard_reboots(
    rebooted: Iterable[MachinePool], allowed: Collection[str], key: str, *, switching_off: bool = False
) -> None:
    """Refuse unless the setting `key` names each pool."""
    by_name = {pool.name: pool for pool in rebooted}
    commands = approval.commands(key, ",".join(by_name), switching_off=switching_off)
    errors.refuse(
        errors.Fault(
            f"MachineConfigPool {name}",
            f"this change drains and reboots its {text.count(pool.machines, 'node')}{_when(pool)}",
            f"When its jobs can be stopped, run {commands}.",
        )
        for name, pool in by_name.items()
        if name not in allowed
    )


def reboots(
    rebooted: Iterable[MachinePool], jobs_by_pool: Mapping[str, Sequence[Pod]], planned: object
) -> list[Disturbance]:
    """Return each pool's reboot for the MachineConfigs `planned`. A pool's name in the config outlasts one change."""
    return [
        Disturbance(
            f"drains and reboots the {text.count(pool.machines, 'node')} of pool {pool.name}{_when(pool)}",
            nodes=(),
            identity=[pool.uid, pool.generation, planned],
            manner="",
            other_jobs=jobs_by_pool.get(pool.name, ()),
        )
        for pool in rebooted
    ]


def _when(pool: MachinePool) -> str:
    return " once it is unpaused" if pool.paused else ""


def problem(rollout: PoolProgress) -> Problem | None:
    """Return why the pool's nodes do not all run our MachineConfig."""
    pool = rollout.pool
    if rollout.has_config and (pool.settled or pool.paused):
        return None
    if pool.paused:
        detail = f"pool {pool.name} is paused, so its nodes lack our MachineConfig and are not waited for"
        remedy = f"Unpause it when its nodes may reboot: `oc edit machineconfigpool {pool.name}`."
        return Problem(Shared.POOL_PAUSED, Severity.NOTE, detail, remedy)
    remedy = f"See `oc describe machineconfigpool {pool.name}`. A pod that cannot be evicted holds a node's drain."
    if pool.degraded:
        return Problem(
            Shared.POOL_DEGRADED, Severity.STUCK, f"pool {pool.name} is degraded: {text.clip(pool.degraded)}", remedy
        )
    updated = 0 if pool.settled else pool.updated_machines
    detail = f"pool {pool.name} has updated {updated} of {text.count(pool.machines, 'node')}"
    return Problem(Shared.POOL_UPDATING, Severity.WAITING, detail, remedy)
