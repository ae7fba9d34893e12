"""Follows each node along the chain and names its first broken link.

The chain: labelled, daemon running, cards listed, policy fits, spec written, applied, plugin running, advertised.
"""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import report, text, workloads
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.fec import guards, hardware, matching
from efa_stack.fec.causes import FecCause
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import OPERATOR, Fleet, Observation

_MENDED_BY_THE_OWNER = (
    *(Shared.OBJECT_MISSING, Shared.IMAGE_PULL_FAILED, Shared.NO_IMAGE_FOR_ARCHITECTURE),
    *(Shared.UNTOLERATED_TAINT, Shared.SCC_REFUSED),
)


def diagnose(settings: FecSettings, observed: Observation) -> Report:
    assignments = {entry.node.name: entry for entry in matching.assign(settings, observed.fleet)}
    states = [_state(observed, node, assignments.get(node.name)) for node in _selected(settings, observed)]
    others = [
        *_cluster_problems(settings, observed),
        *_labeler_problems(observed),
        *_labeler_notes(observed),
        *_advice(settings, observed, assignments),
    ]
    verdict = report.judge(states, noun="FEC node", wait=settings.wait, others=others)

    # Nodes are programmed one at a time. One that has failed must not end the wait for those behind it.
    broken = [state.problem.severity for state in states if state.problem and state.problem.severity > Severity.NOTE]
    outlook = max([min(broken, default=verdict.outlook), *(problem.severity for problem in others)])
    offered = sum(map(_wanted_vfs, assignments.values()), collections.Counter[str]())
    outputs = {
        "nodes": {"fec": len(states), "ready": verdict.ready_nodes},
        "resources": dict(sorted(offered.items())),
        "afterDestroy": leftovers(observed.fleet, daemon_stays=bool(observed.upstream.namespaces)),
    }
    lists = {
        "configuredCards": _configured_cards(observed.fleet),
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


def leftovers(fleet: Fleet, *, daemon_stays: bool) -> list[str]:
    """Say what removing the component leaves, in lines short enough that Pulumi prints them whole."""
    if not (cards := _configured_cards(fleet)):
        return ["No VFs are left."]
    lines = [f"VFs are left on {card}." for card in cards[: report.MAX_LISTED]]
    if len(cards) > len(lines):
        lines.append(f"`efa-stack status` lists all {len(cards)} cards, until the component is removed.")
    lines.append("To remove them first, set `policies: []` and run `pulumi up`.")
    if daemon_stays:
        return [*lines, "Otherwise the operator's daemon keeps them, and the same step removes them later."]
    return [
        *lines,
        "Otherwise nothing advertises them, and those of a vfio-pci card stop working.",
        "To remove them later, reboot the node or write 0 to /sys/bus/pci/devices/<address>/sriov_numvfs.",
    ]


def _configured_cards(fleet: Fleet) -> list[str]:
    cards = []
    for name in sorted(fleet.configs.keys() & {node.name for node in fleet.nodes}):
        config = fleet.configs[name]
        cards += [f"{name} {card.address} ({text.count(card.vfs, 'VF')})" for card in config.cards if card.vfs]
    return cards


def _selected(settings: FecSettings, observed: Observation) -> list[Node]:
    cardless = _cardless(observed.fleet)
    return [node for node in observed.fleet.nodes if node.has(settings.node_selector) and node.name not in cardless]


def _cardless(fleet: Fleet) -> set[str]:
    """The labeler does not take its label off a node whose card has gone."""
    empty = {config.name for config in fleet.configs.values() if config.condition and not config.cards}
    return empty & {node.name for node in fleet.nodes}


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
        or _pod_problem(observed, observed.plugin, node, "devicePlugin")
        or _advertising_problem(observed.plugin, assignment)
    )
    return NodeState(node.name, problem, facts)


def _inventory_problem(observed: Observation, node: Node) -> Problem | None:
    if problem := _pod_problem(observed, observed.daemon, node, "daemon"):
        return problem
    config = observed.fleet.configs.get(node.name)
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
    if not config.is_applied:
        detail = "the daemon has not applied the spec yet; nodes take turns"
        return Problem(FecCause.CONFIGURING, Severity.WAITING, detail, _read_log(observed, assignment.node))
    for card, policy in assignment.winners.items():
        if card.vfs != (wanted := policy.physical_function.vf_amount):
            detail = f"the card at {card.address} has {card.vfs} of {text.count(wanted, 'VF')}"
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
        problem = _pod_problem(observed, labeler, node, "labeler")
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


def _labeler_notes(observed: Observation) -> Iterator[Problem]:
    """A node keeps its label, so where all have one, a broken labeler would harm only the next node to join."""
    for node in observed.fleet.nodes:
        if node.ready and node.name in observed.labeler.pods:
            problem = _pod_problem(observed, observed.labeler, node, "labeler")
            if problem and problem.severity >= Severity.STUCK:
                detail = f"the labeler fails, so the cards of a new node would not be found: {problem.detail}"
                remedy = problem.remedy
                yield Problem(FecCause.LABELER_FAILING, Severity.NOTE, detail, remedy, (node.name,), Severity.STUCK)


def _cluster_problems(settings: FecSettings, observed: Observation) -> Iterator[Problem]:
    for workload in (observed.labeler, observed.daemon, observed.plugin):
        yield from (_for_its_owner(observed, problem) for problem in workload.holdups())
    for section, workload in (("daemon", observed.daemon), ("devicePlugin", observed.plugin)):
        yield from workload.roll(
            observed.fleet.nodes, image_key=f"{section}.image", allowance_key=f"{section}.maxUnavailable"
        )
    yield from conflicts(settings, observed)


def _advice(settings: FecSettings, observed: Observation, assignments: Mapping[str, Assignment]) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    used: set[str] = set()
    for name, assignment in assignments.items():
        used.update(policy.name for policy in assignment.winners.values())
        yield from _notes(FecCause.PRIORITY_TIE, name, assignment.ties, "Give the policies different priorities.")
        spare = [
            card
            for card in assignment.config.cards
            if card not in assignment.winners and card.device in hardware.MODELS
        ]
        details = [f"no policy matches the {hardware.MODELS[card.device].name} at {card.address}" for card in spare]
        yield from _notes(FecCause.UNMATCHED_CARD, name, details, "Add a policy, if the card is to have VFs.")
    if cardless := _cardless(observed.fleet):
        remedy = f"If the card was taken out, run `kubectl label node {min(cardless)} {hardware.LABEL}-`."
        detail = "the daemon lists no card"
        yield Problem(FecCause.NO_CARDS, Severity.NOTE, detail, remedy, tuple(cardless), if_strict=Severity.FATAL)
    yield from workloads.not_linux(observed.unlabelled, selector_key="nodeSelector")
    unused = {policy.name for policy in settings.policies} - used
    if unused and not undiscovered(settings, observed):
        remedy = "Check its selectors and priority. Run `pulumi up` again when a node for it has joined."
        yield Problem(FecCause.UNUSED_POLICY, Severity.NOTE, f"no card goes to policy {text.some(unused)}", remedy)


def _notes(cause: Cause, node: str, details: Sequence[str], remedy: str) -> list[Problem]:
    return [Problem(cause, Severity.NOTE, "; ".join(details), remedy, (node,))] if details else []


def _pod_problem(observed: Observation, workload: Workload, node: Node, section: str) -> Problem | None:
    problem = workload.problem(node, image_key=f"{section}.image")
    return _for_its_owner(observed, problem) if problem else None


def _for_its_owner(observed: Observation, problem: Problem) -> Problem:
    """Where the operator runs the workloads, neither our settings nor a run of ours reaches them."""
    upstream = observed.upstream
    if upstream.came_second or not upstream.namespaces or problem.cause not in _MENDED_BY_THE_OWNER:
        return problem
    remedy = (
        "sriov-fec-operator runs this workload, with its own images and tolerations, and writes it when it starts: "
        f"correct those and run `kubectl -n {upstream.namespaces[0]} rollout restart deployment/{OPERATOR}`."
    )
    return dataclasses.replace(problem, remedy=remedy)


def _read_log(observed: Observation, node: Node) -> str:
    return f"If this lasts, read {observed.daemon.log_command(node)}."
