"""The Pulumi program: stack config in, components declared, one output per component."""

import asyncio
import signal
from collections.abc import Mapping
from typing import Any, NoReturn

import pulumi

import efa_stack
from efa_stack import catalog, config
from efa_stack.core import errors
from efa_stack.core.settings import ComponentSettings
from efa_stack.engine import failures
from efa_stack.engine.cluster import Cluster
from efa_stack.engine.component import Component


async def main() -> None:
    signal.signal(signal.SIGINT, _interrupted)
    with failures.without_traceback():
        given = config.load(pulumi.runtime.get_config_env())
        cluster = Cluster(
            context=given.context,
            kubeconfig=given.kubeconfig,
            protect=given.stack.protect,
            cluster_id=given.stack.cluster_id,
        )
        # In a thread, so that the provider starts meanwhile.
        await asyncio.to_thread(_check_all, given.components, cluster)

    for key, settings in given.components.items():
        if settings.enabled:
            pulumi.export(key, _component(key)(key, settings, cluster=cluster).outputs)


def _check_all(components: Mapping[str, ComponentSettings], cluster: Cluster) -> None:
    """Run every component's checks before any of them declares an object."""
    needed = [_component(key).all_rights(settings, cluster) for key, settings in components.items()]
    cluster.admit(set().union(*needed))
    # A component whose key was deleted from the config is being switched off, which has guards of its own.
    live = {record.component for record in cluster.records if record.owner == cluster.owner(record.component)}
    dropped = {
        key: catalog.settings_model(key).model_validate({"enabled": False}) for key in sorted(live - components.keys())
    }
    faults: list[errors.Fault] = []
    for key, settings in {**components, **dropped}.items():
        with errors.collect(faults):
            _component(key).check(key, settings, cluster)
    errors.refuse(faults)


def _component(key: str) -> type[Component[Any]]:
    found: type[Component[Any]] = getattr(efa_stack, key.capitalize())
    return found


def _interrupted(*_: object) -> NoReturn:
    raise pulumi.RunError("Interrupted. What was declared stays; `pulumi up` goes on from here.")
