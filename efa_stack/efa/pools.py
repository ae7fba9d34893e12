"""What a pool makes of the settings."""

import dataclasses
from collections.abc import Callable

from efa_stack.core.nodes import Node
from efa_stack.core.rollout import settings as node_pools
from efa_stack.core.rollout.settings import NO_POOL
from efa_stack.efa.settings import KEY, DevicePlugin, Driver, Pool
from efa_stack.efa.target import Target


def targets(base: Target) -> dict[str, Target]:
    """Return the target of the nodes in no pool, and then that of each pool by its name."""
    pools = base.settings.pools
    return {NO_POOL: base} | {pool.name: _in_pool(base, pool, index) for index, pool in enumerate(pools)}


def by_node(base: Target) -> Callable[[Node], Target]:
    by_pool = targets(base)

    def target_of(node: Node) -> Target:
        pool = node_pools.pool_of(node, base.settings.pools)
        return by_pool[pool.name if pool else NO_POOL]

    return target_of


def with_parts(base: Target, driver: Driver, device_plugin: DevicePlugin) -> Target:
    """The keys that have an `EfaDriver`'s names go, as they would fill in what the new parts leave open."""
    parts = {"driver": driver, "device_plugin": device_plugin}
    twins = {"aws_efa_installer_ver": None, "efa_device_plugin_image": None}
    return dataclasses.replace(base, settings=base.settings.model_copy(update=parts | twins))


def _in_pool(base: Target, pool: Pool, index: int) -> Target:
    target = with_parts(base, _driver(base, pool), _plugin(base, pool))
    has_own_driver = any(value is not None for _, value in pool.driver)
    return dataclasses.replace(target, key=f"{KEY}.pools[{index}]" if has_own_driver else KEY)


def _driver(base: Target, pool: Pool) -> Driver:
    inherited = base.driver.settings
    own = {name: value for name, value in pool.driver if value is not None}
    if pool.driver.installer_version not in (None, base.driver.image().installer_version):
        own = {"installer_url": None, "installer_sha256": None} | own
    attempt = inherited.build_attempt + (pool.driver.build_attempt or 0)
    return inherited.model_copy(update=own | {"build_attempt": attempt})


def _plugin(base: Target, pool: Pool) -> DevicePlugin:
    own, inherited = pool.device_plugin, base.settings.device_plugin
    flavor = own.flavor or base.flavor.name
    image = own.image or (base.plugin_image if flavor == base.flavor.name else None)
    architectures = own.architectures or (inherited.architectures if image == base.plugin_image else None)
    return inherited.model_copy(update={"flavor": flavor, "image": image, "architectures": architectures})
