"""KMM's builds and signatures: a Build object on OpenShift, and a kaniko pod elsewhere.

It follows internal/buildsign/manager.go and internal/buildsign/resource/common.go, 2.7.
"""

import json
import re
from collections.abc import Callable

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.kmm import mappings, names
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.objects import dig
from sandbox.standins.openshift import platform
from sandbox.standins.tasks import RetryError
from sandbox.standins.world import World

_HASH = "kmm.node.kubernetes.io/last-hash"
_UNTIL_IT_ENDS = "kmm.node.kubernetes.io/job-event-finalizer"
_UNTIL_KMM_HAS_LOOKED = "kmm.node.kubernetes.io/gc-delay"
_RESULTS = {
    "Complete": "Success",
    "Succeeded": "Success",
    "Failed": "Failure",
    "Error": "Failure",
    "Cancelled": "Failure",
}
_WORDS = {names.BUILD: "build", names.SIGN: "sign"}


def result_of(build: Object | None) -> str | None:
    return _RESULTS.get(dig(build, "status.phase", ""))


class Builder:
    def __init__(self, world: World) -> None:
        self._world = world
        self._spec = world.spec
        self.kind = "Build" if world.spec.openshift else "Pod"
        self._systems_seen: set[tuple[str, str]] = set()

    def subscribe(self, changed: Callable[[str, str], None]) -> None:
        """Calls `changed` with the namespace and name of the Module of each build that changes."""

        def if_build(old: Object | None, new: Object | None) -> None:
            labels = objects.labels(new or old)
            if names.KERNEL_LABEL in labels:
                changed(dig(new or old, "metadata.namespace"), labels[names.MODULE_LABEL])

        self._world.cache.subscribe(self.kind, if_build)
        self._world.cache.subscribe("Node", self._note_system)

    def _note_system(self, old: Object | None, new: Object | None) -> None:
        """KMM knows a kernel's OS from any node that it has seen, even one that is gone (kernel_dtk_reconciler.go)."""
        if new and (os_image := dig(new, "status.nodeInfo.osImage")):
            self._systems_seen.add((mappings.kernel_of(new), os_image))

    def find(self, owner: Object, image: Object, action: str) -> Object | None:
        """A build is found by its kernel, never by its image: the cause of KMM's trap after a failed one."""
        build = self._namesake(owner, image, action)
        return build if build and objects.owner_uid(build) == owner["metadata"]["uid"] else None

    def destination(self, owner: Object, image: Object, action: str) -> str:
        """Up to 2.6 a build that is yet to be signed has a tag of its own. From 2.7 it takes the final one."""
        if action == names.SIGN or "sign" not in image or self._spec.kmm_since("2.7"):
            return str(image["image"])
        namespace, name = key_of(owner)
        return f"{image['image']}_{namespace}_{name}_kmm_unsigned"

    def ensure(self, owner: Object, image: Object, action: str) -> None:
        """Starts a build unless there is one, and deletes one whose hash has changed.

        The owner is a ModuleBuildSignConfig, or before 2.4 the Module. Only a Module has a selector.
        """
        destination, selector = self.destination(owner, image, action), owner["spec"].get("selector", {})
        if self._spec.kmm_since("2.5") and not owner["spec"].get("pushBuiltImage"):
            # The build succeeds, so the image counts as Exists though no registry has it.
            destination = f"{names.NOWHERE}/{owner['metadata']['namespace']}/{owner['metadata']['name']}:discarded"
        arguments: dict[str, str] = {}
        inputs: list[object]
        if action == names.BUILD:
            dockerfile = self._dockerfile(owner, image)
            arguments = self._arguments(owner, image, dockerfile)
            selector = image["build"].get("selector") or selector
            inputs = [dockerfile] if self._spec.openshift else [dockerfile, arguments, selector, destination]
        else:
            dockerfile = self._signing_dockerfile(owner, image)
            inputs = [dockerfile, destination, self._signing_keys(owner, image)]
        if namesake := self._namesake(owner, image, action):
            is_stale = namesake["metadata"]["annotations"][_HASH] != objects.digest(inputs)
            if is_stale and self.find(owner, image, action) and not objects.is_deleting(namesake):
                self._world.delete(namesake)
            return
        metadata = {
            "name": _name(owner, image, action),
            "namespace": owner["metadata"]["namespace"],
            "labels": {
                names.MODULE_LABEL: owner["metadata"]["name"],
                names.KERNEL_LABEL: mappings.normalise(image["kernelVersion"]),
                "app.kubernetes.io/component": action if self._spec.kmm_since("2.4") else _WORDS[action],
            },
            "annotations": {_HASH: objects.digest(inputs)},
            "finalizers": [_UNTIL_KMM_HAS_LOOKED, _UNTIL_IT_ENDS],
            "ownerReferences": objects.owned_by(owner, blocking=True),
        }
        if self._spec.openshift:
            metadata["labels"][names.BUILD_TYPE_LABEL] = metadata["labels"]["app.kubernetes.io/component"]
            build = _build_object(metadata, destination, dockerfile, arguments, selector)
            if secret := owner["spec"].get("imageRepoSecret"):
                build["spec"]["output"]["pushSecret"] = secret
        else:
            build = _build_pod(metadata, destination, dockerfile, arguments, selector)
            build["spec"]["tolerations"] = dig(owner, "spec.tolerations", [])
        self._world.api.create(build)

    def _namesake(self, owner: Object, image: Object, action: str) -> Object | None:
        return self._world.cache.get(self.kind, _name(owner, image, action), owner["metadata"]["namespace"])

    def _dockerfile(self, owner: Object, image: Object) -> str:
        name = dig(image, "build.dockerfileConfigMap.name")
        config_map = self._world.api.get("ConfigMap", name, owner["metadata"]["namespace"]) if name else None
        dockerfile = dig(config_map, "data.dockerfile")
        if dockerfile is None:
            raise RetryError(f"no ConfigMap {json.dumps(name)} with the key dockerfile")
        return str(dockerfile)

    def _signing_dockerfile(self, owner: Object, image: Object) -> str:
        unsigned = self.destination(owner, image, names.BUILD) if "build" in image else image["sign"]["unsignedImage"]
        return f"FROM {unsigned}\nRUN sign-file {' '.join(image['sign'].get('filesToSign', []))}\n"

    def _signing_keys(self, owner: Object, image: Object) -> list[str]:
        """They are part of the hash, so without them there is no Build to tell of the trouble."""
        values = []
        for key in ("key", "cert"):
            name = image["sign"][f"{key}Secret"]["name"]
            value = dig(self._world.cache.get("Secret", name, owner["metadata"]["namespace"]), f"data.{key}")
            if value is None:
                raise RetryError(f"no Secret {json.dumps(name)} with the key {key}")
            values.append(value)
        return values

    def _arguments(self, owner: Object, image: Object, dockerfile: str) -> dict[str, str]:
        kernel = image["kernelVersion"]
        arguments = {argument["name"]: argument["value"] for argument in image["build"].get("buildArgs", [])}
        arguments |= {"KERNEL_VERSION": kernel, "KERNEL_FULL_VERSION": kernel}
        arguments |= {"MOD_NAME": owner["metadata"]["name"], "MOD_NAMESPACE": owner["metadata"]["namespace"]}
        if self._spec.openshift and "DTK_AUTO" in dockerfile:
            arguments["DTK_AUTO"] = self._toolkit(kernel)
        return arguments

    def _toolkit(self, kernel: str) -> str:
        wanted = {
            platform.toolkit_tag(os_image) for its_kernel, os_image in list(self._systems_seen) if its_kernel == kernel
        }
        for tag in dig(self._world.cache.get("ImageStream", "driver-toolkit", "openshift"), "spec.tags", []):
            if tag["name"] in wanted:
                return str(tag["from"]["name"])
        raise RetryError(f"no Driver Toolkit image for kernel {kernel}")


class BuildFinalizers(Controller):
    """Lets a build go only once it has ended, or its owner has (build_sign_events_reconciler.go, 2.7).

    A foreground delete keeps the owner until the build has gone, so it waits for a running build.
    """

    def start(self) -> None:
        self._kind = Builder(self.world).kind
        self.cache.subscribe(self._kind, self._build_changed)

    def _build_changed(self, old: Object | None, new: Object | None) -> None:
        if new and names.KERNEL_LABEL in objects.labels(new):
            self.enqueue(self._release, *key_of(new))

    def _release(self, namespace: str, name: str) -> None:
        if not (build := self.cache.get(self._kind, name, namespace)):
            return
        [owner] = build["metadata"]["ownerReferences"]
        if result_of(build) or not self.api.get(owner["kind"], owner["name"], namespace):
            build = self.let_go(build, _UNTIL_IT_ENDS)
        if objects.is_deleting(build):
            self.let_go(build, _UNTIL_KMM_HAS_LOOKED)


def _name(owner: Object, image: Object, action: str) -> str:
    kernel = re.sub(r"[._]", "-", mappings.normalise(image["kernelVersion"]).lower())
    return f"{owner['metadata']['name']}-{_WORDS[action]}-{kernel}"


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
    return {**header, "metadata": metadata, "spec": spec}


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
            "containers": [{"name": "kaniko", "image": names.KANIKO, "args": flags}],
        },
    }
