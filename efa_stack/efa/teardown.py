"""A delete of EFA: whether one is under way, and which nodes hold it or would."""

from efa_stack.core import text
from efa_stack.core.objects import dig
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.driver import kmm, remedies
from efa_stack.efa.state import Observation
from efa_stack.efa.target import Target


def under_way(target: Target, observed: Observation) -> list[Problem]:
    problems = [observed.plugin.deletion] if observed.plugin.deletion else []
    if observed.driver and _module_is_deleting(observed):
        # A Build keeps a finalizer until it ends (rh-ecosystem-edge/kernel-module-management 2.7, internal/buildsign/).
        builds = [build for build in observed.driver.builds if build.phase in ("New", "Pending", "Running")]
        detail = f"Module {target.driver.module_name} is being deleted"
        if held := [*blocking_nodes(observed), *(f"{build.name}: it has not ended" for build in builds)]:
            detail += f", and waits for {text.some(held)}"
        remedy = "It goes once KMM is running, the pods that hold devices have ended, and dead nodes are deleted."
        if builds:
            remedy += f" {remedies.cancel(target.driver, builds[0])} ends the build, and sets off nothing else."
        problems.append(Problem(EfaCause.MODULE_DELETING, Severity.FATAL, detail, remedy))
    return problems


def blocking_nodes(observed: Observation) -> list[str]:
    """Return each node that a delete would wait for, with the reason."""
    busy = {pod.node for pod in observed.holders or ()}
    drivers = observed.driver.nodes if observed.driver else {}
    blockers = []
    for node in observed.nodes:
        loaded = drivers.get(node.name, kmm.NodeDriver()).loaded
        if not node.ready and (loaded or node.name in observed.plugin.pods):
            blockers.append(f"{node.name}: it is NotReady")
        elif loaded and node.name in busy:
            blockers.append(f"{node.name}: pods hold its devices")
        elif loaded and _module_is_deleting(observed):
            blockers.append(f"{node.name}: KMM has not unloaded the driver")
    return blockers


def _module_is_deleting(observed: Observation) -> bool:
    return bool(observed.driver and dig(observed.driver.module, "metadata", "deletionTimestamp"))
