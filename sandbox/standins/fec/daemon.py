"""One daemon pod: makes its node's config, lists the cards, and applies each new spec.

It follows sriov-fec-operator v2.12.0 and v2.12.1, pkg/daemon/daemon_fec.go.
"""

import dataclasses

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.fec import cards
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig
from sandbox.standins.world import World

API_VERSION = "sriovfec.intel.com/v2"
KIND = "SriovFecNodeConfig"
PLUGIN_LABELS = {"app": "sriov-device-plugin-daemonset"}


@dataclasses.dataclass
class Daemon:
    world: World
    pod: Object
    machine: Machine
    listed: list[cards.Card]
    modes: dict[str, str]
    """The discovery file's names, by device."""
    history: list[str]
    remakes_lost_vfs: bool
    """From v2.12.1."""
    applied: dict[str, Object] = dataclasses.field(default_factory=dict)
    """By address, the items of the last spec that this process applied. It skips their cards."""
    has_failed: int | None = None

    def __post_init__(self) -> None:
        for card in self.listed:
            card.has_pf_bb_config = False

    @property
    def namespace(self) -> str:
        return str(self.pod["metadata"]["namespace"])

    @property
    def is_running(self) -> bool:
        live = self.world.cache.get("Pod", self.pod["metadata"]["name"], self.namespace)
        return bool(live and not objects.is_deleting(live) and self.machine.ready)

    def step(self) -> None:
        """Each write to the config brings the next step."""
        config = self.world.api.get(KIND, self.machine.name, self.namespace)
        if config is None:
            metadata = {"name": self.machine.name, "namespace": self.namespace}
            spec: Object = {"physicalFunctions": []}
            self.world.api.create({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": spec})
            return
        generation = config["metadata"]["generation"]
        [condition] = dig(config, "status.conditions", [None])
        if condition is None:
            self._report(config, "NotRequested", 1)
        elif condition["reason"] == "InProgress":
            self._apply(config, condition["observedGeneration"])
        elif generation != self.has_failed and (
            self._has_drifted(config) or condition["observedGeneration"] != generation
        ):
            self._report(config, "InProgress", condition["observedGeneration"])

    def _has_drifted(self, config: Object) -> bool:
        wanted = _by_address(config)

        def differs(card: cards.Card) -> bool:
            function = wanted.get(card.address, {})
            is_dead = function.get("pfDriver") == "vfio-pci" and not card.has_pf_bb_config
            return is_dead or card.vfs != function.get("vfAmount", 0)

        return bool(wanted) and any(map(differs, self.listed))

    def _changes(self, config: Object) -> list[tuple[cards.Card, Object | None]]:
        wanted, changes = _by_address(config), []
        for card in self.listed:
            function = wanted.get(card.address)
            if function is None:
                is_due = card.vfs > 0
            else:
                has_lost_vfs = card.vfs != function["vfAmount"]
                is_due = self.applied.get(card.address) != function or (has_lost_vfs and self.remakes_lost_vfs)
            if is_due:
                changes.append((card, function))
        return changes

    def _apply(self, config: Object, observed: int) -> None:
        generation = config["metadata"]["generation"]
        try:
            self._check(config)
            if not config["spec"].get("drainSkip"):
                self.history.append("drain")
                self._delete([pod for pod in self._pods() if not _is_a_daemon_sets(pod)])
            for card, function in self._changes(config):
                self.history.append(f"{'program' if function else 'wipe'} {card.address}")
                card.program(function, self.modes[card.device])
        except cards.ProgrammingError as error:
            # The real daemon tries again for good, with the same result.
            self.has_failed = generation
            self._report(config, "Failed", observed, str(error))
            return
        finally:
            cards.show_vfs(self.machine, self.listed)
        ours = [pod for pod in self._pods() if pod["metadata"]["namespace"] == self.namespace]
        self._delete([pod for pod in ours if objects.selects(PLUGIN_LABELS, pod)])
        self.applied = _by_address(config)
        self._report(config, "Succeeded", generation)

    def _check(self, config: Object) -> None:
        if not cards.NodeOptions.model_validate(self.machine.group.options.get("fec", {})).iommu:
            raise cards.ProgrammingError("missing kernel param(intel_iommu=on)")
        if _by_address(config).keys() - {card.address for card in self.listed}:
            raise cards.ProgrammingError("requested configuration refers to not existing accelerator")

    def _pods(self) -> list[Object]:
        return [pod for pod in self.world.cache.list("Pod") if pod["spec"].get("nodeName") == self.machine.name]

    def _delete(self, pods: list[Object]) -> None:
        for pod in pods:
            self.world.delete(pod)

    def _report(self, config: Object, reason: str, observed: int, message: str = "") -> None:
        condition = {
            "type": "Configured",
            "status": str(reason == "Succeeded"),
            "reason": reason,
            "message": message,
            "observedGeneration": observed,
            "lastTransitionTime": objects.now(),
        }
        status = {"conditions": [condition], "inventory": {"sriovAccelerators": [c.inventory() for c in self.listed]}}
        self.world.api.patch_status(KIND, self.machine.name, status, self.namespace)


def _by_address(config: Object) -> dict[str, Object]:
    return {function["pciAddress"]: function for function in config["spec"]["physicalFunctions"]}


def _is_a_daemon_sets(pod: Object) -> bool:
    return any(owner["kind"] == "DaemonSet" for owner in dig(pod, "metadata.ownerReferences", []))
