"""Which revisions the settings want, and what they are called.

A revision is a driver with its toolkit. The plugin is no part of it, since a job keeps its GPUs when that restarts.
"""

import dataclasses
from collections.abc import Callable, Mapping

from efa_stack.core import editions, frozen, manifests, nfd, objects, placement
from efa_stack.core.objects import Json
from efa_stack.core.rollout.settings import NO_POOL, Rollout
from efa_stack.core.rollout.standing import Aim
from efa_stack.gpu import driver, labels, pods, pools, variants
from efa_stack.gpu import manifests as gpu_manifests
from efa_stack.gpu.rollout import names
from efa_stack.gpu.rollout.state import Live
from efa_stack.gpu.settings import Gdrcopy, ModuleParameters
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target

_ID_LENGTH = 8


@frozen.dataclass
class Scanned(Target):
    """A target whose nodes are scanned by a rule that all revisions share."""

    shared_rule: nfd.Rule | None = None

    @classmethod
    def by(cls, rule: nfd.Rule | None, target: Target) -> "Scanned":
        return cls(target.settings, target.open_shift, target.edition, rule or target.rule)

    @property
    def rule(self) -> nfd.Rule:
        assert self.shared_rule
        return self.shared_rule


@frozen.dataclass
class Revisions:
    base: Target
    """The settings as they are written."""
    aim: Aim
    wanted: Mapping[str, Target]

    @classmethod
    def planned(cls, base: Target, live: Live, snapshot: Snapshot) -> "Revisions":
        first = _id_of_the_first(base, live, snapshot)
        return cls._named(base, lambda _, target: names.FIRST if _id(target) == first else _id(target))

    @classmethod
    def recorded(cls, base: Target, live: Live) -> "Revisions":
        """A diagnosis may lack the secret settings, and reads too little to tell the first revision by its pods."""
        wanted = live.catalog.wanted if live.catalog else {}
        if not live.catalog and names.FIRST in live.daemon_sets and _id(base) not in live.daemon_sets:
            wanted = {NO_POOL: names.FIRST}
        return cls._named(base, lambda pool, target: wanted.get(pool) or _id(target))

    @classmethod
    def _named(cls, base: Target, name: Callable[[str, Target], str]) -> "Revisions":
        by_pool = pools.targets(base)
        ids = {pool: name(pool, target) for pool, target in by_pool.items()}
        wanted: dict[str, Target] = {}
        for pool, target in by_pool.items():
            wanted[ids[pool]] = _with_systems_of(target, wanted.get(ids[pool], target))
        return cls(base, Aim(base.settings.pools, ids), wanted)

    @property
    def allowance(self) -> int | str:
        return (self.base.settings.rollout or Rollout()).max_unavailable

    def as_live(self, revision: str, live: Live) -> Target:
        """Return any revision, as far as it tells which pods a node needs. Of an old one, only its objects tell."""
        if not (own := live.daemon_sets.get(revision)):
            return self.wanted.get(revision, self.base)
        settings, mode = self.base.settings, next(filter(None, map(names.mode_of, own.values())), self.base.mode)
        has_toolkit = _has_toolkit(own, mode)
        options = self.wanted[revision].settings.driver.module_parameters if revision in self.wanted else None
        chosen = {"mode": mode, "module_parameters": options or ModuleParameters()}
        parts = {
            "driver": settings.driver.model_copy(update=chosen),
            "container_toolkit": settings.container_toolkit.model_copy(update={"enabled": has_toolkit}),
            "gdrcopy": Gdrcopy() if any(map(_has_gdrcopy, own.values())) else None,
        }
        edition = editions.THIRD if _is_third(own) else min(self.base.edition, editions.THIRD - 1)
        return Target(settings.model_copy(update=parts), self.base.open_shift, edition)


def describe(target: Target) -> str:
    if DRIVER not in target.sources:
        return "the node's own driver"
    chosen = target.settings.driver
    return f"driver {target.sources[DRIVER].version} in mode {target.mode}, with {chosen.kernel_module_type} modules"


def _id(target: Target) -> str:
    """Keys at their defaults are left out, so that a release which adds one renames no revision."""
    settings, content = target.settings, list[object]([target.is_third, target.mode])
    if DRIVER in target.sources:
        chosen = settings.driver.model_dump(mode="json", exclude_defaults=True, exclude={"mode", "version", "targets"})
        gdrcopy = target.gdrcopy.model_dump(exclude_defaults=True) if target.gdrcopy else None
        content += [target.sources[DRIVER].version, chosen, gdrcopy]
    elif target.gdrcopy:
        content.append("gdrcopy")
    if TOOLKIT in target.parts:
        content.append(settings.container_toolkit.model_dump(exclude_defaults=True))
    return objects.digest(content, _ID_LENGTH)


def _with_systems_of(other: Target, target: Target) -> Target:
    """Pools with the same content share their DaemonSets, which serve the systems that any of them lists."""
    chosen = target.settings.driver
    listed = (*chosen.targets, *(system for system in other.settings.driver.targets if system not in chosen.targets))
    settings = target.settings.model_copy(update={"driver": chosen.model_copy(update={"targets": listed})})
    return dataclasses.replace(target, settings=settings)


def _id_of_the_first(base: Target, live: Live, snapshot: Snapshot) -> str | None:
    """Return the id of the settings that keep the objects from before there were revisions.

    Those objects can fit several pools, as when no node has needed a driver yet, and only one content can have them.
    """
    first, by_pool = live.daemon_sets.get(names.FIRST, {}), pools.targets(base)
    recorded = live.catalog.wanted if live.catalog else {}
    candidates = [*(target for pool, target in by_pool.items() if recorded.get(pool) == names.FIRST), base]
    has_a_driver = DRIVER in map(pods.part_of, first.values())
    candidates += [target for target in by_pool.values() if has_a_driver or DRIVER not in target.parts]
    # Settings that have objects of their own stay with those.
    fitting = (_id(target) for target in candidates if _is_first(target, first, snapshot))
    return next((revision for revision in fitting if revision not in live.daemon_sets), None)


def _is_first(target: Target, first: Mapping[str, Json], snapshot: Snapshot) -> bool:
    """Tell whether the settings give the driver and the toolkit that the stack had before it had revisions."""
    if not first or {names.mode_of(live) for live in first.values()} != {target.mode}:
        return False
    if _is_third(first) != target.is_third or _has_toolkit(first, target.mode) != (TOOLKIT in target.parts):
        return False
    if DRIVER not in target.parts and any(map(_has_gdrcopy, first.values())) != bool(target.gdrcopy):
        return False
    snapshot = dataclasses.replace(snapshot, daemon_sets=first)
    planned = [gpu_manifests.toolkit(target, snapshot)] if TOOLKIT.name in first else []
    # Without the nodes, these are the variants that the DaemonSets have served, whatever the nodes run now.
    known = {*variants.wanted(target, (), first.values()), *variants.wanted(target, snapshot.candidates, ())}
    drivers = [driver.daemon_set(target, snapshot, variant, []) for variant in known if variant.name in first]
    if not drivers and DRIVER in map(pods.part_of, first.values()):
        return False
    return all(_config(wanted) == _config(first[wanted["metadata"]["name"]]) for wanted in [*planned, *drivers])


def _config(daemon_set: Json) -> str | None:
    return manifests.pod_annotation(daemon_set, manifests.CONFIG_HASH)


def _has_toolkit(own: Mapping[str, Json], mode: str) -> bool:
    """Its DaemonSet may have been deleted by hand."""
    return mode != "host" or TOOLKIT.name in own or "runtimeClassName" in placement.pod_spec(own.get(PLUGIN.name))


def _is_third(own: Mapping[str, Json]) -> bool:
    return not any(
        labels.deploy(part.key) in placement.pod_spec(own.get(part.name)).get("nodeSelector", {})
        for part in (TOOLKIT, PLUGIN)
    )


def _has_gdrcopy(daemon_set: Json) -> bool:
    containers = placement.pod_spec(daemon_set)["containers"]
    if pods.part_of(daemon_set) is PLUGIN:
        return any(variable["name"] == "GDRCOPY_ENABLED" for variable in containers[0].get("env", []))
    return any(container["name"] == driver.GDRCOPY for container in containers)
