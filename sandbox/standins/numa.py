"""The resource topology exporter, and OpenShift's service CA, which issues its certificate.

The cluster's option `numa` switches it on. A node group's option `kubelet` has its nodes' kubelet settings, and may
have the `path` of their file. A working pod reads its config once and publishes two zones once. It loads no SELinux
module and counts no pod's resources.
"""

import posixpath
import re

import yaml

from sandbox import crds
from sandbox.api import ApiError, Object
from sandbox.spec import ClusterSpec
from sandbox.standins import numa_kubelet
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running, Waiting
from sandbox.standins.machine_config import MachineConfigOperator, rendering
from sandbox.standins.objects import dig, owned_by

_BINARY = "/bin/resource-topology-exporter"
_FLAGS = frozenset(
    [
        "v",
        "sysfs",
        "podresources-socket",
        "refresh-node-resources",
        "add-nrt-owner",
        "metrics-mode",
        "pods-fingerprint",
        "pods-fingerprint-method",
        "sleep-interval",
        "notify-file",
        "no-publish",
        "kubelet-config-file",
        "topology-manager-policy",
        "topology-manager-scope",
    ]
)
_SOCKET = "/var/lib/kubelet/pod-resources/kubelet.sock"
_GROUP = "topology.node.k8s.io"
_SERVING_CERT = "service.beta.openshift.io/serving-cert-secret-name"
_POLICY, _SCOPE = "topologyManagerPolicy", "topologyManagerScope"
_RETRY_SECONDS = 0.5
_NOT_READY = Running(ready=False, ask_again_in=_RETRY_SECONDS)


class _FatalError(Exception):
    """The exporter ends with this message."""


class Numa(StandIn):
    name = "numa"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return "numa" in spec.options

    def crds(self) -> list[Object]:
        operator = crds.define("NUMAResourcesOperator", "nodetopology.openshift.io/v1", namespaced=False)
        file = "numa/nodetopology.openshift.io_numaresourcesoperators.yaml"
        return [crds.upstream_or(operator, self.spec, file)] if self.spec.openshift else []

    def start(self) -> None:
        self._written: dict[str, dict[str, dict[str, str]]] = {}
        """By pod and volume, the files that an init container has left."""
        self._with_policy: set[str] = set()
        """A node keeps the SELinux module when the MachineConfig goes."""
        if self.spec.openshift:
            self.cache.subscribe("Service", lambda old, new: self.enqueue(self._issue_certificates))

    def _issue_certificates(self) -> None:
        for service in self.cache.list("Service"):
            name, namespace = (
                dig(service, "metadata.annotations", {}).get(_SERVING_CERT),
                service["metadata"]["namespace"],
            )
            if (
                name
                and not self.cache.get("Secret", name, namespace)
                and "deletionTimestamp" not in service["metadata"]
            ):
                metadata = {"name": name, "namespace": namespace, "ownerReferences": owned_by(service)}
                self.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
        # It makes the kubelet look again at every pod, among them those that wait for a Secret.
        self.world.images_changed()

    def run_container(self, container: Container) -> Outcome | None:
        if not re.search("resource-topology-exporter|numaresources", container.image):
            return None
        if held := self._held_back(container):
            return held
        command = container.spec.get("command", [])
        if container.is_init and command[:2] == ["/bin/sh", "-c"]:
            if "ended" not in container.memory:
                container.memory["ended"], self._written[container.pod["metadata"]["uid"]] = numa_kubelet.run_script(
                    container
                )
            ended: Exited = container.memory["ended"]
            return ended
        if command[:1] != [_BINARY]:
            return Running() if "sleep" in container.command_line else Exited(1, "this is not how the image is run")
        if "config" not in container.memory:
            try:
                # It reads its flags and files once.
                container.memory["config"] = self._start_exporter(container)
            except _FatalError as error:
                return Exited(1, str(error))
        if "reported" not in container.memory:
            if not self._report(container):
                return _NOT_READY
            container.memory["reported"] = True
        return Running()

    def _held_back(self, container: Container) -> Waiting | None:
        for volume in container.pod["spec"].get("volumes", []):
            secret = dig(volume, "secret.secretName")
            if secret and not self.cache.get("Secret", secret, container.pod["metadata"]["namespace"]):
                return Waiting("ContainerCreating")
        if self._has_custom_policy(container):
            self._with_policy.add(container.machine.name)
        if _selinux_type(container) == "rte.process" and container.machine.name not in self._with_policy:
            return Waiting("CreateContainerError", "write to /proc/self/attr/keycreate: Invalid argument")
        return None

    def _has_custom_policy(self, container: Container) -> bool:
        if not MachineConfigOperator.wanted(self.spec):
            return False
        booted = self.world.stand_in(MachineConfigOperator).booted(container.machine.name)
        units = "\n".join(rendering.enabled_units(booted).values())
        installed = [text for path, text in rendering.file_texts(booted).items() if f"semodule -i {path}" in units]
        needed = ["(block rte", "(type process)", "connectto"]
        # An older policy has no such type, and refuses a module that names it.
        is_new = self.spec.openshift_minor >= 18
        return any(
            all(part in text for part in needed) and ("kubelet_var_lib_t" in text) == is_new and "WantedBy=" in units
            for text in installed
        )

    def _start_exporter(self, container: Container) -> dict[str, str]:
        """Returns the attributes that it publishes."""
        flags = _flags(container)
        if unknown := flags.keys() - _FLAGS:
            raise _FatalError(f"flag provided but not defined: -{min(unknown)}")
        if not re.fullmatch(r"([\d.]+(ns|us|µs|ms|s|m|h))+", flags.get("sleep-interval", "60s")):
            raise _FatalError("invalid value for flag -sleep-interval")
        if _host_path(container, flags.get("sysfs", "/sys")) != "/sys":
            raise _FatalError("cannot read the host's NUMA topology")
        if _host_path(container, flags.get("podresources-socket", "").removeprefix("unix://")) != _SOCKET:
            raise _FatalError("dial unix kubelet.sock: no such file or directory")
        if dig(container.spec, "securityContext.runAsUser") != 0 or not self._selinux_allows(container):
            raise _FatalError("dial unix kubelet.sock: permission denied")
        if flags.get("metrics-mode") == "httptls" and not dig(_volume_at(container, "/etc/secrets/rte"), "secret"):
            raise _FatalError("open /etc/secrets/rte/tls.crt: no such file or directory")
        stated = {_POLICY: flags.get("topology-manager-policy"), _SCOPE: flags.get("topology-manager-scope")}
        values = self._config_file(container).get("kubelet", {}) | {
            key: value for key, value in stated.items() if value
        }
        return values if values.keys() >= {_POLICY, _SCOPE} else self._kubelet_file(container, flags)

    def _kubelet_file(self, container: Container, flags: dict[str, str]) -> dict[str, str]:
        """It reads that one file, and publishes a key that is not there as empty (v0.19.3, pkg/kubeconf)."""
        asked = flags.get("kubelet-config-file", "")
        text = numa_kubelet.visible(container, self._written.get(container.pod["metadata"]["uid"], {})).get(asked)
        if text is None:
            raise _FatalError(f"error getting topology Manager Policy: open {asked}: no such file or directory")
        return {key: yaml.safe_load(text).get(key, "") for key in (_POLICY, _SCOPE)}

    def _kubelet_settings(self, container: Container) -> Object:
        if not MachineConfigOperator.wanted(self.spec):
            return numa_kubelet.settings(container.machine)
        booted = self.world.stand_in(MachineConfigOperator).booted(container.machine.name)
        return dict(yaml.safe_load(rendering.file_texts(booted).get("/etc/kubernetes/kubelet.conf", "{}")))

    def _selinux_allows(self, container: Container) -> bool:
        allowed = ["rte.process"]
        if self.spec.openshift_minor >= 18:
            allowed.append("container_device_plugin_t")
        return not self.spec.openshift or _selinux_type(container) in allowed

    def _config_file(self, container: Container) -> Object:
        name = dig(_volume_at(container, "/etc/resource-topology-exporter"), "configMap.name")
        config_map = self.api.get("ConfigMap", name, container.pod["metadata"]["namespace"]) if name else None
        return dict(yaml.safe_load(dig(config_map, "data", {}).get("config.yaml", "{}")))

    def _report(self, container: Container) -> bool:
        """Publishes the node's topology, and returns whether the exporter could set its pod's readiness gates."""
        env = {
            entry["name"]: entry.get("value") or dig(entry, "valueFrom.fieldRef.fieldPath")
            for entry in container.spec.get("env", [])
        }
        siblings = [entry["name"] for entry in container.pod["spec"]["containers"]]
        own = {
            "NODE_NAME": "spec.nodeName",
            "REFERENCE_NAMESPACE": "metadata.namespace",
            "REFERENCE_POD_NAME": "metadata.name",
        }
        if not own.items() <= env.items() or env.get("REFERENCE_CONTAINER_NAME") not in siblings:
            return False
        namespace = container.pod["metadata"]["namespace"]
        needed = [
            {"resource": "pods", "verb": "get", "namespace": namespace},
            {"resource": "pods", "subresource": "status", "verb": "update", "namespace": namespace},
            *({"resource": "nodes", "verb": verb} for verb in ("list", "watch")),
            *({"group": _GROUP, "resource": "noderesourcetopologies", "verb": verb} for verb in ("create", "update")),
        ]
        if not all(self._may(container.pod, attributes) for attributes in needed):
            return False
        return "no-publish" in _flags(container) or self._publish(container)

    def _may(self, pod: Object, attributes: Object) -> bool:
        user = f"system:serviceaccount:{pod['metadata']['namespace']}:{pod['spec']['serviceAccountName']}"
        review = {"spec": {"user": user, "resourceAttributes": attributes}}
        answer = self.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
        return bool(answer["status"]["allowed"])

    def _live_topology(self, node: str) -> Object | None:
        try:
            return dict(self.api.request("GET", f"/apis/{_GROUP}/v1alpha2/noderesourcetopologies/{node}"))
        except ApiError:
            return None

    def _publish(self, container: Container) -> bool:
        node = container.machine.name
        metadata: Object = {"name": node}
        live = self._live_topology(node)
        owners = before = dig(live, "metadata.ownerReferences")
        if _flags(container).get("add-nrt-owner") != "false":
            uid = dig(self.cache.get("Node", node), "metadata.uid")
            owners = [{"apiVersion": "v1", "kind": "Node", "name": node, "uid": uid}]
        # OpenShift turns on the admission plugin OwnerReferencesPermissionEnforcement.
        deletion = {"group": _GROUP, "resource": "noderesourcetopologies", "verb": "delete"}
        if self.spec.openshift and live and owners != before and not self._may(container.pod, deletion):
            self.world.log(self.name, "cannot set an ownerRef on a resource you can't delete")
            return False
        if owners:
            metadata["ownerReferences"] = owners
        published = {
            "apiVersion": f"{_GROUP}/v1alpha2",
            "kind": "NodeResourceTopology",
            "metadata": metadata,
            "attributes": [{"name": key, "value": value} for key, value in container.memory["config"].items()],
            "zones": [_zone(number, self._kubelet_settings(container)) for number in (0, 1)],
        }
        # The real exporter names no manager, so the API server takes its program's name from the user agent.
        query = "fieldManager=resource-topology-exporter&force=true"
        path = f"/apis/{_GROUP}/v1alpha2/noderesourcetopologies/{node}?{query}"
        try:
            self.api.request("PATCH", path, published, "application/apply-patch+yaml")
        except ApiError as error:
            self.world.log(self.name, error.message)
            return False
        return True


def _flags(container: Container) -> dict[str, str]:
    pairs = (argument.lstrip("-").partition("=") for argument in container.spec.get("args", []))
    return {name: value for name, _, value in pairs}


def _selinux_type(container: Container) -> str | None:
    name: str | None = dig(container.spec, "securityContext.seLinuxOptions.type")
    return name


def _volume_at(container: Container, directory: str) -> Object | None:
    volumes = {volume["name"]: volume for volume in container.pod["spec"].get("volumes", [])}
    mounts = container.spec.get("volumeMounts", [])
    return next((volumes[mount["name"]] for mount in mounts if mount["mountPath"].rstrip("/") == directory), None)


def _host_path(container: Container, path: str) -> str | None:
    """Where on the host a path in the container is."""
    if source := dig(_volume_at(container, path), "hostPath.path"):
        return str(source)
    parent, name = posixpath.split(path)
    above = _host_path(container, parent) if name else None
    return posixpath.join(above, name) if above else None


def _zone(number: int, kubelet: Object) -> Object:
    """The kubelet reports only what a static manager hands out. A zone with nothing gets 0 CPUs."""
    amounts = {}
    if kubelet.get("cpuManagerPolicy") == "static":
        amounts["cpu"] = "48"
    if kubelet.get("memoryManagerPolicy") == "Static":
        amounts["memory"] = "588146Mi"
    return {
        "name": f"node-{number}",
        "type": "Node",
        "costs": [{"name": f"node-{other}", "value": 10 if other == number else 21} for other in (0, 1)],
        "resources": [
            {"name": name, **dict.fromkeys(("capacity", "allocatable", "available"), amount)}
            for name, amount in (amounts or {"cpu": "0"}).items()
        ],
    }
