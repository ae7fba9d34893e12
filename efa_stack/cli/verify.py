"""`efa-stack verify`: real traffic over EFA between pairs of nodes."""

import contextlib
import dataclasses
import datetime
import json
import secrets
import shlex
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

import pydantic
import rich.console
import rich.table
import typer

from efa_stack.cli import common, status
from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.writer import Writer
from efa_stack.core import errors, fields, nodes, objects, rights, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import pingpong, symptoms, target, traffic
from efa_stack.efa.settings import EfaSettings

POLL_SECONDS = 0.5
REMOVAL_SECONDS = 30
_CLASS_ATTEMPTS = 10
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
    timeout: Annotated[int, typer.Option(min=1, max=86400, help="Seconds for a pod to pull and start.")] = 600,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Send traffic over EFA between two free nodes of one zone, and report the bandwidth or the cause.

    Exits 0 when it passed, 1 when it failed or nothing could be tested, 2 when refused, and 3 with no EFA nodes.
    """
    _check_option("--image", fields.Image, image)
    _check_option("--namespace", fields.Name | None, namespace)
    _check_option("--pull-secret", fields.ObjectNames | None, pull_secret)
    if node and len(set(node)) < 2:
        raise errors.Refusal(errors.Fault("--node", "names one node", "Give it again for a partner in the same zone."))
    reader = common.connect(stack, context, kubeconfig)
    settings = next((found for _, _, found in status.installed(reader) if isinstance(found, EfaSettings)), None)
    if settings is None:
        typer.echo("error: EFA is not installed on this cluster. Run `pulumi up`.", err=True)
        raise typer.Exit(common.EXIT_NOT_READY)

    installed = target.Target.on(reader.platform, settings)
    namespace = namespace or settings.namespace
    run = pingpong.Run(
        id=secrets.token_hex(4),
        namespace=namespace,
        resource=installed.flavor.resource,
        open_shift=reader.platform.open_shift,
        image=image.strip(),
        start_seconds=timeout,
        tolerations=[toleration.manifest() for toleration in settings.tolerations],
        pull_secrets=pull_secret or (settings.image_pull_secrets if namespace == settings.namespace else ()),
    )
    if denied := rights.missing(reader.context, reader.denied(traffic.rights_in(namespace))):
        raise errors.Refusal(dataclasses.replace(denied[0], remedy="docs/verify.md lists what the test needs."))

    session = _Session(reader, run)
    session.remove_abandoned()
    found = reader.nodes(nodes.selector(installed.node_selector))
    selection = traffic.select(found, lookups.holders(reader, target.RESOURCES), run, named=node or (), every=every)
    verdict = selection.verdict(session.test(selection))
    (_print_json if as_json else _print_text)(verdict)
    raise typer.Exit(_EXIT_CODES.get(verdict.status, common.EXIT_NOT_READY))


def _check_option(option: str, kind: Any, value: object) -> None:
    try:
        pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as invalid:
        raise errors.Refusal(errors.Fault(option, invalid.errors()[0]["msg"].removeprefix("Value error, "))) from None


@dataclasses.dataclass
class _Trial:
    """One pair under way. The times are from the monotonic clock."""

    pair: traffic.Pair
    created: dict[str, float] = dataclasses.field(default_factory=dict)
    first_end: float | None = None


class _Session:
    """The pods of one run, from their creation to their removal."""

    def __init__(self, reader: Reader, run: pingpong.Run) -> None:
        self._reader, self._run = reader, run
        self._writer = Writer(reader.connection)

    def remove_abandoned(self) -> None:
        now = datetime.datetime.now(datetime.UTC)
        for name, pod in self._pods(pingpong.RUN_LABEL).items():
            if traffic.is_abandoned(pod, now):
                self._writer.delete(objects.PODS, name, self._run.namespace)

    def test(self, selection: traffic.Selection) -> list[traffic.Result]:
        results: list[traffic.Result] = []
        with _deferred_signals() as stop_if_signalled:
            while pairs := selection.next_round(results):
                stop_if_signalled()
                typer.echo(f"Testing {text.some(' with '.join(pair.names) for pair in pairs)}", err=True)
                try:
                    results += self._round(pairs, stop_if_signalled)
                finally:
                    self._clean_up()
        return results

    def _round(self, pairs: Sequence[traffic.Pair], stop_if_signalled: Callable[[], None]) -> list[traffic.Result]:
        trials = [_Trial(pair) for pair in pairs]
        self._writer.create(pingpong.PRIORITY_CLASSES, pingpong.priority_class())
        for trial in trials:
            self._start(trial, trial.pair.server)
        outcomes: dict[int, symptoms.Measurement | Problem | None] = {}
        while waiting := [number for number in range(len(trials)) if outcomes.get(number) is None]:
            time.sleep(POLL_SECONDS)
            stop_if_signalled()
            pods = self._pods(self._run.selector)
            outcomes |= {number: self._advance(trials[number], pods) for number in waiting}
        return [traffic.Result(pairs[number], outcome) for number, outcome in outcomes.items() if outcome]

    def _advance(self, trial: _Trial, pods: dict[str, Json]) -> symptoms.Measurement | Problem | None:
        now = time.monotonic()
        sides = [
            symptoms.Side.parse(node, pods.get(self._run.pod_name(node)), now - created)
            for node, created in trial.created.items()
        ]
        if any(side.ended for side in sides):
            trial.first_end = trial.first_end or now
        outcome = symptoms.judge(sides, self._run.start_seconds, now - (trial.first_end or now))
        if outcome is None and len(sides) == 1 and sides[0].phase == "Running" and sides[0].address:
            self._start(trial, trial.pair.client, sides[0].address)
        return outcome

    def _start(self, trial: _Trial, node: nodes.Node, server_address: str | None = None) -> None:
        for attempts_left in reversed(range(_CLASS_ATTEMPTS)):
            try:
                self._writer.create(objects.PODS, self._run.pod(node, server_address))
            except transport.Rejected as rejected:
                if "no PriorityClass" not in str(rejected) or not attempts_left:
                    remedy = "Choose a namespace with --namespace whose quota and policies admit the pod."
                    raise errors.Refusal(errors.Fault("the test's pod", rejected.faults[0].what, remedy)) from None
                # Admission reads classes from a cache, and another run deletes the class when it ends.
                self._writer.create(pingpong.PRIORITY_CLASSES, pingpong.priority_class())
                time.sleep(POLL_SECONDS)
            else:
                trial.created[node.name] = time.monotonic()
                return

    def _clean_up(self) -> None:
        """Go by the label and not by what we remember, which lacks a pod whose creation was never answered."""
        run = self._run
        try:
            for name in self._pods(run.selector):
                self._writer.delete(objects.PODS, name, run.namespace)
            self._writer.delete(pingpong.PRIORITY_CLASSES, pingpong.PRIORITY_CLASS)
            deadline = time.monotonic() + REMOVAL_SECONDS
            while (left := self._pods(run.selector)) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
        except errors.Refusal as refusal:
            command = ["kubectl", "--context", self._reader.context, "delete", "pods", "-n", run.namespace]
            remedy = f"They stop by themselves. To remove them now: {shlex.join([*command, '-l', run.selector])}"
            raise errors.Refusal(*refusal.faults, errors.Fault("the test's pods", "may remain", remedy)) from None
        if left:
            typer.echo(f"warning: deleted, but their nodes have not yet confirmed it: {text.some(left)}", err=True)

    def _pods(self, selector: str) -> dict[str, Json]:
        found = self._reader.items(objects.PODS, lambda raw: raw, namespace=self._run.namespace, labels=selector)
        return {pod["metadata"]["name"]: pod for pod in found}


@contextlib.contextmanager
def _deferred_signals() -> Iterator[Callable[[], None]]:
    """Yield a call that exits if a signal has come. Until then a signal cuts short no request and no clean-up."""
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            typer.echo("Interrupted. Removing the test's pods.", err=True)
            raise typer.Exit(128 + received[0])

    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    before = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield stop_if_signalled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _print_json(verdict: traffic.Verdict) -> None:
    def entries(*, notes: bool) -> list[Json]:
        chosen = [problem for problem in verdict.problems if (problem.severity is Severity.NOTE) == notes]
        return [problem.output() | {"nodes": list(problem.nodes)} for problem in chosen]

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
        console.print(f"{'Skipped, ' if problem.severity is Severity.NOTE else ''}{problem}")
