"""Node images and Kubernetes distributions that our plugin or toolkit does not suit."""

import re
from collections.abc import Iterator

from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import labels, runtimes
from efa_stack.gpu.causes import GpuCause

# Such as "Bottlerocket OS 1.42.0 (aws-k8s-1.33-nvidia)".
_BOTTLEROCKET_NVIDIA = re.compile(r"Bottlerocket .*-nvidia\b")


def with_its_own_plugin(node: Node) -> str | None:
    if node.labels.get(labels.COMPUTE_TYPE) == "auto":
        return "EKS Auto Mode"
    return "Bottlerocket's NVIDIA variant" if _BOTTLEROCKET_NVIDIA.match(node.os_image) else None


def plugin_problems(node: Node) -> Iterator[Problem]:
    if name := with_its_own_plugin(node):
        detail = f"{name} has NVIDIA's device plugin built in, and ours would compete with it"
        remedy = (
            "Such nodes need nothing from this component. Edition 3 keeps off them. Or give them and their pool the "
            f"label {labels.OPERANDS}=false, or leave them out with nodeSelector."
        )
        yield Problem(GpuCause.PLUGIN_BUILT_IN, Severity.FATAL, detail, remedy)


def toolkit_problems(node: Node, toolkit: Json) -> Iterator[Problem]:
    if runtimes.containerd_of(node) not in (None, runtimes.configured_containerd(toolkit)):
        name = runtimes.distribution_of(node) or "the node"
        detail = f"{name} keeps containerd's config and socket where our toolkit does not look"
        remedy = (
            "From edition 3, `pulumi up` points the toolkit at one distribution's containerd. Leave the nodes of any "
            "other out with nodeSelector. Or put the driver and the toolkit in the node image, with nvidia as the "
            "default runtime, and set driver.mode to host and containerToolkit.enabled to false."
        )
        yield Problem(GpuCause.CONTAINERD_ELSEWHERE, Severity.FATAL, detail, remedy)
