"""A healthy EFA cluster as frozen values, for a test to break one thing in."""

import copy
import dataclasses
import re

from efa_stack.core import nfd, nodes, plan
from efa_stack.core.nodes import Node
from efa_stack.core.objects import SCCS, Api
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.efa import labels, plugin
from efa_stack.efa import plan as efa_plan
from efa_stack.efa.driver import kmm, module
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.state import DriverSnapshot, KmmStatus
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Observation, Snapshot
from efa_stack.efa.target import Target
from tests.unit.efa.driver import recorded

KERNEL = "5.14.0-570.49.1.el9_6.x86_64"
RULES = Api("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "nodefeaturerules")
SNAPSHOT = Snapshot(Platform(frozenset({SCCS.api_version})), nfd.NfdInstallation(RULES), DriverSnapshot(kmm.Features()))


def target(open_shift=True, **settings):
    return Target(EfaSettings.model_validate(settings), open_shift)


def node(name="a", attached=4, more_labels=None, **fields):
    node_labels = {
        nfd.KNOWN: "5",
        labels.PRESENT: "true",
        labels.COUNT: str(attached),
        labels.DEVICE: "efa0",
        labels.SCAN: labels.RULE.scan,
        nodes.INSTANCE_TYPE: "p4d.24xlarge",
        nodes.ZONE: "us-east-2a",
        target().driver.ready_label: "",
    } | (more_labels or {})
    defaults = {
        "kernel": KERNEL,
        "os_image": "Red Hat Enterprise Linux CoreOS 9.6.20250925-0 (Plow)",
        "allocatable": {"fms.io/efa": str(attached)},
    }
    return Node(name, {key: value for key, value in node_labels.items() if value is not None}, **(defaults | fields))


def series(fleet):
    return [Series.of(member.kernel, member.architecture) for member in fleet]


def declared(wanted, fleet=(), **snapshot):
    """Return the plan's manifests by key, as they are once the survey has found these nodes."""
    objects = efa_plan.plan(wanted, dataclasses.replace(SNAPSHOT, **snapshot)).objects
    return {step.key: plan.fill(step.manifest, lambda later: later.compute(series(fleet))) for step in objects}


def live_module(wanted, fleet=(), features=None):
    manifest = module.module(
        wanted.driver, features or kmm.Features(), module.mappings(wanted.driver, None, series(fleet))
    )
    manifest["metadata"] |= {"uid": "1", "generation": 1, "finalizers": ["kmm"]}
    return manifest


def node_config(live, efa_node):
    """Return the NodeModulesConfig that the real KMM wrote, with the image that this Module names for the node."""
    container = live["spec"]["moduleLoader"]["container"]
    mapping = next(entry for entry in container["kernelMappings"] if re.search(entry["regexp"], efa_node.kernel))
    image = mapping["containerImage"].replace("${KERNEL_FULL_VERSION}", efa_node.kernel.replace("+", "_"))
    written = copy.deepcopy(recorded.RECORDED["nodeConfig"])
    for section in ("spec", "status"):
        config = written[section]["modules"][0]["config"]
        config |= {"kernelVersion": efa_node.kernel, "containerImage": image}
        config["modprobe"] |= container["modprobe"]
    return written | {"metadata": {"name": efa_node.name}}


def drivers(live, fleet):
    return {member.name: kmm.NodeDriver.parse(node_config(live, member), "efa-system", "aws-efa") for member in fleet}


def healthy(wanted, fleet):
    daemon_set = plugin.daemon_set(wanted, None)
    annotations = daemon_set["spec"]["template"]["metadata"]["annotations"]
    pods = {
        member.name: Pod("efa-system", f"plugin-{member.name}", member.name, annotations=annotations)
        for member in fleet
    }
    live = live_module(wanted, fleet)
    driver = (
        KmmStatus(live, drivers(live, fleet), toolkit_tags=frozenset({"9.6.20250925-0"}))
        if wanted.driver.uses_kmm
        else None
    )
    return Observation(fleet, Workload("efa-system", wanted.plugin_name, daemon_set, pods), driver)
