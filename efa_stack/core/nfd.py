"""Node Feature Discovery: our rules for it, and what its labels say about a scan."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import errors, frozen, manifests, objects, placement, prerequisites, report, rights, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.report import Problem, Severity

PREFIX = "feature.node.kubernetes.io/"
KNOWN = f"{PREFIX}kernel-version.major"
"""A label that every node gets once NFD's worker has run on it, unless `core.labelSources` leaves it out."""
_ON_EVERY_NODE = (KNOWN, f"{PREFIX}system-os_release.ID")
# The worker's own labels start with their source's name (node-feature-discovery v0.19, source/). A rule's label
# proves nothing, as a rule with no matcher labels the nodes without a worker too.
_FROM_A_WORKER = tuple(
    f"{PREFIX}{source}-" for source in ("cpu", "kernel", "memory", "network", "pci", "storage", "system", "usb")
)

GROUPS = ("nfd.k8s-sigs.io", "nfd.openshift.io")
"""In order of preference: from OpenShift 4.19 both are served, and the second is on its way out."""
RULE_KIND = "NodeFeatureRule"
MASTER, WORKER = "nfd-master", "nfd-worker"

_START = (
    "Start NFD. With OpenShift's operator, create a NodeFeatureDiscovery in the operator's namespace; "
    "with the Helm chart, check its master and worker pods."
)
_SEE_MASTER = "If this lasts, NFD's master is not running, or its log says why it skips the rule."


@frozen.dataclass
class NfdInstallation:
    """NFD as one component sees it."""

    api: Api | None
    """Where the component's rule belongs. None if NFD is not installed."""
    has_rule: bool = False
    knows_nodes: bool = True


WORKING = NfdInstallation(None, has_rule=True)


@frozen.dataclass
class Rule:
    """The entries of a NodeFeatureRule, and a label that shows which nodes have been held against them."""

    entries: Sequence[Json]
    scan_label: str

    @functools.cached_property
    def scan(self) -> str:
        return objects.digest(list(self.entries))

    def has_scanned(self, node: Node) -> bool:
        return node.labels.get(self.scan_label) == self.scan

    def manifest(self, api: Api, name: str, namespace: str) -> Json:
        # An entry with no matcher would also label the nodes that have no worker. Any PCI device shows that one ran.
        stamp = entry(f"{name}-scan", [any_pci_device()], {self.scan_label: self.scan})
        return manifests.new(api, name, namespace, spec={"rules": [*self.entries, stamp]})


def knows(node: Node) -> bool:
    """Tell whether the node's labels show that NFD's worker has run on it. A worker can be set to give none."""
    return any(label.startswith(_FROM_A_WORKER) for label in node.labels)


def witnesses(sample: Node) -> list[str]:
    """Return a label, if there is one, by which the API server can pick out the nodes that NFD knows like this one."""
    return [label for label in _ON_EVERY_NODE if label in sample.labels][:1]


def scan_label_of(live_rule: Json | None) -> str:
    entries = objects.dig(live_rule, "spec", "rules") or [{}]
    return next(iter(objects.dig(entries[-1], "labels", default={})), "")


def runs(workload: Json, program: str) -> bool:
    """Tell whether a DaemonSet or Deployment runs one of NFD's programs, whatever a chart has named it."""
    containers = placement.pod_spec(workload)["containers"]
    # NFD's image has no entry point (its Dockerfile, OpenShift 4.22), so the first argument can stand for the command.
    return any(
        program in " ".join(container.get("command") or container.get("args", [])[:1]) for container in containers
    )


def is_running_worker(daemon_set: Json) -> bool:
    return runs(daemon_set, WORKER) and bool(objects.dig(daemon_set, "status", "numberReady"))


def entry(name: str, terms: Sequence[Json], labels: Mapping[str, str], *, count: str | None = None) -> Json:
    """Return one entry of a rule. The label named by `count` gets the number of matching devices."""
    template = f"{count}={{{{ len .pci.device }}}}" if count else None
    fields = {"name": name, "labels": dict(labels), "labelsTemplate": template, "matchFeatures": list(terms)}
    return objects.compact(fields)


def pci_device(**attributes: Sequence[str]) -> Json:
    """Return a term that one and the same device must meet."""
    expressions = {name: {"op": "In", "value": list(values)} for name, values in attributes.items()}
    return {"feature": "pci.device", "matchExpressions": expressions}


def any_pci_device() -> Json:
    return {"feature": "pci.device", "matchExpressions": {"vendor": {"op": "Exists"}}}


def rights_for_rule(namespace: str) -> list[rights.Right]:
    needed: list[rights.Right] = []
    for group in GROUPS:
        # Upstream's rule is cluster-scoped, so only OpenShift's own group is sure to be namespaced.
        api = Api(f"{group}/v1alpha1", RULE_KIND, "nodefeaturerules", namespaced=group == "nfd.openshift.io")
        needed += rights.to_declare(api, namespace)
    return needed


def faults(installation: NfdInstallation) -> list[errors.Fault]:
    """Return what stops a run. On a live stack a silent NFD is left to the survey, which then stores `Pending`."""
    where, install = "Node Feature Discovery", prerequisites.remedy(prerequisites.Prerequisite.NFD)
    if installation.api is None:
        return [errors.Fault(where, "is not installed: the cluster serves no NodeFeatureRule", install)]
    if not installation.knows_nodes and not installation.has_rule:
        return [
            errors.Fault(
                where, "is installed but not running: it has labelled no node", f"{_START} Or have it done: {install}"
            )
        ]
    return []


def problems(installation: NfdInstallation, rule_name: str) -> list[Problem]:
    """Return what keeps NFD from labelling any node for us."""
    if not installation.has_rule:
        return [workloads.missing(f"{RULE_KIND} {rule_name}")]
    return [] if installation.knows_nodes else [_not_running()]


def _not_running() -> Problem:
    return Problem(Shared.NFD_NOT_RUNNING, Severity.FATAL, "NFD is installed but has labelled no node", _START)


def unscanned(node: Node, severity: Severity = Severity.WAITING) -> Problem:
    """Return why a node lacks the current scan label."""
    if knows(node):
        detail = "NFD knows the node but has not applied our rule to it"
        return Problem(Shared.NOT_SCANNED, severity, detail, _SEE_MASTER, (node.name,))
    taints = ", ".join(map(str, node.untolerated([])))
    detail = "NFD's worker has not run on the node" + (f", which is tainted {taints}" if taints else "")
    remedy = "Let NFD's worker tolerate the node's taints, or leave the node out with nodeSelector."
    return Problem(Shared.NFD_WORKER_ABSENT, severity, detail, remedy, (node.name,))


def unscanned_workers(workers: Iterable[Node], *, any_found: bool) -> list[Problem]:
    """Name the workers that may have the hardware. `NoDevices` needs evidence, so it waits for a scan under way."""

    def severity(node: Node) -> Severity:
        return Severity.WAITING if not any_found and node.ready and knows(node) else Severity.NOTE

    return [unscanned(node, severity(node)) for node in workers]


def survey_of_no_node(*, worker_runs: bool) -> report.Report:
    """Judge a scan while no node has a label of NFD's."""
    waiting = Problem(Shared.NOT_SCANNED, Severity.WAITING, "NFD has not applied our rule to any node", _SEE_MASTER)
    return report.held("NFD has not scanned the nodes", waiting if worker_runs else _not_running())


def survey(waiting: Sequence[Node]) -> report.Report:
    """Judge a scan by the Ready nodes that NFD knows and has not yet held against the rule."""
    if waiting:
        return report.held("NFD has not scanned every node", *map(unscanned, waiting))
    return report.Report(report.Status.READY, "NFD has scanned the nodes")
