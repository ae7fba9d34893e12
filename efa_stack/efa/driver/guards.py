"""What stops a change of the driver before any write."""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import approval, errors, frozen, prerequisites, report, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import NodeState, Report
from efa_stack.core.settings import Wait
from efa_stack.efa.driver import fitness, kmm, plan, registry, signing
from efa_stack.efa.driver.ahead import prebuild
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot, Usage
from efa_stack.efa.settings import KEY

_KMM_BY_HAND = (
    f"Install KMM 2.0 or later (see `efa-stack manual prerequisites`). {prerequisites.KEY} does that on OpenShift "
    "only, because upstream publishes no versioned image to pin."
)


def faults(driver: KernelDriver, snapshot: DriverSnapshot, *, with_revisions: bool = False) -> Iterator[errors.Fault]:
    yield from driver.faults()
    if driver.uses_kmm and snapshot.features is None:
        install = prerequisites.remedy(prerequisites.Prerequisite.KMM) if driver.open_shift else _KMM_BY_HAND
        remedy = f"{install} Or set {driver.key}.mode to host."
        yield errors.Fault(
            "Kernel Module Management", f"is not installed, and driver mode {driver.mode} needs it", remedy
        )
    if plan.pushes_with_the_wrong_login(driver) and not _already_pushes_so(driver, snapshot.module):
        what = f"{plan.WRONG_LOGIN}, which would refuse the push after the compile"
        yield errors.Fault(f"{driver.key}.registrySecret", what, plan.right_login(driver))
    of_registry = registry.problem(driver, snapshot.registry, driver.image().template)
    # One that is only unavailable may be starting, and the wait gives it time.
    if of_registry and of_registry.cause == DriverCause.REGISTRY_REMOVED:
        yield errors.Fault(driver.key, f"would end in {of_registry.cause}: {of_registry.detail}", of_registry.remedy)
    if driver.uses_kmm:
        yield from signing.faults(driver, snapshot.module)
        yield from prebuild.faults(driver, snapshot)
    if with_revisions and driver.uses_kmm and snapshot.features and not snapshot.features.image_states:
        what = "is older than 2.4, and cannot build a driver before nodes move to it"
        if not snapshot.features.tolerations:
            what += ". It also unloads the driver from a node that is cordoned"
        remedy = f"Upgrade KMM to 2.4 or later, which {KEY}.rollout and {KEY}.pools need."
        yield errors.Fault("Kernel Module Management", what, remedy)


def _already_pushes_so(driver: KernelDriver, live: Json | None) -> bool:
    """Such a stack may work: its images may be older than the Secret, or the Secret may hold both logins."""
    repository = driver.image().template.rpartition(":")[0]
    pushes_there = any(
        "build" in mapping and mapping["containerImage"].startswith(f"{repository}:")
        for mapping in kmm.mappings(dig(live, "spec"))
    )
    return pushes_there and dig(live, "spec", "imageRepoSecret") is not None


def changes_anything(driver: KernelDriver, snapshot: DriverSnapshot, planned: Json | None) -> bool:
    """Tell whether the guards must look at the nodes."""
    return kmm.instructions(snapshot.module) != kmm.instructions(planned) or bool(plan.new_recipe(driver, snapshot))


def foresee(driver: KernelDriver, snapshot: DriverSnapshot, nodes: Sequence[Node], wait: Wait) -> Report:
    """Return the verdict that the wait is sure to reach on the nodes that this run gives a new driver.

    It is pending only if the wait could not spare them. A node that the run leaves as it is counts as ready.
    """
    selected = [node for node in nodes if node.ready and node.has(driver.node_selector)]
    series = list(filter(None, (Series.of(node.kernel, node.architecture) for node in selected)))
    planned = plan.predicted_module(driver, dataclasses.replace(snapshot, series=series))
    assert planned and snapshot.features
    live, spec = dig(snapshot.module, "spec"), planned["spec"]
    states = []
    for node in selected:
        is_new = live is None or not kmm.targets(live, node) or kmm.load_for(live, node) != kmm.load_for(spec, node)
        reached = is_new and kmm.targets(spec, node)
        states.append(NodeState(node.name, fitness.problem(driver, snapshot.features, spec, node) if reached else None))
    # Nodes may yet join, so a shortage of them is not certain.
    return report.judge(states, noun="EFA node", wait=wait.model_copy(update={"min_nodes": 0}))


def refuse_the_hopeless(verdict: Report, key: str = f"{KEY}.driver") -> list[str]:
    """Return warnings for the nodes that the wait can spare. `key` is the driver's."""
    faults = [
        errors.Fault(
            key,
            f"would end in {problem.cause} on {text.some(problem.nodes)}: {problem.detail}",
            problem.remedy,
        )
        for problem in verdict.problems
    ]
    if verdict.pending:
        errors.refuse(faults)
    return [f"{fault.where} {fault.what}. {fault.remedy}" for fault in faults]


@frozen.dataclass
class Change:
    """A Module as it is and as it will be. Either may be absent."""

    live: Json | None
    planned: Json | None
    nodes: Sequence[Node]
    new_recipe: str = ""
    """As `plan.new_recipe` gives it."""

    def candidates(self) -> list[Node]:
        """Return the nodes for which KMM is told something new, or is made to try again what has failed."""
        live, planned = dig(self.live, "spec"), dig(self.planned, "spec")
        if self.new_recipe or kmm.attempt(live) != kmm.attempt(planned):
            return list(self.nodes)
        return [
            node
            for node in self.nodes
            if kmm.load_for(live, node) != kmm.load_for(planned, node)
            or kmm.builder_for(live, node) != kmm.builder_for(planned, node)
        ]

    @property
    def is_first(self) -> bool:
        return self.live is None and self.planned is not None

    @property
    def brings_a_new_driver(self) -> bool:
        """Such a change also reaches the nodes that lack our labels now, as all do while our rule is missing."""
        before = kmm.loads(dig(self.live, "spec"))
        return any(load not in before for load in kmm.loads(dig(self.planned, "spec")))

    @property
    def matters(self) -> bool:
        return self.brings_a_new_driver or bool(self.candidates())

    def touched(self, usage: Usage) -> set[str]:
        """Return the nodes where a driver will be loaded, reloaded or unloaded."""
        touched = set(usage.unscanned) if self.brings_a_new_driver else set()
        for node in self.candidates():
            wanted = kmm.load_for(dig(self.planned, "spec"), node)
            running = usage.drivers.get(node.name, kmm.NodeDriver()).on(node)
            stays = running.is_as(wanted) if running else wanted is None
            if not stays:
                touched.add(node.name)
        return touched


def reload(change: Change, usage: Usage) -> list[Disturbance]:
    touched = change.touched(usage)
    if not touched:
        return []
    verb = "unloads" if change.planned is None else "loads" if change.is_first else "loads, reloads or unloads"
    effect = f"{verb} the EFA driver on {text.count(len(touched), 'node')} ({text.some(touched)})"
    identity = approval.change_id([change.live] if change.live else [], [change.planned, change.new_recipe])
    return [Disturbance(effect, touched, identity)]


def switch_to_host(change: Change, usage: Usage, key: str = f"{KEY}.driver") -> None:
    """Pulumi deletes the Module after the readiness check, so this run would be green and leave no driver."""
    if touched := change.touched(usage):
        what = f"mode host would unload our driver from {text.some(touched)}, and only a reboot loads the node's own"
        remedy = "Run `pulumi destroy`, reboot the EFA nodes, then run `pulumi up` in mode host."
        raise errors.Refusal(errors.Fault(f"{key}.mode", what, remedy))
