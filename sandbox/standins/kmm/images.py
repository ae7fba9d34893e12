"""KMM's image controllers: find out whether each image exists, and have the missing ones built."""

from collections.abc import Callable

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import containers, objects
from sandbox.standins.base import RetryError, StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.containers import Container, Exited, Outcome
from sandbox.standins.kmm import builder, names
from sandbox.standins.objects import dig

_IMAGES = "ModuleImagesConfig"
_BUILDS = "ModuleBuildSignConfig"
_TRIGGER = "imageRebuildTriggerGeneration"
_PULL_LABEL = "kmm.node.kubernetes.io/image-owner"


class ImageController(StandIn):
    name = "kmm"
    on_change: Callable[[], None]
    """Tells the Module controller that an image may have come to exist."""

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.kmm != "absent"

    def start(self) -> None:
        self._builder = builder.Builder(self.world)
        self._requested: dict[str, list[Object]] = {}
        self._pull_pods = self.cache.index("Pod", _owner_of_pull_pod)
        for kind in {"Pod", self._builder.kind}:
            self.cache.subscribe(kind, self._job_changed)
        if self.spec.kmm_since("2.4"):
            for kind in (_IMAGES, _BUILDS):
                self.cache.subscribe(kind, self._config_changed)

    def request(self, module: Object, images: list[Object]) -> set[str]:
        """Records the images that a Module needs, and returns those known to exist."""
        if not self.spec.kmm_since("2.4"):
            self._requested[module["metadata"]["uid"]] = images
            self.enqueue(self._reconcile, *key_of(module))
            return {each["image"] for each in images if self._can_pull(module, each["image"]) or "build" not in each}
        spec = {
            "images": images,
            "imagePullPolicy": dig(module, "spec.moduleLoader.container.imagePullPolicy") or "IfNotPresent",
            "imageRepoSecret": module["spec"].get("imageRepoSecret"),
            "pushBuiltImage": True,
        }
        spec = objects.without_empty(spec)
        if _TRIGGER in module["spec"]:
            spec[_TRIGGER] = module["spec"][_TRIGGER]
        config = self._write(_IMAGES, module, spec)
        return {image for image, state in _states(config).items() if state == "Exists"}

    def images_changed(self) -> None:
        self.on_change()

    def run_container(self, container: Container) -> Outcome | None:
        if container.image == builder.KANIKO:
            return self._builder.run_kaniko(container)
        if _PULL_LABEL not in objects.labels(container.pod):
            return None
        exists = self.world.registry.has_driver_image(container.image)
        return Exited() if exists else containers.pull_failure(container.image, "manifest unknown")

    def _can_pull(self, module: Object, image: str) -> bool:
        registry = self.world.registry
        refused = ("unpullable",) if "imageRepoSecret" in module["spec"] else ("unpullable", "private")
        return registry.has_driver_image(image) and registry.fault(image) not in refused

    def _job_changed(self, old: Object | None, new: Object | None) -> None:
        labels = objects.labels(new or old)
        module = labels.get(_PULL_LABEL) or (names.KERNEL_LABEL in labels and labels.get(names.MODULE_LABEL))
        if module:
            self.enqueue(self._reconcile, dig(new or old, "metadata.namespace"), module)
            self.on_change()

    def _config_changed(self, old: Object | None, new: Object | None) -> None:
        self.enqueue(self._reconcile, dig(new or old, "metadata.namespace"), dig(new or old, "metadata.name"))
        self.on_change()

    def _reconcile(self, namespace: str, name: str) -> None:
        module = self.cache.get("Module", name, namespace)
        if not module or objects.is_deleting(module):
            return
        if not self.spec.kmm_since("2.4"):
            images = [each for each in self._requested.get(module["metadata"]["uid"], []) if "build" in each]
            self._build(
                module, module, images, {each["image"] for each in images if self._can_pull(module, each["image"])}
            )
            return
        config = self._owned(_IMAGES, module)
        if config and not objects.is_deleting(config):
            self._track_images(module, config)
            if builds := self._owned(_BUILDS, config):
                self._track_builds(module, builds)

    def _track_images(self, module: Object, config: Object) -> None:
        builds = self._owned(_BUILDS, config)
        trigger = {_TRIGGER: config["spec"][_TRIGGER]} if _TRIGGER in config["spec"] else {}
        if trigger.get(_TRIGGER) != dig(config, f"status.{_TRIGGER}"):
            if builds:
                self.world.delete(builds)
            self.api.replace_status(config, {**trigger, "imagesStates": []})
            return
        images = {each["image"]: each for each in dig(config, "spec.images", [])}
        states = _states(config)
        pulls = {pod["spec"]["containers"][0]["image"]: pod for pod in self._pull_pods(config["metadata"]["uid"])}
        for image in pulls.keys() & images.keys() - states.keys():
            if state := _state_after_pull(pulls[image], images[image]):
                states[image] = state
        for image, result in _results(builds).items():
            if image in states:
                states[image] = "Exists" if result == "Success" else "DoesNotExist"
        if states != _states(config):
            listed = [{"image": image, "status": state} for image, state in states.items()]
            self.api.replace_status(config, {**trigger, "imagesStates": listed})
        for image, pod in pulls.items():
            if image in states or image not in images:
                self.world.delete(pod)
        for image in images.keys() - states.keys() - pulls.keys():
            self.api.create(_pull_pod(config, image))
        # The list only grows: an image that the Module no longer wants is still built.
        to_build = {each["image"]: each for each in dig(builds, "spec.images", [])}
        for image, entry in images.items():
            if "build" in entry and states.get(image) in ("NeedsBuilding", "DoesNotExist"):
                to_build[image] = {**entry, "action": "BuildImage"}
        if to_build:
            self._write(_BUILDS, config, {"images": list(to_build.values())})

    def _track_builds(self, module: Object, builds: Object) -> None:
        images, results = builds["spec"]["images"], _results(builds)
        for image in images:
            result = builder.result_of(self._builder.find(builds, image))
            if result and results.get(image["image"]) != "Success":
                results[image["image"]] = result
        if results != _results(builds):
            listed = [{"image": image, "action": "BuildImage", "status": result} for image, result in results.items()]
            self.api.replace_status(builds, {"images": listed})
        self._build(builds, module, images, {image for image, result in results.items() if result == "Success"})

    def _build(self, owner: Object, module: Object, images: list[Object], done: set[str]) -> None:
        """One kernel's trouble does not hold up the others."""
        errors, handled_kernels = [], set()
        for image in images:
            if image["image"] in done or image["kernelVersion"] in handled_kernels:
                continue
            handled_kernels.add(image["kernelVersion"])
            try:
                self._builder.ensure(owner, module, image)
            except RetryError as error:
                errors.append(str(error))
        for image in images:
            build = self._builder.find(owner, image)
            if build and image["kernelVersion"] not in handled_kernels and builder.result_of(build) == "Success":
                self.world.delete(build)
        if errors:
            raise RetryError("; ".join(errors))

    def _owned(self, kind: str, owner: Object) -> Object | None:
        """The object named after its owner. One left by an earlier owner goes, without waiting for the collector."""
        found = self.cache.get(kind, owner["metadata"]["name"], owner["metadata"]["namespace"])
        if found and objects.owner_uid(found) != owner["metadata"]["uid"]:
            self.world.delete(found)
            return None
        return found

    def _write(self, kind: str, owner: Object, spec: Object) -> Object:
        if current := self._owned(kind, owner):
            return current if current.get("spec") == spec else self.api.replace({**current, "spec": spec})
        namespace, name = key_of(owner)
        metadata = {"name": name, "namespace": namespace, "ownerReferences": objects.owned_by(owner)}
        return self.api.create({"apiVersion": kmm_crds.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec})


def _owner_of_pull_pod(pod: Object) -> str | None:
    return objects.owner_uid(pod) if _PULL_LABEL in objects.labels(pod) else None


def _states(config: Object) -> dict[str, str]:
    return {each["image"]: each["status"] for each in dig(config, "status.imagesStates", [])}


def _results(builds: Object | None) -> dict[str, str]:
    return {each["image"]: each["status"] for each in dig(builds, "status.images", [])}


def _state_after_pull(pod: Object, image: Object) -> str | None:
    if pod["status"]["phase"] == "Succeeded":
        return "Exists"
    reasons = [dig(each, "state.waiting.reason") for each in dig(pod, "status.containerStatuses", [])]
    if "ImagePullBackOff" not in reasons:
        return None
    return "NeedsBuilding" if "build" in image else "NeedsSigning" if "sign" in image else None


def _pull_pod(config: Object, image: str) -> Object:
    namespace, name = key_of(config)
    secret = config["spec"].get("imageRepoSecret")
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "generateName": f"{name}-pull-pod-",
            "namespace": namespace,
            "labels": {_PULL_LABEL: name},
            "ownerReferences": objects.owned_by(config),
        },
        "spec": {
            "restartPolicy": "Never",
            "imagePullSecrets": [secret] if secret else [],
            "containers": [{"name": "puller", "image": image, "command": ["/bin/sh", "-c", "exit 0"]}],
        },
    }
