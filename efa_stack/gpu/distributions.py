"""Node images and Kubernetes distributions that our plugin or toolkit does not suit."""

import re
from collections.abc import Iterator

from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import labels
from efa_stack.gpu.causes import GpuCause

# Such as "Bottlerocket OS 1.42.0 (aws-k8s-1.33-nvidia)".
_BOTTLEROCKET_NVIDIA = re.compile(r"Bottlerocket .*-nvidia\b")


def with_its_own_plugin(node: Node) -> str | None:
    if node.labels.get("eks.amazonaws.com/compute-type") == "auto":
        return "EKS Auto Mode"
    return "Bottlerocket's NVIDIA variant" if _BOTTLEROCKET_NVIDIA.match(node.os_image) else None


def plugin_problems(node: Node) -> Iterator[Problem]:
    if name := with_its_own_plugin(node):
        detail = f"{name} has NVIDIA's device plugin built in, and ours would compete with it"
        remedy = (
            f"Such nodes need nothing from this component. Give them and their pool the label {labels.OPERANDS}=false, "
            "or leave them out with nodeSelector."
        )
        yield Problem(GpuCause.PLUGIN_BUILT_IN, Severity.FATAL, detail, remedy)


def toolkit_problems(node: Node) -> Iterator[Problem]:
    if name := _with_its_own_containerd(node):
        detail = f"{name} keeps containerd's config and socket where our toolkit does not look"
        remedy = (
            "Put the driver and the toolkit in the node image, with nvidia as the default runtime, and set driver.mode "
            "to host and containerToolkit.enabled to false. Or leave these nodes out with nodeSelector."
        )
        yield Problem(GpuCause.CONTAINERD_ELSEWHERE, Severity.FATAL, detail, remedy)


def _with_its_own_containerd(node: Node) -> str | None:
    if not node.runtime.startswith("containerd:"):
        return None
    # Both bundle k3s's build, such as 2.1.4-k3s2, and both can be given the host's containerd instead.
    if "-k3s" in node.runtime:
        return "RKE2" if "+rke2" in node.kubelet_version else "k3s"
    if "+k0s" in node.kubelet_version:
        return "k0s"
    return "MicroK8s" if "microk8s.io/cluster" in node.labels else None
