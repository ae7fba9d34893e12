"""The traffic test: which nodes take part, and what one pair gives."""

import collections
import dataclasses
import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence

from efa_stack.core import errors, frozen, nodes, objects, rights, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.rollout.fleet import Cordon
from efa_stack.efa import claimable, labels, target
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.verify import claims, pingpong
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.devices import DeviceSurvey
from efa_stack.efa.verify.symptoms import Measurement

CORDON = "node.kubernetes.io/unschedulable"
_ASK_STATUS = "`efa-stack status` says why."
_GROUP_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "karpenter.sh/nodepool",
    "hypershift.openshift.io/nodePool",
)
_MACHINE = "machine.openshift.io/machine"
"""An annotation that names the node's Machine, which is its MachineSet's name with a random ending."""


def rights_in(namespace: str) -> list[rights.Right]:
    return [
        *rights.to(objects.NODES, "list"),
        *rights.to(objects.PODS, "list"),
        *rights.to(objects.PODS, "create", "delete", namespace=namespace),
        *rights.to(pingpong.PRIORITY_CLASSES, "create"),
        *rights.to(pingpong.PRIORITY_CLASSES, "delete", name=pingpong.PRIORITY_CLASS),
    ]


RIGHTS = [*rights_in(""), *claims.rights_in("")]
"""What `efa-stack verify` needs beyond the rights of `efa-stack status`. Those for claims matter only with DRA."""


@frozen.dataclass
class Pair:
    server: Node
    client: Node

    @property
    def names(self) -> tuple[str, str]:
        return self.server.name, self.client.name

    @property
    def is_alike(self) -> bool:
        return self.server.instance_type == self.client.instance_type

    @property
    def shares_place(self) -> bool:
        return place(self.server) == place(self.client)


@frozen.dataclass
class Result:
    pair: Pair
    outcome: Measurement | DeviceSurvey | Problem

    @property
    def own_problem(self) -> Problem | None:
        """What kept one node from being tested, such as an image or a job. It says nothing of either node's EFA."""
        outcome = self.outcome
        if isinstance(outcome, Problem) and len(outcome.nodes) == 1 and outcome.cause != TrafficCause.NO_DEVICE:
            return outcome
        return None

    @property
    def skipped(self) -> bool:
        return isinstance(self.outcome, Problem) and self.outcome.severity is Severity.NOTE


@frozen.dataclass
class Selection:
    free: Sequence[Node]
    left_out: Sequence[Problem]
    every: bool
    """Whether each free node is tested, or one pair."""
    spare: Sequence[Node] = ()
    """Nodes that need no test, and are partners for those that have no other."""
    fleet_size: int = 0
    devices: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """With `--all-devices`, how many each node has."""
    min_bandwidth: float = 0
    """In MB/s."""

    def devices_of(self, name: str) -> int:
        return self.devices.get(name, 1)

    def subjects(self, results: Sequence[Result]) -> Sequence[Node]:
        """Return the nodes that the test is about. With one pair, that is the first that ran."""
        first = next((result for result in results if not result.skipped), None)
        if self.every or first is None:
            return self.free
        names = first.outcome.nodes if isinstance(first.outcome, Problem) else first.pair.names
        return [node for node in self.free if node.name in names]


def select(
    fleet: Iterable[Node], holders: Iterable[Pod], run: pingpong.VerifyRun, *, named: Collection[str] = (), every: bool
) -> Selection:
    """Sort the EFA nodes, or the named ones, into those that can be tested now and the rest."""
    by_name = {node.name: node for node in fleet}
    remedy = "`efa-stack status` lists the nodes."
    errors.refuse(
        errors.Fault("--node", f"{name} is not an EFA node of this stack", remedy)
        for name in named
        if name not in by_name
    )
    jobs = collections.defaultdict(list)
    for pod in holders:
        jobs[pod.node].append(pod)
    every = every or bool(named)
    free, left_out = [], []
    for name in sorted(set(named) or by_name):
        if problem := _hindrance(by_name[name], jobs[name], run, is_named=bool(named), every=every):
            left_out.append(dataclasses.replace(problem, nodes=(name,)))
        else:
            free.append(by_name[name])
    return Selection(free, left_out, every, fleet_size=len(by_name))


def with_each_device(selection: Selection, run: pingpong.VerifyRun) -> Selection:
    """A pod gets only the devices that its node offers, so a node that offers too few cannot pass."""
    devices, short = {}, []
    for node in selection.free:
        attached, offered = labels.attached(node), node.advertises(run.resource_on(node))
        if offered >= attached:
            devices[node.name] = attached or offered
        else:
            detail = f"the node offers {offered} of its {attached} EFA devices"
            severity = Severity.FATAL if selection.every else Severity.NOTE
            short.append(Problem(Shared.NOT_ADVERTISED, severity, detail, _ASK_STATUS, (node.name,)))
    free = [node for node in selection.free if node.name in devices]
    return dataclasses.replace(selection, free=free, left_out=[*selection.left_out, *short], devices=devices)


def select_wave(
    fleet: Sequence[Node], holders: Sequence[Pod], run: pingpong.VerifyRun, wave: Collection[str]
) -> Selection:
    """Select what is left of a wave. It may be a single node, so any other that is free can be a partner."""
    busy = {pod.node for pod in holders}
    others = [node for node in fleet if node.name not in wave and node.name not in busy]
    spare = [
        node for node in others if not _hindrance(node, (), run, is_named=Cordon.of(node) is Cordon.OURS, every=False)
    ]
    members = [node for node in fleet if node.name in wave and not node.fault]
    selection = select(members, holders, run, named=[node.name for node in members], every=True)
    # A fault from before the rollout says nothing against it.
    known_bad = [_known_bad(node) for node in fleet if node.name in wave and node.fault]
    return dataclasses.replace(selection, left_out=[*selection.left_out, *known_bad], spare=spare)


def in_hindsight(skip: Problem, now: Node | None) -> Problem:
    """A node that is lost refuses or evicts our pod, just as one does that a job has taken."""
    if now and now.ready:
        return skip
    detail = f"the node {'became NotReady' if now else 'left the cluster'} during the test"
    return Problem(Shared.NODE_NOT_READY, skip.severity, detail, "Repair or replace the node.", skip.nodes)


def zone(node: Node) -> str:
    return node.labels.get(nodes.ZONE, "")


def place(node: Node) -> tuple[str, str, str]:
    """Nodes that share it can vouch for each other.

    Two node groups can be sound and still be cut off from each other, or slow together: eksctl gives each a security
    group and a placement group of its own (eksctl-io/eksctl, issue 5382 and pull request 2688).
    """
    machine_set = node.annotations.get(_MACHINE, "").rpartition("-")[0]
    group = next(filter(None, map(node.labels.get, _GROUP_LABELS)), machine_set)
    return zone(node), node.instance_type, group


def is_abandoned(pod: Json, now: datetime.datetime) -> bool:
    """Whether a test pod has outlived the run that made it, which was killed."""
    created = datetime.datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
    return bool((now - created).total_seconds() > dig(pod, "spec", "activeDeadlineSeconds", default=0))


def _hindrance(
    node: Node, jobs: Sequence[Pod], run: pingpong.VerifyRun, *, is_named: bool, every: bool
) -> Problem | None:
    if not node.ready:
        return Problem(Shared.NODE_NOT_READY, Severity.NOTE, "the node is NotReady", "Repair or delete the node.")
    if jobs:
        is_certain = any(pod.holds([run.resource, *run.other_resources]) for pod in jobs)
        how = "are held" if is_certain else "may be in use, through a claim or a host mount,"
        detail = f"EFA devices {how} by {text.some(map(str, jobs))}"
        return Problem(TrafficCause.BUSY, Severity.NOTE, detail, "Run this again when the node is free.")
    if not is_named and node.fault:
        return _known_bad(node)
    if not is_named and (node.unschedulable or any(taint.key == CORDON for taint in node.taints)):
        return Problem(
            TrafficCause.CORDONED, Severity.NOTE, "the node is cordoned", "Name it and a partner with --node."
        )
    severity = Severity.FATAL if every else Severity.NOTE
    if not node.advertises(run.resource_on(node)):
        doubt = "" if run.sees_slices else ", unless by DRA: this user may not list ResourceSlices"
        return Problem(Shared.NOT_ADVERTISED, severity, f"the node offers no EFA device{doubt}", _ASK_STATUS)
    if node.advertises(claimable.EFA) and any(map(node.advertises, target.RESOURCES)):
        detail = "both a device plugin and DRA offer its devices, so a job could get those that the test holds"
        return Problem(EfaCause.SECOND_PLUGIN, severity, detail, _ASK_STATUS)
    if obstacle := run.unclaimable.get(run.resource_on(node)):
        return obstacle
    if taints := node.untolerated(run.tolerations):
        detail = f"the node is tainted {', '.join(map(str, taints))}"
        return Problem(
            TrafficCause.TAINTED, Severity.NOTE, detail, "The test's pods have the tolerations of efa-stack:efa."
        )
    return None


def _known_bad(node: Node) -> Problem:
    detail = f"an earlier test cordoned the node: {text.clip(node.fault)}"
    remedy = "Once it is repaired, name it and three sound nodes of its type with --node."
    return Problem(TrafficCause.CORDONED, Severity.NOTE, detail, remedy, (node.name,))
