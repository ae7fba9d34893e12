"""The settings with the defaults that depend on the platform, and which nodes they select."""

import dataclasses
import functools
import typing
from collections.abc import Mapping

from efa_stack.core import editions, frozen, nfd, nodes
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.platform import Platform
from efa_stack.gpu import distributions, labels
from efa_stack.gpu.hardware import RESOURCE
from efa_stack.gpu.settings import DRIVER_BRANCH, DRIVER_VERSION, Gdrcopy, GpuSettings, Listed, Mode, Workload
from efa_stack.gpu.systems import System

RULE_NAME = "nvidia-gpu"
OF_REVISION = "efa-stack/gpu-revision"
"""The label of each DaemonSet of a stack that has revisions."""


@frozen.dataclass
class Part:
    """A kind of pod that we run."""

    key: str
    """As in NVIDIA's deploy label."""
    workload: Workload
    """The use of the nodes that it runs on."""
    setting: str

    @property
    def name(self) -> str:
        return f"nvidia-{self.key}"

    @property
    def cluster_name(self) -> str:
        """The name of its cluster-scoped objects, clear of those that a GPU Operator leaves behind."""
        return f"efa-stack-{self.name}"


DRIVER = Part("driver", "container", "driver")
VGPU_MANAGER = Part("vgpu-manager", "vm-vgpu", "vgpuManager")
TOOLKIT = Part("container-toolkit", "container", "containerToolkit")
PLUGIN = Part("device-plugin", "container", "devicePlugin")
DRIVERS = (DRIVER, VGPU_MANAGER)
PARTS = (*DRIVERS, TOOLKIT, PLUGIN)


@frozen.dataclass
class Source:
    """Where one of the two drivers comes from."""

    image: str
    version: str
    listed: tuple[Listed, ...]


@frozen.dataclass
class Target:
    settings: GpuSettings
    open_shift: bool
    edition: int = editions.NEWEST

    @classmethod
    def on(cls, platform: Platform, settings: GpuSettings, edition: int = editions.NEWEST) -> "Target":
        return cls(settings, platform.open_shift, edition)

    @property
    def is_third(self) -> bool:
        return self.edition >= editions.THIRD

    @property
    def manager_owns_labels(self) -> bool:
        """Whether the driver's pod gives the labels that its manager pauses. NFD puts back any that it gives."""
        return self.is_third and DRIVER in self.parts

    @property
    def gdrcopy(self) -> Gdrcopy | None:
        chosen = self.settings.gdrcopy
        return chosen if chosen and chosen.enabled else None

    @property
    def mode(self) -> Mode:
        return self.settings.driver.mode or ("toolkit" if self.open_shift else "generic")

    @functools.cached_property
    def sources(self) -> dict[Part, Source]:
        """The drivers that we install."""
        driver, manager = self.settings.driver, self.settings.vgpu_manager
        sources = {}
        if self.mode != "host":
            default = DRIVER_BRANCH if self.mode == "precompiled" else DRIVER_VERSION
            sources[DRIVER] = Source(driver.image, driver.version or default, driver.targets)
        if manager:
            sources[VGPU_MANAGER] = Source(manager.image, manager.version, manager.targets)
        return sources

    @functools.cached_property
    def parts(self) -> tuple[Part, ...]:
        """In the order in which they come up on a node."""
        if self.settings.container_toolkit.enabled:
            return (*self.sources, TOOLKIT, PLUGIN)
        return (*self.sources, PLUGIN)

    @property
    def node_labels(self) -> dict[str, str]:
        """What our rule gives every GPU node."""
        labelled = self.sources if self.manager_owns_labels else self.parts
        deployed = {labels.deploy(part.key): "true" for part in labelled}
        if self.is_third and not self.manager_owns_labels:
            deployed[labels.CLIENT] = "true"
        return {labels.PRESENT: "true", labels.MODE: self.mode, **deployed}

    @functools.cached_property
    def rule(self) -> nfd.Rule:
        more = []
        if self.is_third:
            more += [labels.own_plugin_entry(), labels.module_entry("efa_nv_peermem", labels.PEER_MEMORY)]
        if self.gdrcopy and self.mode == "host":
            more.append(labels.module_entry("gdrdrv", labels.GDRDRV))
        return labels.rule(self.node_labels, more)

    @functools.cached_property
    def _selection(self) -> list[Json]:
        wanted = sorted(self.settings.node_selector.items())
        opted_in = {"key": labels.OPERANDS, "operator": "NotIn", "values": ["false"]}
        selection: list[Json] = [
            opted_in,
            *({"key": key, "operator": "In", "values": [value]} for key, value in wanted),
        ]
        if self.is_third:
            selection.append({"key": labels.COMPUTE_TYPE, "operator": "NotIn", "values": ["auto"]})
            selection.append({"key": labels.OWN_PLUGIN, "operator": "DoesNotExist"})
        return selection

    def _foreseen_labels(self, node: Node) -> Mapping[str, str]:
        """Before our rule exists, only the name of its OS shows that a node has its own plugin."""
        if self.is_third and distributions.with_its_own_plugin(node):
            return {**node.labels, labels.OWN_PLUGIN: "true"}
        return node.labels

    def selects(self, node: Node) -> bool:
        """Tell whether a GPU node is ours to set up, for whichever use."""
        return nodes.selects({"matchExpressions": self._selection}, self._foreseen_labels(node))

    def requirements(self, workload: Workload) -> list[Json]:
        """Return what a node of this use must meet. An NFD rule cannot see node labels, so these are an affinity."""
        if (manager := self.settings.vgpu_manager) is None:
            return self._selection
        if workload != manager.default_workload:
            return [*self._selection, {"key": labels.WORKLOAD, "operator": "In", "values": [workload]}]
        others = [other for other in typing.get_args(Workload) if other != workload]
        return [*self._selection, {"key": labels.WORKLOAD, "operator": "NotIn", "values": others}]

    def parts_on(self, node: Node) -> list[Part]:
        """Return the parts that a GPU node is to run. A node that is left out has none."""
        foreseen = self._foreseen_labels(node)
        return [
            part
            for part in self.parts
            if nodes.selects({"matchExpressions": self.requirements(part.workload)}, foreseen)
        ]

    def relabelled(self, node: Node) -> Node:
        """Return a GPU node as it will be once NFD has applied our rules."""
        foreseen = {**System.of(node).node_labels, **self._foreseen_labels(node), **self.node_labels}
        return dataclasses.replace(node, labels=foreseen)

    def outputs(self) -> Json:
        selector = {labels.PRESENT: "true", **self.settings.node_selector}
        return {"resourceName": RESOURCE, "nodeSelector": selector, "mode": self.mode}
