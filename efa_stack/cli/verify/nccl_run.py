"""Running an all-reduce on one pair of nodes."""

import dataclasses
import time
from collections.abc import Collection, Sequence

import typer

from efa_stack.cli import common, signals
from efa_stack.cli.traffic import session as traffic_session
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cluster import logs, lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, report
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Problem
from efa_stack.efa import claimable
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.nccl import pairing, pods, symptoms
from efa_stack.efa.verify.nccl.evidence import Evidence, Witness
from efa_stack.efa.verify.nccl.verdict import Attempt, Verdict
from efa_stack.efa.verify.side import Side

_LOG_BYTES = 10 * 2**20
"""The size at which a kubelet rotates a log by default."""


def check_flags(options: traffic_trial.Options, named: Collection[str], *, every: bool, cordon: bool) -> None:
    faults = []
    if len(set(named)) > 2:
        faults.append(errors.Fault("--node", "names more than the two nodes that --nccl runs on", "Name two."))
    if every:
        remedy = "Choose the pair with --node, or leave out --nccl to test every node."
        faults.append(errors.Fault("--all", "cannot be used with --nccl, which runs on one pair", remedy))
    if options.all_devices:
        remedy = "Leave out --nccl to test each device by itself."
        faults.append(errors.Fault("--all-devices", "cannot be used with --nccl, which uses all at once", remedy))
    if cordon:
        remedy = "Leave out --nccl: the traffic test tries each suspect against a node that passed."
        what = "cannot be used with --nccl, as one all-reduce does not tell which of its nodes is at fault"
        faults.append(errors.Fault("--cordon", what, remedy))
    if options.max_cordoned is not None:
        faults.append(
            errors.Fault("--max-cordoned", "cannot be used with --nccl, which cordons nothing", "Leave it out.")
        )
    if (min_bandwidth := options.min_bandwidth) is not None and min_bandwidth < 1000:
        what = f"is in MB/s, and {min_bandwidth:g} is far below any all-reduce over EFA"
        remedy = f"For {min_bandwidth:g} GB/s, give --min-bandwidth {min_bandwidth * 1000:g}."
        faults.append(errors.Fault("--min-bandwidth", what, remedy))
    errors.refuse(faults)


def of_fleet(
    reader: Reader, settings: EfaSettings, options: traffic_trial.Options, *, named: Collection[str]
) -> Verdict:
    common.require_role(reader, pods.rights_in(options.namespace or settings.namespace), "efa-verify-nccl")
    run, fleet = traffic_trial.prepare(reader, settings, options, past_cordons=bool(named), claimed=claimable.RESOURCES)
    run = dataclasses.replace(run, tolerations=[*run.tolerations, {"key": pods.GPU, "operator": "Exists"}])
    candidates = pairing.select(fleet, lookups.device_holders(reader), run, named)

    problems = list(candidates.left_out)
    lost: set[str] = set()
    decisive = None
    with signals.deferred() as received:
        session = _Session(reader, run, received)
        while decisive is None and (pair := candidates.next_pair(lost)):
            with session.round():
                typer.echo(f"Running an all-reduce on {pair[0].name} and {pair[1].name}", err=True)
                attempt = _attempt(reader, session, run, pair, options.min_bandwidth)
            if attempt.problem:
                problems.append(attempt.problem)
                lost.update(attempt.problem.nodes)
            decisive = None if attempt.skipped else attempt
        session.stop_if_signalled()
    if decisive is None:
        problems += candidates.alone(lost)
    return Verdict(decisive, report.grouped(problems), len(set(named)) or len(fleet))


class _Session(traffic_session.PodSession):
    def introduce(self, pod: Json, peer_address: str) -> None:
        """If the pod has changed since it was read, nothing is written, and the next poll comes back here."""
        if not dig(pod, "metadata", "annotations", pods.PEER):
            patch = {"metadata": {"annotations": {pods.PEER: peer_address}}}
            self._writer.merge(objects.PODS, pod, patch, manager="efa-stack-verify")


def _attempt(
    reader: Reader, session: _Session, run: pingpong.VerifyRun, pair: tuple[Node, Node], min_bandwidth: float | None
) -> Attempt:
    for node, role in zip(pair, pods.Role, strict=True):
        session.create(pods.pod(run, node, role))
    ending = _follow(session, run, pair)
    if isinstance(ending, Problem):
        return Attempt(*pair, ending)
    evidence = Evidence(*(_witness(reader, run, node, side) for node, side in zip(pair, ending, strict=True)))
    return Attempt(*pair, symptoms.judge(evidence, min_bandwidth), evidence)


def _follow(session: _Session, run: pingpong.VerifyRun, pair: Sequence[Node]) -> list[Side] | Problem:
    """Tell each pod the other's address, and wait until there is nothing more to learn."""
    created = time.monotonic()
    deadline = created + run.start_seconds + pods.lifetime(run)
    while True:
        by_name, now = session.poll(), time.monotonic()
        live = [by_name.get(run.pod_name(node.name), {}) for node in pair]
        sides = [Side.parse(node.name, pod or None, now - created) for node, pod in zip(pair, live, strict=True)]
        if problem := symptoms.of_pods(sides, run.start_seconds):
            return session.explain(problem) if problem.cause == TrafficCause.BUSY else problem
        if all(side.ended for side in sides) or now > deadline:
            return sides
        if any(side.ended for side in sides):
            deadline = min(deadline, now + symptoms.PATIENCE_SECONDS)
        elif all(side.phase == "Running" and side.address for side in sides):
            if lacking := [side.node for side, pod in zip(sides, live, strict=True) if not pods.address(pod)]:
                return symptoms.without_ipv4(lacking)
            for pod, peer in zip(live, reversed(live), strict=True):
                session.introduce(pod, pods.address(peer))


def _witness(reader: Reader, run: pingpong.VerifyRun, node: Node, side: Side) -> Witness:
    name = run.pod_name(node.name)
    log = logs.read(reader, run.namespace, name, pods.CONTAINER, most_bytes=_LOG_BYTES)
    if isinstance(log, logs.Unread):
        return Witness(node, name, side, side.message, unread=log.reason)
    return Witness(node, name, side, log.text, devices=node.advertises(run.resource_on(node)))
