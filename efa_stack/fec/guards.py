"""What stops a run before any write."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, foresight, frozen, manifests, placement, rolling, sriov, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import NodeState
from efa_stack.fec import hand_edits, hardware, matching, node_config, state
from efa_stack.fec.manifests import DAEMON
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import KEY, FecSettings
from efa_stack.fec.state import Inventory, Snapshot, Upstream

_SWITCH_OFF = f"run {approval.switch_off(KEY)} and `pulumi up`"


def faults(settings: FecSettings, snapshot: Snapshot) -> Iterator[errors.Fault]:
    yield from upstream_faults(settings, snapshot.upstream)
    versions = dig(snapshot.foreign_crd, "spec", "versions", default=[])
    if snapshot.foreign_crd and not any(version["served"] and version["name"] == "v2" for version in versions):
        remedy = "It is from a sriov-fec-operator older than 2.0. Upgrade that, or delete the CRD."
        yield errors.Fault(f"CustomResourceDefinition {node_config.CRD}", "does not serve v2", remedy)


def upstream_faults(settings: FecSettings, upstream: Upstream) -> Iterator[errors.Fault]:
    # With one such object the operator's loop runs (v2.12.1, controllers/sriovfec/sriovfecclusterconfig_controller.go).
    for name in upstream.policies:
        remedy = (
            f"Move it to {KEY}.policies and delete it, or {_SWITCH_OFF}. "
            "Deleting it makes a running operator remove the VFs."
        )
        yield errors.Fault(name, "makes sriov-fec-operator rewrite every node's spec each minute", remedy)
    for namespace in upstream.namespaces:
        where = f"Deployment {namespace}/{state.OPERATOR}"
        if upstream.came_second:
            remedy = (
                f"Uninstall it. To use its workloads, {_SWITCH_OFF}. "
                f"Once the operator runs them, switch fec on again with namespace {namespace}."
            )
            yield errors.Fault(where, "runs the same workloads as this stack", remedy)
        elif namespace != settings.namespace:
            remedy = (
                f"Two daemons would program the same cards. Run `pulumi config set --path {KEY}.namespace {namespace}`."
            )
            yield errors.Fault(where, "is sriov-fec-operator, in another namespace", remedy)


def foreseen_faults(settings: FecSettings, previous: FecSettings | None, inventory: Inventory) -> list[errors.Fault]:
    """Return the policies that do not suit the cards, if this run brings them."""

    def forecast(wanted: FecSettings) -> foresight.Forecast:
        misfits = {assignment.node.name: assignment.misfit for assignment in matching.assign(wanted, inventory)}
        counted = [node for node in inventory.nodes if node.ready and node.has(wanted.node_selector)]
        return foresight.Forecast([NodeState(node.name, misfits.get(node.name)) for node in counted], wanted.wait)

    return foresight.faults(KEY, forecast(settings), forecast(previous) if previous else None)


@frozen.dataclass
class Touch:
    """A node whose VFs stop working, for a while or for good."""

    node: Node
    verb: str
    drains: bool
    cause: object
    """What tells this touch from an earlier or later one."""


def writes(assignments: Iterable[Assignment]) -> list[Touch]:
    return [
        Touch(
            assignment.node,
            "programs the cards of" if assignment.winners else "removes the VFs of",
            assignment.drains,
            [assignment.config.uid, assignment.config.generation, assignment.spec],
        )
        for assignment in assignments
        if assignment.needs_write
    ]


def restarts(inventory: Inventory, deployed: Deployed, planned: Json | None) -> list[Touch]:
    """Return what a change of the daemon's DaemonSet touches. A vfio-pci card relies on a process in its pod."""
    live, pods = deployed.daemon_sets.get(DAEMON), deployed.pods(DAEMON)
    wanted = manifests.template_hash(planned)
    is_new = placement.changes_pods(live, planned) or hand_edits.would_be_undone(live, planned)
    if not (is_new or rolling.resumes(live, planned)):
        return []
    # A program is not told of --refresh, so every run answers for undoing an edit.
    # An edit by hand leaves the hash as it was, so then it does not show which pods stay.
    undoes_an_edit = is_new and manifests.template_hash(live) == wanted
    cause = placement.identity(live, planned)
    restart = "restarts the daemon, which resets the vfio-pci cards of"
    if undoes_an_edit:
        restart = f"undoes an edit of DaemonSet {DAEMON} if run with --refresh, and so {restart}"
    touches = []
    for node in inventory.nodes:
        config, pod = inventory.configs.get(node.name), pods.get(node.name)
        if config is None or not config.needs_pf_bb_config:
            continue
        if (pod and not undoes_an_edit and _has_template(pod, wanted)) or not (is_new or node.ready):
            continue
        if placement.places(planned, node):
            touches.append(Touch(node, restart, config.drains, cause))
        elif pod or placement.places(live, node):
            touches.append(Touch(node, "stops the vfio-pci cards of", False, cause))
    return touches


def _has_template(pod: Pod, wanted: str | None) -> bool:
    """The provider drops what `kubectl rollout restart` adds to a template, and that too replaces the pod.

    See fixCSAFieldManagers in provider/pkg/await/await.go, pulumi-kubernetes 4.25.
    """
    was_restarted = "kubectl.kubernetes.io/restartedAt" in pod.annotations
    return pod.annotations.get(manifests.TEMPLATE_HASH) == wanted and not was_restarted


def withdrawal(deployed: Deployed, planned: Mapping[str, Json]) -> list[Disturbance]:
    """A job whose node has lost the plugin cannot start another pod there."""
    return deployed.withdrawal(sriov.NAME, planned, what="the FEC plugin")


def emptying(
    settings: FecSettings, previous: FecSettings | None, inventory: Inventory, deployed: Deployed
) -> list[Disturbance]:
    """Beside the operator no DaemonSet is ours, and only the last settings show the selection."""
    served = {node.name for node in deployed.selected(DAEMON, sriov.NAME)}
    before = [
        node for node in inventory.nodes if node.name in served or (previous and node.has(previous.node_selector))
    ]
    after = [node for node in inventory.nodes if node.has(settings.node_selector)]
    versions = sorted([config.uid, config.generation] for config in inventory.configs.values())
    return placement.emptying(before, after, deployed.change_id([settings.node_selector, versions]), noun="FEC node")


def stray_policies(
    settings: FecSettings, previous: FecSettings | None, assignments: Sequence[Assignment]
) -> list[Disturbance]:
    """Return the VFs that go while a new or changed policy wins no card, as they do after a typo in its selectors."""
    winners = {policy.name for assignment in assignments for policy in assignment.winners.values()}
    known = previous.policies if previous else ()
    strays = [policy.name for policy in settings.policies if policy.name not in winners and policy not in known]
    emptied = [assignment for assignment in assignments if assignment.needs_write and assignment.drops_a_card]
    if not (strays and emptied):
        return []
    names = {assignment.node.name for assignment in emptied}
    effect = f"selects no card for policy {text.some(strays)}"
    advice = "Compare its selectors with the nodes' labels and cards."
    return [Disturbance(effect, names, strays, manner="", advice=advice, even_if_idle=True)]


def undisturbing(assignments: Sequence[Assignment], holders: Sequence[Pod], allowed: bool | str) -> list[Assignment]:
    """Return those that may be written in mid-run. No preview has shown them, so no id can have approved them."""
    if allowed is True:
        return list(assignments)
    busy = {pod.node for pod in holders}
    using_vfs = {pod.node for pod in holders if pod.devices & hardware.RESOURCES}
    return [entry for entry in assignments if entry.node.name not in (busy if entry.drains else using_vfs)]


@frozen.dataclass
class Change:
    """What a run does to the nodes' cards and plugins."""

    settings: FecSettings
    touches: Sequence[Touch]
    other_disturbances: Sequence[Disturbance] = ()

    @property
    def can_disturb(self) -> bool:
        return bool(self.touches or self.other_disturbances)

    def approve(self, holders: Sequence[Pod]) -> list[str]:
        """Refuse to take devices from a pod, unless approved. `holders` hold a device of any kind."""
        return approval.approve(
            [*_disturbances(self.touches, holders), *self.other_disturbances],
            [pod for pod in holders if pod.devices & hardware.RESOURCES],
            self.settings.allow_reload,
            devices="FEC VFs",
            key=f"{KEY}.allowReload",
            switching_off=not self.settings.enabled,
        )


def _disturbances(touches: Sequence[Touch], holders: Iterable[Pod]) -> Iterator[Disturbance]:
    for verb in dict.fromkeys(touch.verb for touch in touches):
        causes = {touch.node.name: touch.cause for touch in touches if touch.verb == verb}
        yield Disturbance(f"{verb} {text.nodes(causes)}", causes.keys(), causes, manner="")
    if drained := {touch.node.name for touch in touches if touch.drains}:
        # A drain evicts the jobs that hold GPUs or EFA devices too.
        evicted = [pod for pod in holders if pod.node in drained]
        yield Disturbance(f"drains {text.nodes(drained)}", drained, sorted(drained), manner="", other_jobs=evicted)
