"""What shows that a node has NVIDIA GPUs before NFD has said so."""

import re

from efa_stack.core.nodes import Node

RESOURCE = "nvidia.com/gpu"
RESOURCE_PREFIX = "nvidia.com/"
"""MIG slices and vGPUs have a resource name for each profile."""

HELD = (RESOURCE_PREFIX, "gpu.nvidia.com")
"""With the name of NVIDIA's DRA driver."""

_SAGEMAKER = "ml."
# g4ad has AMD's GPUs.
_GPU_INSTANCE_TYPE = re.compile(r"(?!g4ad)(p|gr?)\d[-\w]*\.\w+")


def is_likely_gpu_node(node: Node) -> bool:
    is_tainted = any(taint.key == RESOURCE for taint in node.taints)
    return is_tainted or bool(_GPU_INSTANCE_TYPE.fullmatch(node.instance_type.removeprefix(_SAGEMAKER)))


def family(node: Node) -> str:
    """Return `p5` for a p5.48xlarge."""
    return node.instance_type.removeprefix(_SAGEMAKER).partition(".")[0]


def is_known_by_sagemakers_name_alone(node: Node) -> bool:
    return node.instance_type.startswith(_SAGEMAKER) and all(taint.key != RESOURCE for taint in node.taints)


def advertises_any(node: Node) -> bool:
    return any(node.advertises(resource) for resource in node.allocatable if resource.startswith(RESOURCE_PREFIX))


def offers_gpus(node: Node) -> bool:
    """Tell whether some plugin has registered them. The kubelet keeps the name, at 0, when the plugin goes."""
    return any(resource.startswith(RESOURCE_PREFIX) for resource in node.allocatable)
