"""What `efa-stack status` prints, as text and as JSON."""

import json
import re
from collections.abc import Sequence

import rich.console
import rich.table
import typer

from efa_stack.cli.installed import Diagnosed
from efa_stack.cli.overview import Overview
from efa_stack.core import text
from efa_stack.core.objects import Json
from efa_stack.core.report import NodeState, Status

MAX_ROWS = 40
_ONLY_DURING_A_DELETE = ("nodesBlockingDelete",)
_COLOURS = {Status.READY: "green", Status.PENDING: "red", Status.NO_DEVICES: "yellow"}


def print_json(overview: Overview, *, one_line: bool) -> None:
    documents = {component.key: _document(component) for component in overview.components}
    typer.echo(json.dumps(documents, indent=None if one_line else 2))
    # Scripts take each key of the document for a component.
    for delete in overview.deletes:
        typer.echo(f"warning: {delete}", err=True)


def _document(component: Diagnosed) -> Json:
    report = component.report
    problems = [problem.output(every_node=True) for problem in report.problems]
    nodes = [
        {"name": state.name, "ready": state.problem is None, **state.facts}
        | ({"cause": state.problem.cause, "detail": state.problem.detail} if state.problem else {})
        for state in report.nodes
    ]
    return report.output() | {"owner": component.owner, "problems": problems, "nodeStates": nodes, **report.lists}


def print_text(overview: Overview) -> None:
    # Messages quote other programs, so nothing in them is markup. Unwrapped, a command in a remedy can be copied.
    console = rich.console.Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not (overview.components or overview.deletes):
        console.print("No component is installed on this cluster. Run `pulumi up`.")
    for component in overview.components:
        _print_component(console, component)
    if overview.deletes:
        console.print("A delete is under way.", style="bold red")
    for delete in overview.deletes:
        console.print(str(delete))


def _print_component(console: rich.console.Console, component: Diagnosed) -> None:
    report = component.report
    heading = f"{component.key}: {report.status}, {report.summary} ({text.clip(component.owner)})"
    console.print(heading, style=f"bold {_COLOURS[report.status]}")
    if report.nodes:
        # As wide as it needs to be: a cut node name is of no use.
        rich.console.Console(markup=False, highlight=False, emoji=False, width=1000).print(_table(report.nodes))
    for problem in report.problems:
        console.print(str(problem))
    for key, entries in report.lists.items():
        if entries and (report.deleting or key not in _ONLY_DURING_A_DELETE):
            more = [f"and {len(entries) - MAX_ROWS} more"] if len(entries) > MAX_ROWS else []
            console.print(text.printable("\n  ".join([f"{_words(key).capitalize()}:", *entries[:MAX_ROWS], *more])))
    console.print()


def _table(states: Sequence[NodeState]) -> rich.table.Table:
    columns = list(dict.fromkeys(key for state in states for key in state.facts))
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
