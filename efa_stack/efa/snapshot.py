"""The reads of the EFA component. None is per node."""

import concurrent.futures
import dataclasses
from collections.abc import Collection, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects, pools
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Report
from efa_stack.efa import diagnosis, driver_diagnosis, hardware, kernels, kmm, labels, state, target, tuning
from efa_stack.efa.kernels import Series
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Driver, Observation, Snapshot, Usage
from efa_stack.efa.target import Target

_PLUGIN_IMAGES = ("efa-k8s-device-plugin", "efa-device-plugin")


def read(reader: Reader, wanted: Target) -> Snapshot:
    """Our Module and MachineConfig are read even if the settings want none: a run that drops them is guarded too."""
    settings = wanted.settings
    module = reader.get(kmm.MODULES, wanted.module_name, wanted.kmm_namespace) if reader.serves(kmm.MODULES) else None
    module = module if module and marks.owner_of(module) else None
    features = _features(reader) if module or wanted.uses_kmm else None
    daemon_set = reader.get(objects.DAEMON_SETS, wanted.plugin_name, settings.namespace)
    others = {} if daemon_set else _other_plugins(reader, wanted)
    selected = _selected_names(reader, settings) if others else ()
    return Snapshot(
        platform=reader.platform,
        nfd=lookups.nfd_installation(reader, settings.name, settings.namespace),
        kmm=features,
        series=_series(reader, wanted) if wanted.uses_kmm else (),
        module=module,
        daemon_set=daemon_set,
        operators=lookups.names_of(reader, state.EFA_DRIVERS),
        other_plugins={node: other for node, other in others.items() if node in selected},
        machines=_machines(reader, settings),
    )


def usage(reader: Reader, wanted: Target, known: Sequence[Node]) -> Usage:
    holders = lookups.holders(reader, target.RESOURCES)
    unscanned = {pod.node for pod in holders} - {node.name for node in known}
    if unscanned:
        unscanned &= _selected_names(reader, wanted.settings)
    return Usage(_node_drivers(reader, wanted), holders, frozenset(unscanned))


def survey(reader: Reader, wanted: Target) -> Report:
    """Judge the scan. Once it is complete, `found` holds the kernel series of the selected EFA nodes."""
    scan = lookups.survey(reader, labels.RULE, wanted.settings.node_selector)
    return scan if scan.pending or not wanted.uses_kmm else dataclasses.replace(scan, found=_series(reader, wanted))


def observe(reader: Reader, settings: EfaSettings, *, detailed: bool = False) -> Report:
    wanted = Target.on(reader.platform, settings)
    # Side by side, the server encodes one long list while we parse another.
    with concurrent.futures.ThreadPoolExecutor() as pool:
        plugin = pool.submit(lookups.workload, reader, settings.namespace, wanted.plugin_name)
        installation = pool.submit(lookups.nfd_installation, reader, settings.name, settings.namespace)
        driver = pool.submit(_driver, reader, wanted) if wanted.uses_kmm else None
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        capable, unscanned = _nodes_without_efa(reader, settings)
        found = efa_nodes(reader)
    labelled = {node.name for node in found}
    config = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if settings.tuning.wanted else None
    seen = Observation(
        nodes=found,
        plugin=plugin.result(),
        driver=_with_reasons(reader, wanted, driver.result(), found) if driver else None,
        capable=[node for node in capable if node.name not in labelled],
        unscanned=[node for node in unscanned if node.name not in labelled],
        nfd=installation.result(),
        other_plugins=_other_plugins(reader, wanted),
        rollouts=lookups.rollouts(reader, [config]) if config else (),
        holders=lookups.holders(reader, target.RESOURCES) if detailed else None,
    )
    return diagnosis.diagnose(wanted, seen)


def efa_nodes(reader: Reader) -> list[Node]:
    return reader.nodes(f"{labels.PRESENT}=true")


def _series(reader: Reader, wanted: Target) -> list[Series]:
    found: list[Series | None] = []
    for architecture in kernels.MACHINES:
        selector = nodes.selector(wanted.node_selector, f"{nodes.ARCHITECTURE}={architecture}")
        found += [Series.of(kernel, architecture) for kernel in reader.kernels(selector)]
    return list(filter(None, found))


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


def _machines(reader: Reader, settings: EfaSettings) -> tuning.Machines:
    served = reader.serves(pools.MACHINE_CONFIGS)
    live = reader.get(pools.MACHINE_CONFIGS, tuning.config_name(settings)) if served else None
    if not (settings.tuning.wanted or (live and marks.owner_of(live))):
        return tuning.Machines()
    release = lookups.release(reader)
    hosted = release is not None and release.hosted
    return tuning.Machines(lookups.machine_pools(reader) if served and not hosted else None, hosted, live)


def _features(reader: Reader) -> kmm.Features | None:
    # KMM 1 has Modules too, but nothing that says what a node has loaded.
    crd = reader.get(objects.CRDS, kmm.MODULE_CRD) if reader.serves(kmm.NODE_CONFIGS) else None
    return kmm.Features.parse(crd, image_states=reader.serves(kmm.IMAGE_CONFIGS)) if crd else None


def _node_drivers(reader: Reader, wanted: Target) -> dict[str, kmm.NodeDriver]:
    def parse(raw: Json) -> tuple[str, kmm.NodeDriver]:
        return raw["metadata"]["name"], kmm.NodeDriver.parse(raw, wanted.kmm_namespace, wanted.module_name)

    return dict(reader.recent(kmm.NODE_CONFIGS, parse))


def _driver(reader: Reader, wanted: Target) -> Driver:
    module = reader.get(kmm.MODULES, wanted.module_name, wanted.kmm_namespace)
    return Driver(module, _node_drivers(reader, wanted)) if module else Driver(None)


def _with_reasons(reader: Reader, wanted: Target, driver: Driver, found: Sequence[Node]) -> Driver:
    """Add what explains a missing driver, if a node lacks it."""

    def if_for_module(raw: Json) -> Json | None:
        labelled = dig(raw, "metadata", "labels", kmm.MODULE_LABEL) == wanted.module_name
        return raw if labelled or raw["metadata"]["name"].startswith(f"{wanted.module_name}-pull-pod-") else None

    selected = [node for node in found if node.ready and node.has(wanted.node_selector)]
    lacking = [node for node in selected if not driver_diagnosis.is_loaded(wanted, driver, node)]
    if not lacking or (module := driver.module) is None:
        return driver

    namespace, ours = wanted.kmm_namespace, f"{kmm.MODULE_LABEL}={wanted.module_name}"
    features = _features(reader) or kmm.Features()
    # Not by KMM's label, which its pull pods lack. The selector only spares us the DaemonSets' pods.
    pods = reader.items(objects.PODS, if_for_module, namespace=namespace, labels="!controller-revision-hash")
    builds = list(filter(None, map(kmm.Build.from_pod, pods)))
    if on_open_shift := reader.serves(kmm.BUILDS):
        builds = reader.items(kmm.BUILDS, kmm.Build.from_build, namespace=namespace, labels=ours)
    # Only upstream's build pods get the Module's tolerations, and not in 2.4 and 2.5.
    tolerant = not on_open_shift and (features.rebuild_trigger or not features.image_states)
    tolerations = module["spec"].get("tolerations", []) if tolerant else []
    architectures = {node.architecture for node in lacking} if wanted.mode == "build" else set()
    return dataclasses.replace(
        driver,
        features=features,
        image_states=_image_states(reader, wanted, module) if features.image_states else {},
        builds=builds,
        pods=[Pod.parse(raw) for raw in pods],
        toolkit_tags=frozenset(lookups.driver_toolkit(reader) or ()),
        unbuildable=frozenset(name for name in architectures if not _can_build(reader, name, tolerations)),
    )


def _image_states(reader: Reader, wanted: Target, module: Json) -> dict[str, str]:
    status = dig(reader.get(kmm.IMAGE_CONFIGS, wanted.module_name, wanted.kmm_namespace), "status", default={})
    # Until KMM has seen a new trigger, the states are those of the attempt before.
    if status.get(kmm.TRIGGER) != module["spec"].get(kmm.TRIGGER):
        return {}
    return {entry["image"]: entry["status"] for entry in dig(status, "imagesStates", default=[])}


def _can_build(reader: Reader, architecture: str, tolerations: Collection[Json]) -> bool:
    def is_free(node: Node) -> bool:
        return node.ready and not node.untolerated(tolerations)

    return bool(reader.nodes(f"{nodes.ARCHITECTURE}={architecture}", keep=is_free, most=1))
