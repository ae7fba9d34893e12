"""The pods and claims of one `efa-stack verify`, from their creation to their removal."""

import contextlib
import datetime
import shlex
import time
from collections.abc import Iterator, Sequence

import typer

from efa_stack.cli import signals
from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.writer import Writer
from efa_stack.core import errors, kubeconfigs, objects, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.report import Problem
from efa_stack.efa.verify import claims, pingpong, traffic

POLL_SECONDS = 0.5
REMOVAL_SECONDS = 30
_CLASS_ATTEMPTS = 10


@contextlib.contextmanager
def opened(reader: Reader, run: pingpong.VerifyRun) -> Iterator["PodSession"]:
    """While it is open, a signal cuts short no request and no clean-up. It ends the command at the next step."""
    with signals.deferred() as received:
        session = PodSession(reader, run, received)
        yield session
        session.stop_if_signalled()


class PodSession:
    """Runs any pods that have the run's label, as those of `VerifyRun.pod_around` do."""

    def __init__(self, reader: Reader, run: pingpong.VerifyRun, received: Sequence[int] = ()) -> None:
        self._reader, self._run, self._received = reader, run, received
        self._writer = Writer(reader.connection)

    def remove_abandoned(self) -> None:
        now = datetime.datetime.now(datetime.UTC)
        pods = self._pods(pingpong.RUN_LABEL)
        abandoned = [name for name, pod in pods.items() if traffic.is_abandoned(pod, now)]
        for name in abandoned:
            self._writer.delete(objects.PODS, name, self._run.namespace)
        for name, claim in self._claims(pingpong.RUN_LABEL).items():
            pod = claims.pod_of(name)
            if pod in abandoned or (pod not in pods and claims.has_waited_for_its_pod(claim, now)):
                self._writer.delete(claims.API, name, self._run.namespace)

    @contextlib.contextmanager
    def round(self) -> Iterator[None]:
        """Pods are created inside it, and are removed however it ends."""
        self.stop_if_signalled()
        try:
            self._writer.create(pingpong.PRIORITY_CLASSES, pingpong.priority_class())
            yield
        finally:
            self._clean_up()

    def create(self, pod: Json) -> None:
        pod, its_claims = claims.in_place_of_limits(pod)
        for claim in its_claims:
            try:
                self._writer.create(claims.API, claim)
            except transport.Rejected as rejected:
                raise _not_admitted("claim", rejected) from None
        for attempts_left in reversed(range(_CLASS_ATTEMPTS)):
            try:
                self._writer.create(objects.PODS, pod)
            except transport.Rejected as rejected:
                if "no PriorityClass" not in str(rejected) or not attempts_left:
                    raise _not_admitted("pod", rejected) from None
                # Admission reads classes from a cache, and another run deletes the class when it ends.
                self._writer.create(pingpong.PRIORITY_CLASSES, pingpong.priority_class())
                time.sleep(POLL_SECONDS)
            else:
                return

    def poll(self) -> dict[str, Json]:
        """Wait a moment, and return the run's pods by name."""
        time.sleep(POLL_SECONDS)
        self.stop_if_signalled()
        return self._pods(self._run.selector)

    def explain(self, skip: Problem) -> Problem:
        """Look at the node whose pod was refused or removed. The right to list nodes is the one that we have."""
        matches = self._reader.items(objects.NODES, Node.parse, fields=f"metadata.name={skip.nodes[0]}")
        return traffic.in_hindsight(skip, next(iter(matches), None))

    def stop_if_signalled(self) -> None:
        if self._received:
            typer.echo("Interrupted. Removing the test's pods.", err=True)
            raise typer.Exit(signals.exit_code(self._received))

    def _clean_up(self) -> None:
        """Go by the label and not by what we remember, which lacks a pod whose creation was never answered."""
        run = self._run
        try:
            for name in self._pods(run.selector):
                self._writer.delete(objects.PODS, name, run.namespace)
            for name in self._claims(run.selector):
                self._writer.delete(claims.API, name, run.namespace)
            self._writer.delete(pingpong.PRIORITY_CLASSES, pingpong.PRIORITY_CLASS)
            deadline = time.monotonic() + REMOVAL_SECONDS
            # A claim goes only after its pod, and the next round may need its name and its devices.
            while (left := self._pods(run.selector) or self._claims(run.selector)) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
        except errors.Refusal as refusal:
            remedy = f"They stop by themselves. To remove them now, run `{self._removal_command()}`."
            raise errors.Refusal(*refusal.faults, errors.Fault("the test's pods", "may remain", remedy)) from None
        if left:
            typer.echo(f"warning: deleted, but their nodes have not yet confirmed it: {text.some(left)}", err=True)

    def _removal_command(self) -> str:
        run, kubeconfig = self._run, self._reader.connection.kubeconfig
        kinds = "pods,resourceclaims" if run.makes_claims else "pods"
        command = ["kubectl", "--context", self._reader.context, "delete", kinds, "-n", run.namespace]
        # Unlike --kubeconfig, the variable can list several files.
        variable = f"KUBECONFIG={kubeconfigs.as_argument(kubeconfig)} " if kubeconfig else ""
        return variable + shlex.join([*command, "-l", run.selector])

    def _pods(self, selector: str) -> dict[str, Json]:
        return self._by_name(objects.PODS, selector)

    def _claims(self, selector: str) -> dict[str, Json]:
        return self._by_name(claims.API, selector) if self._run.makes_claims else {}

    def _by_name(self, api: Api, selector: str) -> dict[str, Json]:
        listed = self._reader.items(api, dict, namespace=self._run.namespace, labels=selector)
        return {raw["metadata"]["name"]: raw for raw in listed}


def _not_admitted(kind: str, rejected: transport.Rejected) -> errors.Refusal:
    remedy = f"Choose a namespace with --namespace whose quota and policies admit the {kind}."
    return errors.Refusal(errors.Fault(f"the test's {kind}", rejected.faults[0].what, remedy))
