"""`efa-stack status`: the diagnosis of each component on a cluster, as it is now."""

import dataclasses
import json
import re
import time
from typing import Annotated

import rich.console
import rich.table
import typer

from efa_stack import catalog
from efa_stack.cli import common
from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, rights
from efa_stack.core.objects import Json
from efa_stack.core.report import NodeState, Report, Status
from efa_stack.core.settings import ComponentSettings

WATCH_SECONDS = 1.5
MAX_ROWS = 40


@dataclasses.dataclass(frozen=True)
class Section:
    key: str
    owner: str
    report: Report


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
    sections = _observe(reader)
    show(sections, watch)
    while watch and _exit_code(sections) == common.EXIT_NOT_READY:
        time.sleep(WATCH_SECONDS)
        try:
            latest = _observe(reader)
        except transport.Unavailable as outage:
            typer.echo(f"warning: {outage}", err=True)
            continue
        if latest != sections:
            show(sections := latest, watch)
    raise typer.Exit(_exit_code(sections))


def installed(reader: Reader) -> list[tuple[str, str, ComponentSettings]]:
    """Return the key, owner and settings of each component on the cluster, once the user may read all of it."""
    errors.refuse(rights.missing(reader.context, reader.denied(rights.to(objects.CONFIG_MAPS, "list"))))
    records = [record for record in lookups.records(reader) if record.component in catalog.KEYS]
    records.sort(key=lambda record: catalog.KEYS.index(record.component))
    found = [
        (record.component, record.owner, record.load(catalog.settings_model(record.component))) for record in records
    ]
    needed: list[rights.Right] = []
    for key, _, settings in found:
        needed += rights.of_every_component(settings.namespace)
        needed += catalog.module(key, "rights").needed(settings, reader.platform)
    errors.refuse(
        rights.missing(reader.context, reader.denied(right for right in needed if right.verb in ("get", "list")))
    )
    return found


def _observe(reader: Reader) -> list[Section]:
    return [
        Section(key, owner, catalog.module(key, "snapshot").observe(reader, settings, detailed=True))
        for key, owner, settings in installed(reader)
    ]


def _exit_code(sections: list[Section]) -> int:
    statuses = {section.report.status for section in sections}
    if not statuses or Status.PENDING in statuses:
        return common.EXIT_NOT_READY
    return common.EXIT_NO_DEVICES if Status.NO_DEVICES in statuses else 0


def _print_json(sections: list[Section], one_line: bool) -> None:
    typer.echo(json.dumps({section.key: _document(section) for section in sections}, indent=None if one_line else 2))


def _document(section: Section) -> Json:
    report = section.report
    problems = [problem.output(every_node=True) for problem in report.problems]
    nodes = [
        {"name": state.name, "ready": state.problem is None, **state.facts}
        | ({"cause": state.problem.cause, "detail": state.problem.detail} if state.problem else {})
        for state in report.nodes
    ]
    return report.output() | {"owner": section.owner, "problems": problems, "nodeStates": nodes, **report.lists}


def _print_text(sections: list[Section], _: bool) -> None:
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
