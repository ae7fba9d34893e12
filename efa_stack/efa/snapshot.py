"""The reads of the EFA component. None is per node."""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import nodes, objects, pools
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.report import Report
from efa_stack.core.workloads import Workload
from efa_stack.efa import hardware, labels, state, target, tuning
from efa_stack.efa.driver import snapshot as driver_snapshot
from efa_stack.efa.driver.state import Usage
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Fleet, Observation, Snapshot
from efa_stack.efa.target import Target

_PLUGIN_IMAGES = ("efa-k8s-device-plugin", "efa-device-plugin")


def read(reader: Reader, wanted: Target, owns: Callable[[Json], bool]) -> Snapshot:
    """Our MachineConfig is read even if the settings want none: a run that drops it is guarded too."""

    def if_ours(live: Json | None) -> Json | None:
        return live if live and owns(live) else None

    settings = wanted.settings
    daemon_set = reader.get(objects.DAEMON_SETS, wanted.plugin_name, settings.namespace)
    others = {} if daemon_set else _other_plugins(reader, wanted)
    selected = _selected_names(reader, settings) if others else ()
    driver = driver_snapshot.read(reader, wanted.driver)
    served = reader.serves(pools.MACHINE_CONFIGS)
    machine_config = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if served else None
    return Snapshot(
        platform=reader.platform,
        nfd=lookups.nfd_installation(reader, settings.name, settings.namespace),
        driver=dataclasses.replace(driver, module=if_ours(driver.module)),
        daemon_set=if_ours(daemon_set),
        operators=lookups.names_of(reader, state.EFA_DRIVERS),
        other_plugins={node: other for node, other in others.items() if node in selected},
        machines=_machines(reader, settings, if_ours(machine_config)),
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
    def fleet(self) -> Fleet:
        selector = nodes.selector(self.target.settings.node_selector, f"{labels.SCAN}!={labels.RULE.scan}")
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        unscanned = self.reader.nodes(selector)
        return Fleet(self.plugin, self.nodes, unscanned)

    @functools.cached_property
    def holders(self) -> list[Pod]:
        return [pod for pod in self._device_holders if pod.holds(target.RESOURCES)]

    @functools.cached_property
    def jobs_by_pool(self) -> dict[str, list[Pod]]:
        return lookups.by_pool(self.reader, self._device_holders, self.state.machines.pools or [])

    @functools.cached_property
    def _device_holders(self) -> list[Pod]:
        return lookups.device_holders(self.reader)


def usage(reader: Reader, wanted: Target, known: Sequence[Node], held: Iterable[Pod]) -> Usage:
    unscanned = {pod.node for pod in held} - {node.name for node in known}
    if unscanned:
        unscanned &= _selected_names(reader, wanted.settings)
    return Usage(driver_snapshot.node_drivers(reader, wanted.driver), frozenset(unscanned))


def holders(reader: Reader) -> list[Pod]:
    return lookups.holders(reader, target.RESOURCES)


def survey(reader: Reader, wanted: Target) -> Report:
    """Judge the scan. Once it is complete, `found` holds the kernel series of the selected EFA nodes."""
    scan = lookups.survey(reader, labels.RULE, wanted.settings.node_selector)
    return (
        scan
        if scan.pending or not wanted.driver.uses_kmm
        else dataclasses.replace(scan, found=driver_snapshot.series(reader, wanted.driver))
    )


def observe(reader: Reader, wanted: Target, *, detailed: bool) -> Observation:
    settings = wanted.settings
    # Side by side, the server encodes one long list while we parse another.
    with concurrent.futures.ThreadPoolExecutor() as pool:
        plugin = pool.submit(lookups.workload, reader, settings.namespace, wanted.plugin_name)
        installation = pool.submit(lookups.nfd_installation, reader, settings.name, settings.namespace)
        driver = pool.submit(driver_snapshot.observe, reader, wanted.driver) if wanted.driver.uses_kmm else None
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        capable, unscanned = _nodes_without_efa(reader, settings)
        found = efa_nodes(reader)
    labelled = {node.name for node in found}
    config = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if settings.tuning.wanted else None
    return Observation(
        nodes=found,
        plugin=plugin.result(),
        driver=driver_snapshot.with_reasons(reader, wanted.driver, driver.result(), found) if driver else None,
        capable=[node for node in capable if node.name not in labelled],
        unscanned=[node for node in unscanned if node.name not in labelled],
        nfd=installation.result(),
        other_plugins=_other_plugins(reader, wanted),
        rollouts=lookups.rollouts(reader, [config]) if config else (),
        holders=holders(reader) if detailed else None,
    )


def efa_nodes(reader: Reader) -> list[Node]:
    return reader.nodes(f"{labels.PRESENT}=true")


def _selected_names(reader: Reader, settings: EfaSettings) -> set[str]:
    selector = nodes.selector(settings.node_selector, f"{labels.EKS_COMPUTE_TYPE}!=auto")
    return set(reader.names(objects.NODES, labels=selector))


def _nodes_without_efa(reader: Reader, settings: EfaSettings) -> tuple[list[Node], list[Node]]:
    without = nodes.selector(settings.node_selector, f"{labels.PRESENT}!=true")
    types = ",".join(hardware.MOST_INTERFACES)
    capable = reader.nodes(f"{without},{nodes.INSTANCE_TYPE} in ({types})")
    others = f"{without},{nodes.INSTANCE_TYPE} notin ({types}),{labels.SCAN}!={labels.RULE.scan}"
    return capable, reader.nodes(others, keep=lambda node: node.is_worker, most=lookups.UNSCANNED_SAMPLE)


def _other_plugins(reader: Reader, wanted: Target) -> dict[str, str]:
    found: dict[str, str] = {}
    for daemon_set in lookups.daemon_sets(reader):
        path = objects.path_of(daemon_set)
        images = " ".join(container["image"] for container in daemon_set["spec"]["template"]["spec"]["containers"])
        if path != f"{wanted.settings.namespace}/{wanted.plugin_name}" and any(
            name in images for name in _PLUGIN_IMAGES
        ):
            found |= dict.fromkeys(lookups.workload_of(reader, daemon_set).pods, path)
    return found


def _machines(reader: Reader, settings: EfaSettings, live: Json | None) -> tuning.Machines:
    if not (settings.tuning.wanted or live):
        return tuning.Machines()
    served = reader.serves(pools.MACHINE_CONFIGS)
    release = lookups.release(reader)
    hosted = release is not None and release.hosted
    return tuning.Machines(lookups.machine_pools(reader) if served and not hosted else None, hosted, live)
