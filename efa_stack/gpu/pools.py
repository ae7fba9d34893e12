"""What a pool makes of the settings."""

import dataclasses

from efa_stack.core.rollout.settings import NO_POOL
from efa_stack.gpu.settings import KEY, Pool
from efa_stack.gpu.target import Target


def targets(base: Target) -> dict[str, Target]:
    """Return the target of the nodes in no pool, and then that of each pool by its name."""
    return {NO_POOL: base} | {pool.name: _in_pool(base, pool) for pool in base.settings.pools}


def key(base: Target, name: str) -> str:
    """Return where the config has a pool's settings."""
    names = [pool.name for pool in base.settings.pools]
    return f"{KEY}.pools[{names.index(name)}]" if name else KEY


def _in_pool(base: Target, pool: Pool) -> Target:
    settings, mode = base.settings, pool.driver.mode or base.mode
    own: dict[str, object] = {}
    if mode != base.mode:
        own["targets"] = ()
    # Precompiled images are tagged by branch, and the others by version.
    if (mode == "precompiled") != (base.mode == "precompiled"):
        own["version"] = None
    own |= {name: value for name, value in pool.driver if value is not None}
    driver = settings.driver.model_copy(update=own)
    if mode == "host":
        driver = type(driver)(mode="host", allow_reload=driver.allow_reload)
    toolkit = {name: value for name, value in pool.container_toolkit if value is not None}
    parts = {
        "driver": driver,
        "container_toolkit": settings.container_toolkit.model_copy(
            update=toolkit if mode == "host" else toolkit | {"enabled": True}
        ),
        "gdrcopy": pool.gdrcopy or settings.gdrcopy,
    }
    return dataclasses.replace(base, settings=settings.model_copy(update=parts))
