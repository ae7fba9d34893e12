"""The objects that every OpenShift cluster has, and its admission of pods and SCCs."""

import re
import uuid

from sandbox.api import Object
from sandbox.crds import openshift as openshift_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.machine import Machine
from sandbox.standins.openshift import constraints, pod_admission
from sandbox.standins.webhooks import Webhook

_TOOLKIT_REPOSITORY = "quay.io/openshift-release-dev/ocp-v4.0-art-dev"


def toolkit_tag(os_image: str) -> str | None:
    """The tag of ImageStream openshift/driver-toolkit that belongs to an operating system."""
    match = re.search(r"\d+\.\d+\.\d+-\d", os_image)
    return match[0] if match else None


class OpenShift(StandIn):
    name = "openshift"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    def crds(self) -> list[Object]:
        return openshift_crds.definitions(self.spec)

    def webhooks(self) -> list[Webhook]:
        return [
            Webhook(
                "pods.security.openshift.io",
                "",
                "pods",
                ("CREATE",),
                lambda request: pod_admission.admit(self.api, request),
                mutating=True,
            ),
            Webhook(
                "constraints.security.openshift.io",
                "security.openshift.io",
                "securitycontextconstraints",
                ("CREATE", "UPDATE"),
                lambda request: constraints.checked(request["object"]),
                mutating=True,
            ),
        ]

    def start(self) -> None:
        self.api.create(objects.namespace("openshift"))
        for obj in constraints.stock_objects():
            self.api.create(obj)
        self._create_version()
        self._create_infrastructure()
        self.enqueue(self._publish_toolkits)

    def machine_changed(self, machine: Machine) -> None:
        tags = objects.dig(self.cache.get("ImageStream", "driver-toolkit", "openshift"), "spec.tags", [])
        is_listed = any(tag["name"] == toolkit_tag(machine.os_image) for tag in tags)
        if is_listed == ("noDriverToolkit" in machine.faults):
            self.enqueue(self._publish_toolkits)

    def _publish_toolkits(self) -> None:
        machines = list(self.world.machines.values())
        withheld = {toolkit_tag(machine.os_image) for machine in machines if "noDriverToolkit" in machine.faults}
        published = objects.dig(self.cache.get("ImageStream", "driver-toolkit", "openshift"), "spec.tags", [])
        names = {
            "latest",
            *(tag["name"] for tag in published),
            *(toolkit_tag(machine.os_image) for machine in machines),
        }
        tags = [
            {"name": name, "from": {"kind": "DockerImage", "name": f"{_TOOLKIT_REPOSITORY}:{objects.digest(name)}"}}
            for name in sorted(filter(None, names - withheld))
        ]
        metadata = {"name": "driver-toolkit", "namespace": "openshift"}
        self.api.apply(
            {"apiVersion": "image.openshift.io/v1", "kind": "ImageStream", "metadata": metadata, "spec": {"tags": tags}}
        )

    def _create_version(self) -> None:
        version = f"{self.spec.version}.0"
        release = {"version": version, "image": f"quay.io/openshift-release-dev/ocp-release:{version}-multi"}
        times = {"startedTime": objects.now(), "completionTime": objects.now()}
        status = {
            "desired": release,
            "history": [{"state": "Completed", "verified": True, **release, **times}],
            "capabilities": {"enabledCapabilities": ["Build", "ImageRegistry", "MachineAPI"]},
            "availableUpdates": [],
            "observedGeneration": 1,
            "versionHash": objects.digest(version),
        }
        self._create_config("ClusterVersion", "version", {"clusterID": str(uuid.uuid4())}, status)

    def _create_infrastructure(self) -> None:
        status = {
            "infrastructureName": "sandbox",
            "controlPlaneTopology": "External" if self.spec.hosted else "HighlyAvailable",
            "infrastructureTopology": "HighlyAvailable",
            "platform": "AWS",
            "platformStatus": {"type": "AWS", "aws": {"region": "us-east-2"}},
        }
        self._create_config("Infrastructure", "cluster", {"platformSpec": {"type": "AWS"}}, status)

    def _create_config(self, kind: str, name: str, spec: Object, status: Object) -> None:
        obj = {"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        self.api.replace_status(self.api.create(obj), status)
