"""The DPU daemon of dpu-operator 4.16, the device plugin beside it, and Multus's CRD.

The cluster's option `dpu` switches it on. A host's VFs are its group's `pci`, such as `{vendor: "8086", device: "145c",
count: 8}`, and a group's option `dpu` has the `NodeOptions`. A pod that names the card's network starts only where the
daemon serves CNI calls, and gets no interface.
"""

from sandbox import crds
from sandbox.api import Object
from sandbox.spec import ClusterSpec, Model
from sandbox.standins import sriov_plugin
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Offer, Outcome, Running, Waiting
from sandbox.standins.objects import dig

_SHARED_WITH_THE_HOST = ("/var/run/dpu-daemon", "/var/run/netns")


class ClusterOptions(Model):
    multus: bool = True


class NodeOptions(Model):
    vendor_devices: int = 0
    """How many devices the vendor's plugin reports on a card. With 0 there is no such plugin."""


class Dpu(StandIn):
    name = "dpu"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return "dpu" in spec.options

    def crds(self) -> list[Object]:
        config = crds.define("DpuOperatorConfig", "config.openshift.io/v1", namespaced=True)
        attachment = crds.define(
            "NetworkAttachmentDefinition",
            "k8s.cni.cncf.io/v1",
            namespaced=True,
            schema=crds.record(spec=crds.record(config=crds.STRING)),
            plural="network-attachment-definitions",
        )
        definitions = [crds.upstream_or(config, self.spec, "dpu/config.openshift.io_dpuoperatorconfigs.yaml")]
        if ClusterOptions.model_validate(self.spec.options["dpu"] or {}).multus:
            definitions.append(crds.upstream_or(attachment, self.spec, "dpu/networks-crd.yaml"))
        return definitions

    def start(self) -> None:
        self._serving_cni: set[str] = set()

    def run_container(self, container: Container) -> Outcome | None:
        networks = dig(container.pod, "metadata.annotations", {}).get("k8s.v1.cni.cncf.io/networks", "")
        if "dpunfcni-conf" in networks and container.machine.name not in self._serving_cni:
            return Waiting("ContainerCreating", "dial unix dpu-cni-server.sock: connect: no such file or directory")
        if sriov_plugin.IMAGE in container.image:
            return sriov_plugin.run(self.cache, container)
        return self._daemon(container) if "dpu-daemon" in container.image else None

    def _daemon(self, container: Container) -> Outcome:
        if container.command_line not in ("--mode host", "--mode dpu"):
            return Exited(1, "Invalid mode")
        if fault := self._fault(container):
            return Exited(1, fault)
        options = NodeOptions.model_validate(container.machine.group.options.get("dpu", {}))
        # It calls the vendor's plugin once, and stays ready whatever the answer.
        devices = container.memory.setdefault("devices", options.vendor_devices)
        on_card = container.command_line == "--mode dpu"
        # On a card, 4.16 builds its CNI server and never starts it (daemon/dpudaemon.go).
        if on_card and container.image.endswith("origin-dpu-daemon:4.16"):
            self._serving_cni.discard(container.machine.name)
        else:
            self._serving_cni.add(container.machine.name)
        return Running({"openshift.io/dpu": Offer(devices, "dpu")} if on_card and devices else {})

    def _fault(self, container: Container) -> str | None:
        """The real daemon would stay ready through some of these, and fail volume pod's attachment."""
        pod = container.pod["spec"]
        if not (container.privileged and pod.get("hostNetwork") and pod.get("hostPID")):
            return "cannot enter the network namespaces of the host and its pods"
        if dig(container.spec, "securityContext.runAsUser") != 0:
            return "mkdir /var/run/dpu-daemon/dpu-cni: permission denied"
        mounts = {mount["mountPath"].rstrip("/"): mount for mount in container.spec.get("volumeMounts", [])}
        for path in (sriov_plugin.KUBELET_SOCKETS, "/proc", *_SHARED_WITH_THE_HOST):
            if not container.sees_host_path(path):
                return f"{path}: no such file or directory"
        for path in _SHARED_WITH_THE_HOST:
            if dig(mounts.get(path), "mountPropagation") != "Bidirectional":
                return f"{path} does not show the host's later mounts"
        sources = {volume["name"]: dig(volume, "hostPath.path", "").rstrip("/") for volume in pod["volumes"]}
        roots = [sources[mounts[path]["name"]] for path in ("/var/lib/cni", "/opt/cni") if path in mounts]
        if (root := "/var/lib/cni" if self.spec.openshift else "/opt/cni") not in roots:
            return f"dpu-cni was not copied to the host's {root}/bin"
        return None
