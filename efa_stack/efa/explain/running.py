"""What the spec and the node of a placed pod show."""

import dataclasses
import posixpath
import re
from collections.abc import Iterator

from efa_stack.core import redaction, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Severity
from efa_stack.efa import claimable, hardware, labels
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.doctor.causes import DoctorCause
from efa_stack.efa.explain import members
from efa_stack.efa.explain.causes import ClaimCause, RunningCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.members import Container, TeamMember
from efa_stack.efa.explain.state import Observation

_DEVICES = "/dev/infiniband"
# The kubelet forgets a crash loop after as long (kubernetes/kubernetes v1.34, pkg/kubelet/kubelet.go).
_RECOVERED_SECONDS = 600
# As libfabric reads a boolean (ofiwg/libfabric, src/var.c).
_FALSE = ("0", "false", "no", "off")
_CONFIGURED_AWAY = {
    "NCCL_NET": ("socket", "ib"),
    "NCCL_NET_PLUGIN": ("none",),
}
_FEWER_THAN_ITS_TYPE = (EfaCause.FEWER_ATTACHED, DoctorCause.FEWER_OFFERED)

SUSPICIONS = (
    RunningCause.EFA_IN_OTHER_CONTAINER,
    RunningCause.EFA_SWITCHED_OFF,
    RunningCause.GPUS_WITHOUT_EFA,
    RunningCause.HOST_MOUNT,
)
"""These foretell that NCCL will not use EFA, which its log can refute."""


def findings(member: TeamMember, observed: Observation) -> Iterator[Finding]:
    node = observed.node_of(member)
    of_pod = [
        *_of_its_state(member, observed),
        *_of_its_restarts(member, observed.read_at),
        *_without_efa(member, node, observed),
    ]
    for container in member.lasting:
        of_pod += _of_a_container(container, node, observed)
    if node:
        of_pod += () if member.has_unknown_claims else _of_its_share(member, node, observed)
        # What is wrong with a node now says nothing of a pod that has ended.
        if not member.has_ended and member.uses_devices:
            of_pod += _of_its_node(member, node, observed)
    for finding in of_pod:
        yield dataclasses.replace(finding, pods=(member.name,), nodes=(member.node,) if member.node else ())


def _of_its_state(member: TeamMember, observed: Observation) -> Iterator[Finding]:
    pod = member.pod
    describe = f"`kubectl -n {pod.namespace} describe pod {pod.name}` has its events."
    if member.ending:
        is_rejected = member.ending.startswith(("UnexpectedAdmissionError", "OutOf"))
        if is_rejected and any(resource in member.ending for resource in members.efa_of(member.requests)):
            remedy = "The plugin was not offering them then, as after a reboot, or they were taken. Create it again."
            detail = "the node's kubelet could not give it the EFA devices"
            yield Finding(RunningCause.DEVICES_REFUSED, detail, remedy, quote=member.ending)
        else:
            yield Finding(RunningCause.POD_FAILED, "it has failed", describe, quote=member.ending)
        return
    # An event outlasts its cause, so it speaks only while the pod has got no further.
    said = pod.message or (observed.unprepared.get(member.uid, "") if pod.reason == "ContainerCreating" else "")
    quote = text.clip(": ".join(filter(None, [pod.reason, redaction.redact(said)])))
    if pod.phase == "Pending" and member.uses_host_network and claimable.EFA in member.claimed:
        # kubernetes-sigs/dranet, pkg/driver/nri_hooks.go, runPodSandbox.
        detail = "it has a claim for EFA and uses the host's network, and the DRA driver starts no such pod"
        yield Finding(ClaimCause.HOST_NETWORK, detail, "Remove hostNetwork from its spec.", quote=quote)
    elif pod.phase == "Pending":
        waits_for = f"container {pod.container} is not ready" if pod.container else "no container has started"
        yield Finding(RunningCause.NOT_STARTED, f"it has a node, and {waits_for}", describe, quote=quote)
    elif pod.phase == "Running" and pod.reason and not pod.terminating:
        yield Finding(RunningCause.CONTAINER_FAILING, f"container {pod.container} does not run", describe, quote=quote)


def _of_its_restarts(member: TeamMember, now: float) -> Iterator[Finding]:
    """A container that takes minutes to crash is Running for most of its crash loop."""
    for container in member.lasting if member.is_active else ():
        if crash := container.crash:
            is_looping = crash.restarts > 1 and now - crash.at < _RECOVERED_SECONDS
            detail = f"container {container.name} {'keeps crashing' if is_looping else 'runs again after a failure'}"
            remedy = f"Read `kubectl -n {member.pod.namespace} logs {member.name} -c {container.name} --previous`."
            quote = f"{text.count(crash.restarts, 'restart')}; the last run {crash.ending}"
            yield Finding(RunningCause.CONTAINER_FAILING, detail, remedy, is_looping, quote=quote)


def _without_efa(member: TeamMember, node: Node | None, observed: Observation) -> Iterator[Finding]:
    lacking = [container for container in member.lasting if container.accelerators and not container.efa]
    if member.has_unknown_claims:
        return
    if not lacking:
        if members.efa_of(member.requests) and not member.efa:
            detail = "only an init container asks for EFA, so the devices are held and no running container has them"
            yield Finding(
                RunningCause.EFA_IN_OTHER_CONTAINER, detail, "Ask for them in the container that runs the job."
            )
        elif not observed.workload.asks_for_devices:
            yield Finding(RunningCause.NO_EFA_REQUESTED, "it runs with neither EFA nor a GPU", is_fault=False)
        return
    name = lacking[0].name
    if holding := [container.name for container in member.containers if container.efa and not container.accelerators]:
        detail = f"container {name} has GPUs and no EFA: the devices go to container {holding[0]} alone"
        yield Finding(RunningCause.EFA_IN_OTHER_CONTAINER, detail, f"Move the request for EFA to {name}.")
        return
    detail = f"container {name} asks for GPUs and no EFA"
    offered = members.efa_of(observed.offers(node)) if node else {}
    if node and not (offered or labels.attached(node) or hardware.can_have_efa(node)):
        detail += f", and its node ({node.instance_type or 'of no known type'}) shows no sign of having any"
        remedy = "A job that spans nodes needs an instance type with EFA, or it uses TCP."
        yield Finding(RunningCause.GPUS_WITHOUT_EFA, detail, remedy, is_fault=observed.workload.spans_nodes)
        return
    if lacking[0].is_privileged:
        detail += "; being privileged, it may see devices that belong to other pods"
    request = " or ".join(f"`{resource}: {count}`" for resource, count in offered.items()) or "the EFA resource"
    remedy = f"Add {request} to its limits, or NCCL uses TCP between nodes. A job on one node needs none."
    if count := offered.get(claimable.EFA):
        remedy = (
            f"Give it a claim for {count} devices of DeviceClass {claimable.EFA}, or NCCL uses TCP between nodes. "
            "A job on one node needs none."
        )
    yield Finding(RunningCause.GPUS_WITHOUT_EFA, detail, remedy)


def _of_a_container(container: Container, node: Node | None, observed: Observation) -> Iterator[Finding]:
    for path in map(posixpath.normpath, container.host_paths):
        # Monitoring agents mount all of /dev, and have no use for EFA.
        if f"{path}/".startswith(f"{_DEVICES}/") or (path == "/dev" and (container.efa or container.accelerators)):
            detail = (
                f"container {container.name} mounts the host's {text.clip(path)}, with devices that are not its own"
            )
            remedy = "Remove the mount and ask for the EFA resource. NCCL can fall back to TCP over other RDMA devices."
            yield Finding(RunningCause.HOST_MOUNT, detail, remedy)
    if not container.efa:
        return
    for variable, value in container.env.items():
        if _switches_efa_off(variable, value.lower()):
            setting = f"{variable}={text.clip(value, 80)}"
            detail = f"container {container.name} holds EFA devices, and {setting} keeps NCCL off them"
            yield Finding(RunningCause.EFA_SWITCHED_OFF, detail, f"Remove {variable} from its environment.")
    has_pages = node and members.HUGE_PAGES in observed.offers(node)
    does_without = container.env.get("FI_EFA_USE_HUGE_PAGE", "").lower() in _FALSE
    if has_pages and members.HUGE_PAGES not in container.amounts and not does_without:
        detail = f"its node has huge pages, and container {container.name} asks for none"
        remedy = f"If it dies of SIGBUS, ask for {members.HUGE_PAGES} or set FI_EFA_USE_HUGE_PAGE=0."
        yield Finding(RunningCause.HUGE_PAGES_NOT_REQUESTED, detail, remedy, is_fault=False)


def _switches_efa_off(variable: str, value: str) -> bool:
    if variable != "FI_PROVIDER":
        return value in _CONFIGURED_AWAY.get(variable, ())
    if not value or "$(" in value:
        return False
    # It lists the providers to use, or after "^" those to leave out (ofiwg/libfabric, src/fabric.c).
    names_efa = "efa" in re.split("[,;]", value.removeprefix("^"))
    return names_efa if value.startswith("^") else not names_efa


def _of_its_share(member: TeamMember, node: Node, observed: Observation) -> Iterator[Finding]:
    offers = observed.offers(node)

    # The GPUs cannot use what another container holds.
    users = [container for container in member.lasting if container.accelerators] or member.lasting

    def held(resource: str) -> int:
        return member.held_by(users).get(resource, 0)

    for resource, offered in members.efa_of(offers).items():
        if not 0 < held(resource) < offered:
            continue
        detail = f"it holds {held(resource)} of its node's {offered} {resource}"
        due, is_fault = offered, False
        if gpu := next((name for name in members.accelerators_of(offers) if held(name)), None):
            detail += f", and {held(gpu)} of its {offers[gpu]} {gpu}"
            due = min(offered, offered * held(gpu) // offers[gpu])
            is_fault = held(resource) < due
        if sum(members.efa_of(member.held_by(users)).values()) < member.efa:
            detail += ", not counting those of containers without GPUs"
        remedy = f"Ask for {due}, or it has only a part of the bandwidth." if held(resource) < due else ""
        yield Finding(RunningCause.PART_OF_DEVICES, detail, remedy, is_fault)


def _of_its_node(member: TeamMember, node: Node, observed: Observation) -> Iterator[Finding]:
    known = [problem for problem in observed.problems(node) if problem.cause != Shared.NOT_CHECKED]
    because = tuple(known or filter(None, [report.not_ready(node)]))
    offered = sum(members.efa_of(observed.offers(node)).values())
    is_broken = any(problem.severity > Severity.NOTE for problem in because)
    if not node.ready:
        yield Finding(RunningCause.NODE_TROUBLE, "its node is NotReady, so the pod may no longer run", because=because)
    elif offered < member.efa and all(map(observed.knows_offers_of, members.efa_of(member.requests))):
        detail = f"it holds {text.count(member.efa, 'EFA device')}, and its node now offers {offered}"
        remedy = "" if because else "`efa-stack doctor` says what the node lacks."
        yield Finding(RunningCause.NODE_TROUBLE, detail, remedy, because=because)
    elif member.efa and not is_broken and any(problem.cause in _FEWER_THAN_ITS_TYPE for problem in because):
        detail = "its node offers fewer EFA devices than its type takes, and so only a part of the bandwidth"
        is_slowed = bool(member.accelerators) and observed.workload.spans_nodes
        yield Finding(RunningCause.NODE_TROUBLE, detail, is_fault=is_slowed, because=because)
    elif because:
        detail = "EFA is not in order on its node" if is_broken else "there is something to know of its node"
        yield Finding(RunningCause.NODE_TROUBLE, detail, is_fault=is_broken, because=because)
