"""Which driver DaemonSets there are: one for each kind of system that needs an image or a build of its own."""

import dataclasses
import json
import re
from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import frozen, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.gpu import labels
from efa_stack.gpu.systems import TAGGED_BY_MAJOR, System
from efa_stack.gpu.target import DRIVER, Part, Target

SERVED = "efa-stack/pools"
"""A DaemonSet's annotation: the pools that it serves and what they run, which outlasts their nodes."""

_POOL_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "karpenter.sh/nodepool",
    "hypershift.openshift.io/nodePool",
    nodes.INSTANCE_TYPE,
)
_LONGEST_NAME = 63


@frozen.dataclass
class Variant:
    """One DaemonSet of a driver."""

    part: Part
    mode: str
    system: System
    """Only as much of it as tells this DaemonSet's nodes from the others'."""

    @property
    def name(self) -> str:
        """Valid for any label values. The hash keeps apart those that read alike once cut and cleaned."""
        system = self.system
        words = f"{self.part.name}-{system.rhcos or system.kernel or system.os + system.version}"
        suffix = f"-{objects.digest([self.mode, system.os, system.version, system.kernel, system.rhcos], 8)}"
        return re.sub(r"[^a-z0-9]+", "-", words.lower())[: _LONGEST_NAME - len(suffix)].rstrip("-") + suffix

    @property
    def selector(self) -> dict[str, str]:
        system = self.system
        by_major = system.os in TAGGED_BY_MAJOR and not (system.kernel or system.rhcos)
        wanted = {
            labels.OS: system.os,
            labels.OS_MAJOR if by_major else labels.OS_VERSION: system.version,
            labels.KERNEL: system.kernel,
            labels.RHCOS: system.rhcos,
        }
        return {key: value for key, value in wanted.items() if value}

    def absent_labels(self, node: Node) -> list[str]:
        return [key for key in self.selector if key not in node.labels]

    @property
    def requirements(self) -> list[Json]:
        """A RHEL worker has no Driver Toolkit, and shares its OS labels with RHCOS from OpenShift 4.19 on."""
        beside_rhcos = self.mode == "toolkit" and not self.system.rhcos
        return [{"key": labels.RHCOS, "operator": "DoesNotExist"}] if beside_rhcos else []

    def os_tag(self, overrides: Mapping[str, str]) -> str:
        usual = self.system.os + self.system.tag_version
        return overrides.get(self.system.os + self.system.version) or overrides.get(usual, usual)

    def image(self, target: Target) -> str:
        source = target.sources[self.part]
        if source.version.startswith("sha256:"):
            return f"{source.image}@{source.version}"
        pieces = [source.version, self.system.kernel, self.os_tag(target.settings.driver.os_tags)]
        return f"{source.image}:{'-'.join(filter(None, pieces))}"


Pools = list[tuple[str, System]]


def is_known(target: Target, part: Part, system: System) -> bool:
    """Tell whether there is enough to choose an image by."""
    return bool(system.os and system.version and (system.kernel or not _by_kernel(target, part)))


def variant_for(target: Target, part: Part, system: System) -> Variant:
    if _by_kernel(target, part):
        narrowed = dataclasses.replace(system, rhcos="")
    elif target.mode == "toolkit" and system.rhcos:
        narrowed = dataclasses.replace(system, kernel="")
    else:
        narrowed = System(system.os, system.tag_version)
    return Variant(part, target.mode, narrowed)


def wanted(target: Target, gpu_nodes: Sequence[Node], live: Iterable[Json]) -> dict[Variant, Pools]:
    """Return the DaemonSets to declare, each with the pools that it serves.

    A pool that has nodes needs what they run now, whether they are Ready or not. One that has none keeps what it ran
    last, so that it has a driver when it scales up. A node has both drivers' DaemonSets whatever its use: one that
    was dropped would hold on to the node until the run had passed, and so keep the other driver off it.
    """
    recorded = list(live)
    pools: dict[Variant, set[tuple[str, System]]] = {}
    for part, source in target.sources.items():
        known = [node for node in gpu_nodes if is_known(target, part, System.of(node))]
        present = set(map(_pool, known))
        served = {(_pool(node), System.of(node)) for node in known if target.selects(node)}
        for daemon_set in recorded:
            if daemon_set["metadata"]["name"].startswith(f"{part.name}-"):
                served.update(entry for entry in remembered(daemon_set) or () if entry[0] not in present)
        for pool, system in served:
            if is_known(target, part, system):
                pools.setdefault(variant_for(target, part, system), set()).add((pool, system))
        for listed in source.listed:
            system = System(listed.os, listed.os_version, listed.kernel or "", listed.rhcos or "")
            pools.setdefault(variant_for(target, part, system), set())
    return {variant: sorted(pools[variant]) for variant in sorted(pools, key=lambda variant: variant.name)}


def lack_labels(target: Target, gpu_nodes: Iterable[Node]) -> bool:
    """Tell whether the DaemonSet for some node would not select it, as NFD's worker leaves out a label."""
    for node in filter(target.selects, gpu_nodes):
        system = System.of(node)
        for part in target.sources:
            if is_known(target, part, system) and variant_for(target, part, system).absent_labels(node):
                return True
    return False


def annotation(pools: Pools) -> dict[str, str]:
    return {SERVED: json.dumps([{"pool": pool, **dataclasses.asdict(system)} for pool, system in pools])}


def remembered(daemon_set: Json) -> Pools | None:
    """Return None if an edit has left the annotation unreadable."""
    try:
        entries = json.loads(dig(daemon_set, "metadata", "annotations", SERVED, default="[]"))
        fields = [field.name for field in dataclasses.fields(System)]
        return [(str(entry["pool"]), System(*(str(entry[field]) for field in fields))) for entry in entries]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _by_kernel(target: Target, part: Part) -> bool:
    return target.mode == "precompiled" and part is DRIVER


def _pool(node: Node) -> str:
    return next((node.labels[key] for key in _POOL_LABELS if key in node.labels), "")
