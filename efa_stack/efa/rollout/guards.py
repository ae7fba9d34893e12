"""What stops a run on a stack with revisions.

A wave touches no busy node, so it needs no approval. Settings that are the whole fleet's, such as `nodeSelector`, still
change every revision in place.
"""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, placement, report, rolling, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Problem
from efa_stack.core.rollout.labels import driver_of
from efa_stack.efa import chain, guards, labels, plugin
from efa_stack.efa.driver import fitness
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.driver.state import DriverSnapshot, Usage
from efa_stack.efa.rollout.plan import Run
from efa_stack.efa.rollout.standing import View
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import NodesBefore
from efa_stack.efa.target import DRA, HOST


def faults(run: Run) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings."""
    yield from run.revisions.faults()
    for name, driver in run.revisions.wanted_drivers.items():
        yield from driver_guards.faults(driver, run.drivers.get(name, DriverSnapshot()), with_revisions=True)


def account_faults(run: Run) -> Iterator[errors.Fault]:
    account = run.revisions.base.plugin_account
    old = {name: placement.pod_spec(planned).get("serviceAccountName") for name, planned in run.daemon_sets.items()}
    if names := [name for name in old if old[name] != account]:
        what = f"cannot change while revision {text.some(names)} runs its plugin as {old[names[0]]}"
        yield errors.Fault(f"{KEY}.devicePlugin.serviceAccount", what, "Set it back until the rollout has finished.")


def reaches_nodes(run: Run) -> bool:
    """Tell whether a run that moves no node can still change a driver or a pod."""
    wanted, live = run.revisions.wanted_drivers, run.live.daemon_sets
    return any(
        driver_guards.changes_anything(wanted[name], snapshot, run.modules[name])
        for name, snapshot in run.drivers.items()
    ) or any(_changes_pods(live.get(name), planned) or run.rolls(name) for name, planned in run.daemon_sets.items())


def foresee(run: Run, view: View, drivers: Mapping[str, DriverSnapshot]) -> Iterator[tuple[str, report.Report]]:
    """Yield each wanted driver's key, with the verdict that the wait is sure to reach on the nodes that keep it."""
    nodes = list(map(view.as_assigned, view.members))
    for name, snapshot in drivers.items():
        driver = run.revisions.wanted_drivers[name]
        if driver_guards.changes_anything(driver, snapshot, driver_plan.predicted_module(driver, snapshot)):
            yield driver.key, driver_guards.foresee(driver, snapshot, nodes, run.revisions.base.settings.wait)


def hopeless_moves(run: Run, view: View) -> Iterator[errors.Fault]:
    """A node that cannot work where it is going would stop the rollout, whatever share the wait can spare."""
    hopeless: list[Problem] = []
    for member in view.standing.fleet.remaining:
        target, driver_id = run.revisions.wanted[member.wanted], driver_of(member.wanted)
        node = view.standing.nodes[member.name]
        problem = chain.missing_image(target, node)
        if (snapshot := run.drivers.get(driver_id)) and snapshot.features:
            problem = problem or fitness.problem(target.driver, snapshot.features, run.modules[driver_id]["spec"], node)
        elif driver_of(member.revision) != HOST:
            problem = problem or fitness.too_old_for_device(target.driver, node)
        if problem and member.ready:
            hopeless.append(dataclasses.replace(problem, nodes=(member.name,)))
    for problem in report.grouped(hopeless):
        what = f"would end in {problem.cause} once {text.some(problem.nodes)} had moved: {problem.detail}"
        yield errors.Fault(KEY, what, f"{problem.remedy} A pool can give these nodes other settings.")


def rival_faults(run: Run, view: View, unscanned: Sequence[Node], *, may_be_ours: bool) -> Iterator[errors.Fault]:
    arrivals: dict[str, Node] = {}
    for revision, planned in run.daemon_sets.items():
        if _changes_pods(run.live.daemon_sets.get(revision), planned):
            target, fleet = run.revisions.target(revision, run.live), _fleet(view, revision, unscanned)
            arrivals |= {node.name: node for node in guards.newcomers(target, fleet, planned)}
    # A node that comes from another revision advertises what that one's plugin offers.
    ours = {name for workload in view.cluster.plugins.values() for name in workload.pods}
    newcomers = [node for name, node in arrivals.items() if name not in ours]
    others = view.cluster.around.neighbours
    standing = view.standing
    to_dra: dict[str, Node] = {}
    to_a_plugin = []
    for node in newcomers:
        if _is_dra(view, standing.assigned.get(node.name) or standing.aim.of(node)):
            to_dra[node.name] = node
        else:
            to_a_plugin.append(node)
    for member in standing.fleet.remaining:
        if _is_dra(view, member.wanted) and others.dra_driver_on(standing.nodes[member.name]):
            to_dra[member.name] = standing.nodes[member.name]
    yield from guards.rival_faults(to_dra.values(), others, may_be_ours=may_be_ours, to_dra=True)
    yield from guards.rival_faults(to_a_plugin, others, may_be_ours=may_be_ours)


def doubts(run: Run, view: View, unscanned: Sequence[Node]) -> Iterator[str]:
    yield from _crossings(view)
    aim = run.revisions.aim
    for revision, target in run.revisions.wanted.items():
        if placement.changes_pods(run.live.daemon_sets.get(revision), run.daemon_sets[revision]):
            bound = [[node for node in nodes if aim.of(node) == revision] for nodes in (view.members, unscanned)]
            yield from guards.doubts(target, NodesBefore(view.cluster.plugins[revision], *bound))


def _crossings(view: View) -> Iterator[str]:
    for to_dra in (True, False):
        names = [
            member.name
            for member in view.standing.fleet.remaining
            if _is_dra(view, member.wanted) == to_dra != _is_dra(view, view.standing.assigned[member.name])
        ]
        if names:
            only = f"a ResourceClaim of the class {DRA.resource}" if to_dra else "a limit on the plugin's resource"
            way = "to" if to_dra else "off"
            yield f"{text.nodes(names)} will move {way} DRA. A pod then gets EFA there only by {only}."


def _is_dra(view: View, revision: str) -> bool:
    return view.chain(revision).target.flavor is DRA


def disturbances(
    view: View,
    unscanned: Sequence[Node],
    modules: Mapping[str, Json],
    daemon_sets: Mapping[str, Json],
    new_recipes: Mapping[str, str],
) -> list[Disturbance]:
    """Return what the step to these Modules and DaemonSets does to the nodes, each on the revision that it keeps."""
    effects = _emptying(view) if daemon_sets else []
    for revision in view.cluster.plugins:
        effects += _of_a_plugin(view, revision, daemon_sets.get(revision), unscanned)
    for name in view.cluster.drivers:
        effects += _of_a_driver(view, name, modules.get(name), new_recipes.get(name, ""), unscanned)
    return effects


def moves_to_host(view: View) -> list[Disturbance]:
    """KMM loads nothing in place of what it unloads."""
    leaving = collections.defaultdict(list)
    for member in view.standing.fleet.remaining:
        if driver_of(member.wanted) == HOST != driver_of(member.revision):
            leaving[member.revision].append(member.name)
    if not leaving:
        return []
    effect = f"takes our driver from {text.nodes([name for names in leaving.values() for name in names])} as they move"
    advice = "Only a reboot loads a node's own driver, so reboot each wave's nodes while the run waits for them."
    live = filter(None, (view.cluster.live.modules.get(driver_of(revision)) for revision in leaving))
    return [Disturbance(effect, (), approval.change_id(live, HOST), manner="", advice=advice, even_if_idle=True)]


def _changes_pods(live: Json | None, planned: Json | None) -> bool:
    selectors = [placement.pod_spec(daemon_set).get("nodeSelector") for daemon_set in (live, planned)]
    return rolling.moves_pods(live, planned) or selectors[0] != selectors[1]


def _fleet(view: View, revision: str, unscanned: Sequence[Node]) -> NodesBefore:
    nodes = [view.as_assigned(node) for node in view.members if view.standing.assigned[node.name] == revision]
    bound = [node for node in unscanned if view.revisions.aim.of(node) == revision]
    return NodesBefore(view.cluster.plugins[revision], nodes, bound)


def _emptying(view: View) -> list[Disturbance]:
    live, base = view.cluster.live, view.revisions.base
    selectors = [dig(module, "spec", "selector", default={}) for module in live.modules.values()]
    selectors += [placement.pod_spec(daemon_set).get("nodeSelector", {}) for daemon_set in live.daemon_sets.values()]
    before = [
        node for node in view.cluster.around.nodes if any(map(node.has, selectors)) and not labels.is_auto_mode(node)
    ]
    identity = approval.change_id([*live.daemon_sets.values(), *live.modules.values()], base.node_selector)
    return placement.emptying(before, view.members, identity, noun="EFA node")


def _of_a_plugin(view: View, revision: str, planned: Json | None, unscanned: Sequence[Node]) -> list[Disturbance]:
    workload = view.cluster.plugins[revision]
    live = workload.daemon_set
    effects = _withdrawal(view, revision, planned) if live and _changes_pods(live, planned) else []
    if planned is None:
        return effects
    target, fleet = view.revisions.target(revision, view.cluster.live), _fleet(view, revision, unscanned)
    status = view.cluster.drivers.get(driver_of(revision))
    if live and status and plugin.requires_our_driver(planned) and not plugin.requires_our_driver(live):
        effects += guards.new_driver_check(fleet, planned, status.nodes)
    if live and rolling.resumes(live, planned) and not rolling.spares_pods(planned):
        effects += guards.new_flavor(target, fleet, planned)
    arrivals = [
        node for node in fleet.nodes if node.name not in workload.pods and not (live and _is_labelled(view, node))
    ]
    arriving = NodesBefore(workload, arrivals, () if live else fleet.unscanned)
    return [*effects, *guards.first_plugin(target, arriving, view.cluster.around.holders or ())]


def _withdrawal(view: View, revision: str, planned: Json | None) -> list[Disturbance]:
    workload = view.cluster.plugins[revision]
    # A pod that is not replaced outlives a NoSchedule taint.
    keeps = placement.matches if rolling.spares_pods(planned) else placement.places
    lost = set()
    for node in view.cluster.around.nodes:
        pod = workload.pods.get(node.name)
        is_served = (pod and not pod.terminating) or placement.places(workload.daemon_set, node)
        if is_served and not keeps(planned, view.as_assigned(node)):
            lost.add(node.name)
    identity = placement.identity(workload.daemon_set, planned)
    what, advice = guards.loss_of(workload.daemon_set)
    effect = f"takes {what} off {text.nodes(lost)}"
    return [Disturbance(effect, lost, identity, manner="", advice=advice)] if lost else []


def _of_a_driver(
    view: View, driver_id: str, planned: Json | None, new_recipe: str, unscanned: Sequence[Node]
) -> list[Disturbance]:
    live, status = view.cluster.live.modules.get(driver_id), view.cluster.drivers[driver_id]
    known = {node.name for node in view.cluster.around.nodes}
    busy = {pod.node for pod in view.cluster.around.holders or ()} - known
    bound = [node for node in unscanned if node.name in busy and driver_of(view.revisions.aim.of(node)) == driver_id]
    usage = Usage(status.nodes, frozenset(node.name for node in bound if not labels.is_auto_mode(node)))
    nodes = list(map(view.as_assigned, view.cluster.around.nodes))
    effects = driver_guards.reload(driver_guards.Change(live, planned, nodes, new_recipe), usage)
    if live and planned and not view.cluster.live.ignores_the_labels:
        arrivals = [node for node in nodes if not _is_labelled(view, node)]
        effects += driver_guards.reload(driver_guards.Change(None, planned, arrivals), Usage(status.nodes))
    return effects


def _is_labelled(view: View, assigned: Node) -> bool:
    """Tell whether the node already has the revision with which it is given here."""
    label = labels.REVISIONS.revision
    return view.standing.nodes[assigned.name].labels.get(label) == assigned.labels.get(label)
