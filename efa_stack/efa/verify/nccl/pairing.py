"""Which two nodes run the all-reduce."""

import collections
import dataclasses
from collections.abc import Collection, Iterable, Sequence

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import target
from efa_stack.efa.verify import pingpong, traffic
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.nccl import pods
from efa_stack.efa.verify.nccl.causes import NcclCause


@frozen.dataclass
class Eligible:
    groups: Sequence[Sequence[Node]]
    """Free nodes that are alike and share a zone, those with the most GPUs first."""
    left_out: Sequence[Problem]

    def next_pair(self, lost: Collection[str]) -> tuple[Node, Node] | None:
        """`lost` are the nodes that a job has taken since."""
        for group in self._without(lost):
            if len(group) >= 2:
                return group[0], group[1]
        return None

    def alone(self, lost: Collection[str]) -> list[Problem]:
        return [_alone(group[0]) for group in self._without(lost) if len(group) == 1]

    def _without(self, lost: Collection[str]) -> list[list[Node]]:
        return [[node for node in group if node.name not in lost] for group in self.groups]


def select(fleet: Sequence[Node], holders: Iterable[Pod], run: pingpong.VerifyRun, named: Collection[str]) -> Eligible:
    """`holders` are the pods that hold a device of any kind."""
    of_efa, of_gpus = [], collections.defaultdict(list)
    for pod in holders:
        if pod.holds(target.HELD):
            of_efa.append(pod)
        # The scheduler does not count a claim against what we request, and it may be for a GPU.
        elif pod.holds([pods.GPU_VENDOR]) or pod.has_claims:
            of_gpus[pod.node].append(str(pod))
    selection = traffic.with_each_device(traffic.select(fleet, of_efa, run, named=named, every=False), run)
    left_out, groups = list(selection.left_out), collections.defaultdict(list)
    for node in sorted(selection.free, key=lambda node: -pods.gpus_of(node)):
        if problem := _hindrance(node, of_gpus[node.name], run):
            left_out.append(problem)
        else:
            # Peers with different numbers of devices cannot connect (aws/aws-ofi-nccl, src/nccl_ofi_rdma.cpp).
            devices = pods.gpus_of(node), node.advertises(run.resource_on(node))
            groups[traffic.zone(node), node.instance_type, devices].append(node)
    return Eligible(list(groups.values()), left_out)


def _hindrance(node: Node, jobs: Sequence[str], run: pingpong.VerifyRun) -> Problem | None:
    if jobs:
        detail = f"GPUs or claimed devices are held by {text.some(jobs)}"
        return Problem(TrafficCause.BUSY, Severity.NOTE, detail, "Run this again when the node is free.", (node.name,))
    # From GPU Feature Discovery (NVIDIA/k8s-device-plugin, internal/lm/resource.go).
    if node.labels.get(f"{pods.GPU}.replicas", "1") not in ("0", "1"):
        detail = "the node offers shares of its GPUs, and NCCL needs a whole one for each rank"
    elif "-MIG-" in node.labels.get(f"{pods.GPU}.product", ""):
        detail = "the node offers MIG partitions, and NCCL needs a whole GPU for each rank"
    elif not pods.gpus_of(node):
        detail = f"the node offers no {pods.GPU}"
    else:
        obstacle = run.unclaimable.get(pods.gpu_resource(node))
        return obstacle and dataclasses.replace(obstacle, nodes=(node.name,))
    remedy = "Without --nccl, `efa-stack verify` tests such a node."
    return Problem(NcclCause.NO_WHOLE_GPUS, Severity.NOTE, detail, remedy, (node.name,))


def _alone(node: Node) -> Problem:
    detail = (
        f"no other {node.instance_type or 'node'} in {traffic.zone(node) or 'its zone'} is free"
        " and offers as many GPUs and EFA devices"
    )
    remedy = "The two nodes must be alike, and EFA traffic does not cross zones."
    return Problem(TrafficCause.NO_PARTNER, Severity.NOTE, detail, remedy, (node.name,))
