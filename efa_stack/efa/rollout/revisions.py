"""Which revisions the settings want, and what they are called."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import errors, frozen, manifests, nodes, objects, placement
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.standing import Aim
from efa_stack.efa import plugin, pools
from efa_stack.efa.driver import kmm, module, recipe
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.rollout.state import Live
from efa_stack.efa.settings import KEY, DevicePlugin, Driver, Rollout
from efa_stack.efa.target import DRIVER_ID_LENGTH, FIRST, HOST, Target

_PLUGIN_ID_LENGTH = 4


@frozen.dataclass
class Revisions:
    base: Target
    """The settings as they are written."""
    aim: Aim
    wanted: Mapping[str, Target]
    partial: bool = False
    """As in the `Look`."""

    @classmethod
    def of(cls, base: Target, live: Live, *, partial: bool = False) -> "Revisions":
        by_pool = pools.targets(base)
        recorded = live.catalog.wanted if partial and live.catalog else {}
        ids = {pool: recorded.get(pool) or _id(target, live) for pool, target in by_pool.items()}
        named = [dataclasses.replace(target, revision=ids[pool]) for pool, target in by_pool.items()]
        wanted: dict[str, Target] = {}
        for target in named:
            alike = [other for other in named if other.driver_id == target.driver_id]
            wanted.setdefault(target.revision, _with_shared_driver(target, alike))
        return cls(base, Aim(base.settings.pools, ids), wanted, partial)

    @property
    def allowance(self) -> int | str:
        return (self.base.settings.rollout or Rollout()).max_unavailable

    @functools.cached_property
    def wanted_drivers(self) -> dict[str, KernelDriver]:
        return {target.driver_id: target.driver for target in self.wanted.values()}

    def target(self, revision: str, live: Live) -> Target:
        """Return any revision. Of one that the settings no longer want, only the live objects tell."""
        daemon_set = live.daemon_sets.get(revision)
        if target := self.wanted.get(revision):
            return plugin.as_deployed(target, daemon_set) if self.partial and daemon_set else target
        driver_id = driver_of(revision)
        sibling = next((target for target in self.wanted.values() if target.driver_id == driver_id), None)
        driver = sibling.settings.driver if sibling else _driver_as_live(driver_id, live.modules.get(driver_id))
        target = pools.with_parts(sibling or self.base, driver, _plugin_as_live(self.base, daemon_set))
        return dataclasses.replace(target, revision=revision)

    def driver(self, driver_id: str, live: Live) -> KernelDriver:
        return self.wanted_drivers.get(driver_id) or self.target(without_plugin(driver_id), live).driver

    def faults(self) -> Iterator[errors.Fault]:
        """Yield the pools that would not get their own settings, as they share objects with an earlier one."""
        for pool, own in pools.targets(self.base).items():
            shared = self.wanted[self.aim.revisions[pool]]
            # An id is short, so two contents can have the same.
            if (_driver_content(own.driver), own.plugin_image) != (_driver_content(shared.driver), shared.plugin_image):
                what = f"pool {pool} differs from an earlier one, and both get the name {shared.revision}"
                yield errors.Fault(f"{KEY}.pools", what, "Give one of them another image or repository.")
            elif keys := [key for key, value in _unnamed(own).items() if value != _unnamed(shared)[key]]:
                what = (
                    f"pool {pool} shares its images with an earlier pool or the default, and so their objects, "
                    f"but has another {' and '.join(keys)}"
                )
                yield errors.Fault(f"{KEY}.pools", what, "Give both the same, or give one another image or repository.")


def _unnamed(target: Target) -> dict[str, object]:
    """Return the settings that reach a revision's objects, and are no part of its name."""
    driver = target.driver.settings
    of_the_driver = {
        "driver.mode": target.driver.mode,
        "driver.registrySecret": driver.registry_secret,
        "driver.proxy": driver.proxy,
        "driver.futureKernels": driver.future_kernels,
    }
    return {
        "devicePlugin.architectures": target.plugin_architectures,
        **(of_the_driver if target.driver.uses_kmm else {}),
    }


def without_plugin(driver_id: str) -> str:
    """Return the revision of a node whose driver has no DaemonSet left."""
    return f"{driver_id}-none"


def _id(target: Target, live: Live) -> str:
    driver_id = _driver_id(target, live)
    if live.first and driver_of(live.first) == driver_id and _is_plugin_of(live.daemon_sets[live.first], target):
        return live.first
    return f"{driver_id}-{objects.digest([target.flavor.name, target.plugin_image], _PLUGIN_ID_LENGTH)}"


def _driver_id(target: Target, live: Live) -> str:
    if not target.driver.uses_kmm:
        return HOST
    if FIRST in live.modules and _is_module_of(live.modules[FIRST], target.driver):
        return FIRST
    return objects.digest(_driver_content(target.driver), min(DRIVER_ID_LENGTH, max(target.room_for_driver_id, 1)))


def _driver_content(driver: KernelDriver) -> object:
    """What a node loads. It names a revision, so nothing may be added for a config that exists today."""
    if not driver.uses_kmm:
        return HOST
    overrides = {override.series: driver.image(override.series).template for override in driver.settings.overrides}
    return [driver.image().template, sorted(overrides.items()), driver.settings.peer_memory]


def _is_module_of(live: Json, driver: KernelDriver) -> bool:
    present = {mapping.get("regexp"): mapping.get("containerImage") for mapping in kmm.mappings(live["spec"])}
    planned = {mapping["regexp"]: mapping["containerImage"] for mapping in module.mappings(driver, live, ())}
    return (
        _has_peer_memory(live) == driver.settings.peer_memory
        and set(present.values()) == set(planned.values())
        and all(present[regexp] == planned[regexp] for regexp in present.keys() & planned.keys())
    )


def _has_peer_memory(live: Json | None) -> bool:
    loaded = dig(live, "spec", "moduleLoader", "container", "modprobe", "moduleName")
    return bool(loaded == recipe.modprobe(peer_memory=True)["moduleName"])


def _is_plugin_of(live: Json, target: Target) -> bool:
    """The hash still tells what we wrote where a person or a webhook has changed the image."""
    if manifests.template_hash(live) == manifests.template_hash(plugin.daemon_set(target, live)):
        return True
    deployed = plugin.as_deployed(target, live)
    return (deployed.flavor, deployed.plugin_image) == (target.flavor, target.plugin_image)


def _with_shared_driver(target: Target, alike: Sequence[Target]) -> Target:
    """Pools that load the same images have one Module. It is the first one's, with all retries and prebuilds."""
    drivers = [other.settings.driver for other in alike]
    prebuild = {entry.kernel: entry for driver in reversed(drivers) for entry in driver.prebuild}
    shared = {
        "installer_version": alike[0].driver.settings.installer_version,
        "build_attempt": max(driver.build_attempt for driver in drivers),
        "prebuild": (*drivers[0].prebuild, *(entry for entry in prebuild.values() if entry not in drivers[0].prebuild)),
    }
    settings = target.settings.model_copy(update={"driver": drivers[0].model_copy(update=shared)})
    return dataclasses.replace(target, settings=settings, key=alike[0].key)


def _driver_as_live(driver_id: str, live: Json | None) -> Driver:
    if driver_id == HOST:
        return Driver(mode="host")
    builds = any("build" in mapping for mapping in kmm.mappings(dig(live, "spec")))
    return Driver(mode="build" if builds else "prebuilt", peer_memory=_has_peer_memory(live))


def _plugin_as_live(base: Target, live: Json | None) -> DevicePlugin:
    if live is None:
        return base.settings.device_plugin
    required = [entry for term in placement.node_terms(live) for entry in term.get("matchExpressions", [])]
    architectures = next((tuple(entry["values"]) for entry in required if entry["key"] == nodes.ARCHITECTURE), None)
    deployed = plugin.as_deployed(base, live).settings.device_plugin
    return deployed.model_copy(update={"architectures": architectures})
