"""KMM's builds: a Build object on OpenShift, and a kaniko pod elsewhere."""

import json
import re
import time

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.base import RetryError
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.kmm import mappings, names
from sandbox.standins.objects import dig
from sandbox.standins.openshift import platform
from sandbox.standins.world import World

KANIKO = "gcr.io/kaniko-project/executor:latest"

_HASH = "kmm.node.kubernetes.io/last-hash"
_RESULTS = {"Complete": "Success", "Succeeded": "Success", "Failed": "Failure", "Cancelled": "Failure"}


def result_of(build: Object | None) -> str | None:
    return _RESULTS.get(dig(build, "status.phase", ""))


class Builder:
    def __init__(self, world: World) -> None:
        self._world = world
        self._spec = world.spec
        self.kind = "Build" if world.spec.openshift else "Pod"

    def find(self, owner: Object, image: Object) -> Object | None:
        """A build is found by its kernel, never by its image: the cause of KMM's trap after a failed one."""
        build = self._world.cache.get(self.kind, _name(owner, image), owner["metadata"]["namespace"])
        if build and objects.owner_uid(build) != owner["metadata"]["uid"]:
            self._world.delete(build)
            return None
        return build

    def ensure(self, owner: Object, module: Object, image: Object) -> None:
        """Starts a build unless there is one, and deletes one whose inputs have changed."""
        dockerfile = self._dockerfile(module, image)
        arguments = self._arguments(module, image, dockerfile)
        selector = image["build"].get("selector") or ({} if self._spec.kmm_since("2.4") else module["spec"]["selector"])
        only_dockerfile = self._spec.openshift and self._spec.kmm_since("2.4")
        inputs = objects.digest(dockerfile if only_dockerfile else [dockerfile, arguments, selector, image["image"]])
        if existing := self.find(owner, image):
            if existing["metadata"]["annotations"][_HASH] != inputs:
                self._world.delete(existing)
            return
        metadata = {
            "name": _name(owner, image),
            "namespace": module["metadata"]["namespace"],
            "labels": {
                names.MODULE_LABEL: module["metadata"]["name"],
                names.KERNEL_LABEL: mappings.normalise(image["kernelVersion"]),
                "app.kubernetes.io/component": "build",
            },
            "annotations": {_HASH: inputs},
            "ownerReferences": objects.owned_by(owner),
        }
        if self._spec.openshift:
            self._world.api.create(_build_object(metadata, image["image"], dockerfile, arguments, selector))
            return
        pod = _build_pod(metadata, image["image"], dockerfile, arguments, selector)
        if self._spec.kmm == "2.3" or self._spec.kmm_since("2.6"):
            pod["spec"]["tolerations"] = dig(module, "spec.tolerations", [])
        self._world.api.create(pod)

    def run_kaniko(self, container: Container) -> Outcome:
        remaining = container.started + self._spec.builds.seconds - time.monotonic()
        if remaining > 0:
            return Running(ask_again_in=min(remaining, 1))
        metadata = container.pod["metadata"]
        _, image, *flags = container.spec["args"]
        arguments = dict(flag.split("=", 1) for flag in flags[1::2])
        dockerfile = metadata["annotations"]["dockerfile"]
        arch = container.machine.group.arch
        result = self._world.registry.build(image, metadata["namespace"], arch, dockerfile, arguments)
        return Exited(1, result.error) if result.error else Exited()

    def _dockerfile(self, module: Object, image: Object) -> str:
        name = dig(image, "build.dockerfileConfigMap.name")
        config_map = self._world.api.get("ConfigMap", name, module["metadata"]["namespace"]) if name else None
        dockerfile = dig(config_map, "data.dockerfile")
        if dockerfile is None:
            raise RetryError(f"no ConfigMap {json.dumps(name)} with the key dockerfile")
        return str(dockerfile)

    def _arguments(self, module: Object, image: Object, dockerfile: str) -> dict[str, str]:
        kernel = image["kernelVersion"]
        arguments = {each["name"]: each["value"] for each in image["build"].get("buildArgs", [])}
        arguments |= {"KERNEL_VERSION": kernel, "KERNEL_FULL_VERSION": kernel}
        arguments |= {"MOD_NAME": module["metadata"]["name"], "MOD_NAMESPACE": module["metadata"]["namespace"]}
        if self._spec.openshift and "DTK_AUTO" in dockerfile:
            arguments["DTK_AUTO"] = self._toolkit(kernel)
        return arguments

    def _toolkit(self, kernel: str) -> str:
        cache = self._world.cache
        nodes = [node for node in cache.list("Node") if mappings.kernel_of(node) == kernel]
        wanted = {platform.toolkit_tag(node["status"]["nodeInfo"]["osImage"]) for node in nodes}
        for tag in dig(cache.get("ImageStream", "driver-toolkit", "openshift"), "spec.tags", []):
            if tag["name"] in wanted:
                return str(tag["from"]["name"])
        raise RetryError(f"no Driver Toolkit image for kernel {kernel}")


def _name(owner: Object, image: Object) -> str:
    kernel = re.sub(r"[._]", "-", mappings.normalise(image["kernelVersion"]).lower())
    return f"{owner['metadata']['name']}-build-{kernel}"


def _build_object(metadata: Object, image: str, dockerfile: str, arguments: Object, selector: Object) -> Object:
    build_args = [{"name": name, "value": value} for name, value in arguments.items()]
    spec = {
        "serviceAccount": "builder",
        "source": {"type": "Dockerfile", "dockerfile": dockerfile},
        "strategy": {"type": "Docker", "dockerStrategy": {"buildArgs": build_args}},
        "output": {"to": {"kind": "DockerImage", "name": image}},
        "nodeSelector": selector,
    }
    header = {"apiVersion": "build.openshift.io/v1", "kind": "Build"}
    return {**header, "metadata": metadata, "spec": spec, "status": {"phase": "New"}}


def _build_pod(metadata: Object, image: str, dockerfile: str, arguments: Object, selector: Object) -> Object:
    flags = ["--destination", image]
    for name, value in arguments.items():
        flags += ["--build-arg", f"{name}={value}"]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {**metadata, "annotations": {**metadata["annotations"], "dockerfile": dockerfile}},
        "spec": {
            "restartPolicy": "Never",
            "nodeSelector": selector,
            "containers": [{"name": "kaniko", "image": KANIKO, "args": flags}],
        },
    }
