"""Settings and a snapshot in, the objects to declare out."""

from collections.abc import Iterator, Sequence

from efa_stack.core import manifests as shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.efa import labels, neighbours, plugin, pools, tuning
from efa_stack.efa.dra import guards as dra_guards
from efa_stack.efa.dra import manifests as dra
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import Snapshot
from efa_stack.efa.target import AWS, DRA, Target

RULE = "rule"
SURVEY = "survey"
"""The gate after the rule, which finds the EFA nodes' kernel series."""
TUNING = "tuning"


def plan(
    target: Target, snapshot: Snapshot, machine_config: Json | None = None, daemon_set: Json | None = None
) -> Plan:
    """Which objects exist follows from the settings and the cluster's APIs, never from the nodes that are up.

    `daemon_set` is the plugin, if its allowance has been fitted to the nodes.
    """
    declared = groundwork([target], snapshot)
    if target.driver.uses_kmm:
        declared += driver_plan.declared(target.driver, snapshot.driver, SURVEY)
    before_plugin = (SURVEY, *(step.key for step in declared))
    daemon_set = daemon_set or plugin.daemon_set(target, snapshot.daemon_set)
    # Pods that the stack has not made outlive it.
    declared.append(Declared("plugin", daemon_set, after=before_plugin, retain=plugin.is_handed_over(daemon_set)))
    if machine_config:
        declared.append(Declared(TUNING, machine_config, after=(SURVEY,)))
    said = [*driver_plan.warnings(target.driver, snapshot.driver), *warnings(target, snapshot)]
    return Plan(tuple(declared), tuple(said))


def groundwork(targets: Sequence[Target], snapshot: Snapshot) -> list[Declared]:
    """`targets` has one for each DaemonSet, so DRA's objects stay until its last node has left it."""
    target = targets[0]
    settings = target.settings
    assert snapshot.nfd.api
    declared = [
        Declared(RULE, labels.RULE.manifest(snapshot.nfd.api, settings.name, settings.namespace)),
        Declared("plugin-account", shared.service_account(target.plugin_account, settings.namespace)),
    ]
    if target.open_shift and (plugins := [of_pool for of_pool in targets if of_pool.flavor is not DRA]):
        # The SCC is every plugin's, and AWS's needs more than IBM's.
        neediest = max(plugins, key=lambda of_pool: of_pool.flavor is AWS)
        declared.append(Declared("scc", plugin.scc(neediest), after=("plugin-account",)))
    if with_dra := next((of_pool for of_pool in targets if of_pool.flavor is DRA), None):
        declared += dra.declared(with_dra, "plugin-account")
    return declared


def warnings(target: Target, snapshot: Snapshot) -> Iterator[str]:
    yield from tuning.warnings(target.settings, snapshot.machines)
    if target.uses_dra and target.open_shift:
        yield dra_guards.UNTRIED_ON_OPEN_SHIFT
    if not snapshot.may_list_slices:
        yield f"{KEY}: {neighbours.CANNOT_LIST_SLICES}. {neighbours.GRANT_SLICES}"
    written = target.settings.driver.model_dump(exclude_defaults=True, exclude={"mode"})
    ignored = [f"driver.{key}" for key in written]
    if target.settings.aws_efa_installer_ver:
        ignored.append("awsEfaInstallerVer")
    if ignored and not any(of_pool.driver.uses_kmm for of_pool in pools.targets(target).values()):
        yield f"{KEY}: driver mode host uses the node's own driver, so these have no effect: {', '.join(ignored)}."
