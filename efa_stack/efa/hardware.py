"""Facts about EFA devices and the instance types that take them.

The types are those of aws/eks-charts' aws-efa-k8s-device-plugin v0.5.30, and the numbers of interfaces those of
aws/karpenter-provider-aws' instance-types.md (August 2026). A type that is not listed works all the same.
"""

import re

from efa_stack.core.nodes import Node

VENDOR = "1d0f"
DEVICES = tuple(f"efa{digit:x}" for digit in range(16))

_SAGEMAKER = "ml."
"""SageMaker HyperPod's prefix to an instance type."""

# Families, and for each of their sizes with EFA the most interfaces: 1 unless given, and ? where no source has it.
_FAMILIES = {
    "p5": "4xlarge 48xlarge:32",
    "p5e": "48xlarge:32",
    "p5en p6-b300": "48xlarge:16",
    "p6-b200": "48xlarge:8",
    "p6e-gb200 p6e-gb300": "36xlarge:?",
    "p4d p4de": "24xlarge:4",
    "p3dn dl2q inf1 vt1": "24xlarge",
    "trn1": "32xlarge:8",
    "trn1n": "32xlarge:16",
    "trn2": "3xlarge:? 48xlarge:16",
    "trn2u": "48xlarge:?",
    "trn2-ac trn2u-ac": "24xlarge:?",
    "g4dn": "8xlarge 12xlarge 16xlarge metal",
    "g5 g6": "8xlarge 12xlarge 16xlarge 24xlarge 48xlarge",
    "g6e": "8xlarge 12xlarge 16xlarge 24xlarge:2 48xlarge:4",
    "g7": "8xlarge 12xlarge 24xlarge 48xlarge:2",
    "g7e": "8xlarge 12xlarge 24xlarge:2 48xlarge:4",
    "gr6": "8xlarge",
    "f2 hpc6a": "48xlarge",
    "hpc6id": "32xlarge:2",
    "hpc7a": "12xlarge:2 24xlarge:2 48xlarge:2 96xlarge:2",
    "hpc7g": "4xlarge 8xlarge 16xlarge",
    "hpc8a": "96xlarge:2",
    "c5n": "9xlarge 18xlarge metal",
    "m5dn m5n r5dn r5n": "24xlarge metal",
    "m5zn x2iezn": "12xlarge metal",
    "i3en": "12xlarge 24xlarge metal",
    "c6a m6a r6a": "48xlarge metal",
    "c6gn i4g im4gn": "16xlarge",
    "c6i c6id i4i m6i m6id r6i r6id x2idn x2iedn": "32xlarge metal",
    "c6in m6idn m6in r6idn r6in": "32xlarge:2 metal:2",
    "c7a c7i c8a c9g c9gd i7ie i8g i8ge m7a m7i m8a m9g m9gd r7a r7i r8a": "48xlarge metal-48xl",
    "c7g c7gd c7gn m7g m7gd r7g r7gd": "16xlarge metal",
    "i7i": "24xlarge 48xlarge metal-48xl",
    "r7iz": "32xlarge metal-32xl",
    "c8g c8gd m8g m8gd r8g r8gd x8g": "24xlarge 48xlarge metal-24xl metal-48xl",
    "c8gb c8gn m8gb m8gn r8gb r8gn": "16xlarge 24xlarge 48xlarge:2 metal-24xl metal-48xl:2",
    "c8i c8id m8i m8id r8i r8id": "48xlarge 96xlarge metal-48xl metal-96xl",
    "c8ib c8in m8ib m8idb m8idn m8in r8ib r8idb r8idn r8in": "48xlarge 96xlarge:2 metal-48xl metal-96xl:2",
    "m8azn x8aedz": "24xlarge metal-24xl",
    "x8i": "48xlarge 64xlarge 96xlarge metal-48xl metal-96xl",
    "u7i-6tb u7i-8tb": "112xlarge",
    "u7i-12tb": "224xlarge",
    "u7in-16tb u7in-24tb u7in-32tb": "224xlarge:2",
}


def _most_interfaces() -> dict[str, int | None]:
    by_type: dict[str, int | None] = {}
    for families, sizes in _FAMILIES.items():
        for entry in sizes.split():
            size, _, most = entry.partition(":")
            for family in families.split():
                for prefix in ("", _SAGEMAKER):
                    by_type[f"{prefix}{family}.{size}"] = None if most == "?" else int(most or 1)
    return by_type


MOST_INTERFACES = _most_interfaces()
"""By each type that can have EFA. None where the number is not known."""

_CHOSEN_FOR_EFA = re.compile(r"(ml\.)?((p\d|trn|hpc|gr?\d).*|(c6in|[mr]6id?n)\.32xlarge|c8gn\.48xlarge)")
USUALLY_WITH_EFA = tuple(filter(_CHOSEN_FOR_EFA.fullmatch, MOST_INTERFACES))
"""The types for which it is worth a note that a node has none. Most nodes of the others are never meant to."""
_LISTED = {instance_type.rpartition(".")[0].removeprefix(_SAGEMAKER) for instance_type in MOST_INTERFACES}
_GPUS_WITHOUT_EFA = {"g2", "g3", "g3s", "g4ad", "g5g", "g6f", "gr6f", "p2", "p3"}
_GRAPHICS = re.compile(r"(ml\.)?gr?\d.*")
# `gdr_required` in aws/aws-ofi-nccl 1.21, src/platform-aws.cpp.
_NEEDS_GPU_DIRECT = re.compile(r"(?!p5\.4xlarge)(p4de?\.|p[5-9]|p\d\d|g7e\.(12|24|48)xlarge)")


def can_have_efa(node: Node) -> bool:
    return node.instance_type in MOST_INTERFACES


def is_of_unknown_kind(node: Node) -> bool:
    """Tell whether it names no EC2 type, or is a GPU, Trainium or HPC instance of a family that is not listed here."""
    family = node.instance_type.removeprefix(_SAGEMAKER).rpartition(".")[0]
    is_listed = family in _LISTED or family in _GPUS_WITHOUT_EFA
    return not family or bool(_CHOSEN_FOR_EFA.fullmatch(node.instance_type) and not is_listed)


def is_of_a_g_family(node: Node) -> bool:
    """These serve inference and graphics as often as training, and are then launched without EFA."""
    return bool(_GRAPHICS.fullmatch(node.instance_type))


def needs_gpu_direct(instance_type: str) -> bool:
    """Tell whether aws-ofi-nccl insists on GPUDirect there. Other types may not have it."""
    return bool(_NEEDS_GPU_DIRECT.match(instance_type.removeprefix(_SAGEMAKER)))


def has_other_rdma_devices(node: Node) -> bool:
    """A p6-b200 shows 10 uverbs devices, of which 2 are mlx5 (aws/sagemaker-hyperpod-cli#282)."""
    return node.instance_type.removeprefix(_SAGEMAKER) == "p6-b200.48xlarge"
