"""`efa-stack verify`: real traffic over EFA between pairs of nodes."""

import json
from typing import Annotated

import rich.console
import rich.table
import typer

from efa_stack.cli import common, traffic_test
from efa_stack.core import errors, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import pingpong, traffic

_EXIT_CODES = {"Passed": 0, "NoDevices": common.EXIT_NO_DEVICES}


def verify(
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    every: Annotated[bool, typer.Option("--all", help="Test every free node, not one pair.")] = False,
    node: Annotated[list[str] | None, typer.Option(help="Test these nodes. Give it twice or more.")] = None,
    image: Annotated[
        str, typer.Option(help="An image with libfabric's tools. Default: AWS's nccl-tests.", show_default=False)
    ] = pingpong.DEFAULT_IMAGE,
    pull_secret: Annotated[list[str] | None, typer.Option(help="A Secret for the image. Default: the stack's.")] = None,
    namespace: Annotated[str | None, typer.Option(help="Where the pods run. Default: the stack's.")] = None,
    timeout: Annotated[
        int, typer.Option(min=1, max=86400, help="Seconds for a pod to pull and start.")
    ] = pingpong.START_SECONDS,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Send traffic over EFA between two free nodes of one zone, and report the bandwidth or the cause.

    Exits 0 when it passed, 1 when it failed or nothing could be tested, 2 when refused, and 3 with no EFA nodes.
    """
    options = traffic_test.Options(image, pull_secret, namespace, timeout)
    options.check()
    if node and len(set(node)) < 2:
        raise errors.Refusal(errors.Fault("--node", "names one node", "Give it again for a partner in the same zone."))
    reader = common.connect(stack, context, kubeconfig)
    settings = traffic_test.installed_settings(reader)
    if settings is None:
        typer.echo("error: EFA is not installed on this cluster. Run `pulumi up`.", err=True)
        raise typer.Exit(common.EXIT_NOT_READY)

    verdict = traffic_test.of_fleet(reader, settings, options, named=node or (), every=every)
    (_print_json if as_json else _print_text)(verdict)
    raise typer.Exit(_EXIT_CODES.get(verdict.status, common.EXIT_NOT_READY))


def _print_json(verdict: traffic.Verdict) -> None:
    def entries(*, notes: bool) -> list[Json]:
        chosen = [problem for problem in verdict.problems if (problem.severity is Severity.NOTE) == notes]
        return [problem.output(every_node=True) for problem in chosen]

    document = {
        "status": verdict.status,
        "nodes": {"efa": verdict.node_count, "passed": len(verdict.passed)},
        "pairs": [_pair_document(result) for result in verdict.results],
        "problems": entries(notes=False),
        "skipped": entries(notes=True),
    }
    typer.echo(json.dumps(document, indent=2))


def _pair_document(result: traffic.Result) -> Json:
    pair, outcome = result.pair, result.outcome
    where = {"server": pair.server.name, "client": pair.client.name, "zone": traffic.zone(pair.server)}
    if isinstance(outcome, Problem):
        return where | {"passed": False, "cause": outcome.cause, "detail": outcome.detail}
    return where | {
        "passed": True,
        "megabytesPerSecond": outcome.megabytes_per_second,
        "microsecondsPerTransfer": outcome.microseconds_per_transfer,
    }


def _print_text(verdict: traffic.Verdict) -> None:
    console = rich.console.Console(markup=False, highlight=False, emoji=False, soft_wrap=True, width=1000)
    colour = {"Passed": "green", "Failed": "red"}.get(verdict.status, "yellow")
    summary = f"traffic passed on {len(verdict.passed)} of {text.count(verdict.node_count, 'EFA node')}"
    console.print(f"{verdict.status}: {summary}", style=f"bold {colour}")
    table = rich.table.Table("SERVER", "CLIENT", "ZONE", "RESULT", box=None, pad_edge=False)
    for result in verdict.results:
        outcome = result.outcome
        shown = outcome.cause if isinstance(outcome, Problem) else f"{outcome.megabytes_per_second:.0f} MB/s"
        table.add_row(*result.pair.names, traffic.zone(result.pair.server), shown)
    if verdict.results:
        console.print(table)
    for problem in verdict.problems:
        console.print(text.printable(f"{'Skipped, ' if problem.severity is Severity.NOTE else ''}{problem}"))
