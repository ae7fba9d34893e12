"""`efa-stack verify`: real traffic over EFA between pairs of nodes."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated

import typer

from efa_stack.cli import common, cordoning
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cli.verify import faulty_nodes, nccl_printing, nccl_run, printing
from efa_stack.core import commands, errors
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import pingpong, traffic
from efa_stack.efa.verify import verdict as traffic_verdict
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.nccl import verdict as nccl_verdict

_EXIT_CODES = {"Passed": 0, "NoDevices": common.EXIT_NO_DEVICES}
_ABSENT = Problem(
    TrafficCause.NOT_INSTALLED, Severity.FATAL, "EFA is not installed on this cluster", "Run `pulumi up`."
)


def verify(
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    every: Annotated[bool, typer.Option("--all", help="Test every free node, not one pair.")] = False,
    node: Annotated[list[str] | None, typer.Option(help="Test these nodes. Give it twice or more.")] = None,
    all_devices: Annotated[
        bool, typer.Option("--all-devices", help="Test each device, and report error counters that rose.")
    ] = False,
    nccl: Annotated[bool, typer.Option("--nccl", help="Run NCCL's all-reduce on two GPU nodes instead.")] = False,
    min_bandwidth: Annotated[
        float | None,
        typer.Option(metavar="MB/S", help="Call a device or all-reduce slow below this many megabytes a second."),
    ] = None,
    cordon: Annotated[bool, typer.Option("--cordon", help="Cordon nodes proven faulty.")] = False,
    max_cordoned: Annotated[
        str | None,
        typer.Option(
            metavar="COUNT|SHARE",
            help=f"With --cordon: the most nodes out, earlier runs' too. Default: {faulty_nodes.DEFAULT_ALLOWANCE}.",
        ),
    ] = None,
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
    options = traffic_trial.Options(image, pull_secret, namespace, timeout, all_devices, min_bandwidth, max_cordoned)
    options.check()
    if nccl:
        nccl_run.check_flags(options, node or (), every=every, cordon=cordon)
    if max_cordoned and not cordon:
        raise errors.Refusal(errors.Fault("--max-cordoned", "limits --cordon", "Add --cordon, or leave it out."))
    if node and len(set(node)) < 2:
        raise errors.Refusal(errors.Fault("--node", "names one node", "Give it again for a partner in the same zone."))
    reader = common.connect(stack, context, kubeconfig)
    destination = commands.Destination(reader.context, reader.kubeconfig)
    settings = traffic_trial.installed_settings(reader)
    if settings is None:
        typer.echo(f"error: {_ABSENT.detail}. {_ABSENT.remedy}", err=True)
        if as_json:
            _print_absence(destination, nccl=nccl)
        raise typer.Exit(common.EXIT_NOT_READY)
    if nccl:
        outcome = nccl_run.of_fleet(reader, settings, options, named=node or ())
        outcome = dataclasses.replace(outcome, problems=_aimed(outcome.problems, destination))
        (nccl_printing.print_json if as_json else nccl_printing.print_text)(outcome)
        raise typer.Exit(_EXIT_CODES.get(outcome.status, common.EXIT_NOT_READY))
    if cordon:
        cordoning.check_rights(reader)

    verdict = traffic_trial.of_fleet(reader, settings, options, named=node or (), every=every)
    verdict = dataclasses.replace(verdict, problems=_aimed(verdict.problems, destination))
    allowance = (max_cordoned or faulty_nodes.DEFAULT_ALLOWANCE).strip()
    actions = faulty_nodes.cordon(reader, verdict, allowance) if cordon else []
    show = printing.print_json if as_json else printing.print_text
    show(verdict, actions, destination)
    raise typer.Exit(_EXIT_CODES.get(verdict.status, common.EXIT_NOT_READY))


def _aimed(problems: Sequence[Problem], destination: commands.Destination) -> list[Problem]:
    return [dataclasses.replace(problem, remedy=destination.complete_with_ours(problem.remedy)) for problem in problems]


def _print_absence(destination: commands.Destination, *, nccl: bool) -> None:
    if nccl:
        nccl_printing.print_json(nccl_verdict.Verdict(None, [_ABSENT], node_count=0))
    else:
        of_no_nodes = traffic_verdict.reach(traffic.Selection([], [], every=False), [])
        printing.print_json(dataclasses.replace(of_no_nodes, problems=[_ABSENT]), [], destination)
