"""KMM's NodeModulesConfig controller: makes what is loaded on a node match what is configured.

It follows internal/controllers/nmc_reconciler.go, 2.0 to 2.7.
"""

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.cache import Key
from sandbox.standins.kmm import mappings, modules, names, worker
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.objects import dig

_IN_USE_SUFFIX = ".module-in-use"


class Loader(Controller):
    def start(self) -> None:
        self._workers_on = self.cache.index("Pod", _node_of_worker)
        self.cache.subscribe("Pod", self._pod_changed)
        for kind in ("Node", "NodeModulesConfig"):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._reconcile, dig(new or old, "metadata.name")))

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if node := _node_of_worker(new or old or {}):
            self.enqueue(self._reconcile, node)

    def _reconcile(self, name: str) -> None:
        node, node_config = self.cache.get("Node", name), self.cache.get("NodeModulesConfig", name)
        workers = {_module_of(pod): pod for pod in self._workers_on(name)}
        if not node_config:
            for pod in workers.values():
                self.let_go(pod, worker.FINALIZER)
        if not node or not node_config:
            return
        for pod in workers.values():
            if pod["status"]["phase"] == "Succeeded":
                self._record(node, node_config, pod)
            if pod["status"]["phase"] in ("Succeeded", "Failed"):
                self.world.delete(self.let_go(pod, worker.FINALIZER))
                return
        wanted, loaded = modules.entries(node_config, "spec"), modules.entries(node_config, "status")
        self._update_labels(node, node_config)
        for key in wanted.keys() | loaded.keys() | workers.keys():
            if key in wanted:
                if not self._is_shut_out(node, wanted[key]):
                    self._serve(node, node_config, wanted[key], loaded.get(key), workers.get(key))
            elif key not in loaded:
                if self.spec.kmm_since("2.4") or workers[key]["status"]["phase"] == "Running":
                    self._withdraw(workers[key])
            elif self._has_rebooted(node, loaded[key]):
                self._write_status(node_config, {other: entry for other, entry in loaded.items() if other != key})
                return
            else:
                self._unload(node_config, loaded[key], workers.get(key))

    def _serve(
        self, node: Object, node_config: Object, wanted: Object, loaded: Object | None, pod: Object | None
    ) -> None:
        if pod:
            # ProcessModuleSpec leaves any Unload pod alone, also when the config that it unloads is wanted again.
            if worker.action_of(pod) == "Load":
                self._replace_if_changed(pod, worker.pod(node_config, "Load", wanted))
        elif not loaded:
            self.api.create(worker.pod(node_config, "Load", wanted))
        elif wanted["config"] != loaded["config"]:
            is_new_kernel = wanted["config"]["kernelVersion"] != loaded["config"]["kernelVersion"]
            task = ("Load", wanted) if is_new_kernel and self.spec.kmm_since("2.2") else ("Unload", loaded)
            self.api.create(worker.pod(node_config, *task))
        elif self._has_rebooted(node, loaded):
            # After a boot into a new kernel this is still the old kernel's config, until the new image exists.
            self.api.create(worker.pod(node_config, "Load", wanted))

    def _unload(self, node_config: Object, loaded: Object, pod: Object | None) -> None:
        unloader = worker.pod(node_config, "Unload", loaded)
        if not pod:
            self.api.create(unloader)
        elif worker.action_of(pod) == "Load":
            self._withdraw(pod)
        else:
            self._replace_if_changed(pod, unloader)

    def _replace_if_changed(self, pod: Object, template: Object) -> None:
        # So a pod that never gets past its init container keeps its old image for ever.
        hashes = {source["metadata"]["annotations"][worker.HASH] for source in (pod, template)}
        if worker.has_restarted(pod) and len(hashes) > 1:
            self._withdraw(pod)

    def _withdraw(self, pod: Object) -> None:
        self.let_go(pod, worker.FINALIZER)
        if not objects.is_deleting(pod):
            metadata = pod["metadata"]
            self.api.delete("Pod", metadata["name"], metadata["namespace"], {"preconditions": {"uid": metadata["uid"]}})

    def _has_rebooted(self, node: Object, loaded: Object) -> bool:
        """After internal/node/node.go. Before 2.4 it misses a reboot through which the node stayed Ready."""
        if not objects.is_ready(node):
            return False
        if self.spec.kmm_since("2.4"):
            return bool(loaded.get("bootId") != node["status"]["nodeInfo"]["bootID"])
        ready = next(condition for condition in node["status"]["conditions"] if condition["type"] == "Ready")
        return bool(loaded["lastTransitionTime"] < ready["lastTransitionTime"])

    def _is_shut_out(self, node: Object, wanted: Object) -> bool:
        return self.spec.kmm_since("2.3") and not mappings.can_run_on(node, dig(wanted, "tolerations", []), self.spec)

    def _record(self, node: Object, node_config: Object, pod: Object) -> None:
        action, (namespace, name) = worker.action_of(pod), _module_of(pod)
        loaded = modules.entries(node_config, "status")
        if action == "Unload":
            loaded.pop((namespace, name), None)
        elif self.spec.kmm_since("2.4"):
            loaded[namespace, name] = worker.entry_of(pod) | {"bootId": node["status"]["nodeInfo"]["bootID"]}
        else:
            loaded[namespace, name] = worker.entry_of(pod) | {"lastTransitionTime": objects.now()}
        self._write_status(node_config, loaded)
        self.world.event(node, f"Module{action}ed", f"Module {namespace}/{name} {action.lower()}ed")

    def _write_status(self, node_config: Object, loaded: dict[Key, Object]) -> None:
        self.api.replace_status(node_config, objects.without_empty({"modules": list(loaded.values())}))

    def _update_labels(self, node: Object, node_config: Object) -> None:
        name = node["metadata"]["name"]
        wanted, loaded = modules.entries(node_config, "spec"), modules.entries(node_config, "status")
        ready: dict[str, str | None] = {}
        released: dict[str, None] = {}
        for mark in objects.labels(node_config):
            if not mark.endswith(_IN_USE_SUFFIX):
                continue
            namespace, _, module = mark.partition("/")[2].removesuffix(_IN_USE_SUFFIX).partition(".")
            key, label = (namespace, module), names.ready_label(namespace, module)
            if key not in wanted and key not in loaded:
                ready[label] = released[mark] = None
            elif key in wanted and self._is_shut_out(node, wanted[key]):
                ready[label] = None
            elif dig(wanted.get(key), "config") == dig(loaded.get(key), "config"):
                ready[label] = ""
        if changes := {label: value for label, value in ready.items() if objects.labels(node).get(label) != value}:
            self.api.patch("Node", name, {"metadata": {"labels": changes}})
        if released:
            metadata = {"resourceVersion": node_config["metadata"]["resourceVersion"], "labels": released}
            self.api.patch("NodeModulesConfig", name, {"metadata": metadata})


def _node_of_worker(pod: Object) -> str | None:
    return pod["spec"]["nodeName"] if worker.is_worker(pod) else None


def _module_of(pod: Object) -> Key:
    return pod["metadata"]["namespace"], objects.labels(pod)[names.MODULE_LABEL]
