"""Names the first broken link of each node: daemon running, plugin running, advertised."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import editions, placement, report, sriov, text, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.dpu import fitness, guards, manifests, notes, remedies
from efa_stack.dpu.causes import DpuCause
from efa_stack.dpu.settings import CARD_RESOURCE, DpuSettings
from efa_stack.dpu.state import Observation

_VENDOR_DUTIES = {
    "host": ("the VFs, which must exist before the device plugin starts", "a bridge port on the card for each pod"),
    "dpu": (f"the devices that the daemon advertises as {CARD_RESOURCE}", "the card's bridge ports"),
}


def outputs(settings: DpuSettings) -> Json:
    """Return the outputs that follow from the settings."""
    shared = {"mode": settings.mode, "resourceName": settings.resource, "nodeSelector": dict(settings.node_selector)}
    return shared | ({"network": f"{settings.namespace}/{manifests.ATTACHMENT}"} if settings.mode == "dpu" else {})


def diagnose(
    settings: DpuSettings, observed: Observation, edition: int = editions.NEWEST, *, partial: bool = False
) -> Report:
    """`partial` says that the settings lack their secret values."""
    states = [
        NodeState(
            node.name,
            report.not_ready(node) or _first_broken_link(settings, observed, node),
            {"architecture": node.architecture, "advertised": node.advertises(settings.resource)},
        )
        for node in observed.nodes
        if node.is_linux
    ]
    image = _live_image(observed.daemon) if partial else settings.daemon.image
    others = [
        *_cluster_problems(settings, observed),
        *_image_problems(settings, image, edition),
        *notes.advice(settings, observed),
    ]
    verdict = report.judge(states, noun="DPU node", wait=settings.wait, others=others)
    duties = [f"a gRPC server on {manifests.VENDOR_SOCKET}", *_VENDOR_DUTIES[str(settings.mode)]]
    return dataclasses.replace(
        verdict,
        outputs=outputs(settings) | {"nodes": {"dpu": len(states), "ready": verdict.ready_nodes}},
        lists={"vendorMustSupply": duties},
    )


def _first_broken_link(settings: DpuSettings, observed: Observation, node: Node) -> Problem | None:
    problem = _daemon_problem(observed, node)
    if not problem and observed.plugin:
        problem = observed.plugin.problem(node, image_key="devicePlugin.image")
    if problem or node.advertises(settings.resource):
        return problem
    # Neither program looks a second time (sriov-network-device-plugin v3.11.0, cmd/sriovdp/main.go; dpu-operator 4.16,
    # daemon/dpudaemon.go), so only a slow first look or the kubelet's own delay can heal these.
    severity = (observed.plugin or observed.daemon).discovery_severity(node, settings.wait.discovery_seconds)
    detail = f"it advertises no {settings.resource}"
    if observed.plugin:
        remedy = (
            "Create the card's VFs with the vendor's tools, or set devicePlugin.vendors, devices and drivers to "
            f"theirs. For new VFs, run {remedies.restart(settings, sriov.NAME)}."
        )
        return Problem(DpuCause.NO_VIRTUAL_FUNCTIONS, severity, detail, remedy)
    return Problem(DpuCause.VENDOR_PLUGIN_ABSENT, severity, detail, remedies.start_vendor_plugin(settings))


def _daemon_problem(observed: Observation, node: Node) -> Problem | None:
    problem = observed.daemon.problem(node, image_key="daemon.image")
    pod = observed.daemon.pods.get(node.name)
    if problem and pod and pod.reason == "ContainerCreating":
        remedy = f"{problem.remedy} If a directory cannot be mounted, set cniRoot to the one whose bin has CNI plugins."
        return dataclasses.replace(problem, remedy=remedy)
    return problem


def _cluster_problems(settings: DpuSettings, observed: Observation) -> Iterator[Problem]:
    for section, workload in (("daemon", observed.daemon), ("devicePlugin", observed.plugin)):
        if workload:
            yield from workload.holdups()
            yield from workload.roll(
                observed.nodes, image_key=f"{section}.image", allowance_key=f"{section}.maxUnavailable"
            )
    if observed.lacks_attachment:
        yield workloads.missing(f"NetworkAttachmentDefinition {settings.namespace}/{manifests.ATTACHMENT}")
    if observed.operators:
        detail = f"dpu-operator has DpuOperatorConfig {text.some(observed.operators)}"
        yield Problem(DpuCause.SECOND_DAEMON, Severity.FATAL, detail, guards.ONE_DAEMON)


def _image_problems(settings: DpuSettings, daemon_image: str, edition: int) -> list[Problem]:
    if (misfit := fitness.misfit(settings.mode, daemon_image)) is None:
        return []
    if edition < editions.THIRD:
        return [dataclasses.replace(misfit, severity=Severity.NOTE, if_strict=Severity.FATAL)]
    return [misfit]


def _live_image(daemon: Workload) -> str:
    return str(placement.pod_spec(daemon.daemon_set)["containers"][0]["image"]) if daemon.daemon_set else ""
