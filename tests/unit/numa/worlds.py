"""Healthy clusters as frozen values, for a test to change one thing in."""

import dataclasses

from efa_stack.core import pools
from efa_stack.core.nodes import Node
from efa_stack.core.platform import Release
from efa_stack.core.pods import Pod
from efa_stack.core.pools import MachinePool
from efa_stack.core.workloads import Workload
from efa_stack.numa import groups, kubelet, plan
from efa_stack.numa.settings import SELINUX_POLICY, NumaSettings
from efa_stack.numa.state import Layout, Snapshot

CUSTOM = {"annotations": {SELINUX_POLICY: "custom"}}
PLAIN = Layout()
HOSTED = Layout(Release((4, 20), hosted=True), has_sccs=True)


def role(name):
    return {f"node-role.kubernetes.io/{name}": ""}


def pool(name, **fields):
    roles = {"matchExpressions": [{"key": pools.ROLE, "operator": "In", "values": ["worker", name]}]}
    made = MachinePool(name, {"pool": name, "tier": "compute"}, {"matchLabels": role(name)}, roles, machines=2)
    return dataclasses.replace(made, **fields)


def open_shift(*live_pools, version=(4, 20), kubelets=()):
    return Layout(Release(version, hosted=False), True, live_pools or [pool("worker"), pool("gpu")], kubelets)


def source(name, selector, created="2026-01-01T00:00:00Z", **values):
    spec = {"machineConfigPoolSelector": selector, "kubeletConfig": values or None}
    return kubelet.KubeletConfig.parse({"metadata": {"name": name, "creationTimestamp": created}, "spec": spec})


def settings(*node_groups, **more):
    """A group may be the name of a pool."""
    entries = [{"poolName": group} if isinstance(group, str) else group for group in node_groups]
    return NumaSettings.model_validate({"nodeGroups": entries, **more})


def planned(wanted, layout=None, **snapshot):
    layout = layout or open_shift()
    return plan.plan(wanted, groups.resolve(wanted, layout), Snapshot(layout, **snapshot))


def steps(wanted, layout=None, **snapshot):
    return {step.key: step for step in planned(wanted, layout, **snapshot).objects}


def node(name, pool_name, **fields):
    return Node(name, role("worker") | role(pool_name), **fields)


def workload(wanted, pool_name, layout=None, **pods):
    """Return the pool's planned DaemonSet. Each keyword is a node, with the fields in which its pod is unusual."""
    daemon_set = planned(wanted, layout).manifest(f"exporter-{pool_name}")
    current = daemon_set["spec"]["template"]["metadata"]["annotations"]
    running = {name: Pod("numa-system", f"rte-{name}", name, annotations=current, **odd) for name, odd in pods.items()}
    return Workload("numa-system", daemon_set["metadata"]["name"], daemon_set, running)
