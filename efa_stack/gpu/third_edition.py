"""What edition 3 changes for GPUs, and the step of a live stack to it."""

from collections.abc import Mapping

from efa_stack.core import placement, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.deployed import Deployed
from efa_stack.core.objects import Json
from efa_stack.gpu import labels, manifests
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target


def lacks(target: Target) -> list[str]:
    if target.is_third:
        return []
    fixes = [
        "The plugin starts only once CUDA has run on the node, and keeps off Bottlerocket's NVIDIA variants and Auto "
        "Mode. That replaces the plugin's pods, which then need containerToolkit.validatorImage."
    ]
    if TOOLKIT in target.parts:
        fixes.append("The toolkit serves k3s, RKE2, k0s and MicroK8s, and there is a RuntimeClass named nvidia.")
    if DRIVER in target.parts:
        fixes.append(
            "The driver's pod loads the modules that B200 and B300 need, builds with RHEL's entitlement, and stops "
            f"agents that select {labels.CLIENT}; NFD no longer ends that pause early. "
            "The driver's pods become outdated, and replacing one reloads the driver."
        )
    return fixes


def frees_labels(target: Target, live: Mapping[str, Json]) -> bool:
    """Tell whether this run has NFD drop a label that the live toolkit or plugin still requires."""
    return target.manager_owns_labels and any(
        labels.deploy(part.key) in placement.pod_spec(live.get(part.name)).get("nodeSelector", {})
        for part in (TOOLKIT, PLUGIN)
    )


def taking_up(deployed: Deployed, planned: Mapping[str, Json]) -> list[Disturbance]:
    """Unlike any other new plugin, this one may stay down on a node that has served jobs so far."""
    live, wanted = deployed.daemon_sets.get(PLUGIN.name), planned.get(PLUGIN.name)
    if not (running := set(deployed.pods(PLUGIN.name))) or _checks_cuda(live) or not _checks_cuda(wanted):
        return []
    return [
        Disturbance(
            f"replaces the GPU plugin on {text.nodes(running)} with one that starts only where CUDA works",
            running,
            placement.identity(live, wanted),
            manner="",
            advice="Running jobs keep their GPUs, but a node that fails the check offers none to their next pod.",
        )
    ]


def _checks_cuda(plugin: Json | None) -> bool:
    init = placement.pod_spec(plugin).get("initContainers", [])
    return any(container["name"] == manifests.CUDA_CHECK for container in init)
