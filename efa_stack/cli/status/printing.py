"""What `efa-stack status` prints, as text and as JSON."""

import json
import re
from collections.abc import Sequence
from typing import IO

import rich.console
import rich.table
import typer

from efa_stack.cli.installed import Diagnosed
from efa_stack.cli.overview import Overview
from efa_stack.cli.status import node
from efa_stack.cli.status.logs import Quotes
from efa_stack.cli.status.node import NodeOverview
from efa_stack.core import text
from efa_stack.core.objects import Json, compact
from efa_stack.core.report import NodeState, Problem, Status
from efa_stack.efa import links

MAX_ROWS = 40
_HOLDERS = "podsHoldingDevices"
_ONLY_DURING_A_DELETE = ("nodesBlockingDelete",)
_COLOURS = {Status.READY: "green", Status.PENDING: "red", Status.NO_DEVICES: "yellow"}
_LINK_STYLES = {links.State.GOOD: "", links.State.BROKEN: "bold red", links.State.NOT_REACHED: "dim"}


def print_json(overview: Overview, quotes: Quotes, *, one_line: bool) -> None:
    typer.echo(json.dumps(document(overview, quotes), indent=None if one_line else 2))
    # Scripts take each key of the document for a component.
    for delete in overview.deletes:
        typer.echo(f"warning: {delete}", err=True)


def document(overview: Overview, quotes: Quotes) -> Json:
    if not isinstance(overview, NodeOverview):
        return {component.key: _of_a_component(component, quotes) for component in overview.components}
    components = {component.key: _of_one_node(component, quotes) for component in overview.components}
    if node.EFA in components:
        components[node.EFA]["chain"] = [
            compact({"link": step.link, "state": step.state, "detail": step.detail, "cause": step.cause or None})
            for step in overview.chain
        ]
    return {"node": overview.name, "status": overview.status, "components": components}


def _of_a_component(component: Diagnosed, quotes: Quotes) -> Json:
    report = component.report
    problems = [_of_a_problem(problem, quotes) for problem in report.problems]
    nodes = [
        {"name": state.name, "ready": state.problem is None, **state.columns}
        | ({"cause": state.problem.cause, "detail": state.problem.detail} if state.problem else {})
        for state in report.nodes
    ]
    return report.output() | {"owner": component.owner, "problems": problems, "nodeStates": nodes, **report.lists}


def _of_one_node(component: Diagnosed, quotes: Quotes) -> Json:
    report = component.report
    return {
        "status": report.status,
        "summary": report.summary,
        "owner": component.owner,
        "facts": dict(report.nodes[0].facts) if report.nodes else {},
        "problems": [_of_a_problem(problem, quotes) for problem in report.problems],
        **report.lists,
    }


def _of_a_problem(problem: Problem, quotes: Quotes) -> Json:
    return problem.output(every_node=True) | ({"log": quotes[problem.log].output()} if problem.log in quotes else {})


def print_text(overview: Overview, quotes: Quotes, file: IO[str] | None = None) -> None:
    # Messages quote other programs, so nothing in them is markup. Unwrapped, a command in a remedy can be copied.
    console = rich.console.Console(file=file, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if isinstance(overview, NodeOverview):
        console.print(
            f"Node {text.clip(overview.name)}: {overview.status}\n", style=f"bold {_COLOURS[overview.status]}"
        )
    if not (overview.components or overview.deletes):
        console.print("No component is installed on this cluster. Run `pulumi up`.")
    for component in overview.components:
        report = component.report
        heading = f"{component.key}: {report.status}, {text.clip(report.summary)} ({text.clip(component.owner)})"
        console.print(heading, style=f"bold {_COLOURS[report.status]}")
        if isinstance(overview, NodeOverview) and component.key == node.EFA:
            _print_chain(console, overview.chain)
            if report.pending and overview.chain and all(link.state is links.State.GOOD for link in overview.chain):
                console.print("No link is broken. The node fails for a cause outside its chain:")
        elif report.nodes:
            # As wide as it needs to be: a cut node name is of no use.
            wide = rich.console.Console(file=file, markup=False, highlight=False, emoji=False, width=1000)
            wide.print(_table(report.nodes))
        _print_problems_and_lists(console, component, quotes)
        if isinstance(overview, NodeOverview) and report.nodes and report.lists.get(_HOLDERS) == []:
            console.print("No pod holds its devices.")
        console.print()
    if overview.deletes:
        console.print("A delete is under way.", style="bold red")
    for delete in overview.deletes:
        console.print(str(delete))


def _print_chain(console: rich.console.Console, chain: Sequence[links.LinkState]) -> None:
    for finding in chain:
        detail = text.clip(": ".join(filter(None, [finding.cause, finding.detail])))
        line = f"  {_words(finding.link):15}{_words(finding.state):13}{detail}"
        console.print(line.rstrip(), style=_LINK_STYLES[finding.state])


def _print_problems_and_lists(console: rich.console.Console, component: Diagnosed, quotes: Quotes) -> None:
    report = component.report
    for problem in report.problems:
        console.print(str(problem))
        if problem.log in quotes:
            console.print(str(quotes[problem.log]))
    for key, entries in report.lists.items():
        if entries and (report.deleting or key not in _ONLY_DURING_A_DELETE):
            more = [f"and {len(entries) - MAX_ROWS} more"] if len(entries) > MAX_ROWS else []
            console.print(text.printable("\n  ".join([f"{_words(key).capitalize()}:", *entries[:MAX_ROWS], *more])))


def _table(states: Sequence[NodeState]) -> rich.table.Table:
    columns = list(dict.fromkeys(key for state in states for key in state.columns))
    hidden = len(states) - MAX_ROWS
    table = rich.table.Table("NODE", *(_words(key).upper() for key in columns), "STATE", box=None, pad_edge=False)
    for state in sorted(states, key=lambda state: state.problem is None)[:MAX_ROWS]:
        facts = [text.clip(str(state.facts.get(key, ""))) for key in columns]
        table.add_row(state.name, *facts, state.problem.cause if state.problem else "Ready")
    if hidden > 0:
        table.add_row(f"and {hidden} more; --json has all")
    return table


def _words(key: str) -> str:
    return re.sub(r"([A-Z])", r" \1", key).lower()
