"""`efa-stack status --node`: the diagnosis of the whole cluster, narrowed to one node."""

import dataclasses
import difflib
from collections.abc import Sequence

from efa_stack.cli import common, installed, overview
from efa_stack.cli.overview import Overview
from efa_stack.cluster.listing import Query
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, objects, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.efa import links
from efa_stack.efa.causes import EfaCause

EFA = "efa"
_NEAREST = 3


@frozen.dataclass
class NodeOverview(Overview):
    """Each component's report speaks of this node alone."""

    _: dataclasses.KW_ONLY
    name: str
    chain: Sequence[links.LinkState]
    """That of the EFA component."""

    @property
    def status(self) -> Status:
        """A node need not have the devices of every component. That the prerequisites run gives it none."""
        verdicts = [component.report for component in self.components]
        if not verdicts or any(verdict.pending for verdict in verdicts):
            return Status.PENDING
        return Status.READY if any(verdict.nodes for verdict in verdicts) else Status.NO_DEVICES

    @property
    def exit_code(self) -> int:
        codes = {Status.READY: 0, Status.PENDING: common.EXIT_NOT_READY, Status.NO_DEVICES: common.EXIT_NO_DEVICES}
        return codes[self.status]


def read(reader: Reader, name: str, *, strict: bool) -> NodeOverview:
    node = _node(reader, name)
    return narrowed(overview.read(reader, strict=False), node, reader, strict=strict)


def narrowed(whole: Overview, node: Node, reader: Reader, *, strict: bool = False) -> NodeOverview:
    components, chain = [], []
    for component in whole.components:
        verdict = _of_the_node(component.report, node.name, strict=strict)
        if component.key == EFA:
            chain = links.of(node, component.report)
            if verdict.status is Status.NO_DEVICES and chain:
                end = next(finding for finding in chain if finding.state is not links.State.GOOD)
                verdict = dataclasses.replace(verdict, summary=end.detail)
        problems = tuple(installed.pasteable(problem, reader) for problem in verdict.problems)
        components.append(dataclasses.replace(component, report=dataclasses.replace(verdict, problems=problems)))
    return NodeOverview(components, whole.deletes, name=node.name, chain=chain)


def _of_the_node(verdict: Report, name: str, *, strict: bool) -> Report:
    """No `wait` setting spares the node, and one that is NotReady does not work, though a fleet does without it."""
    states = tuple(state for state in verdict.nodes if state.name == name)
    first = states[0].problem if states else None
    problems = [dataclasses.replace(first, nodes=(name,))] if first else []
    for whole in verdict.problems:
        for part in whole.parts or (whole,):
            if name in part.nodes:
                problems.append(dataclasses.replace(part, nodes=(name,)))
            elif not part.nodes and _concerns(part, verdict, is_member=bool(states)):
                problems.append(part)
    grouped = report.grouped(_weighed(problem, strict=strict) for problem in problems)
    outlook = max((problem.severity for problem in grouped), default=Severity.NOTE)
    if first or outlook > Severity.NOTE:
        status, summary = Status.PENDING, str((first or grouped[0]).cause)
    elif states:
        status, summary = Status.READY, "the node works"
    elif verdict.status is Status.READY and not verdict.nodes:
        status, summary = verdict.status, verdict.summary
    else:
        status, summary = Status.NO_DEVICES, "the node is not one of its nodes"
    lists = {key: [entry for entry in entries if _is_about(name, entry)] for key, entries in verdict.lists.items()}
    outlook = max(outlook, Severity.WAITING)
    return Report(status, summary, grouped, outlook, states, lists=lists, deleting=verdict.deleting)


def _concerns(general: Problem, verdict: Report, *, is_member: bool) -> bool:
    """What holds a whole component back holds back its nodes. If it could name none, any node may be one of them."""
    may_be_member = not verdict.nodes and general.severity > Severity.NOTE
    return general.cause != Shared.TOO_FEW_NODES and (is_member or may_be_member)


def _weighed(problem: Problem, *, strict: bool) -> Problem:
    """A fleet does without a node that `verify` has proven faulty, but that node does not work."""
    if strict or problem.cause == EfaCause.CORDONED_BY_VERIFY:
        return dataclasses.replace(problem, severity=max(problem.severity, problem.if_strict))
    return problem


def _is_about(name: str, entry: str) -> bool:
    """An entry starts with its node, or is a pod on it."""
    return entry.endswith(f" on {name}") or entry.partition(" ")[0].removesuffix(":") == name


def _node(reader: Reader, name: str) -> Node:
    # A list, as the shipped roles may not `get` a node.
    named = Query(objects.NODES).narrowed_to(name, None).fields
    if name and name.isprintable() and (matches := reader.items(objects.NODES, Node.parse, fields=named)):
        return matches[0]
    names, typed = reader.names(objects.NODES), name.lower().removeprefix("node/")
    # A node's name is often a host name with a domain that nobody types.
    nearest = sorted((known for known in names if typed and typed in known), key=len)[:_NEAREST]
    nearest = nearest or difflib.get_close_matches(typed, names, _NEAREST, cutoff=0.4)
    remedy = f"The nearest names are {', '.join(nearest)}." if nearest else "`efa-stack status` lists the nodes."
    what = f"context {reader.context} has no node named '{text.clip(name)}'"
    raise errors.Refusal(errors.Fault("--node", what, remedy))
