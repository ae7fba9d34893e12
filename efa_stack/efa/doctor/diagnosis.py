"""The verdict on a cluster whose EFA we do not run. It is reached by the rule that judges our own nodes."""

import dataclasses
import json
from collections.abc import Iterator, Sequence

from efa_stack.core import objects, redaction, report
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.efa import advice, hardware, labels, neighbours
from efa_stack.efa.doctor import chain
from efa_stack.efa.doctor.causes import DoctorCause
from efa_stack.efa.doctor.hosts import Host
from efa_stack.efa.doctor.plugins import Plugin
from efa_stack.efa.doctor.state import Survey
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Observation
from efa_stack.efa.target import Target

_HOW_TO_COUNT = "`lspci -d 1d0f:` on the node lists the devices. With NFD installed, this command counts them."


def diagnose(survey: Survey, plugins: Sequence[Plugin], hosts: Sequence[Host]) -> Report:
    target, judged = Target.on(survey.platform, EfaSettings()), efa_hosts(hosts)
    doubtful = _doubtful(judged)
    states = []
    for host in judged:
        problem = chain.problem(survey, plugins, host)
        if problem and problem.severity > Severity.NOTE and host.node.name in doubtful:
            problem = _as_a_doubt(problem)
        states.append(NodeState(host.node.name, problem))
    working = {state.name for state in states if state.problem is None}
    counted = [host.as_labelled() for host in hosts if host.attached and _is_meant_for_efa(host)]
    interfaces = Interfaces(target, counted)
    around = neighbours.Neighbours(leaking_gpu_plugins=survey.leaking_gpu_plugins)
    observed = Observation((), Workload("", "", None), neighbours=around)
    others = [
        *(note for node in counted for note in interfaces.notes(node)),
        *(note for host in judged if host.node.name in working for note in _of_a_working_node(host)),
        *advice.notes(target, observed, [host.node for host in judged], interfaces),
        *_of_the_device_classes(survey.device_classes),
        *_of_unknown_types(survey, hosts),
    ]
    verdict = redaction.of_report(report.judge(states, noun="EFA node", wait=target.settings.wait, others=others))
    if verdict.pending and not working and not any(host.at_least for host in judged):
        return dataclasses.replace(verdict, summary="no node offers EFA")
    return verdict


def efa_hosts(hosts: Sequence[Host]) -> list[Host]:
    """Return the nodes that are taken to have EFA.

    Most nodes of a general-purpose type are never meant to, so with no sign of a device they count only if another of
    their type shows one, or in a cluster that has no other.
    """
    possible = [host for host in hosts if host.at_least or host.attached is None]
    equipped = _equipped_types(hosts)
    return [host for host in possible if _is_meant_for_efa(host) or host.node.instance_type in equipped] or possible


def _equipped_types(hosts: Sequence[Host]) -> set[str]:
    return {host.node.instance_type for host in hosts if host.at_least}


def _doubtful(judged: Sequence[Host]) -> set[str]:
    """Return the G instances that may never have been meant to have EFA, in a cluster where other types are."""
    equipped = _equipped_types(judged)
    bare = [host.node for host in judged if host.node.instance_type not in equipped]
    return {node.name for node in bare if hardware.is_of_a_g_family(node)} if equipped else set()


def _as_a_doubt(problem: Problem) -> Problem:
    detail = f"nothing shows whether it has EFA attached. If it has, the cause is {problem.cause}: {problem.detail}"
    return Problem(DoctorCause.MAY_HAVE_EFA, Severity.NOTE, detail, _HOW_TO_COUNT)


def _is_meant_for_efa(host: Host) -> bool:
    return bool(host.at_least) or host.node.instance_type in hardware.USUALLY_WITH_EFA


def _of_a_working_node(host: Host) -> Iterator[Problem]:
    node = host.node
    if node.unschedulable:
        detail = "its EFA works, but it is cordoned, so it gets no new job"
        remedy = "Find out who cordoned it and why, before you uncordon it."
        yield Problem(DoctorCause.NODE_CORDONED, Severity.NOTE, detail, remedy, (node.name,))
    if host.attached is None and host.takes:
        detail = (
            f"it offers {host.offered} of the {host.takes} EFA devices that a {node.instance_type} takes, "
            "and nothing shows how many are attached"
        )
        remedy = "If `lspci -d 1d0f:` on the node lists more, read its dmesg. Interfaces are attached only at launch."
        yield Problem(DoctorCause.FEWER_OFFERED, Severity.NOTE, detail, remedy, (node.name,))
    if host.module and not host.is_module_loaded:
        detail = f"KMM has not loaded Module {objects.path_of(host.module)}, so the node runs the driver of its image"
        remedy = f"See `kubectl -n {host.module['metadata']['namespace']} get pods`. GPUDirect may need that driver."
        yield Problem(DoctorCause.DRIVER_NOT_LOADED, Severity.NOTE, detail, remedy, (node.name,))
    if not (host.plugins or labels.is_auto_mode(node)):
        detail = f"no DaemonSet is seen to offer its {' and '.join(host.resources)}, so no plugin's pod was checked"
        remedy = "What a plugin offered outlives it for some minutes. Run this again later, to be sure."
        yield Problem(Shared.NOT_CHECKED, Severity.NOTE, detail, remedy, (node.name,))


def _of_the_device_classes(classes: Sequence[Json] | None) -> Iterator[Problem]:
    def may_select_efa(device_class: Json) -> bool:
        selectors = dig(device_class, "spec", "selectors")
        return not selectors or neighbours.DRA_DRIVER in json.dumps(selectors)

    if classes is not None and not any(map(may_select_efa, classes)):
        detail = f"no DeviceClass selects the devices of DRA driver {neighbours.DRA_DRIVER}, so no pod can claim them"
        remedy = "Install AWS's chart aws-dranet again, which has the class efa.networking.k8s.aws."
        yield Problem(DoctorCause.NO_DEVICE_CLASS, Severity.FATAL, detail, remedy)


def _of_unknown_types(survey: Survey, hosts: Sequence[Host]) -> Iterator[Problem]:
    told = {host.node.name for host in hosts} | survey.scanned.keys()
    untold = [entry.node for entry in survey.nodes or () if entry.is_of_unknown_kind and entry.node.name not in told]
    unknown = [node.name for node in untold if node.is_worker and not labels.RULE.has_scanned(node)]
    if unknown:
        detail = "it offers no EFA, and whether its instance type can have any is not known"
        yield Problem(DoctorCause.MAY_HAVE_EFA, Severity.NOTE, detail, _HOW_TO_COUNT, tuple(unknown))
