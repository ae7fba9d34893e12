"""The pods of one `efa-stack verify`, from their creation to their removal."""

import contextlib
import dataclasses
import datetime
import shlex
import time
from collections.abc import Callable, Iterator, Sequence

import typer

from efa_stack.cli import signals
from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.writer import Writer
from efa_stack.core import errors, kubeconfigs, nodes, objects, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem
from efa_stack.efa.verify import pingpong, symptoms, traffic
from efa_stack.efa.verify.side import Side

POLL_SECONDS = 0.5
REMOVAL_SECONDS = 30
_CLASS_ATTEMPTS = 10


@dataclasses.dataclass
class _Trial:
    """One pair under way. The times are from the monotonic clock."""

    pair: traffic.Pair
    created: dict[str, float] = dataclasses.field(default_factory=dict)
    first_end: float | None = None


class Session:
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
            Side.parse(node, pods.get(self._run.pod_name(node)), now - created)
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
            remedy = f"They stop by themselves. To remove them now, run `{self._removal_command()}`."
            raise errors.Refusal(*refusal.faults, errors.Fault("the test's pods", "may remain", remedy)) from None
        if left:
            typer.echo(f"warning: deleted, but their nodes have not yet confirmed it: {text.some(left)}", err=True)

    def _removal_command(self) -> str:
        run, kubeconfig = self._run, self._reader.connection.kubeconfig
        command = ["kubectl", "--context", self._reader.context, "delete", "pods", "-n", run.namespace]
        # Unlike --kubeconfig, the variable can list several files.
        variable = f"KUBECONFIG={kubeconfigs.as_argument(kubeconfig)} " if kubeconfig else ""
        return variable + shlex.join([*command, "-l", run.selector])

    def _pods(self, selector: str) -> dict[str, Json]:
        pods = self._reader.items(objects.PODS, lambda raw: raw, namespace=self._run.namespace, labels=selector)
        return {pod["metadata"]["name"]: pod for pod in pods}


@contextlib.contextmanager
def _deferred_signals() -> Iterator[Callable[[], None]]:
    """Yield a call that exits if a signal has come. Until then a signal cuts short no request and no clean-up."""
    with signals.deferred() as received:

        def stop_if_signalled() -> None:
            if received:
                typer.echo("Interrupted. Removing the test's pods.", err=True)
                raise typer.Exit(signals.exit_code(received))

        yield stop_if_signalled
