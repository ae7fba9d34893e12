"""An NFD that runs in pods: what each worker's pod reports, and for how long, and whether a master runs."""

import dataclasses

import yaml

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.machine import Machine
from sandbox.standins.nfd import features, master, operator, programs
from sandbox.standins.nfd.workers import Scan, Workers
from sandbox.standins.objects import dig
from sandbox.standins.tasks import RetryError

CONFIG_DIRECTORY = "/etc/kubernetes/node-feature-discovery"
# A worker that lacks one of these runs on, without the features that it would read there (source/pci, source/system).
_READ_FROM = {
    ("/sys", "/host-sys"): ("pci.device", "system.dmiid"),
    ("/etc/os-release", "/host-etc/os-release"): ("system.osrelease",),
}
_LABELS_OF = {"pci.device": "pci-", "system.osrelease": "system-os_release."}


@dataclasses.dataclass(frozen=True)
class _NodeFeature:
    """It lasts while its namespace does and, if it has owners, while any of them does."""

    scan: Scan
    namespace: Object
    owners: list[Object]


class PodWorkers(Workers):
    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.nfd_runs_in_pods

    def start(self) -> None:
        self._node_features: dict[str, _NodeFeature] = {}
        self._workers_on = self.cache.index("Pod", _node_of_worker)
        self._masters = self.cache.index("Pod", lambda pod: programs.MASTER if _runs(pod, programs.MASTER) else None)
        super().start()
        self.cache.subscribe("Pod", self._pod_changed)
        for kind in ("DaemonSet", "Namespace"):
            self.cache.subscribe(kind, self._owner_changed)

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        pod = new or old or {}
        if programs.container_of(pod, programs.WORKER) and "nodeName" in pod["spec"]:
            self.enqueue(self._scan, pod["spec"]["nodeName"])
        if programs.container_of(pod, programs.MASTER):
            self.enqueue(self._run_master)

    def _owner_changed(self, old: Object | None, new: Object | None) -> None:
        if new is None:
            for name in list(self._node_features):
                self.enqueue(self._scan, name)

    def _run_master(self) -> None:
        stand_in, is_running = self.world.stand_in(master.Master), bool(self._masters(programs.MASTER))
        stand_in.set_paused(not is_running, by="pods")
        if is_running and stand_in.dormant:
            try:
                self.cache.watch(operator.rule_kind(self.spec))
            except LookupError as error:
                # Discovery lags behind a CRD that is established.
                raise RetryError(str(error)) from error
            self.world.start([stand_in])

    def _published(self, machine: Machine, node: Object) -> Scan | None:
        for pod in self._workers_on(machine.name):
            container = programs.container_of(pod, programs.WORKER)
            namespace = self.cache.get("Namespace", pod["metadata"]["namespace"])
            if container and namespace and programs.flags(container).get("no-publish") != "true":
                scan = self._discover(machine, pod, container)
                self._node_features[machine.name] = _NodeFeature(scan, namespace, _owners(pod, container, node))
        published = self._node_features.get(machine.name)
        if published and self._exists(published.namespace) and any(map(self._exists, published.owners or [node])):
            return published.scan
        self._node_features.pop(machine.name, None)
        return None

    def _exists(self, obj: Object) -> bool:
        metadata = obj["metadata"]
        live = self.cache.get(obj["kind"], metadata["name"], metadata.get("namespace"))
        return bool(dig(live, "metadata.uid") == metadata["uid"])

    def _discover(self, machine: Machine, pod: Object, container: Object) -> Scan:
        discovered = features.discover(machine, self.spec)
        labels = features.worker_labels(machine, self.spec, self._config(pod, container))
        for (source, target), names in _READ_FROM.items():
            if dig(_volume_at(pod, container, target), "hostPath.path", "").rstrip("/") != source:
                self.world.log(self.name, f"{programs.WORKER}: the host's {source} is not mounted at {target}")
                discovered |= {name: type(discovered[name])() for name in names}
                lost = tuple(_LABELS_OF[name] for name in names if name in _LABELS_OF)
                labels = {key: value for key, value in labels.items() if not key.startswith(lost)}
        return Scan(discovered, labels)

    def _config(self, pod: Object, container: Object) -> Object:
        source = dig(_volume_at(pod, container, CONFIG_DIRECTORY), "configMap", {})
        files = dig(self.cache.get("ConfigMap", source.get("name", ""), pod["metadata"]["namespace"]), "data", {})
        keys = {item["path"]: item["key"] for item in source.get("items", [])}
        return yaml.safe_load(files.get(keys.get("nfd-worker.conf", "nfd-worker.conf"), "")) or {}


def _runs(pod: Object, program: str) -> bool:
    return objects.is_ready(pod) and not objects.is_deleting(pod) and programs.container_of(pod, program) is not None


def _node_of_worker(pod: Object) -> str | None:
    return str(pod["spec"]["nodeName"]) if _runs(pod, programs.WORKER) else None


def _volume_at(pod: Object, container: Object, path: str) -> Object | None:
    names = [mount["name"] for mount in container.get("volumeMounts", []) if mount["mountPath"].rstrip("/") == path]
    return next((volume for volume in pod["spec"].get("volumes", []) if volume["name"] in names), None)


def _owners(pod: Object, container: Object, node: Object) -> list[Object]:
    """The worker leaves out an owner that its variables do not let it find (pkg/nfd-worker/nfd-worker.go)."""
    sources = programs.owner_sources(container)
    owners = [node] if "node" in sources else []
    if not programs.variable(pod, container, "POD_NAME"):
        return owners
    if "pod" in sources and programs.variable(pod, container, "POD_UID"):
        owners.append(pod)
    for owner in dig(pod, "metadata.ownerReferences", []):
        if "ds" in sources and owner["kind"] == "DaemonSet":
            owners.append({"kind": "DaemonSet", "metadata": {**owner, "namespace": pod["metadata"]["namespace"]}})
    return owners
