"""What is read of KMM, as the pure modules receive it."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa.driver import installers, kmm, recipe, work
from efa_stack.efa.driver.ahead.state import AheadSnapshot, AheadStatus
from efa_stack.efa.driver.images.state import ImageStatus
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.signing import Unsigned
from efa_stack.efa.driver.source import KernelDriver, tag_of

PLUGIN_START_SECONDS = 300
"""A guess at how long after a load the plugin's pod is ready at the latest, with its image pulled."""


@frozen.dataclass
class DriverSnapshot:
    """KMM before a run."""

    features: kmm.Features | None = None
    """None if KMM is not installed, or not used."""
    series: Sequence[Series] = ()
    """Those of the selected EFA nodes."""
    module: Json | None = None
    dockerfile: str | None = None
    """The text from which the live Module builds."""
    unsigned: Unsigned = dataclasses.field(default_factory=Unsigned)
    kernels: frozenset[str] = frozenset()
    """Those that the driver will be built for. Read only if an installer is old enough for it to matter."""
    ahead: AheadSnapshot = dataclasses.field(default_factory=AheadSnapshot)
    registry: Json | None = None
    """The configuration of OpenShift's image registry. Read only by a run that brings a new image."""


@frozen.dataclass
class Usage:
    """Who would notice a change of the driver."""

    drivers: Mapping[str, kmm.NodeDriver] = dataclasses.field(default_factory=dict)
    unscanned: frozenset[str] = frozenset()
    """Selected nodes that have no label of ours yet, though a pod holds EFA devices there."""


@frozen.dataclass
class KmmStatus(ImageStatus):
    """KMM's account of our Module. What it inherits is read only while some node lacks the driver."""

    module: Json | None
    nodes: Mapping[str, kmm.NodeDriver] = dataclasses.field(default_factory=dict)
    workers: Mapping[str, work.ImagePod] = dataclasses.field(default_factory=dict)
    """By node."""
    plugin_pods: Mapping[str, Pod] = dataclasses.field(default_factory=dict)
    """By node. They are the witnesses of a reboot where KMM records no boot ID."""
    partial: bool = False
    """The settings lack their secret values, so the live Module is the only account of what is wanted."""
    signed: frozenset[str] | None = frozenset()
    """The images that KMM remembers having signed. None if the user may not read that."""
    prebuilds: AheadStatus | None = None
    """None if the settings have none."""
    _last_wanted: dict[str, tuple[Node, kmm.Load | None]] = dataclasses.field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    """One look asks four times for each node, which would be a quarter of its work."""

    @property
    def pull_secret(self) -> str | None:
        name: str | None = dig(self.module, "spec", "imageRepoSecret", "name")
        return name

    @property
    def sets_off_a_load(self) -> bool:
        return True

    @property
    def remembers_failures(self) -> bool:
        return self.features.image_states and not self.features.rebuild_trigger

    def config_name(self, driver: KernelDriver) -> str:
        return driver.module_name

    def meanwhile(self, node: Node) -> str:
        if self.running(node):
            return "; the old driver stays loaded until then"
        return "; until then the node has no driver, as KMM has removed its own" if node.name in self.workers else ""

    @functools.cached_property
    def has_a_working_worker(self) -> bool:
        return any(not worker.exits and not worker.cannot_pull for worker in self.workers.values())

    def wanted(self, node: Node) -> kmm.Load | None:
        """Return what the live Module asks for."""
        asked_for, load = self._last_wanted.get(node.name, (None, None))
        if asked_for is not node:
            load = kmm.load_for(dig(self.module, "spec"), node)
            self._last_wanted[node.name] = node, load
        return load

    def wanted_image(self, driver: KernelDriver, node: Node) -> str:
        load = self.wanted(node) if self.partial else None
        return load.image if load else driver.image_on(node)

    def running(self, node: Node) -> kmm.Load | None:
        return None if self.missed_a_reboot(node) else self._entry(node).on(node)

    def has_loaded(self, driver: KernelDriver, node: Node) -> bool:
        """KMM's counters and its ready label stay as they are through a change, so the loaded config is compared."""
        running, worker = self.running(node), self.workers.get(node.name)
        # A loader stays for a moment after its work has been recorded. Any other worker is about to change the node.
        is_left_alone = worker is None or (worker.pod.phase == "Succeeded" and not worker.unloads)
        return (
            running is not None
            and running.image == self.wanted_image(driver, node)
            and running.is_as(self.wanted(node))
            and driver.ready_label in node.labels
            and is_left_alone
        )

    def missed_a_reboot(self, node: Node) -> bool:
        """Before 2.4, KMM sees a reboot only if the node was NotReady in it (internal/node/node.go, 2.3)."""
        entry, witness = self._entry(node), self.plugin_pods.get(node.name)
        if not (entry.on(node) and not entry.boot_id and witness and witness.restarted_at):
            return False
        # After a reboot that KMM did see, an older pod can start again a little later than the load.
        return witness.created_at >= entry.loaded_at or witness.restarted_at > entry.loaded_at + PLUGIN_START_SECONDS

    def may_have_rebooted(self, node: Node) -> bool:
        """A pod that has been ready ever since the load is the only proof that there was no reboot."""
        entry, witness = self._entry(node), self.plugin_pods.get(node.name)
        return bool(not entry.boot_id and witness and witness.ready_since > entry.loaded_at + PLUGIN_START_SECONDS)

    def builds_without_toolkit(self, driver: KernelDriver) -> bool:
        if self.partial and self.dockerfile:
            return recipe.TOOLKIT_ARGUMENT not in self.dockerfile
        return driver.settings.builder_image is not None

    def name_of(self, driver: KernelDriver, image: str, node: Node) -> str:
        """Return the version of the driver in an image, if the settings or the Module tell it, and else the tag."""
        version = driver.versions_by_digest.get(image.rpartition("-")[2])
        wanted = self.wanted(node)
        if version is None and wanted and wanted.image == image:
            mapping = kmm.mapping_for(dig(self.module, "spec"), node)
            version = installers.driver_with_checksum(kmm.build_argument(mapping, recipe.INSTALLER_SHA256))
        return installers.dotted(version) if version else tag_of(image)

    def _entry(self, node: Node) -> kmm.NodeDriver:
        return self.nodes.get(node.name, kmm.NodeDriver())
