"""What `efa-stack verify` prints, as text and as JSON."""

import collections
import json
from collections.abc import Iterator, Sequence

import rich.console
import rich.table
import typer

from efa_stack.cli.verify.faulty_nodes import Action
from efa_stack.core import text
from efa_stack.core.commands import Destination
from efa_stack.core.objects import Json
from efa_stack.core.report import Severity
from efa_stack.efa.verify import pingpong, traffic
from efa_stack.efa.verify.devices import DeviceSurvey
from efa_stack.efa.verify.failed_nodes import FailedNode
from efa_stack.efa.verify.verdict import Exchange, Row, Verdict

MOST_COUNTER_LINES = 40


def print_json(verdict: Verdict, actions: Sequence[Action], destination: Destination) -> None:
    def entries(*, notes: bool) -> list[Json]:
        chosen = [problem for problem in verdict.problems if (problem.severity is Severity.NOTE) == notes]
        return [problem.output(every_node=True) for problem in chosen]

    document = {
        "status": verdict.status,
        "nodes": {"efa": verdict.node_count, "passed": len(verdict.passed)},
        "pairs": [_pair_document(row) for row in verdict.rows],
        "problems": entries(notes=False),
        "skipped": entries(notes=True),
        "faulty": [_failed_node_document(failed) for failed in verdict.faulty],
        "suspects": [_failed_node_document(failed) | {"doubt": failed.doubt} for failed in verdict.suspects],
        "medianMegabytesPerSecond": verdict.medians,
        "errorCounters": [
            {"node": node, "device": device, "rose": rises} for (node, device), rises in verdict.rises.items()
        ],
        "cordons": [
            {"node": action.node, "cordoned": action.cordoned, "detail": destination.complete(action.detail)}
            for action in actions
        ],
        "notes": [destination.complete(note) for note in verdict.notes],
    }
    typer.echo(json.dumps(document, indent=2))


def _failed_node_document(failed: FailedNode) -> Json:
    problem = failed.problem
    return {"node": failed.node, "cause": problem.cause, "detail": problem.detail, "devices": failed.devices}


def _pair_document(row: Row) -> Json:
    pair, outcome = row.result.pair, row.result.outcome
    document = {"server": pair.server.name, "client": pair.client.name, "zone": traffic.zone(pair.server)}
    if not isinstance(outcome, DeviceSurvey):
        return document | _exchange_document(row.worst)
    devices = [
        {"server": link.server.name, "client": link.client.name} | _exchange_document(exchange)
        for link, exchange in zip(outcome.links, row.exchanges, strict=True)
    ]
    return document | _exchange_document(row.worst) | {"devices": devices}


def _exchange_document(exchange: Exchange) -> Json:
    document: Json = {"passed": not exchange.problem}
    if problem := exchange.problem:
        document |= {"cause": problem.cause, "detail": problem.detail}
    if measurement := exchange.measurement:
        document["megabytesPerSecond"] = measurement.megabytes_per_second
        document["microsecondsPerTransfer"] = measurement.microseconds_per_transfer
    return document


def print_text(verdict: Verdict, actions: Sequence[Action], destination: Destination) -> None:
    console = rich.console.Console(markup=False, highlight=False, emoji=False, soft_wrap=True, width=1000)
    colour = {"Passed": "green", "Failed": "red"}.get(verdict.status, "yellow")
    summary = f"traffic passed on {len(verdict.passed)} of {text.count(verdict.node_count, 'EFA node')}"
    console.print(f"{verdict.status}: {summary}", style=f"bold {colour}")
    table = rich.table.Table("SERVER", "CLIENT", "ZONE", "RESULT", box=None, pad_edge=False)
    for row in verdict.rows:
        table.add_row(*row.result.pair.names, traffic.zone(row.result.pair.server), _result(row))
    if verdict.rows:
        console.print(table)
    for line in [*_figures(verdict), *_blame(verdict)]:
        console.print(text.printable(line))
    for note in verdict.notes:
        console.print(text.printable(f"Note: {destination.complete(note)}"))
    for action in actions:
        done = f"Cordoned {action.node}. " if action.cordoned else f"Did not cordon {action.node}: "
        console.print(text.printable(done + destination.complete(action.detail)), style="bold")


def _result(row: Row) -> str:
    problem, measurement = row.worst.problem, row.worst.measurement
    parts = [problem.cause if problem else "", f"{measurement.megabytes_per_second:.0f} MB/s" if measurement else ""]
    shown = ", ".join(filter(None, parts))
    is_survey = isinstance(row.result.outcome, DeviceSurvey)
    return f"{shown} (the worst of {text.count(len(row.exchanges), 'device')})" if is_survey else shown


def _figures(verdict: Verdict) -> Iterator[str]:
    for instance_type, median in verdict.medians.items():
        if median:
            yield f"Median of {instance_type}: {median:.0f} MB/s"
    blamed = {failed.node for failed in [*verdict.faulty, *verdict.suspects]}
    rises = sorted(verdict.rises.items(), key=lambda entry: entry[0][0] not in blamed)
    for (node, device), counters in rises[:MOST_COUNTER_LINES]:
        shown = [f"{name} +{rise}{' or more' if rise >= pingpong.MOST_RISE else ''}" for name, rise in counters.items()]
        yield f"Counters rose on {device} of {node}: {', '.join(shown)}"
    if len(rises) > MOST_COUNTER_LINES:
        yield f"Counters rose on {len(rises) - MOST_COUNTER_LINES} more devices; --json has all."


def _blame(verdict: Verdict) -> Iterator[str]:
    for problem in verdict.problems:
        yield f"{'Skipped, ' if problem.severity is Severity.NOTE else ''}{problem}"
    for failed in verdict.faulty:
        yield f"Faulty: {failed.node}, {failed.problem.cause}: {failed.problem.detail}"
    by_doubt = collections.defaultdict(list)
    for failed in verdict.suspects:
        by_doubt[failed.doubt].append(failed.node)
    for doubt, names in by_doubt.items():
        yield f"Not proven faulty, {text.nodes(names)}: {doubt}."
