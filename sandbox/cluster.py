"""`Sandbox`: starts and stops a cluster, and stages what can happen to one."""

import contextlib
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self, TypeVar

from sandbox import audit, control_plane, servers
from sandbox import spec as specs
from sandbox.api import ApiError, Object
from sandbox.standins import admission, catalog, container_logs, kubelet, node_network, nodes, objects, real, registry
from sandbox.standins.cache import Deletion
from sandbox.standins.dranet import driver as dranet
from sandbox.standins.dranet import jobs as claim_jobs
from sandbox.standins.machine import Machine
from sandbox.standins.nfd import master, operator
from sandbox.standins.olm import catalogs
from sandbox.standins.world import World

_T = TypeVar("_T")

# Beside every custom kind, these are the kinds whose deletions are recorded.
_WATCHED_KINDS = (
    *("Namespace", "Node", "Pod", "ConfigMap", "Secret", "Service", "ServiceAccount"),
    *("DaemonSet", "Deployment", "Job", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
)
_UNSCHEDULABLE = "node.kubernetes.io/unschedulable"
_JOB_NAMESPACE = "jobs"


class StandInError(Exception):
    """A stand-in crashed, so nothing that the cluster shows can be trusted."""


class Sandbox:
    def __init__(self, spec: specs.ClusterSpec | dict[str, Any] | Path, pool: servers.Pool | None = None) -> None:
        """With a `pool`, etcd and the API server come from it and go back to it."""
        self.spec = specs.load(spec)
        self._pool = pool

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            self.check()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        pool = self._pool or cleanup.enter_context(contextlib.closing(servers.Pool()))
        lent = cleanup.enter_context(pool.lend(self.spec.pod_security, dra=dranet.is_served(self.spec)))
        plane = self._plane = lent.plane
        self.directory = plane.directory
        self.url, self.ca_file, self.kubeconfig = plane.url, plane.ca_file, plane.kubeconfig
        self.token = plane.tokens[control_plane.ADMIN]
        self.api = cleanup.enter_context(contextlib.closing(plane.client(control_plane.TEST_CLIENT)))

        own_api = cleanup.enter_context(contextlib.closing(plane.client(control_plane.CONTROLLERS)))
        world = self.world = World(self.spec, own_api, plane)
        world.admission = cleanup.enter_context(
            contextlib.closing(
                admission.AdmissionServer(own_api, world.recording_crashes, plane.ca_file, plane.key_file)
            )
        )
        log_server = container_logs.LogServer(own_api, world.container_logs, plane.ca_file, plane.key_file)
        cleanup.callback(log_server.close)
        cleanup.callback(node_network.NodeNetwork(plane.node_network, world.machines, log_server.server_port).close)
        cleanup.callback(world.stop)
        world.every_stand_in += [kind(world) for kind in catalog.STAND_INS if kind.wanted(self.spec)]
        definitions: list[Object] = []
        for stand_in in world.stand_ins:
            definitions += stand_in.crds()
        with lent.installing(own_api, definitions):
            world.install_crds(definitions)
        plane.start_controllers()
        for kind in _WATCHED_KINDS:
            world.cache.watch(kind)
        world.start(world.stand_ins)
        for group in self.spec.node_groups:
            self.add_nodes(group)
        # The controller manager's first visible act.
        self.until(lambda: world.cache.get("ServiceAccount", "default", "default"), 120)
        self.until(lambda: all(stand_in.is_up for stand_in in world.stand_ins))
        self.settle()

    def token_for(self, user: str) -> str:
        """The token of `deployer` or `reader`, who have no rights until a test grants some."""
        return self._plane.tokens[user]

    def check(self) -> None:
        """Raises if a stand-in has crashed or a server has ended."""
        if self.world.crashes:
            raise StandInError("a stand-in crashed:\n" + "\n".join(self.world.crashes))
        self._plane.check()

    def until(self, predicate: Callable[[], _T | None], seconds: float = 60) -> _T:
        deadline = time.monotonic() + seconds
        while True:
            self.check()
            if value := predicate():
                return value
            if time.monotonic() > deadline:
                raise AssertionError(
                    "\n".join([f"still false after {seconds} s. The stand-ins' log:", *self.log[-10:]])
                )
            time.sleep(0.1)

    def settle(self, quiet_seconds: float = 0.2) -> None:
        """Waits until no stand-in has had work for a moment. The real controllers may still have some."""
        quiet_since = time.monotonic()

        def is_quiet() -> bool:
            nonlocal quiet_since
            if not all(stand_in.idle for stand_in in self.world.stand_ins):
                quiet_since = time.monotonic()
            return time.monotonic() - quiet_since >= quiet_seconds

        self.until(is_quiet, 60 + len(self.world.machines) / 5)

    def machine(self, name: str) -> Machine:
        return self.world.machines[name]

    @property
    def builds(self) -> list[registry.Build]:
        return list(self.world.registry.builds)

    @property
    def signings(self) -> list[registry.Build]:
        return list(self.world.registry.signings)

    def is_signed(self, image: str) -> bool:
        """Whether the built image that has this name now is signed."""
        return self.world.registry.built[image].signed

    @property
    def deletions(self) -> list[Deletion]:
        """The objects that have gone, oldest first."""
        return self.world.cache.deletions()

    @property
    def requests(self) -> list[audit.Event]:
        """The finished requests of every client but the controllers, the stand-ins and `api`."""
        return audit.read(self._plane.audit_log)

    @property
    def writes(self) -> list[audit.Event]:
        """The requests that tried to change something. Dry runs and access reviews do not count."""
        return [request for request in self.requests if request.is_write]

    @property
    def log(self) -> list[str]:
        """What the real operators would only log."""
        lines = list(self.world.messages)
        for program in self._real_programs():
            lines += program.errors()
        return lines

    @property
    def real_programs(self) -> list[str]:
        """The names of the stand-ins in whose place an operator's own program runs."""
        return [program.name for program in self._real_programs()]

    def _real_programs(self) -> list[real.RealProgram]:
        return [stand_in for stand_in in self.world.stand_ins if isinstance(stand_in, real.RealProgram)]

    def add_nodes(self, group: specs.NodeGroup | dict[str, Any]) -> list[str]:
        """Returns the names, which continue the numbering of an earlier group of the same name."""
        return self.world.stand_in(kubelet.Kubelet).add_nodes(specs.NodeGroup.model_validate(group))

    def remove_node(self, name: str) -> None:
        self.machine(name)
        self.api.delete("Node", name)
        self.until(lambda: name not in self.world.machines)

    def cordon(self, name: str, cordoned: bool = True) -> None:
        taints = [{"key": _UNSCHEDULABLE, "effect": "NoSchedule"}] if cordoned else []
        self._replace_taints(name, _UNSCHEDULABLE, taints, unschedulable=cordoned)

    def set_ready(self, name: str, ready: bool) -> None:
        others = self.machine(name).faults - {"notReady"}
        self.set_node_faults(name, others if ready else [*others, "notReady"])

    def set_node_faults(self, name: str, faults: Iterable[specs.NodeFault]) -> None:
        machine = self.machine(name)
        machine.faults = set(specs.NodeGroup(name=name, faults=list(faults)).faults)
        self.world.machine_changed(machine)
        self._replace_taints(name, nodes.NOT_READY, [] if machine.ready else nodes.NOT_READY_TAINTS)
        self.until(lambda: objects.is_ready(self._node(name)) == machine.ready)

    def reboot(self, name: str, kernel: str | None = None, os_image: str | None = None) -> None:
        """An instant reboot, which raises no taint."""
        machine = self.machine(name)
        machine.reboot(kernel, os_image)
        self.world.machine_changed(machine)
        self.until(lambda: self._node(name)["status"]["nodeInfo"]["bootID"] == machine.boot_id)

    def set_image_fault(self, image: str, fault: specs.ImageFault | None) -> None:
        if fault is None:
            del self.spec.images[image]
        else:
            self.spec.images |= specs.ClusterSpec(images={image: fault}).images
        self.world.images_changed()

    def set_builds(self, **changes: object) -> None:
        """Changes `fail`, `fail_when`, `fail_signing` or `seconds`, for running builds too."""
        self.spec.builds = specs.Builds.model_validate(self.spec.builds.model_dump() | changes)
        self.world.images_changed()

    def set_install_fault(self, package: specs.PackageName, fault: specs.InstallFault | None) -> None:
        others = {name: kept for name, kept in self.spec.olm.faults.items() if name != package}
        self.spec.olm.faults = others | specs.Olm(faults={package: fault} if fault else {}).faults
        self.world.images_changed()

    def set_catalogs(self, wanted: Iterable[specs.Catalog | dict[str, Any]]) -> None:
        self.world.stand_in(catalogs.Catalogs).replace([specs.Catalog.model_validate(catalog) for catalog in wanted])

    def push_image(self, image: str) -> None:
        self.spec.prebuilt_images.append(image)
        self.world.images_changed()

    def delete_image(self, image: str) -> None:
        """Removes a built image from its registry."""
        del self.world.registry.built[image]
        self.world.images_changed()

    def pause(self, name: str) -> None:
        self._set_paused(name, True)

    def resume(self, name: str) -> None:
        self._set_paused(name, False)

    def upgrade_nfd(self) -> None:
        self.world.stand_in(operator.Operator).upgrade()
        self.world.stand_in(master.Master).read_rules(operator.NEW_RULE)
        self.api.discover()

    def restart_apiserver(self, down_seconds: float = 0) -> None:
        self._plane.stop_program("kube-apiserver")
        time.sleep(down_seconds)
        self._plane.start_apiserver()
        # As a kubelet would, since nfd-master panics at a delete that its watch has missed
        # (pkg/nfd-master/nfd-api-controller.go, 4.22: DeleteFunc).
        for program in self._real_programs():
            program.restart()

    def run_job(self, node: str, resource: str, count: int = 1) -> Object:
        """A running pod that holds devices until it is deleted."""
        self._make_job_namespace()
        container = {"name": "job", "image": "example.com/training:1", "resources": {"limits": {resource: count}}}
        spec = {"nodeName": node, "restartPolicy": "Never", "tolerations": [{"operator": "Exists"}]}
        metadata = {"generateName": "job-", "namespace": _JOB_NAMESPACE}
        created = self.api.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {**spec, "containers": [container]}}
        )

        def started() -> Object | None:
            pod = self.api.get("Pod", created["metadata"]["name"], _JOB_NAMESPACE)
            return pod if pod and pod["status"]["phase"] != "Pending" else None

        pod = self.until(started)
        if pod["status"]["phase"] != "Running":
            raise AssertionError(f"the job did not start on {node}: {pod['status'].get('message')}")
        return pod

    def run_claim_job(
        self, node: str | None = None, count: int = 1, *, device_class: str = claim_jobs.AWS_CLASS, wait: bool = True
    ) -> Object:
        """Like `run_job`, by a ResourceClaim. With no `node` the scheduler chooses. With no `wait` it is Pending."""
        self._make_job_namespace()
        template = self.api.apply(claim_jobs.template(_JOB_NAMESPACE, device_class, count))
        created = self.api.create(claim_jobs.pod(template, node))

        def running() -> Object | None:
            pod = self.api.get("Pod", created["metadata"]["name"], _JOB_NAMESPACE)
            return pod if pod and pod["status"]["phase"] == "Running" else None

        return self.until(running) if wait else created

    def _make_job_namespace(self) -> None:
        self.api.apply(objects.namespace(_JOB_NAMESPACE, {"pod-security.kubernetes.io/enforce": "privileged"}))
        self.until(lambda: self.api.get("ServiceAccount", "default", _JOB_NAMESPACE))

    def set_log(self, namespace: str, pod: str, container: str, log: str | bytes, *, previous: bool = False) -> None:
        """Replaces a container's whole log, or that of its previous run. It goes with the pod."""
        live = self.api.request("GET", f"/api/v1/namespaces/{namespace}/pods/{pod}")
        known = [spec["name"] for spec in (*live["spec"].get("initContainers", []), *live["spec"]["containers"])]
        if container not in known:
            raise LookupError(f"pod {namespace}/{pod} has no container {container}; it has {', '.join(known)}")
        self.world.container_logs.stage(
            live, container, log.encode() if isinstance(log, str) else log, previous=previous
        )

    def _set_paused(self, name: str, paused: bool) -> None:
        known = sorted({stand_in.name for stand_in in self.world.every_stand_in})
        if name not in known:
            raise LookupError(f"no stand-in named {name}; this cluster has {', '.join(known)}")
        for stand_in in self.world.every_stand_in:
            if stand_in.name == name:
                stand_in.set_paused(paused)

    def _node(self, name: str) -> Object:
        return self.api.request("GET", f"/api/v1/nodes/{name}")

    def _replace_taints(self, name: str, key: str, taints: list[Object], **fields: object) -> None:
        """Does the part of the node lifecycle controller, which does not run."""
        while True:
            node = self._node(name)
            others = [taint for taint in node["spec"].get("taints", []) if taint["key"] != key]
            try:
                self.api.replace({**node, "spec": {**node["spec"], **fields, "taints": others + taints}})
                return
            except ApiError as error:
                if error.status != 409:
                    raise
