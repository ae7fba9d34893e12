"""The reads of the EFA component. None is per node."""

import concurrent.futures
import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import editions, marks, nodes, objects, pools
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Report
from efa_stack.core.workloads import Workload
from efa_stack.efa import hardware, labels, neighbours, rights, state, target, tuning
from efa_stack.efa.dra import drift, slices
from efa_stack.efa.dra import manifests as dra_manifests
from efa_stack.efa.driver import snapshot as driver_snapshot
from efa_stack.efa.driver.kmm import NodeDriver
from efa_stack.efa.driver.state import Usage
from efa_stack.efa.neighbours import Neighbours
from efa_stack.efa.rollout import catalog
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import NodesBefore, Observation, Snapshot
from efa_stack.efa.target import Target

# Proxies in front of an API server, such as nginx, refuse a request line of more than 8 KiB.
_TYPES_PER_SELECTOR = 250


def read(reader: Reader, wanted: Target, owns: Callable[[Json], bool]) -> Snapshot:
    daemon_set = reader.get(objects.DAEMON_SETS, wanted.plugin_name, wanted.settings.namespace)
    driver = driver_snapshot.read(reader, wanted.driver)
    return dataclasses.replace(
        of_the_cluster(reader, wanted.settings, owns),
        driver=dataclasses.replace(driver, module=driver.module if driver.module and owns(driver.module) else None),
        daemon_set=daemon_set if daemon_set and owns(daemon_set) else None,
        has_foreign_plugin=daemon_set is not None and not owns(daemon_set),
    )


def of_the_cluster(reader: Reader, settings: EfaSettings, owns: Callable[[Json], bool]) -> Snapshot:
    """Our MachineConfig is read even if the settings want none: a run that drops it is guarded too."""
    served = reader.serves(pools.MACHINE_CONFIGS)
    machine_config = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if served else None
    return Snapshot(
        platform=reader.platform,
        nfd=lookups.nfd_installation(reader, settings.name, settings.namespace),
        operators=lookups.names_of(reader, state.EFA_DRIVERS),
        may_list_slices=not reader.denied(rights.FOR_SLICES),
        device_class=_device_class(reader) if Target.on(reader.platform, settings).uses_dra else None,
        machines=_machines(reader, settings, machine_config if machine_config and owns(machine_config) else None),
    )


@dataclasses.dataclass
class CostlyReads:
    """The lists that grow with the cluster. Each is read once, when a guard first asks for it."""

    reader: Reader
    target: Target
    state: Snapshot

    @functools.cached_property
    def nodes(self) -> list[Node]:
        return efa_nodes(self.reader)

    @functools.cached_property
    def plugin(self) -> Workload:
        if live := self.state.daemon_set:
            return lookups.workload_of(self.reader, live)
        return Workload(self.target.settings.namespace, self.target.plugin_name, None)

    @functools.cached_property
    def fleet(self) -> NodesBefore:
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        unscanned = self.unscanned
        return NodesBefore(self.plugin, self.nodes, unscanned)

    @functools.cached_property
    def unscanned(self) -> list[Node]:
        selector = nodes.selector(self.target.settings.node_selector, f"{labels.SCAN}!={labels.RULE.scan}")
        return self.reader.nodes(selector)

    @functools.cached_property
    def neighbours(self) -> Neighbours:
        wanted = self.target
        return other_plugins(self.reader, wanted.settings.namespace, [wanted.plugin_name], with_dra=wanted.uses_dra)

    @functools.cached_property
    def node_drivers(self) -> dict[str, NodeDriver]:
        return driver_snapshot.node_drivers(self.reader, self.target.driver)

    @functools.cached_property
    def holders(self) -> list[Pod]:
        return holding_efa(self.reader, self._device_holders)

    @functools.cached_property
    def jobs_by_pool(self) -> dict[str, list[Pod]]:
        return lookups.by_pool(self.reader, self._device_holders, self.state.machines.pools or [])

    @functools.cached_property
    def _device_holders(self) -> list[Pod]:
        return lookups.device_holders(self.reader)


def catalog_object(reader: Reader, settings: EfaSettings) -> Json | None:
    """Return the ConfigMap that shows a stack to have revisions."""
    live = reader.get(objects.CONFIG_MAPS, catalog.name(settings), settings.namespace)
    return live if live and marks.owner_of(live) else None


def usage(reader: Reader, wanted: Target, known: Sequence[Node], held: Iterable[Pod]) -> Usage:
    unscanned = {pod.node for pod in held} - {node.name for node in known}
    if unscanned:
        unscanned &= _selected_names(reader, wanted.settings)
    return Usage(driver_snapshot.node_drivers(reader, wanted.driver), frozenset(unscanned))


def holders(reader: Reader) -> list[Pod]:
    """Return the jobs: the pods that hold EFA devices, from a plugin or by a claim."""
    return holding_efa(reader, lookups.device_holders(reader))


def holding_efa(reader: Reader, pods: Sequence[Pod]) -> list[Pod]:
    """A monitor counts too: it can keep the kernel driver from unloading, and cannot end without dranet."""
    pods = [dataclasses.replace(pod, claimed=pod.claimed | pod.monitored) if pod.monitored else pod for pod in pods]
    is_blind = any(pod.has_claims and not pod.claimed for pod in pods) and bool(reader.denied(rights.FOR_CLAIMS))
    if is_blind or any(pod.holds([slices.DRIVER]) for pod in pods):
        published = slices.by_node(lookups.resource_slices(reader, slices.DRIVER) or ())
        pods = slices.with_efa_claims(pods, published, claims_are_unknown=is_blind)
    return [pod for pod in pods if pod.holds(target.HELD)]


def survey(reader: Reader, wanted: Target) -> Report:
    """Judge the scan. Once it is complete, `found` holds the kernel series of the selected EFA nodes."""
    scan = lookups.survey(reader, labels.RULE, wanted.settings.node_selector)
    return (
        scan
        if scan.pending or not wanted.driver.uses_kmm
        else dataclasses.replace(scan, found=driver_snapshot.series(reader, wanted.driver))
    )


def observe(reader: Reader, wanted: Target, *, detailed: bool, partial: bool) -> Observation:
    driver = wanted.driver
    # Side by side, the server encodes one long list while we parse another.
    with concurrent.futures.ThreadPoolExecutor() as pool:
        plugin = pool.submit(lookups.workload, reader, wanted.settings.namespace, wanted.plugin_name)
        kmm_status = pool.submit(driver_snapshot.observe, reader, driver, partial=partial) if driver.uses_kmm else None
        around = surroundings(reader, wanted, [wanted], detailed=detailed)
    reasons = None
    if kmm_status:
        witnesses = witnesses_of_reboots(wanted, plugin.result())
        reasons = driver_snapshot.with_reasons(reader, driver, kmm_status.result(), around.nodes, witnesses)
    return dataclasses.replace(around, plugin=plugin.result(), driver=reasons)


def surroundings(reader: Reader, wanted: Target, deployed: Sequence[Target], *, detailed: bool) -> Observation:
    """Read all but our drivers and plugins. The jobs come last, so none that is there for the nodes is missed.

    `deployed` has a target for each DaemonSet, so DRA is looked after until its last node has left it.
    """
    settings, plugin_names = wanted.settings, [of_plugin.plugin_name for of_plugin in deployed]
    with_dra = any(of_plugin.flavor is target.DRA for of_plugin in deployed)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        installation = pool.submit(lookups.nfd_installation, reader, settings.name, settings.namespace)
        others = pool.submit(other_plugins, reader, settings.namespace, plugin_names, with_dra=with_dra)
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        usual = pool.submit(_usual_types_without_efa, reader, settings)
        without_efa = {node.name: node for node in [*_unscanned_workers(reader, settings), *usual.result()]}
        labelled = efa_nodes(reader)
    for node in labelled:
        without_efa.pop(node.name, None)
    config = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if settings.tuning.wanted else None
    return Observation(
        nodes=labelled,
        plugin=Workload(settings.namespace, wanted.plugin_name, None),
        capable=list(filter(hardware.can_have_efa, without_efa.values())),
        unscanned=list(itertools.filterfalse(hardware.can_have_efa, without_efa.values())),
        nfd=installation.result(),
        neighbours=others.result(),
        rollouts=lookups.rollouts(reader, [config]) if config else (),
        dra_drift=_dra_drift(reader, wanted) if with_dra else None,
        holders=holders(reader) if detailed else None,
    )


def witnesses_of_reboots(wanted: Target, plugin: Workload) -> dict[str, Pod]:
    """From edition 2 a pod starts only on our driver, so a ready one leaves nothing to ask."""
    return {node: pod for node, pod in plugin.pods.items() if wanted.edition == editions.FIRST or not pod.ready}


def efa_nodes(reader: Reader) -> list[Node]:
    return reader.nodes(f"{labels.PRESENT}=true")


def _selected_names(reader: Reader, settings: EfaSettings) -> set[str]:
    selector = nodes.selector(settings.node_selector, f"{labels.EKS_COMPUTE_TYPE}!=auto")
    return set(reader.names(objects.NODES, labels=selector))


def _usual_types_without_efa(reader: Reader, settings: EfaSettings) -> list[Node]:
    return reader.nodes(f"{_without_efa(settings)},{_of_types(hardware.USUALLY_WITH_EFA)}")


def _unscanned_workers(reader: Reader, settings: EfaSettings) -> list[Node]:
    """Return those of the rarer types that can have EFA, and a sample of the rest."""

    def is_worker(node: Node) -> bool:
        return node.is_worker

    unscanned = f"{_without_efa(settings)},{labels.SCAN}!={labels.RULE.scan},{nodes.OPERATING_SYSTEM}!=windows"
    listed = reader.nodes(unscanned, keep=is_worker, most=lookups.UNSCANNED_SAMPLE)
    if len(listed) == lookups.UNSCANNED_SAMPLE:
        rare = sorted(hardware.MOST_INTERFACES.keys() - set(hardware.USUALLY_WITH_EFA))
        for start in range(0, len(rare), _TYPES_PER_SELECTOR):
            listed += reader.nodes(
                f"{unscanned},{_of_types(rare[start : start + _TYPES_PER_SELECTOR])}", keep=is_worker
            )
    return listed


def _without_efa(settings: EfaSettings) -> str:
    return nodes.selector(settings.node_selector, f"{labels.PRESENT}!=true")


def _of_types(types: Sequence[str]) -> str:
    return f"{nodes.INSTANCE_TYPE} in ({','.join(types)})"


def other_plugins(reader: Reader, namespace: str, our_names: Collection[str], *, with_dra: bool = False) -> Neighbours:
    ours = {f"{namespace}/{name}" for name in our_names}
    daemon_sets = [daemon_set for daemon_set in lookups.daemon_sets(reader) if objects.path_of(daemon_set) not in ours]
    plugins: dict[str, Json] = {}
    for daemon_set in filter(neighbours.is_efa_plugin, daemon_sets):
        plugins |= dict.fromkeys(lookups.workload_of(reader, daemon_set).pods, daemon_set)
    dra_drivers: dict[str, Json] = {}
    for daemon_set in filter(neighbours.is_dra_driver, daemon_sets) if with_dra else ():
        dra_drivers |= dict.fromkeys(lookups.workload_of(reader, daemon_set).pods, daemon_set)
    resource_slices = lookups.resource_slices(reader, slices.DRIVER)
    return Neighbours(
        plugins=plugins,
        dra_drivers=dra_drivers,
        dra_nodes=None if resource_slices is None else neighbours.dra_nodes(resource_slices),
        published=slices.by_node(resource_slices or ()),
        leaking_gpu_plugins=list(filter(neighbours.leaks_devices, daemon_sets)),
    )


def _dra_drift(reader: Reader, wanted: Target) -> Problem | None:
    declared = dra_manifests.shared(wanted)
    return drift.problem(declared, lookups.each_live(reader, declared))


def _device_class(reader: Reader) -> Json | None:
    is_served = reader.platform.serves(objects.DEVICE_CLASSES)
    return reader.get(objects.DEVICE_CLASSES, slices.DEVICE_CLASS) if is_served else None


def _machines(reader: Reader, settings: EfaSettings, live: Json | None) -> tuning.Machines:
    if not (settings.tuning.wanted or live):
        return tuning.Machines()
    release = lookups.release(reader)
    hosted = release is not None and release.hosted
    if hosted or not reader.serves(pools.MACHINE_CONFIGS):
        return tuning.Machines(None, hosted, live)
    live_pools = lookups.machine_pools(reader)
    rendered = {}
    for pool in tuning.pools_with_limits(settings, live_pools):
        if pool.newest_rendered and (config := reader.get(pools.MACHINE_CONFIGS, pool.newest_rendered)):
            rendered[pool.name] = config
    return tuning.Machines(live_pools, hosted, live, rendered)
