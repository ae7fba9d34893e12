"""What stops a run before any write."""

import functools
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import approval, editions, errors, frozen, placement, rolling, sriov, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod, located
from efa_stack.dpu import fitness
from efa_stack.dpu.manifests import DAEMON
from efa_stack.dpu.settings import CARD_RESOURCE, KEY, DpuSettings
from efa_stack.dpu.state import Snapshot

ONE_DAEMON = (
    f"Two daemons would fight over each node's sockets. Delete it, or run {approval.switch_off(KEY)} and `pulumi up`."
)


def faults(snapshot: Snapshot) -> Iterator[errors.Fault]:
    if not snapshot.has_multus:
        what = "is not installed: the cluster serves no NetworkAttachmentDefinition"
        yield errors.Fault("Multus", what, "Install Multus CNI. Pods cannot attach to a DPU without it.")
    for name in snapshot.operators:
        yield errors.Fault(f"DpuOperatorConfig {name}", "dpu-operator manages DPUs on this cluster", ONE_DAEMON)


def foreseen_faults(settings: DpuSettings, previous: DpuSettings | None, edition: int) -> list[errors.Fault]:
    """Return why no pod could attach. A stack of an earlier edition that is already so gets a note."""
    misfit = fitness.misfit(settings.mode, settings.daemon.image)
    is_spared = edition < editions.THIRD and (previous is None or fitness.misfit(previous.mode, previous.daemon.image))
    if misfit is None or is_spared:
        return []
    return [errors.Fault(KEY, f"would end in {misfit.cause}: {misfit.detail}", misfit.remedy)]


@frozen.dataclass
class Change:
    """The step from what is live to the planned DaemonSets, of which there are none if the component goes."""

    settings: DpuSettings
    previous: DpuSettings | None
    snapshot: Snapshot
    deployed: Deployed
    planned: Mapping[str, Json]

    @property
    def can_disturb(self) -> bool:
        return any(map(self._moves, (DAEMON, sriov.NAME)))

    def approve(self, device_holders: Sequence[Pod] | None) -> list[str]:
        """Refuse to disturb a job unless approved. None says that the user may not list the pods."""
        ours = self._former_resources | {self.settings.resource}
        holders = [pod for pod in device_holders or () if pod.devices & ours]
        disturbances = [
            # Without the daemon, a pod can neither attach to the card nor give its VF back.
            *self.deployed.withdrawal(DAEMON, self.planned, what="the DPU daemon"),
            *self.deployed.withdrawal(sriov.NAME, self.planned, what="the DPU plugin"),
        ]
        if self.planned:
            disturbances += [*self._emptying(), *self._renaming(holders), *self._fewer_devices()]
        return approval.approve(
            disturbances,
            None if device_holders is None else holders,
            self.settings.allow_reload,
            devices="DPU devices",
            key=f"{KEY}.allowReload",
            switching_off=not self.planned,
        )

    def _moves(self, name: str) -> bool:
        return rolling.moves_pods(self.deployed.daemon_sets.get(name), self.planned.get(name))

    @functools.cached_property
    def _selected(self) -> list[Node]:
        return [node for node in self.deployed.nodes if node.is_linux and node.has(self.settings.node_selector)]

    @functools.cached_property
    def _former_resources(self) -> set[str]:
        # Before our first run, jobs may have their devices from dpu-operator, whose names are our defaults.
        last = self.previous or DpuSettings(mode="host")
        names = {last.resource, CARD_RESOURCE, *self.snapshot.offered_resources}
        return names - {self.settings.resource} if self.planned else names

    def _emptying(self) -> list[Disturbance]:
        change = self.deployed.change_id(self.settings.node_selector)
        return placement.emptying(self.deployed.selected(DAEMON, sriov.NAME), self._selected, change, noun="DPU node")

    def _renaming(self, holders: Sequence[Pod]) -> list[Disturbance]:
        new, former = self.settings.resource, self._former_resources
        is_new = self.previous is not None and self.previous.resource != new
        # The name need not be new in this run: an earlier one may have stopped part of the way.
        pending = [node for node in self._selected if is_new or not node.advertises(new)]
        in_use = {node.name: {name for name in former if node.advertises(name)} for node in pending}
        jobs = [pod for pod in holders if pod.node in in_use and pod.devices & former]
        for pod in jobs:
            in_use[pod.node] |= pod.devices & former
        if not (names := {node for node, resources in in_use.items() if resources}):
            return []
        old = text.some(set().union(*in_use.values()))
        # With no object to date it by, only its jobs tell this change from a later one.
        identity = self.deployed.change_id([new, [] if self.deployed.daemon_sets else located(jobs)])
        return [placement.renaming(names, identity, old=old, new=new)]

    def _fewer_devices(self) -> list[Disturbance]:
        """The plugin stays ready when its selectors match nothing, so no roll would stop at a typo in them."""
        live, planned = sriov.first_pool(self.snapshot.plugin_config), self.settings.device_plugin.selectors
        narrowed = [
            f"devicePlugin.{key}"
            for key, values in live.get("selectors", {}).items()
            if key in planned and any(value not in planned[key] for value in values or ())
        ]
        names = {node.name for node in self._selected if node.name in self.deployed.pods(sriov.NAME)}
        if not (narrowed and names and sriov.NAME in self.planned):
            return []
        effect = f"can take VFs from the plugin on {text.nodes(names)} by dropping values of {text.some(narrowed)}"
        return [Disturbance(effect, names, self.deployed.change_id(planned), manner="")]
