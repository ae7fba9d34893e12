"""The reads of the GPU component. None is per node."""

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.report import Report
from efa_stack.core.workloads import Workload
from efa_stack.gpu import labels, pods, state
from efa_stack.gpu.state import Observation, Snapshot
from efa_stack.gpu.target import RULE_NAME, Target


def read(reader: Reader, target: Target) -> Snapshot:
    namespace = target.settings.namespace
    every = lookups.daemon_sets(reader)
    builds = target.open_shift and bool(target.sources)
    return Snapshot(
        nfd=lookups.nfd_installation(reader, RULE_NAME, namespace),
        nodes=gpu_nodes(reader),
        daemon_sets=[each for each in every if _is_ours(each, namespace)],
        other_daemon_sets=[each for each in every if not _is_ours(each, namespace)],
        operator_objects=_operator_objects(reader),
        operator_deployments=[
            f"{where}/{state.OPERATOR}" for where in lookups.namespaces_running(reader, state.OPERATOR)
        ],
        release=lookups.release(reader) if builds else None,
        toolkit_images=lookups.driver_toolkit(reader) if target.mode == "toolkit" else None,
        proxy=reader.get(state.PROXIES, "cluster") if builds and reader.serves(state.PROXIES) else None,
    )


def survey(reader: Reader, target: Target) -> Report:
    return lookups.survey(reader, target.rule, target.settings.node_selector)


def observe(reader: Reader, target: Target, *, detailed: bool) -> Observation:
    settings = target.settings
    # Pods first: a node that is read after its plugin started shows what that plugin advertises, not the last one.
    ours = workloads(reader, settings.namespace)
    found = gpu_nodes(reader)
    names = {node.name for node in found}
    unscanned = nodes.selector(settings.node_selector, f"{labels.SCAN}!={target.rule.scan}")
    return Observation(
        nodes=found,
        workloads=ours,
        unscanned=reader.nodes(unscanned, keep=lambda node: node.is_worker and node.name not in names),
        nfd=lookups.nfd_installation(reader, RULE_NAME, settings.namespace),
        operator_objects=_operator_objects(reader),
        holders=holders(reader) if detailed else None,
    )


def gpu_nodes(reader: Reader) -> list[Node]:
    # A selector has no "or". The scanned nodes come last, so that one scanned between two reads is not missed.
    selectors = [*(f"{label}=true,!{labels.SCAN}" for label in labels.BUILT_IN), labels.COUNT]
    found: dict[str, Node] = {}
    for selector in selectors:
        found |= {node.name: node for node in reader.nodes(selector)}
    return list(found.values())


def daemon_sets(reader: Reader, namespace: str) -> list[Json]:
    return [each for each in lookups.daemon_sets(reader, namespace) if _is_ours(each, namespace)]


def workloads(reader: Reader, namespace: str) -> dict[str, Workload]:
    return {each["metadata"]["name"]: lookups.workload_of(reader, each) for each in daemon_sets(reader, namespace)}


def holders(reader: Reader) -> list[Pod]:
    """Return the pods that hold a GPU, a MIG slice or a vGPU. The last two have a resource name for each profile."""
    return lookups.holders(reader, ["nvidia.com/"])


def _is_ours(daemon_set: Json, namespace: str) -> bool:
    return bool(
        daemon_set["metadata"]["namespace"] == namespace and marks.owner_of(daemon_set) and pods.part_of(daemon_set)
    )


def _operator_objects(reader: Reader) -> list[str]:
    found: set[str] = set()
    for version in reader.platform.api_versions:
        if version.startswith(f"{state.OPERATOR_GROUP}/"):
            for kind, plural in state.OPERATOR_KINDS.items():
                found.update(f"{kind} {name}" for name in lookups.names_of(reader, objects.Api(version, kind, plural)))
    return sorted(found)
