"""`efa-stack status`: the diagnosis of each component on a cluster, as it is now."""

import json
import re
import time
from typing import Annotated

import rich.console
import rich.table
import typer

from efa_stack.cli import common, installed
from efa_stack.cli.installed import Diagnosed
from efa_stack.cluster import transport
from efa_stack.core.objects import Json
from efa_stack.core.report import NodeState, Status

WATCH_SECONDS = 1.5
MAX_ROWS = 40


def status(
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every node.")] = False,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Print each change until nothing is pending.")] = False,
) -> None:
    """Say for each node whether it works, and if not, why.

    Exits 0 when ready, 1 when not, 2 when the cluster cannot be read, and 3 when a component has no devices.
    """
    reader = common.connect(stack, context, kubeconfig)
    show = _print_json if as_json else _print_text
    sections = installed.diagnose(reader)
    show(sections, watch)
    while watch and _exit_code(sections) == common.EXIT_NOT_READY:
        time.sleep(WATCH_SECONDS)
        try:
            latest = installed.diagnose(reader)
        except transport.Unavailable as outage:
            typer.echo(f"warning: {outage}", err=True)
            continue
        if latest != sections:
            show(sections := latest, watch)
    raise typer.Exit(_exit_code(sections))


def _exit_code(sections: list[Diagnosed]) -> int:
    statuses = {section.report.status for section in sections}
    if not statuses or Status.PENDING in statuses:
        return common.EXIT_NOT_READY
    return common.EXIT_NO_DEVICES if Status.NO_DEVICES in statuses else 0


def _print_json(sections: list[Diagnosed], one_line: bool) -> None:
    typer.echo(json.dumps({section.key: _document(section) for section in sections}, indent=None if one_line else 2))


def _document(section: Diagnosed) -> Json:
    report = section.report
    problems = [problem.output(every_node=True) for problem in report.problems]
    nodes = [
        {"name": state.name, "ready": state.problem is None, **state.facts}
        | ({"cause": state.problem.cause, "detail": state.problem.detail} if state.problem else {})
        for state in report.nodes
    ]
    return report.output() | {"owner": section.owner, "problems": problems, "nodeStates": nodes, **report.lists}


def _print_text(sections: list[Diagnosed], _: bool) -> None:
    # Messages quote other programs, so nothing in them is markup. Unwrapped, a command in a remedy can be copied.
    console = rich.console.Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not sections:
        console.print("No component is installed on this cluster. Run `pulumi up`.")
    for section in sections:
        report = section.report
        colour = {Status.READY: "green", Status.PENDING: "red", Status.NO_DEVICES: "yellow"}[report.status]
        console.print(f"{section.key}: {report.status}, {report.summary} ({section.owner})", style=f"bold {colour}")
        if report.nodes:
            table = _table(report.nodes)
            # As wide as it needs to be: a cut node name is of no use.
            rich.console.Console(markup=False, highlight=False, width=1000).print(table)
        for problem in report.problems:
            console.print(str(problem))
        for key, entries in report.lists.items():
            if entries:
                more = [f"and {len(entries) - MAX_ROWS} more"] if len(entries) > MAX_ROWS else []
                console.print("\n  ".join([f"{_words(key).capitalize()}:", *entries[:MAX_ROWS], *more]))
        console.print()


def _table(states: tuple[NodeState, ...]) -> rich.table.Table:
    columns = list(dict.fromkeys(key for state in states for key in state.facts))
    hidden = len(states) - MAX_ROWS
    table = rich.table.Table("NODE", *(_words(key).upper() for key in columns), "STATE", box=None, pad_edge=False)
    for state in sorted(states, key=lambda state: state.problem is None)[:MAX_ROWS]:
        facts = [str(state.facts.get(key, "")) for key in columns]
        table.add_row(state.name, *facts, state.problem.cause if state.problem else "Ready")
    if hidden > 0:
        table.add_row(f"and {hidden} more; --json has all")
    return table


def _words(key: str) -> str:
    return re.sub(r"([A-Z])", r" \1", key).lower()
