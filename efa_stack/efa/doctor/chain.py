"""Follows a node that others serve along the chain, and names its first broken link.

The links and the causes are those of our own chain. The remedies differ, as no setting of ours reaches these objects.
"""

import dataclasses
import re
from collections.abc import Sequence

from efa_stack.core import objects, placement, report, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels, neighbours
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.doctor.causes import DoctorCause
from efa_stack.efa.doctor.hosts import Host
from efa_stack.efa.doctor.plugins import InstalledBy, Plugin
from efa_stack.efa.doctor.state import Survey
from efa_stack.efa.driver import installers, kmm
from efa_stack.efa.driver.causes import DriverCause

_USE_OURS = "or let efa-stack build AWS's driver"


def problem(survey: Survey, plugins: Sequence[Plugin], host: Host) -> Problem | None:
    node = host.node
    if down := report.not_ready(node):
        return dataclasses.replace(down, detail="the node is NotReady", remedy="Repair or delete the node.")
    if rivalry := _second_plugin(host):
        return rivalry
    if labels.is_auto_mode(node) and not host.plugins:
        return _of_auto_mode(survey, host)
    if not (host.plugins or host.resources):
        return _unserved(survey, plugins, host)
    if survey.published is None and not host.offers and all(plugin.is_dra for plugin in host.plugins):
        return _may_use_dra()
    # With no driver a plugin fails too, so the driver comes first.
    of_the_driver = None if host.offers_all else _of_the_driver(host)
    return of_the_driver or _of_the_pod(plugins, host) or _of_the_count(host) or _unchecked_pod(survey, host)


def _second_plugin(host: Host) -> Problem | None:
    rivals = [f"DaemonSet {plugin.path}" for plugin in host.plugins if not plugin.is_dra and plugin.workload]
    if len(rivals) < len(host.offers):
        rivals = [f"the plugin of {resource}" for resource in host.offers]
    if host.published and not (labels.is_auto_mode(host.node) and not host.plugins):
        rivals.append(f"DRA driver {neighbours.DRA_DRIVER}")
    if len(rivals) < 2:
        return None
    detail = f"{' and '.join(rivals)} hand out the same devices"
    return Problem(EfaCause.SECOND_PLUGIN, Severity.FATAL, detail, "A device can go to two pods. Remove all but one.")


def _of_auto_mode(survey: Survey, host: Host) -> Problem | None:
    if host.offers_all:
        return None
    if survey.published is None and not host.offered:
        return _may_use_dra()
    if not host.at_least:
        detail = "EKS Auto Mode offers no EFA here, and nothing shows whether the node has any attached"
        remedy = "Interfaces are attached at launch. Compare with the instance's network interfaces in EC2."
        return Problem(EfaCause.EKS_AUTO_MODE, Severity.NOTE, detail, remedy)
    detail = f"EKS Auto Mode offers {host.offered} of the node's {host.at_least} EFA devices"
    remedy = "Only AWS can repair it: have the node replaced."
    return Problem(EfaCause.AUTO_MODE_NOT_ADVERTISED, Severity.STUCK, detail, remedy)


def _may_use_dra() -> Problem:
    detail = "it advertises no EFA, and the ResourceSlices that would show a DRA driver could not be read"
    return Problem(Shared.NOT_CHECKED, Severity.NOTE, detail, "Run this as a user who may list them.")


def _unserved(survey: Survey, plugins: Sequence[Plugin], host: Host) -> Problem:
    """Return why no plugin has a pod on a node that offers nothing."""
    node = host.node
    if survey.daemon_sets is None:
        detail = "it offers no EFA, and the DaemonSets that would show why could not be read"
        unserved = Problem(Shared.NOT_ADVERTISED, Severity.STUCK, detail, "Run this as a user who may list them.")
        return _may_use_dra() if survey.published is None else unserved
    for plugin in plugins:
        if placement.matches(plugin.daemon_set, node):
            return _no_pod(plugin, node)
    for plugin in plugins:
        if placement.selects(plugin.daemon_set, node) and not _is_left_out_by_choice(plugin, node):
            return _outside_the_affinity(plugin, host)
    if plugins:
        paths = text.some(plugin.path for plugin in plugins)
        detail = f"the nodeSelector or node affinity of DaemonSet {paths} leaves the node out"
        return Problem(Shared.NOT_SELECTED, Severity.NOTE, detail, "Widen it, or label the node, if that is not meant.")
    detail = "no device plugin or DRA driver for EFA is installed, so no pod can request it"
    remedy = "Install one. efa-stack does that, and sets up the driver."
    if survey.operators:
        detail = f"ocp-efa-operator has made no device plugin for EfaDriver {text.some(survey.operators)}"
        remedy = "See `kubectl describe efadrivers`, and the operator's log. It needs NFD and KMM."
    return Problem(DoctorCause.NO_PLUGIN, Severity.FATAL, detail, remedy)


def _is_left_out_by_choice(plugin: Plugin, node: Node) -> bool:
    """A chart's list of instance types falls behind AWS's. Whatever else an affinity asks for, someone has chosen."""

    def lists_types(rule: Json) -> bool:
        return bool(rule["key"].endswith("kubernetes.io/instance-type") and rule["operator"] == "In")

    def but_for_the_type(term: Json) -> Json:
        return term | {"matchExpressions": [rule for rule in term.get("matchExpressions", []) if not lists_types(rule)]}

    terms = map(but_for_the_type, placement.node_terms(plugin.daemon_set))
    return plugin.installer is not InstalledBy.OPERATOR and not any(placement.meets(term, node) for term in terms)


def _deletion(plugin: Plugin) -> Problem | None:
    if not (plugin.workload and plugin.workload.deletion):
        return None
    return dataclasses.replace(plugin.workload.deletion, remedy="Let it finish, and install a plugin again.")


def _no_pod(plugin: Plugin, node: Node) -> Problem:
    if deletion := _deletion(plugin):
        return deletion
    if taint := workloads.taint_problem(node, placement.tolerations(plugin.daemon_set)):
        remedy = f"Add it to the tolerations of DaemonSet {plugin.path}, where that is installed from."
        if plugin.installer is InstalledBy.OPERATOR:
            remedy = "ocp-efa-operator has no setting for tolerations. Remove the taint, or hand over to efa-stack."
        return dataclasses.replace(taint, remedy=remedy)
    absent = (plugin.workload or workloads.Workload(plugin.namespace, plugin.name, None)).no_pod()
    if absent.cause != Shared.SCC_REFUSED:
        return absent
    account = placement.pod_spec(plugin.daemon_set).get("serviceAccountName", "default")
    grant = f"oc -n {plugin.namespace} adm policy add-scc-to-user privileged -z {account}"
    return dataclasses.replace(absent, remedy=f"The pod needs an SCC that admits it, such as by `{grant}`.")


def _outside_the_affinity(plugin: Plugin, host: Host) -> Problem:
    if plugin.installer is InstalledBy.OPERATOR:
        detail = "ocp-efa-operator's plugin waits for a label that NFD has not given the node"
        remedy = (
            "Its rule knows only the first generation of EFA, that of p4d. On later types, hand over to efa-stack. "
            "On a p4d, see that NFD's worker runs there and that EFA is attached."
        )
    else:
        detail = f"the node affinity of DaemonSet {plugin.path} leaves out this {host.node.instance_type or 'node'}"
        remedy = "Add the type to that affinity. AWS's charts list the types, and a newer one may have it."
    return Problem(DoctorCause.NO_PLUGIN, Severity.FATAL, detail, remedy)


def _of_the_driver(host: Host) -> Problem | None:
    node, module = host.node, host.module
    if module and not host.is_module_loaded:
        name = objects.path_of(module)
        if _is_unmapped(module, node):
            detail = f"Module {name} has no mapping for kernel {node.kernel}"
            return Problem(DriverCause.NO_KERNEL_MAPPING, Severity.FATAL, detail, f"Add one, {_USE_OURS}.")
        detail = f"KMM has not loaded the driver of Module {name}"
        remedy = f"See its build and worker pods in `kubectl -n {module['metadata']['namespace']} get pods`."
        return Problem(DoctorCause.DRIVER_NOT_LOADED, Severity.STUCK, detail, remedy)
    device = host.attached.device if host.attached else ""
    if not module and installers.in_tree_driver_lacks(device, node.kernel):
        detail = f"the driver in kernel {node.kernel} does not know device {device}"
        return Problem(DriverCause.DRIVER_TOO_OLD, Severity.STUCK, detail, f"Upgrade the node, {_USE_OURS}.")
    if host.published and host.published.usable < host.published.listed:
        unbound = host.published.listed - host.published.usable
        detail = f"no kernel driver has bound {unbound} of the {host.published.listed} devices in its ResourceSlice"
        remedy = "Read the node's dmesg. If its image has no EFA driver or too old a one, use another image."
        return Problem(EfaCause.DEVICES_ABSENT, Severity.STUCK, detail, remedy)
    return None


def _is_unmapped(module: Json, node: Node) -> bool:
    try:
        return kmm.mapping_for(module["spec"], node) is None
    except re.error:
        # The pattern is Go's, which has forms that Python lacks.
        return False


def _of_the_pod(plugins: Sequence[Plugin], host: Host) -> Problem | None:
    node = host.node
    for plugin in host.plugins:
        if deletion := _deletion(plugin):
            return deletion
        if not plugin.workload or (pod := plugin.workload.pods[node.name]).ready:
            continue
        problem = workloads.pod_problem(pod, node, image_key=f"the image of DaemonSet {plugin.path}")
        if problem.cause == Shared.CRASH_LOOP and plugin.is_aws_plugin and not host.offered:
            lacking = "driver" if host.at_least else "interface attached, or no driver"
            remedy = f"{problem.remedy} If it finds no valid EFA devices, the node has no {lacking}."
            problem = dataclasses.replace(problem, remedy=remedy)
        return dataclasses.replace(problem, detail=problem.detail.removesuffix(": "))
    drivers = [plugin for plugin in plugins if plugin.is_dra]
    if host.published and drivers and not host.plugins:
        detail = f"its ResourceSlice is left over, as DaemonSet {drivers[0].path} has no pod on the node"
        remedy = f"See `kubectl -n {drivers[0].namespace} describe daemonset {drivers[0].name}`."
        return Problem(DoctorCause.NO_PLUGIN, Severity.STUCK, detail, remedy)
    return None


def _unchecked_pod(survey: Survey, host: Host) -> Problem | None:
    if survey.daemon_sets is not None and all(plugin.workload for plugin in host.plugins):
        return None
    detail = "it offers EFA, but its plugin's pod could not be read, and an offer outlives a plugin for a while"
    return Problem(Shared.NOT_CHECKED, Severity.NOTE, detail, "Run this as a user who may list DaemonSets and pods.")


def _of_the_count(host: Host) -> Problem | None:
    offered, resource = host.offered, " and ".join(host.resources) or "EFA"
    if host.attached and offered > host.attached.count:
        detail = f"it advertises {offered} {resource} and has {host.attached.count} attached"
        remedy = "Pods would get RDMA devices that are not EFA. Use v0.5.10 or later of AWS's plugin."
        return Problem(EfaCause.TOO_MANY_ADVERTISED, Severity.FATAL, detail, remedy)
    if host.offers_all:
        return None
    detail = f"it offers {offered} of its {host.at_least} EFA devices"
    if not host.at_least:
        detail = "it offers no EFA, and nothing shows whether it has any attached"
    remedy = "Read the log of the node's plugin, and its dmesg."
    for plugin in host.plugins:
        if plugin.workload:
            log, restart = plugin.workload.log_command(host.node), plugin.workload.restart_command(host.node)
            remedy = f"Read {log}. {restart} makes the plugin look again."
    return Problem(Shared.NOT_ADVERTISED, Severity.STUCK, detail, remedy)
