"""Where a node keeps its container runtime's config and socket, and how the toolkit is pointed at them."""

import posixpath

from efa_stack.core import frozen, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig


@frozen.dataclass
class Containerd:
    """Paths on the node."""

    socket: str = "/run/containerd/containerd.sock"
    config: str = "/etc/containerd/config.toml"
    source: str = ""
    """The file from which to read the config in force, if containerd cannot be asked for it."""


STOCK = Containerd()
# These two write containerd's config at each start, and add the runtime that they find in /usr/local/nvidia/toolkit
# (rancher/rke2-docs, the page on GPU operators). So the toolkit only has to restart it.
_RANCHERS = Containerd("/run/k3s/containerd/containerd.sock")
_BY_DISTRIBUTION = {
    "k3s": _RANCHERS,
    "RKE2": _RANCHERS,
    # k0sproject/k0s, the manual's page on runtimes.
    "k0s": Containerd("/run/k0s/containerd.sock", "/etc/k0s/containerd.d/nvidia.toml"),
    # NVIDIA/cloud-native-docs, gpu-operator/getting-started.rst.
    "MicroK8s": Containerd(
        "/var/snap/microk8s/common/run/containerd.sock",
        "/var/snap/microk8s/current/args/containerd-template.toml",
        "/var/snap/microk8s/current/args/containerd.toml",
    ),
}


def distribution_of(node: Node) -> str | None:
    """Name the distribution whose own containerd the node runs."""
    if not node.runtime.startswith("containerd:"):
        return None
    # Both bundle k3s's build, such as 2.1.4-k3s2, and both can be given the host's containerd instead.
    if "-k3s" in node.runtime:
        return "RKE2" if "+rke2" in node.kubelet_version else "k3s"
    if "+k0s" in node.kubelet_version:
        return "k0s"
    return "MicroK8s" if "microk8s.io/cluster" in node.labels else None


def containerd_of(node: Node) -> Containerd | None:
    """Return None if the node runs another runtime."""
    if not node.runtime.startswith("containerd:"):
        return None
    return _BY_DISTRIBUTION.get(distribution_of(node) or "", STOCK)


def configured_containerd(toolkit: Json | None) -> Containerd:
    mounted = {dig(volume, "hostPath", "path") for volume in placement.pod_spec(toolkit).get("volumes", [])}
    return next((paths for paths in _BY_DISTRIBUTION.values() if posixpath.dirname(paths.socket) in mounted), STOCK)
