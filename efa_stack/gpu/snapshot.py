"""The reads of the GPU component. None is per node."""

from collections.abc import Callable, Mapping

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.report import Report
from efa_stack.core.workloads import Workload
from efa_stack.gpu import eviction, hardware, labels, manifests, outdated, pods, state, systems
from efa_stack.gpu.state import Observation, Snapshot
from efa_stack.gpu.target import RULE_NAME, TOOLKIT, Target


def read(reader: Reader, target: Target, owns: Callable[[Json], bool]) -> Snapshot:
    namespace = target.settings.namespace
    everywhere = lookups.daemon_sets(reader)
    ours = {objects.path_of(live): live for live in everywhere if _is_a_part(live, namespace) and owns(live)}
    installation = lookups.nfd_installation(reader, RULE_NAME, namespace)
    system_rule = reader.get(installation.api, systems.RULE_NAME, namespace) if installation.api else None
    labelled = gpu_nodes(reader)
    builds = target.open_shift and bool(target.sources)
    names_a_class = target.is_third and TOOLKIT in target.parts
    runtime_class = reader.get(manifests.RUNTIME_CLASSES, manifests.HANDLER) if names_a_class else None
    return Snapshot(
        nfd=installation,
        nodes=labelled,
        daemon_sets={live["metadata"]["name"]: live for live in ours.values()},
        other_daemon_sets=[live for live in everywhere if objects.path_of(live) not in ours],
        operator_objects=_operator_objects(reader),
        operator_deployments=[
            f"{where}/{state.OPERATOR}" for where in lookups.namespaces_running(reader, state.OPERATOR)
        ],
        release=lookups.release(reader) if builds else None,
        toolkit_images=lookups.driver_toolkit(reader) if target.mode == "toolkit" else None,
        proxy=reader.get(state.PROXIES, "cluster") if builds and reader.serves(state.PROXIES) else None,
        suspected=[] if installation.has_rule else _suspected(reader, target, labelled),
        has_system_rule=system_rule is not None and owns(system_rule),
        other_runtime_class=runtime_class if runtime_class and not owns(runtime_class) else None,
    )


def survey(reader: Reader, target: Target) -> Report:
    return lookups.survey(reader, target.rule, target.settings.node_selector)


def workloads(reader: Reader, namespace: str) -> dict[str, Workload]:
    """For a diagnosis, which writes nothing. Only the owner of the record can have marked these."""
    marked = daemon_sets(reader, namespace, marks.is_marked)
    return {name: lookups.workload_of(reader, live) for name, live in marked.items()}


def observe(reader: Reader, target: Target, ours: Mapping[str, Workload], *, detailed: bool) -> Observation:
    """`ours` is read first: a node that is read after its plugin started shows what that plugin advertises."""
    settings = target.settings
    labelled = gpu_nodes(reader)
    names = {node.name for node in labelled}
    unscanned = nodes.selector(settings.node_selector, f"{labels.SCAN}!={target.rule.scan}")
    return Observation(
        nodes=labelled,
        workloads=ours,
        unscanned=reader.nodes(unscanned, keep=lambda node: node.is_worker and node.name not in names),
        nfd=lookups.nfd_installation(reader, RULE_NAME, settings.namespace),
        operator_objects=_operator_objects(reader),
        holders=holders(reader) if detailed or eviction.has_failed_anywhere(ours.values()) else None,
        specs=_specs(reader, settings.namespace) if outdated.needs_specs(ours.values()) else {},
    )


def gpu_nodes(reader: Reader) -> list[Node]:
    # A selector has no "or". The scanned nodes come last, so that one scanned between two reads is not missed.
    selectors = [*(f"{label}=true,!{labels.SCAN}" for label in labels.BUILT_IN), labels.COUNT]
    by_name: dict[str, Node] = {}
    for selector in selectors:
        by_name |= {node.name: node for node in reader.nodes(selector)}
    return list(by_name.values())


def daemon_sets(reader: Reader, namespace: str, owns: Callable[[Json], bool]) -> dict[str, Json]:
    return lookups.owned_daemon_sets(reader, namespace, lambda live: _is_a_part(live, namespace) and owns(live))


def holders(reader: Reader) -> list[Pod]:
    return lookups.holders(reader, hardware.HELD)


def _specs(reader: Reader, namespace: str) -> dict[str, Json]:
    return dict(reader.items(objects.PODS, outdated.spec_of, namespace=namespace, labels=pods.PART))


def _suspected(reader: Reader, target: Target, labelled: list[Node]) -> list[Node]:
    names = {node.name for node in labelled}

    def is_suspected(node: Node) -> bool:
        has_signs = hardware.is_likely_gpu_node(node) or hardware.offers_gpus(node)
        return has_signs and node.is_linux and node.name not in names

    return reader.nodes(nodes.selector(target.settings.node_selector), keep=is_suspected)


def _is_a_part(daemon_set: Json, namespace: str) -> bool:
    return daemon_set["metadata"]["namespace"] == namespace and pods.part_of(daemon_set) is not None


def _operator_objects(reader: Reader) -> list[str]:
    names: set[str] = set()
    for version in reader.platform.api_versions:
        if version.startswith(f"{state.OPERATOR_GROUP}/"):
            for kind, plural in state.OPERATOR_KINDS.items():
                names.update(f"{kind} {name}" for name in lookups.names_of(reader, objects.Api(version, kind, plural)))
    return sorted(names)
