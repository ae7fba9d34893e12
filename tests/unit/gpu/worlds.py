"""GPU nodes and clusters as the pure modules receive them."""

import dataclasses

from efa_stack.core import editions, nfd, nodes, settings
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api
from efa_stack.gpu import labels, plan, pods
from efa_stack.gpu.settings import KEY, GpuSettings
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import Target

NFD = nfd.NfdInstallation(Api("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "nodefeaturerules", namespaced=False))
RHCOS = "9.6.20250925-0"
VGPU = {"image": "example.com/vgpu-manager", "version": "580.1"}


def target(open_shift=False, edition=editions.NEWEST, **given):
    return Target(settings.parse(GpuSettings, given, KEY), open_shift, edition)


def node(name="a", os="ubuntu", version="24.04", kernel="6.8.0-1", rhcos="", pool="p5.48xlarge", more=(), **fields):
    found = {
        labels.OS: os,
        labels.OS_VERSION: version,
        labels.OS_MAJOR: version.partition(".")[0],
        labels.KERNEL: kernel,
        labels.RHCOS: rhcos,
        nodes.INSTANCE_TYPE: pool,
        nfd.KNOWN: "6",
    }
    present = {key: value for key, value in found.items() if value}
    return Node(name, present | dict(more), **{"runtime": "containerd://2.1.4", **fields})


def rhcos(name="a", build=RHCOS, **fields):
    return node(name, "rhel", "9.6", "5.14.0-570.el9_6.x86_64", build, runtime="cri-o://1.34", **fields)


def scanned(wanted, bare):
    """Return the node once NFD has applied the target's rule."""
    ours = {**wanted.node_labels, labels.COUNT: "8", labels.SCAN: wanted.rule.scan}
    return dataclasses.replace(bare, labels={**bare.labels, **ours})


def by_name(listed):
    return {daemon_set["metadata"]["name"]: daemon_set for daemon_set in listed}


def planned(wanted, gpu_nodes, live=(), **fields):
    return plan.plan(wanted, Snapshot(NFD, gpu_nodes, by_name(live), **fields))


def daemon_sets(wanted, gpu_nodes, live=(), **fields):
    """Return the DaemonSets as the API server has them after a run."""
    declared = planned(wanted, gpu_nodes, live, **fields).daemon_sets.values()
    return [
        manifest | {"metadata": manifest["metadata"] | {"uid": manifest["metadata"]["name"], "generation": 1}}
        for manifest in declared
    ]


def of_part(found, part):
    return [manifest for manifest in found if pods.part_of(manifest) is part]
