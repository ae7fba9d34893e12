"""Follows each node along the chain and names its first broken link.

The chain: labelled, daemon running, cards listed, policy fits, spec written, applied, plugin running, advertised.
"""

import collections
import dataclasses
from collections.abc import Iterator

from efa_stack.core import report, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.fec import drift, guards, hardware, matching, notes, pods, teardown
from efa_stack.fec.causes import FecCause
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Observation


def diagnose(settings: FecSettings, observed: Observation) -> Report:
    assignments = {entry.node.name: entry for entry in matching.assign(settings, observed.inventory)}
    states = [_state(observed, node, assignments.get(node.name)) for node in _selected(settings, observed)]
    others = [
        *_cluster_problems(settings, observed),
        *_labeler_problems(observed),
        *notes.advice(settings, observed, assignments),
    ]
    unused = list(notes.unused_policies(settings, assignments.values()))
    if unused and not undiscovered(settings, observed):
        others += unused
    verdict = report.judge(states, noun="FEC node", wait=settings.wait, others=others)

    # Nodes are programmed one at a time. One that has failed must not end the wait for those behind it.
    broken = [state.problem.severity for state in states if state.problem and state.problem.severity > Severity.NOTE]
    outlook = max([min(broken, default=verdict.outlook), *(problem.severity for problem in others)])
    offered = sum(map(_wanted_vfs, assignments.values()), collections.Counter[str]())
    outputs = {
        "nodes": {"fec": len(states), "ready": verdict.ready_nodes},
        "resources": dict(sorted(offered.items())),
        "afterDestroy": teardown.leftovers(observed.inventory, daemon_stays=bool(observed.upstream.namespaces)),
    }
    lists = {
        "configuredCards": teardown.configured_cards(observed.inventory),
        "podsHoldingDevices": located(observed.holders or ()),
    }
    return dataclasses.replace(verdict, outlook=min(outlook, verdict.outlook), outputs=outputs, lists=lists)


def undiscovered(settings: FecSettings, observed: Observation) -> list[Problem]:
    """Return why some node's cards may not be known yet."""
    problems = list(_labeler_problems(observed))
    for node in _selected(settings, observed):
        if node.ready and (problem := _inventory_problem(observed, node)):
            problems.append(dataclasses.replace(problem, nodes=(node.name,)))
    return [problem for problem in problems if problem.severity > Severity.NOTE]


def conflicts(settings: FecSettings, observed: Observation) -> list[Problem]:
    return [
        Problem(FecCause.OPERATOR_CONFLICT, Severity.FATAL, f"{fault.where} {fault.what}", fault.remedy)
        for fault in guards.upstream_faults(settings, observed.upstream)
    ]


def _selected(settings: FecSettings, observed: Observation) -> list[Node]:
    cardless = observed.inventory.cardless
    return [node for node in observed.inventory.nodes if node.has(settings.node_selector) and node.name not in cardless]


def _wanted_vfs(assignment: Assignment) -> collections.Counter[str]:
    wanted: collections.Counter[str] = collections.Counter()
    for card, policy in assignment.winners.items() if not assignment.misfits else ():
        wanted[hardware.MODELS[card.device].resource] += policy.physical_function.vf_amount
    return wanted


def _state(observed: Observation, node: Node, assignment: Assignment | None) -> NodeState:
    problem = report.not_ready(node) or _inventory_problem(observed, node)
    if assignment is None:
        if problem and not node.ready:
            problem = dataclasses.replace(problem, remedy="Repair the node and run `pulumi up`, or delete it.")
        return NodeState(node.name, problem)
    facts: dict[str, str | int] = {
        "cards": len(assignment.config.cards),
        "policies": ",".join(dict.fromkeys(policy.name for policy in assignment.winners.values())),
        "advertised": sum(map(node.advertises, hardware.RESOURCES)),
    }
    problem = (
        problem
        or _spec_problem(observed, assignment)
        or pods.problem_on(observed, observed.plugin, node, "devicePlugin")
        or _advertising_problem(observed.plugin, assignment)
    )
    return NodeState(node.name, problem, facts)


def _inventory_problem(observed: Observation, node: Node) -> Problem | None:
    if problem := pods.problem_on(observed, observed.daemon, node, "daemon"):
        return problem
    config = observed.inventory.configs.get(node.name)
    if config is None or not config.condition:
        detail = "the daemon has not listed the cards"
        return Problem(FecCause.NO_INVENTORY, Severity.WAITING, detail, _read_log(observed, node))
    return None


def _spec_problem(observed: Observation, assignment: Assignment) -> Problem | None:
    config = assignment.config
    if assignment.misfit:
        return assignment.misfit
    if assignment.needs_write:
        remedy = "The node is new, its config was edited or deleted, or pods held its devices. Run `pulumi up`."
        return Problem(
            FecCause.SPEC_NOT_WRITTEN, Severity.FATAL, "its node config is not what the policies give", remedy
        )
    if config.condition["reason"] == "Failed":
        detail = f"the daemon failed: {text.clip(config.condition['message'])}"
        return Problem(
            FecCause.CONFIGURATION_FAILED, Severity.STUCK, detail, "Mend what the message names. It keeps trying."
        )
    if drifted := drift.problem(observed.daemon, assignment):
        return drifted
    if not config.is_applied:
        detail = "the daemon has not applied the spec yet; nodes take turns"
        return Problem(FecCause.CONFIGURING, Severity.WAITING, detail, _read_log(observed, assignment.node))
    return None


def _advertising_problem(plugin: Workload, assignment: Assignment) -> Problem | None:
    wanted = _wanted_vfs(assignment)
    for device, model in hardware.MODELS.items():
        # A card with no policy can have VFs from elsewhere, which the plugin may or may not select.
        present = sum(card.vfs for card in assignment.config.cards if card.device == device)
        advertised = assignment.node.advertises(model.resource)
        if not wanted[model.resource] <= advertised <= present:
            detail = f"it advertises {advertised} {model.resource} and has {text.count(present, 'VF')}"
            remedy = (
                f"If this lasts, read {plugin.log_command(assignment.node)}. "
                f"{plugin.restart_command(assignment.node)} makes the plugin look again."
            )
            return Problem(FecCause.VFS_NOT_ADVERTISED, Severity.WAITING, detail, remedy)
    return None


def _labeler_problems(observed: Observation) -> Iterator[Problem]:
    """A node without the label has no card only if the labeler has run on it."""
    labeler = observed.labeler
    for node in filter(lambda node: node.ready and node.is_linux and labeler.daemon_set, observed.unlabelled):
        problem = pods.problem_on(observed, labeler, node, "labeler")
        if problem is None:
            # Its pod is ready before it has looked, and it leaves no sign on a node that has no card.
            if abs(labeler.read_at - labeler.pods[node.name].ready_since) < workloads.SETTLE_SECONDS:
                detail, remedy = "the labeler is looking for cards", "If this lasts, its pod keeps restarting."
                yield Problem(Shared.POD_STARTING, Severity.WAITING, detail, remedy, (node.name,))
        elif problem.cause != Shared.UNTOLERATED_TAINT:
            yield dataclasses.replace(problem, nodes=(node.name,))
        elif node.is_worker:
            detail = f"the labeler cannot look for cards: {problem.detail}"
            yield Problem(FecCause.NOT_INSPECTED, Severity.NOTE, detail, problem.remedy, (node.name,))


def _cluster_problems(settings: FecSettings, observed: Observation) -> Iterator[Problem]:
    for workload in (observed.labeler, observed.daemon, observed.plugin):
        yield from (pods.for_its_owner(observed, problem) for problem in workload.holdups())
    for section, workload in (("daemon", observed.daemon), ("devicePlugin", observed.plugin)):
        yield from workload.roll(
            observed.inventory.nodes, image_key=f"{section}.image", allowance_key=f"{section}.maxUnavailable"
        )
    yield from conflicts(settings, observed)


def _read_log(observed: Observation, node: Node) -> str:
    return f"If this lasts, read {observed.daemon.log_command(node)}."
