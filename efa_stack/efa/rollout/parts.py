"""The objects of each revision."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import kmm_apis, manifests, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.core.rollout import keeping
from efa_stack.efa import labels, plan, plugin
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot
from efa_stack.efa.target import FIRST, Target

MODULE, _DOCKERFILE = "module", "dockerfile"


def driver_key(key: str, driver_id: str) -> str:
    return key if driver_id == FIRST else f"{key}-{driver_id}"


def plugin_key(revision: str) -> str:
    return "plugin" if revision.endswith(f"-{FIRST}") else f"plugin-{revision}"


def of_a_wanted_driver(
    driver_id: str, driver: KernelDriver, snapshot: DriverSnapshot, movers: Sequence[Node]
) -> list[Declared]:
    """All drivers share the loader's account, which is not among these."""
    shared = {step.key for step in driver_plan.accounts(driver)}
    own = [step for step in driver_plan.declared(driver, snapshot, plan.SURVEY, movers) if step.key not in shared]
    keys = {step.key: driver_key(step.key, driver_id) for step in own}
    return [
        dataclasses.replace(step, key=keys[step.key], after=tuple(keys.get(key, key) for key in step.after))
        for step in own
    ]


def of_an_old_driver(driver_id: str, driver: KernelDriver, live: Json, dockerfile: Json | None) -> list[Declared]:
    """Its Dockerfile stays too, for a node that gets a new kernel before it has moved."""
    needs = []
    if dockerfile:
        manifest = manifests.config_map(driver.dockerfile_name, driver.namespace, dockerfile.get("data", {}))
        needs.append(keeping.as_it_is(driver_key(_DOCKERFILE, driver_id), manifest, dockerfile, keep=True))
    planned = old_module(driver, live)
    step = keeping.as_it_is(driver_key(MODULE, driver_id), planned, live, keep=planned["spec"] == live["spec"])
    after = (plan.SURVEY, *(need.key for need in [*driver_plan.accounts(driver), *needs]))
    return [*needs, dataclasses.replace(step, after=after)]


def old_module(driver: KernelDriver, live: Json) -> Json:
    """Of the settings, only the selection reaches a revision that they no longer want."""
    spec = live["spec"] | {"selector": dict(driver.node_selector)}
    return manifests.new(kmm_apis.MODULES, driver.module_name, driver.namespace, spec=spec)


def wanted_daemon_set(target: Target, live: Json | None) -> Json:
    """The revision's labels are no part of the template's hash, so a pod from before they were added is current."""
    return keeping.selecting(plugin.daemon_set(target, live), _selector(target), live)


def old_daemon_set(target: Target, live: Json) -> Json:
    manifest = manifests.new(objects.DAEMON_SETS, target.plugin_name, target.settings.namespace, spec=live["spec"])
    if placement.pod_spec(live).get("nodeSelector") == _selector(target):
        return manifest
    return keeping.selecting(manifest, _selector(target), live)


def of_an_old_plugin(revision: str, planned: Json, live: Json) -> Declared:
    return keeping.as_it_is(plugin_key(revision), planned, live, keep=planned["spec"] == live["spec"])


def _selector(target: Target) -> dict[str, str]:
    loaded = {target.driver.ready_label: ""} if target.driver.uses_kmm else {}
    return target.node_selector | loaded | labels.REVISIONS.for_plugin(target.revision)
