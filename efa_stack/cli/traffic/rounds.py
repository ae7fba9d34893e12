"""Running `fi_pingpong` between pairs of nodes, round after round."""

import dataclasses
import time
from collections.abc import Mapping, Sequence

import typer

from efa_stack.cli.traffic import session as traffic_session
from efa_stack.cluster.reader import Reader
from efa_stack.core import text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem
from efa_stack.efa.verify import devices, pairing, pingpong, symptoms, traffic
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.side import Side


def play(reader: Reader, run: pingpong.VerifyRun, selection: traffic.Selection) -> list[traffic.Result]:
    results: list[traffic.Result] = []
    with traffic_session.opened(reader, run) as session:
        while pairs := pairing.next_round(selection, results):
            with session.round():
                typer.echo(f"Testing {text.some(' with '.join(pair.names) for pair in pairs)}", err=True)
                results += _round(session, [_Trial(session, run, pair, selection.devices) for pair in pairs])
    return results


def _round(session: traffic_session.PodSession, trials: Sequence["_Trial"]) -> list[traffic.Result]:
    for trial in trials:
        trial.start()
    while waiting := [trial for trial in trials if trial.outcome is None]:
        pods = session.poll()
        for trial in waiting:
            trial.advance(pods)
    return [traffic.Result(trial.pair, trial.outcome) for trial in trials if trial.outcome]


@dataclasses.dataclass
class _Trial:
    """One pair under way. The times are from the monotonic clock."""

    session: traffic_session.PodSession
    run: pingpong.VerifyRun
    pair: traffic.Pair
    device_counts: Mapping[str, int]
    """Empty unless each device is tested."""
    created: dict[str, float] = dataclasses.field(default_factory=dict)
    first_end: float | None = None
    outcome: symptoms.Measurement | devices.DeviceSurvey | Problem | None = None

    @property
    def exchanges(self) -> int:
        return max(self.device_counts.get(name, 0) for name in self.pair.names)

    def start(self, server_address: str | None = None) -> None:
        """Create the server's pod, or with its address the client's."""
        node = self.pair.client if server_address else self.pair.server
        own = self.device_counts.get(node.name, 0)
        self.session.create(self.run.pod(node, server_address, devices=own, exchanges=self.exchanges))
        self.created[node.name] = time.monotonic()

    def advance(self, pods: dict[str, Json]) -> None:
        now = time.monotonic()
        sides = [
            Side.parse(node, pods.get(self.run.pod_name(node)), now - created) for node, created in self.created.items()
        ]
        if any(side.ended for side in sides):
            self.first_end = self.first_end or now
        since_first_end = now - (self.first_end or now)
        if self.exchanges:
            self.outcome = devices.judge(sides, self.exchanges, self.run.start_seconds, since_first_end)
        else:
            self.outcome = symptoms.judge(sides, self.run.start_seconds, since_first_end)
        if isinstance(self.outcome, Problem) and self.outcome.cause == TrafficCause.BUSY:
            self.outcome = self.session.explain(self.outcome)
        if self.outcome is None and len(sides) == 1 and sides[0].phase == "Running" and sides[0].address:
            self.start(sides[0].address)
