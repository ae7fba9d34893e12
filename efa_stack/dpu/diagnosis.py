"""Names the first broken link of each node: daemon running, plugin running, advertised."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import nodes, placement, report, sriov, text, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.dpu import guards, manifests
from efa_stack.dpu.causes import DpuCause
from efa_stack.dpu.settings import BASELINE_IMAGE, CARD_RESOURCE, DpuSettings
from efa_stack.dpu.state import Observation

_VENDOR_DUTIES = {
    "host": ("the VFs, which must exist before the device plugin starts", "a bridge port on the card for each pod"),
    "dpu": (f"the devices that the daemon advertises as {CARD_RESOURCE}", "the card's bridge ports"),
}


def outputs(settings: DpuSettings) -> Json:
    """Return the outputs that follow from the settings."""
    shared = {"mode": settings.mode, "resourceName": settings.resource, "nodeSelector": dict(settings.node_selector)}
    return shared | ({"network": f"{settings.namespace}/{manifests.ATTACHMENT}"} if settings.mode == "dpu" else {})


def diagnose(settings: DpuSettings, observed: Observation, *, partial: bool = False) -> Report:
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
    others = [*_cluster_problems(settings, observed), *_advice(settings, observed, image)]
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
    # Neither program looks a second time, so only the kubelet's own delay can heal these.
    detail = f"it advertises no {settings.resource}"
    if observed.plugin:
        remedy = (
            "Create the card's VFs with the vendor's tools, or set devicePlugin.vendors, devices and drivers to "
            f"theirs. For new VFs, run {_restart(settings, sriov.NAME)}."
        )
        return Problem(DpuCause.NO_VIRTUAL_FUNCTIONS, Severity.STUCK, detail, remedy)
    return Problem(DpuCause.VENDOR_PLUGIN_ABSENT, Severity.STUCK, detail, _start_vendor_plugin(settings))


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


def _advice(settings: DpuSettings, observed: Observation, daemon_image: str) -> Iterator[Problem]:
    yield from workloads.not_linux(observed.nodes, selector_key="nodeSelector")
    if not observed.nodes:
        detail = f"no node has the labels {nodes.selector(settings.node_selector)}"
        remedy = "Label the DPU nodes, or set nodeSelector. `kubectl get nodes --show-labels` shows what they have."
        yield Problem(DpuCause.NO_NODE_SELECTED, Severity.NOTE, detail, remedy)
    elif settings.mode == "host":
        detail = "pods attach only through the vendor's plugin, and the API does not show whether a host runs one"
        yield Problem(DpuCause.VENDOR_PLUGIN_UNCHECKED, Severity.NOTE, detail, _start_vendor_plugin(settings))
    elif daemon_image == BASELINE_IMAGE:
        detail = f"{BASELINE_IMAGE} does not start its CNI server on a card, so pods get devices but cannot attach"
        remedy = "Set daemon.image to a build that starts it."
        yield Problem(DpuCause.CNI_SERVER_ABSENT, Severity.NOTE, detail, remedy, if_strict=Severity.FATAL)


def _live_image(daemon: Workload) -> str:
    return str(placement.pod_spec(daemon.daemon_set)["containers"][0]["image"]) if daemon.daemon_set else ""


def _start_vendor_plugin(settings: DpuSettings) -> str:
    return f"Start the vendor's plugin. If it starts after the daemon, run {_restart(settings, manifests.DAEMON)}."


def _restart(settings: DpuSettings, daemon_set: str) -> str:
    return f"`kubectl -n {settings.namespace} rollout restart daemonset/{daemon_set}`"
