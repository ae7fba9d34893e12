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
from efa_stack.fec import guards, hardware, matching
from efa_stack.fec.causes import FecCause
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Fleet, Observation


def diagnose(settings: FecSettings, seen: Observation) -> Report:
    assignments = {each.node.name: each for each in matching.assign(settings, seen.fleet)}
    states = [_state(settings, seen, node, assignments.get(node.name)) for node in _selected(settings, seen)]
    others = [*_cluster_problems(settings, seen), *_labeler_problems(seen), *_advice(settings, seen, assignments)]
    found = report.judge(states, noun="FEC node", wait=settings.wait, others=others)

    # Nodes are programmed one at a time. One that has failed must not end the wait for those behind it.
    broken = [state.problem.severity for state in states if state.problem and state.problem.severity > Severity.NOTE]
    outlook = max([min(broken, default=found.outlook), *(problem.severity for problem in others)])
    offered = sum(map(_wanted_vfs, assignments.values()), collections.Counter[str]())
    outputs = {
        "nodes": {"fec": len(states), "ready": found.ready_nodes},
        "resources": dict(sorted(offered.items())),
        "afterDestroy": leftovers(seen.fleet, daemon_stays=bool(seen.upstream.namespaces)),
    }
    lists = {
        "configuredCards": _configured_cards(seen.fleet),
        "podsHoldingDevices": located(seen.holders or ()),
    }
    return dataclasses.replace(found, outlook=min(outlook, found.outlook), outputs=outputs, lists=lists)


def undiscovered(settings: FecSettings, seen: Observation) -> list[Problem]:
    """Return why some node's cards may not be known yet."""
    found = list(_labeler_problems(seen))
    for node in _selected(settings, seen):
        if node.ready and (problem := _inventory_problem(settings, seen, node)):
            found.append(dataclasses.replace(problem, nodes=(node.name,)))
    return [problem for problem in found if problem.severity > Severity.NOTE]


def conflicts(settings: FecSettings, seen: Observation) -> list[Problem]:
    return [
        Problem(FecCause.OPERATOR_CONFLICT, Severity.FATAL, f"{fault.where} {fault.what}", fault.remedy)
        for fault in guards.upstream_faults(settings, seen.upstream)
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
    found = []
    for name in sorted(fleet.configs.keys() & {node.name for node in fleet.nodes}):
        config = fleet.configs[name]
        found += [f"{name} {card.address} ({text.count(card.vfs, 'VF')})" for card in config.cards if card.vfs]
    return found


def _selected(settings: FecSettings, seen: Observation) -> list[Node]:
    cardless = _cardless(seen.fleet)
    return [node for node in seen.fleet.nodes if node.has(settings.node_selector) and node.name not in cardless]


def _cardless(fleet: Fleet) -> set[str]:
    """The labeler does not take its label off a node whose card has gone."""
    empty = {config.name for config in fleet.configs.values() if config.condition and not config.cards}
    return empty & {node.name for node in fleet.nodes}


def _wanted_vfs(assignment: Assignment) -> collections.Counter[str]:
    wanted: collections.Counter[str] = collections.Counter()
    for card, policy in assignment.winners.items() if not assignment.misfits else ():
        wanted[hardware.MODELS[card.device].resource] += policy.physical_function.vf_amount
    return wanted


def _state(settings: FecSettings, seen: Observation, node: Node, assignment: Assignment | None) -> NodeState:
    problem = report.not_ready(node) or _inventory_problem(settings, seen, node)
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
        or _spec_problem(settings, assignment)
        or seen.plugin.problem(node, image_key="devicePlugin.image")
        or _advertising_problem(assignment)
    )
    return NodeState(node.name, problem, facts)


def _inventory_problem(settings: FecSettings, seen: Observation, node: Node) -> Problem | None:
    if problem := seen.daemon.problem(node, image_key="daemon.image"):
        return problem
    config = seen.fleet.configs.get(node.name)
    if config is None or not config.condition:
        return Problem(
            FecCause.NO_INVENTORY, Severity.WAITING, "the daemon has not listed the cards", _read_log(settings)
        )
    return None


def _spec_problem(settings: FecSettings, assignment: Assignment) -> Problem | None:
    config = assignment.config
    if assignment.misfits:
        remedy = "The node was left as it is. Correct the policy, or narrow its selectors."
        return Problem(FecCause.POLICY_DOES_NOT_FIT, Severity.FATAL, "; ".join(assignment.misfits), remedy)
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
        return Problem(FecCause.CONFIGURING, Severity.WAITING, detail, _read_log(settings))
    for card, policy in assignment.winners.items():
        if card.vfs != (wanted := policy.physical_function.vf_amount):
            detail = f"the card at {card.address} has {card.vfs} of {text.count(wanted, 'VF')}"
            return Problem(FecCause.CONFIGURING, Severity.WAITING, detail, _read_log(settings))
    return None


def _advertising_problem(assignment: Assignment) -> Problem | None:
    wanted = _wanted_vfs(assignment)
    for device, model in hardware.MODELS.items():
        # A card with no policy can have VFs from elsewhere, which the plugin may or may not select.
        present = sum(card.vfs for card in assignment.config.cards if card.device == device)
        advertised = assignment.node.advertises(model.resource)
        if not wanted[model.resource] <= advertised <= present:
            detail = f"it advertises {advertised} {model.resource} and has {text.count(present, 'VF')}"
            remedy = "If this lasts, read the device plugin's log, and delete its pod to make it look again."
            return Problem(FecCause.VFS_NOT_ADVERTISED, Severity.WAITING, detail, remedy)
    return None


def _labeler_problems(seen: Observation) -> Iterator[Problem]:
    """A node without the label has no card only if the labeler has run on it."""
    labeler = seen.labeler
    for node in filter(lambda node: node.ready and labeler.daemon_set, seen.unlabelled):
        problem = labeler.problem(node, image_key="labeler.image")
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


def _cluster_problems(settings: FecSettings, seen: Observation) -> Iterator[Problem]:
    for workload in (seen.labeler, seen.daemon, seen.plugin):
        if workload.daemon_set is None:
            yield workloads.missing(f"DaemonSet {workload.namespace}/{workload.name}")
        yield from workload.settling()
    yield from conflicts(settings, seen)


def _advice(settings: FecSettings, seen: Observation, assignments: Mapping[str, Assignment]) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    used: set[str] = set()
    for name, each in assignments.items():
        used.update(policy.name for policy in each.winners.values())
        yield from _notes(FecCause.PRIORITY_TIE, name, each.ties, "Give the policies different priorities.")
        spare = [card for card in each.config.cards if card not in each.winners and card.device in hardware.MODELS]
        details = [f"no policy matches the {hardware.MODELS[card.device].name} at {card.address}" for card in spare]
        yield from _notes(FecCause.UNMATCHED_CARD, name, details, "Add a policy, if the card is to have VFs.")
    if cardless := _cardless(seen.fleet):
        remedy = f"If the card was taken out, remove the node's label {hardware.LABEL}."
        yield Problem(FecCause.NO_CARDS, Severity.NOTE, "the daemon lists no card", remedy, tuple(cardless))
    unused = {policy.name for policy in settings.policies} - used
    if unused and not undiscovered(settings, seen):
        remedy = "Check its selectors and priority. Run `pulumi up` again when a node for it has joined."
        yield Problem(FecCause.UNUSED_POLICY, Severity.NOTE, f"no card goes to policy {text.some(unused)}", remedy)


def _notes(cause: Cause, node: str, details: Sequence[str], remedy: str) -> list[Problem]:
    return [Problem(cause, Severity.NOTE, "; ".join(details), remedy, (node,))] if details else []


def _read_log(settings: FecSettings) -> str:
    return f"If this lasts, read the log of the node's daemon pod in namespace {settings.namespace}."
