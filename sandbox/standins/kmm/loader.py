"""KMM's NodeModulesConfig controller: makes what is loaded on a node match what is configured."""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.cache import Key
from sandbox.standins.containers import Container, Outcome
from sandbox.standins.kmm import mappings, modules, names, worker
from sandbox.standins.objects import dig

_IN_USE_SUFFIX = ".module-in-use"


class Loader(StandIn):
    name = "kmm"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.kmm != "absent"

    def start(self) -> None:
        # Releases before 2.4 keep a time in the status where later ones keep the boot ID. This serves both.
        self._boot_at_load: dict[tuple[str, Key], str] = {}
        self._workers_on = self.cache.index("Pod", _node_of_worker)
        self.cache.subscribe("Pod", self._pod_changed)
        for kind in ("Node", "NodeModulesConfig"):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._reconcile, dig(new or old, "metadata.name")))

    def run_container(self, container: Container) -> Outcome | None:
        return worker.run(container, self.world) if worker.is_worker(container.pod) else None

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if node := _node_of_worker(new or old or {}):
            self.enqueue(self._reconcile, node)

    def _reconcile(self, name: str) -> None:
        node, node_config = self.cache.get("Node", name), self.cache.get("NodeModulesConfig", name)
        if not node or not node_config:
            return
        workers = {_module_of(pod): pod for pod in self._workers_on(name)}
        for pod in workers.values():
            if pod["status"]["phase"] == "Succeeded":
                self._record(node, node_config, pod)
                return
        wanted, loaded = modules.entries(node_config, "spec"), modules.entries(node_config, "status")
        self._update_labels(node, node_config, set(workers))
        for key in wanted.keys() | loaded.keys() | workers.keys():
            rebooted = self._boot_at_load.get((name, key)) != node["status"]["nodeInfo"]["bootID"]
            if key in loaded and key not in wanted and rebooted:
                self._write_status(node_config, {other: entry for other, entry in loaded.items() if other != key})
                return
            task = _next_task(wanted.get(key), loaded.get(key), rebooted)
            if key in workers:
                self._retire_if_stale(node, workers[key], task)
            elif task and objects.is_ready(node):
                self.api.create(worker.pod(node_config, *task))

    def _retire_if_stale(self, node: Object, pod: Object, task: tuple[str, Object] | None) -> None:
        # A pod that the kubelet has not reported on may have done its work already.
        is_stuck = "containerStatuses" in pod["status"] or not objects.is_ready(node)
        if pod["status"]["phase"] == "Failed" or (is_stuck and worker.task_of(pod) != task):
            self.world.delete(pod)

    def _record(self, node: Object, node_config: Object, pod: Object) -> None:
        action, entry = worker.task_of(pod)
        key, loaded = _module_of(pod), modules.entries(node_config, "status")
        if action == "Load":
            boot_id = self._boot_at_load[node["metadata"]["name"], key] = node["status"]["nodeInfo"]["bootID"]
            moment = {"bootId": boot_id} if self.spec.kmm_since("2.4") else {"lastTransitionTime": objects.now()}
            loaded[key] = entry | moment
        else:
            loaded.pop(key, None)
        self._write_status(node_config, loaded)
        self.world.delete(pod)
        self.world.event(node, f"Module{action}ed", f"Module {entry['namespace']}/{entry['name']} {action.lower()}ed")

    def _write_status(self, node_config: Object, loaded: dict[Key, Object]) -> None:
        self.api.replace_status(node_config, objects.without_empty({"modules": list(loaded.values())}))

    def _update_labels(self, node: Object, node_config: Object, busy: set[Key]) -> None:
        name = node["metadata"]["name"]
        wanted, loaded = modules.entries(node_config, "spec"), modules.entries(node_config, "status")
        ready: dict[str, str | None] = {}
        released: dict[str, None] = {}
        for mark in objects.labels(node_config):
            if not mark.endswith(_IN_USE_SUFFIX):
                continue
            namespace, _, module = mark.partition("/")[2].removesuffix(_IN_USE_SUFFIX).partition(".")
            key, label = (namespace, module), names.ready_label(namespace, module)
            entry = wanted.get(key) or loaded.get(key)
            shut_out = self.spec.kmm_since("2.3") and not mappings.can_run_on(
                node, dig(entry, "tolerations", []), self.spec
            )
            if not entry or shut_out:
                ready[label] = None
            elif dig(wanted.get(key), "config") == dig(loaded.get(key), "config"):
                ready[label] = ""
            if not entry and key not in busy:
                released[mark] = None
        if changes := {label: value for label, value in ready.items() if objects.labels(node).get(label) != value}:
            self.api.patch("Node", name, {"metadata": {"labels": changes}})
        if released:
            metadata = {"resourceVersion": node_config["metadata"]["resourceVersion"], "labels": released}
            self.api.patch("NodeModulesConfig", name, {"metadata": metadata})


def _next_task(wanted: Object | None, loaded: Object | None, rebooted: bool) -> tuple[str, Object] | None:
    if not loaded:
        return ("Load", wanted) if wanted else None
    if not wanted:
        return "Unload", loaded
    if wanted["config"] == loaded["config"]:
        return ("Load", wanted) if rebooted else None
    same_kernel = wanted["config"]["kernelVersion"] == loaded["config"]["kernelVersion"]
    return ("Unload", loaded) if same_kernel else ("Load", wanted)


def _node_of_worker(pod: Object) -> str | None:
    return pod["spec"]["nodeName"] if worker.is_worker(pod) else None


def _module_of(pod: Object) -> Key:
    return pod["metadata"]["namespace"], objects.labels(pod)[names.MODULE_LABEL]
