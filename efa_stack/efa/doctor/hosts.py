"""The nodes that have EFA or can have it, each with all that the cluster shows of its devices."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, kmm_apis, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.efa import hardware, labels, neighbours
from efa_stack.efa.doctor.plugins import Plugin
from efa_stack.efa.doctor.state import Attached, CountedNode, PublishedCount, Survey

AUTO_MODE = "EKS Auto Mode"
UNKNOWN = "unknown"
NONE = "none"


@frozen.dataclass
class Host:
    node: Node
    attached: Attached | None
    """None if nothing has counted them."""
    at_least: int
    """The devices that it is known to have."""
    offers: Mapping[str, int]
    """By resource."""
    published: PublishedCount | None
    plugins: Sequence[Plugin]
    """Those that have a pod here, or should have one if their pods could not be read."""
    module: Json | None
    """The Module that has loaded its driver, or else one that selects it."""

    @property
    def takes(self) -> int | None:
        return hardware.MOST_INTERFACES.get(self.node.instance_type)

    @property
    def offered(self) -> int:
        return max([*self.offers.values(), self.published.usable if self.published else 0])

    @property
    def offers_all(self) -> bool:
        """It offers some devices, and is not known to have more."""
        return self.offered >= max(self.at_least, 1)

    @property
    def resources(self) -> list[str]:
        return [*self.offers, *([neighbours.DRA_DRIVER] if self.published else [])]

    @property
    def is_module_loaded(self) -> bool:
        return self.module is not None and _has_loaded(self.module, self.node)

    def as_labelled(self) -> Node:
        """Return the node with the labels that our rule would give it, for the checks that go by those."""
        assert self.attached
        ours = {labels.COUNT: str(self.attached.count), labels.DEVICE: self.attached.device}
        return dataclasses.replace(self.node, labels={**self.node.labels, **ours})

    def driver_title(self, survey: Survey) -> str:
        if labels.is_auto_mode(self.node):
            return AUTO_MODE
        if self.module:
            return f"KMM {objects.path_of(self.module)}{'' if self.is_module_loaded else ' (not loaded)'}"
        return UNKNOWN if survey.modules is None else "node image"

    def plugin_title(self, survey: Survey) -> str:
        if self.plugins:
            return " + ".join(plugin.title for plugin in self.plugins)
        if labels.is_auto_mode(self.node):
            return AUTO_MODE
        if self.published and not self.offers:
            return "DRA driver"
        return UNKNOWN if self.offers or survey.daemon_sets is None else NONE


def of(survey: Survey, plugins: Sequence[Plugin]) -> list[Host]:
    hosts = (_host(survey, plugins, entry) for entry in survey.nodes or () if entry.node.is_linux)
    kept = [host for host in hosts if host.at_least or hardware.can_have_efa(host.node)]
    return sorted(kept, key=lambda host: host.node.name)


def _host(survey: Survey, plugins: Sequence[Plugin], listed: CountedNode) -> Host:
    node = listed.node
    offers, published = neighbours.offers(node), (survey.published or {}).get(node.name)
    # ocp-efa-operator's rule gives this label too, with no count.
    is_labelled = node.labels.get(labels.PRESENT) == "true"
    at_least = max(listed.registered, *offers.values(), published.listed if published else 0, int(is_labelled))
    attached = Attached.by_our_rule(node) or survey.scanned.get(node.name)
    takes = hardware.MOST_INTERFACES.get(node.instance_type)
    if attached is None and takes and at_least >= takes:
        # No node has more than its type takes. What a plugin counts beyond that is not EFA.
        attached = Attached(takes)
    modules = sorted(survey.modules or (), key=lambda module: not _has_loaded(module, node))
    return Host(
        node=node,
        attached=attached,
        at_least=max(attached.count, bool(offers)) if attached else at_least,
        offers=offers,
        published=published,
        plugins=_serving(plugins, node, publishes=published is not None),
        module=next((raw for raw in modules if _has_loaded(raw, node) or node.has(raw["spec"]["selector"])), None),
    )


def _serving(plugins: Sequence[Plugin], node: Node, *, publishes: bool) -> list[Plugin]:
    def is_here(plugin: Plugin) -> bool:
        return node.name in plugin.workload.pods if plugin.workload else placement.places(plugin.daemon_set, node)

    here = list(filter(is_here, plugins))
    device_plugins = [plugin for plugin in here if not plugin.is_dra]
    # A DRA driver that publishes no EFA device beside a device plugin is there for other network cards.
    return here if publishes or not device_plugins else device_plugins


def _has_loaded(module: Json, node: Node) -> bool:
    metadata = module["metadata"]
    return kmm_apis.ready_label(metadata["namespace"], metadata["name"]) in node.labels
