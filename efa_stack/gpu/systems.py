"""What a node runs, which decides its driver's image, and the labels by which a DaemonSet selects that."""

import dataclasses
import re

from efa_stack.core import manifests, nfd
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.gpu import labels

RULE_NAME = "nvidia-gpu-system"
TAGGED_BY_MAJOR = ("rhel", "rocky", "ol")

# The kubelet's osImage is PRETTY_NAME of os-release. These give that file's ID and VERSION_ID.
_PRETTY_NAMES = {
    "ubuntu": r"Ubuntu (\d+\.\d+)",
    "rhel": r"Red Hat Enterprise Linux (\d+\.\d+)",
    "rocky": r"Rocky Linux (\d+\.\d+)",
    "ol": r"Oracle Linux Server (\d+\.\d+)",
    "amzn": r"Amazon Linux (\d+)",
}
_RHCOS_TO_4_18 = re.compile(r"CoreOS (4(\d\d)\.\d+\.\d+-\d+)")
_RHCOS_FROM_4_19 = re.compile(r"CoreOS ((\d+\.\d+)\.\d+-\d+)")
# By label, the feature and its attribute from which NFD's worker makes it.
_SOURCES = {
    labels.OS: ("system.osrelease", "ID"),
    labels.OS_VERSION: ("system.osrelease", "VERSION_ID"),
    labels.OS_MAJOR: ("system.osrelease", "VERSION_ID.major"),
    labels.RHCOS: ("system.osrelease", "OSTREE_VERSION"),
    labels.KERNEL: ("kernel.version", "full"),
}


@dataclasses.dataclass(frozen=True, order=True)
class System:
    """In NFD's spelling. What is unknown is empty."""

    os: str
    version: str
    kernel: str = ""
    rhcos: str = ""

    @classmethod
    def of(cls, node: Node) -> "System":
        """NFD's `core.labelSources` can leave its own labels out. The kubelet's account then stands in."""
        os, version, rhcos = (node.labels.get(key, "") for key in (labels.OS, labels.OS_VERSION, labels.RHCOS))
        if not (os and version):
            os, version, rhcos = _from_pretty_name(node.os_image)
        # As node-feature-discovery v0.19 does, in source/kernel/version.go.
        kernel = node.labels.get(labels.KERNEL) or re.sub(r"[^-A-Za-z0-9_.]", "_", node.kernel).strip("-_.")
        return cls(os, version, kernel, rhcos)

    def __str__(self) -> str:
        if self.rhcos:
            return f"RHCOS {self.rhcos}"
        return f"{self.os} {self.version}" + (f" with kernel {self.kernel}" if self.kernel else "")

    @property
    def major(self) -> str:
        return self.version.partition(".")[0]

    @property
    def tag_version(self) -> str:
        return self.major if self.os in TAGGED_BY_MAJOR else self.version

    @property
    def node_labels(self) -> dict[str, str]:
        values = {labels.OS: self.os, labels.OS_VERSION: self.version, labels.OS_MAJOR: self.major}
        values |= {labels.KERNEL: self.kernel, labels.RHCOS: self.rhcos}
        return {key: value for key, value in values.items() if value}


def rule(api: Api, namespace: str) -> Json:
    """Return a rule that gives the labels which the worker leaves out. A rule sees its features all the same.

    A value that starts with @ is copied from a feature (node-feature-discovery v0.14, nfd-master's getDynamicValue).
    """
    entries = [
        nfd.entry(
            f"{RULE_NAME}-{number}",
            [{"feature": feature, "matchExpressions": {attribute: {"op": "Exists"}}}],
            {label: f"@{feature}.{attribute}"},
        )
        for number, (label, (feature, attribute)) in enumerate(_SOURCES.items())
    ]
    return manifests.new(api, RULE_NAME, namespace, spec={"rules": entries})


def booted_rhcos(node: Node) -> str:
    """Return the RHCOS version by the kubelet's account, which a stopped NFD worker does not leave stale."""
    return _from_pretty_name(node.os_image)[2]


def _from_pretty_name(os_image: str) -> tuple[str, str, str]:
    if old := _RHCOS_TO_4_18.search(os_image):
        return "rhcos", f"4.{old[2]}", old[1]
    if new := _RHCOS_FROM_4_19.search(os_image):
        return "rhel", new[2], new[1]
    for os, pattern in _PRETTY_NAMES.items():
        if match := re.match(pattern, os_image):
            return os, match[1], ""
    return "", "", ""
