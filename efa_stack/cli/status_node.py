"""`efa-stack status --node`: the diagnosis of the whole cluster, narrowed to one node."""

import dataclasses
import difflib
from collections.abc import Sequence

from efa_stack.cli import common, installed, overview
from efa_stack.cli.overview import Overview
from efa_stack.cluster.listing import Query
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.efa import links

EFA = "efa"
_NEAREST = 3


@dataclasses.dataclass(frozen=True, kw_only=True)
class NodeOverview(Overview):
    """Each component's report speaks of this node alone."""

    name: str
    chain: Sequence[links.Finding]
    """That of the EFA component."""

    @property
    def status(self) -> Status:
        """A node need not have the devices of every component."""
        statuses = {component.report.status for component in self.components}
        if not statuses or Status.PENDING in statuses:
            return Status.PENDING
        return Status.READY if Status.READY in statuses else Status.NO_DEVICES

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
            elif not part.nodes and _concerns(part, is_member=bool(states)):
                problems.append(part)
    if strict:
        problems = [dataclasses.replace(each, severity=max(each.severity, each.if_strict)) for each in problems]
    grouped = report.grouped(problems)
    outlook = max((problem.severity for problem in grouped), default=Severity.NOTE)
    if first or outlook > Severity.NOTE:
        status, summary = Status.PENDING, str((first or grouped[0]).cause)
    elif states:
        status, summary = Status.READY, "the node works"
    else:
        status, summary = Status.NO_DEVICES, "the node is not one of its nodes"
    lists = {
        key: [entry for entry in entries if entry.endswith(f" on {name}") or entry.startswith(f"{name}: ")]
        for key, entries in verdict.lists.items()
    }
    outlook = max(outlook, Severity.WAITING)
    return Report(status, summary, grouped, outlook, states, lists=lists, deleting=verdict.deleting)


def _concerns(general: Problem, *, is_member: bool) -> bool:
    """What holds a whole component back holds back its nodes. With no settings, any node may be one of them."""
    return general.cause == Shared.RECORD_UNREADABLE or (is_member and general.cause != Shared.TOO_FEW_NODES)


def _node(reader: Reader, name: str) -> Node:
    # A list, as the shipped roles may not `get` a node.
    named = Query(objects.NODES).narrowed_to(name, None).fields
    if name and (found := reader.items(objects.NODES, Node.parse, fields=named)):
        return found[0]
    names, typed = reader.names(objects.NODES), name.lower().removeprefix("node/")
    # A node's name is often a host name with a domain that nobody types.
    nearest = sorted((known for known in names if typed and typed in known), key=len)[:_NEAREST]
    nearest = nearest or difflib.get_close_matches(typed, names, _NEAREST, cutoff=0.4)
    remedy = f"The nearest names are {', '.join(nearest)}." if nearest else "`efa-stack status` lists the nodes."
    what = f"context {reader.context} has no node named '{text.clip(name)}'"
    raise errors.Refusal(errors.Fault("--node", what, remedy))
