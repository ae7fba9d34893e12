"""A healthy EFA cluster as frozen values, for a test to break one thing in."""

import dataclasses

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

KERNEL = "5.14.0-570.49.1.el9_6.x86_64"
RULES = Api("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "nodefeaturerules")
SNAPSHOT = Snapshot(Platform(frozenset({SCCS.api_version})), nfd.Installation(RULES), DriverSnapshot(kmm.Features()))


def target(open_shift=True, **settings):
    return Target(EfaSettings.model_validate(settings), open_shift)


def node(name="a", attached=4, more_labels=None, **fields):
    found = {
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
    return Node(name, {key: value for key, value in found.items() if value is not None}, **(defaults | fields))


def series(found):
    return [Series.of(each.kernel, each.architecture) for each in found]


def declared(wanted, found=(), **snapshot):
    """Return the plan's manifests by key, as they are once the survey has found these nodes."""
    objects = efa_plan.plan(wanted, dataclasses.replace(SNAPSHOT, **snapshot)).objects
    return {step.key: plan.fill(step.manifest, lambda later: later.compute(series(found))) for step in objects}


def live_module(wanted, found=(), features=None):
    manifest = module.module(
        wanted.driver, features or kmm.Features(), module.mappings(wanted.driver, None, series(found))
    )
    manifest["metadata"] |= {"uid": "1", "generation": 1, "finalizers": ["kmm"]}
    return manifest


def drivers(live, found):
    loads = {each.name: kmm.load_for(live["spec"], each) for each in found}
    return {name: kmm.NodeDriver(load, load, "first") for name, load in loads.items()}


def healthy(wanted, found):
    daemon_set = plugin.daemon_set(wanted, None)
    annotations = daemon_set["spec"]["template"]["metadata"]["annotations"]
    pods = {each.name: Pod("efa-system", f"plugin-{each.name}", each.name, annotations=annotations) for each in found}
    live = live_module(wanted, found)
    driver = (
        KmmStatus(live, drivers(live, found), toolkit_tags=frozenset({"9.6.20250925-0"}))
        if wanted.driver.uses_kmm
        else None
    )
    return Observation(found, Workload("efa-system", wanted.plugin_name, daemon_set, pods), driver)
