"""Running `fi_pingpong` between pairs of nodes, round after round."""

import dataclasses
import time
from collections.abc import Sequence

import typer

from efa_stack.cli import traffic_session
from efa_stack.cluster.reader import Reader
from efa_stack.core import text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem
from efa_stack.efa.verify import pingpong, symptoms, traffic
from efa_stack.efa.verify.side import Side


def play(reader: Reader, run: pingpong.Run, selection: traffic.Selection) -> list[traffic.Result]:
    results: list[traffic.Result] = []
    with traffic_session.opened(reader, run) as session:
        while pairs := selection.next_round(results):
            with session.round():
                typer.echo(f"Testing {text.some(' with '.join(pair.names) for pair in pairs)}", err=True)
                results += _round(session, run, pairs)
    return results


def _round(session: traffic_session.Session, run: pingpong.Run, pairs: Sequence[traffic.Pair]) -> list[traffic.Result]:
    trials = [_Trial(session, run, pair) for pair in pairs]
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

    session: traffic_session.Session
    run: pingpong.Run
    pair: traffic.Pair
    created: dict[str, float] = dataclasses.field(default_factory=dict)
    first_end: float | None = None
    outcome: symptoms.Measurement | Problem | None = None

    def start(self, server_address: str | None = None) -> None:
        """Create the server's pod, or with its address the client's."""
        node = self.pair.client if server_address else self.pair.server
        self.session.create(self.run.pod(node, server_address))
        self.created[node.name] = time.monotonic()

    def advance(self, pods: dict[str, Json]) -> None:
        now = time.monotonic()
        sides = [
            Side.parse(node, pods.get(self.run.pod_name(node)), now - created) for node, created in self.created.items()
        ]
        if any(side.ended for side in sides):
            self.first_end = self.first_end or now
        self.outcome = symptoms.judge(sides, self.run.start_seconds, now - (self.first_end or now))
        if self.outcome is None and len(sides) == 1 and sides[0].phase == "Running" and sides[0].address:
            self.start(sides[0].address)
