"""Runs the FEC containers, whoever declared them."""

import collections

from sandbox.api import Object
from sandbox.spec import ClusterSpec, Model
from sandbox.standins import containers, kubelet, sriov_plugin
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.fec import cards, daemon, operator, startup
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig

_RESTART_SECONDS = 1
# Long enough for a run to see a spec that is written and not yet applied.
_STEP_SECONDS = 0.3
# The real daemon rests for a minute after a success.
_ROUND_SECONDS = 3


class ClusterOptions(Model):
    operator: bool = False


class Fec(StandIn):
    name = "fec"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return "fec" in spec.options

    @property
    def _has_operator(self) -> bool:
        return ClusterOptions.model_validate(self.spec.options["fec"] or {}).operator

    def crds(self) -> list[Object]:
        return operator.definitions(self.spec) if self._has_operator else []

    def start(self) -> None:
        self.history: dict[str, list[str]] = collections.defaultdict(list)
        """By node, each `drain`, `program <address>` and `wipe <address>`."""
        self._cards: dict[str, list[cards.Card]] = {}
        self._daemons: dict[str, daemon.Daemon] = {}
        self._is_watching = False
        for manifest in operator.manifests() if self._has_operator else ():
            self.api.create(manifest)

    def machine_changed(self, machine: Machine) -> None:
        self.enqueue(self._step, machine.name)

    def lose_vfs(self, name: str) -> None:
        """Does as writing 0 to `sriov_numvfs` of each of the node's cards."""
        for card in self._cards[name]:
            card.function = None
        cards.show_vfs(self.world.machines[name], self._cards[name])
        self.enqueue(self._step, name)

    def run_container(self, container: Container) -> Outcome | None:
        if container.image == f"{operator.REGISTRY}device-plugin":
            return sriov_plugin.advertise(container, operator.POOLS)
        if sriov_plugin.IMAGE in container.image:
            return sriov_plugin.run(self.cache, container)
        starts = {"n3000-labeler": self._start_labeler, "sriov-fec-daemon": self._start_daemon}
        start = next((start for name, start in starts.items() if name in container.image), None)
        if start is None:
            return None
        # OpenShift's global pull secret has the login.
        has_login = self.spec.openshift or container.pod["spec"].get("imagePullSecrets")
        if container.image.startswith("registry.connect.redhat.com/") and not has_login:
            return containers.pull_failure(container.image, "unauthorized: Please login to the Red Hat Registry")
        if not container.memory.get("started"):
            try:
                start(container, container.image.startswith(operator.REGISTRY))
            except startup.StartError as error:
                self.enqueue(self._restart, container.machine, after=_RESTART_SECONDS)
                return Exited(1, str(error))
            container.memory["started"] = True
        return Running()

    def _restart(self, machine: Machine) -> None:
        self.world.stand_in(kubelet.Kubelet).machine_changed(machine)

    def _listed(self, machine: Machine, discovery: Object) -> list[cards.Card]:
        installed = self._cards.setdefault(machine.name, cards.installed(machine))
        return [card for card in installed if cards.is_listed(card, discovery)]

    def _start_labeler(self, container: Container, is_upstreams: bool) -> None:
        discovery = operator.DISCOVERY if is_upstreams else startup.labeler(self.world, container)
        if self._listed(container.machine, discovery):
            self.enqueue(self._label, container.machine.name, discovery["NodeLabel"], after=_STEP_SECONDS)

    def _label(self, name: str, label: str) -> None:
        if name in self.world.machines:
            self.api.patch("Node", name, {"metadata": {"labels": {label: ""}}})

    def _start_daemon(self, container: Container, is_upstreams: bool) -> None:
        discovery = operator.DISCOVERY if is_upstreams else startup.daemon(self.world, container)
        try:
            self.api.resource(daemon.KIND)
        except LookupError:
            raise startup.StartError(f'no matches for kind "{daemon.KIND}"') from None
        if not self._is_watching:
            self.cache.subscribe(daemon.KIND, self._config_changed)
            self._is_watching = True
        machine = container.machine
        self._daemons[machine.name] = daemon.Daemon(
            self.world,
            container.pod,
            machine,
            self._listed(machine, discovery),
            discovery["Devices"],
            self.history[machine.name],
            remakes_lost_vfs=not container.image.endswith(":v2.12.0"),
        )
        self.enqueue(self._step, machine.name)

    def _config_changed(self, old: Object | None, new: Object | None) -> None:
        if config := new or old:
            [condition] = dig(new, "status.conditions", [{}])
            is_done = condition.get("observedGeneration") == config["metadata"]["generation"]
            rests = is_done and condition["reason"] == "Succeeded"
            self.enqueue(self._step, config["metadata"]["name"], after=_ROUND_SECONDS if rests else _STEP_SECONDS)

    def _step(self, name: str) -> None:
        if (running := self._daemons.get(name)) and running.is_running:
            running.step()
