"""Every node's kubelet: runs the pods bound to it and reports the node's status."""

import collections
import dataclasses
import itertools
from concurrent import futures

from sandbox.api import Object
from sandbox.spec import NodeGroup
from sandbox.standins import containers, nodes, objects, pod_status
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Offer, Outcome, Running, Waiting
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig

_PANIC = "panic: runtime error: invalid memory address or nil pointer dereference"


@dataclasses.dataclass
class _Run:
    """One pod, from its start until it goes or its node reboots."""

    boot_id: str
    address: str
    devices: collections.Counter[str]
    reboots: int = 0
    """How many the pod has lived through."""
    since: str = dataclasses.field(default_factory=objects.now)
    containers: dict[str, Container] = dataclasses.field(default_factory=dict)
    finished: dict[str, Exited] = dataclasses.field(default_factory=dict)
    offers: dict[str, Offer] = dataclasses.field(default_factory=dict)
    reported: Object | None = None


class Kubelet(StandIn):
    name = "kubelet"

    def start(self) -> None:
        self._runs: dict[str, dict[str, _Run]] = collections.defaultdict(dict)
        self._resources_seen: dict[str, set[str]] = collections.defaultdict(set)
        self._machine_numbers = itertools.count()
        self._pod_numbers = itertools.count()
        self._group_sizes: collections.Counter[str] = collections.Counter()
        self._pods_on = self.cache.index("Pod", lambda pod: pod["spec"].get("nodeName"))
        self.cache.subscribe("Pod", self._pod_changed)
        self.cache.subscribe("Node", self._node_changed)

    def add_nodes(self, group: NodeGroup) -> list[str]:
        first = self._group_sizes[group.name]
        self._group_sizes[group.name] += group.count
        names = [f"{group.name}-{number}" for number in range(first, first + group.count)]
        machines = [Machine(name, next(self._machine_numbers), group, self.spec) for name in names]
        with futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(self._register, machines))
        return names

    def machine_changed(self, machine: Machine) -> None:
        self.enqueue(self._sync, machine.name)

    def images_changed(self) -> None:
        for name in list(self._runs):
            self.enqueue(self._sync, name)

    def _register(self, machine: Machine) -> None:
        self.world.machines[machine.name] = machine
        self.api.create(nodes.manifest(machine, self.spec))
        self.world.machine_changed(machine)

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if node_name := dig(new or old, "spec.nodeName"):
            self.enqueue(self._sync, node_name)

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if old and not new:
            self.world.machines.pop(old["metadata"]["name"], None)
            self.enqueue(self._sync, old["metadata"]["name"])

    def _sync(self, name: str) -> None:
        machine, node = self.world.machines.get(name), self.cache.get("Node", name)
        if not machine or not node:
            self._collect_orphans(name)
            return
        if machine.ready:
            # The node's status comes last, so after a reboot the pods start before any operator can react.
            self._sync_pods(machine)
        self._report_node(machine, node)

    def _collect_orphans(self, name: str) -> None:
        """The real pod garbage collector would take a minute over this."""
        self._runs.pop(name, None)
        if self._pods_on(name) and not self.api.get("Node", name):
            for pod in self._pods_on(name):
                self.world.delete(pod)

    def _sync_pods(self, machine: Machine) -> None:
        pods = self._pods_on(machine.name)
        live = [
            pod for pod in pods if not objects.is_deleting(pod) and pod["status"]["phase"] in ("Pending", "Running")
        ]
        runs = self._runs[machine.name]
        for uid in runs.keys() - {pod["metadata"]["uid"] for pod in live}:
            del runs[uid]
            if machine.holders.pop(uid, None):
                self.world.machine_changed(machine)
        for pod in pods:
            if objects.is_deleting(pod):
                self._end(pod)
        for pod in live:
            self._sync_pod(machine, pod)

    def _end(self, pod: Object) -> None:
        # A finalizer keeps the pod, and whoever set it waits for a final phase.
        if pod["metadata"].get("finalizers") and pod["status"]["phase"] in ("Pending", "Running"):
            self.api.replace_status(pod, pod["status"] | {"phase": "Failed"})
        if pod["metadata"].get("deletionGracePeriodSeconds"):
            self.world.delete(pod)

    def _sync_pod(self, machine: Machine, pod: Object) -> None:
        run = self._runs[machine.name].get(pod["metadata"]["uid"])
        reboots = run.reboots if run else 0
        if run and run.boot_id != machine.boot_id:
            if pod["spec"]["restartPolicy"] == "Never":
                self._fail(pod, "Terminated", "Pod was terminated in response to imminent node shutdown.")
                return
            run, reboots = None, reboots + 1
        run = run or self._admit(machine, pod)
        if not run:
            return
        run.reboots = reboots
        missing = _failed_path_check(machine, pod) if not run.containers else None
        outcomes = {} if missing else self._run_containers(machine, pod, run)
        running = [outcome for outcome in outcomes.values() if isinstance(outcome, Running)]
        run.offers = dict(collections.ChainMap(*(dict(outcome.offers) for outcome in running)))
        status = pod_status.render(pod, outcomes, run.since, machine.address, run.address)
        for container in (*status["initContainerStatuses"], *status["containerStatuses"]):
            container["restartCount"] += run.reboots
        if status == run.reported:
            return
        self.api.replace_status(pod, status)
        run.reported = status
        if missing:
            message = f"MountVolume.SetUp failed: hostPath type check failed: {missing}"
            self.world.event(pod, "FailedMount", message, warning=True)

    def _admit(self, machine: Machine, pod: Object) -> _Run | None:
        runs, offers, wanted = self._runs[machine.name], self._offers(machine), _devices_wanted(pod)
        uid = pod["metadata"]["uid"]
        runs.pop(uid, None)
        for resource, count in wanted.items():
            offered = offers[resource].count if resource in offers else 0
            free = offered - sum(run.devices[resource] for run in runs.values())
            if count > free:
                message = f"Allocate failed for {resource}. Requested: {count}, Available: {max(free, 0)}"
                self._fail(pod, "UnexpectedAdmissionError", message)
                return None
        if wanted:
            machine.holders[uid] = {offers[resource].module for resource in wanted}
        number = next(self._pod_numbers)
        own_address = f"10.128.{number // 250 % 250}.{number % 250 + 2}"
        runs[uid] = _Run(machine.boot_id, machine.address if pod["spec"].get("hostNetwork") else own_address, wanted)
        return runs[uid]

    def _fail(self, pod: Object, reason: str, message: str) -> None:
        status = {"phase": "Failed", "reason": reason, "message": message, "qosClass": pod["status"]["qosClass"]}
        self.api.replace_status(pod, status)

    def _run_containers(self, machine: Machine, pod: Object, run: _Run) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        init_containers = pod["spec"].get("initContainers", [])
        for spec in (*init_containers, *pod["spec"]["containers"]):
            name, is_init = spec["name"], spec in init_containers
            container = run.containers.setdefault(name, Container(pod, spec, machine, is_init))
            outcome = outcomes[name] = run.finished.get(name) or self._run_container(container)
            if isinstance(outcome, Exited) and not pod_status.restarts(pod, spec, outcome):
                run.finished[name] = outcome
            if isinstance(outcome, Running) and outcome.ask_again_in is not None:
                self.enqueue(self._sync, machine.name, after=outcome.ask_again_in)
            if is_init and not pod_status.lets_the_next_start(spec, outcome):
                break
        return outcomes

    def _run_container(self, container: Container) -> Outcome:
        registry = self.world.registry
        # An image that was pulled stays on the node, whatever happens to its registry.
        if not container.memory.get("pulled"):
            has_secret = bool(container.pod["spec"].get("imagePullSecrets"))
            if cause := registry.pull_error(container.image, container.machine.group.arch, has_secret=has_secret):
                return containers.pull_failure(container.image, cause)
            container.memory["pulled"] = True
        if _runs_as_root_against_its_word(container):
            return Waiting("CreateContainerConfigError", "container's runAsUser breaks non-root policy")
        if not container.is_init and registry.fault(container.image) == "crashes":
            self.world.container_logs.write(container.pod, container.spec["name"], f"{_PANIC}\n")
            return Exited(2, _PANIC)
        for stand_in in self.world.stand_ins:
            if outcome := stand_in.run_container(container):
                return outcome
        return Exited() if container.is_init and "restartPolicy" not in container.spec else Running()

    def _offers(self, machine: Machine) -> dict[str, Offer]:
        return dict(collections.ChainMap(*(run.offers for run in self._runs[machine.name].values())))

    def _report_node(self, machine: Machine, node: Object) -> None:
        offers, ever_offered = self._offers(machine), self._resources_seen[machine.name]
        ever_offered.update(offers)
        counts = {resource: str(offers[resource].count if resource in offers else 0) for resource in ever_offered}
        wanted = {"capacity": counts, "allocatable": counts, "nodeInfo": nodes.system_info(machine)}
        patch: Object = {k: v for k, v in wanted.items() if not v.items() <= node["status"][k].items()}
        # A quick reboot leaves the Ready condition as it was, with its time.
        if objects.is_ready(node) != machine.ready:
            patch["conditions"] = nodes.conditions(machine)
        if patch:
            self.api.patch_status("Node", machine.name, patch)


def _devices_wanted(pod: Object) -> collections.Counter[str]:
    wanted: collections.Counter[str] = collections.Counter()
    for container in pod["spec"]["containers"]:
        wanted.update(
            {name: int(count) for name, count in dig(container, "resources.limits", {}).items() if "/" in name}
        )
    return +wanted


def _failed_path_check(machine: Machine, pod: Object) -> str | None:
    for host_path in (volume["hostPath"] for volume in pod["spec"].get("volumes", []) if "hostPath" in volume):
        if host_path.get("type") == "Directory" and not machine.has_directory(host_path["path"]):
            return f"{host_path['path']} is not a directory"
        if host_path.get("type") == "File" and not machine.has_file(host_path["path"]):
            return f"{host_path['path']} is not a file"
    return None


def _runs_as_root_against_its_word(container: Container) -> bool:
    context = {**dig(container.pod, "spec.securityContext", {}), **container.spec.get("securityContext", {})}
    return bool(context.get("runAsNonRoot") and context.get("runAsUser") == 0)
