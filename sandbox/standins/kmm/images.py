"""KMM's ModuleImagesConfig controller: finds out whether each image exists, and asks for the missing ones.

It serves any such object alike, whether a Module owns it or not.
It follows internal/controllers/mic_reconciler.go and internal/pod/imagepuller.go, 2.4 to 2.7.
"""

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.kmm import names
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.objects import dig

_TRIGGER = "imageRebuildTriggerGeneration"
_PUSH = "pushBuiltImage"
_PULL_TYPE_LABEL = "kmm.node.kubernetes.io/pull-pod-type"
_ONE_TIME = "one-time-pull"
_ACTIONS = {"NeedsBuilding": names.BUILD, "DoesNotExist": names.BUILD, "NeedsSigning": names.SIGN}


class ImageController(Controller):
    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return super().wanted(spec) and spec.kmm_since("2.4")

    def start(self) -> None:
        self._pull_pods = self.cache.index("Pod", _owner_of_pull_pod)
        self.cache.subscribe("Pod", self._pod_changed)
        for kind in (names.IMAGES_CONFIG, names.BUILDS_CONFIG):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._reconcile, *key_of(new or old or {})))

    def request(self, module: Object, images: list[Object]) -> set[str]:
        """Records the images that a Module needs, and returns those known to exist."""
        spec = objects.without_empty({"images": images, "imageRepoSecret": module["spec"].get("imageRepoSecret")})
        spec |= {"imagePullPolicy": dig(module, "spec.moduleLoader.container.imagePullPolicy", "")}
        if self.spec.kmm_since("2.5"):
            spec |= {_PUSH: True}
        if self.spec.kmm_since("2.6"):
            spec |= {field: module["spec"][field] for field in (_TRIGGER, "tolerations") if field in module["spec"]}
        config = self._write(names.IMAGES_CONFIG, module, spec)
        return {image for image, state in _states(config).items() if state == "Exists"}

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if module := objects.labels(new or old).get(names.PULL_LABEL):
            self.enqueue(self._reconcile, dig(new or old, "metadata.namespace"), module)

    def _reconcile(self, namespace: str, name: str) -> None:
        config = self.cache.get(names.IMAGES_CONFIG, name, namespace)
        if not config or objects.is_deleting(config):
            return
        builds = self._owned(names.BUILDS_CONFIG, config)
        trigger = {_TRIGGER: config["spec"][_TRIGGER]} if _TRIGGER in config["spec"] else {}
        if trigger.get(_TRIGGER) != dig(config, f"status.{_TRIGGER}"):
            # All that is known of the images goes, also that one was built and never signed. The pull pods stay.
            if builds:
                self.world.delete(builds)
            self.api.replace_status(config, {**trigger, "imagesStates": []})
            return
        images = {entry["image"]: entry for entry in dig(config, "spec.images", [])}
        pulls = {pod["spec"]["containers"][0]["image"]: pod for pod in self._pull_pods(config["metadata"]["uid"])}
        pulled = {image: _state_after_pull(pulls[image], images[image]) for image in pulls.keys() & images.keys()}
        states = _states(config) | objects.without_empty(pulled)
        for result in dig(builds, "status.images", []):
            if result["image"] in images:
                states[result["image"]] = _state_after_build(result, images[result["image"]])
        if states != _states(config):
            listed = [{"image": image, "status": state} for image, state in states.items()]
            self.api.replace_status(config, {**trigger, "imagesStates": listed})
        for image, pod in pulls.items():
            if image not in images or pulled[image]:
                self.world.delete(pod)
        self._ask_for_builds(config, builds, states)
        for image in images.keys() - states.keys() - pulls.keys():
            self.api.create(_pull_pod(config, images[image]))

    def _ask_for_builds(self, config: Object, builds: Object | None, states: dict[str, str]) -> None:
        # A failed signature makes the image DoesNotExist, which asks for a build again: a circle without end.
        asked = {
            entry["image"]: entry | {"action": _ACTIONS[states[entry["image"]]]}
            for entry in dig(config, "spec.images", [])
            if states.get(entry["image"]) in _ACTIONS and _can_be_made(entry)
        }
        if asked:
            # The list only grows: an image that the Module no longer wants is still built (internal/mbsc/mbsc.go).
            earlier = {entry["image"]: entry for entry in dig(builds, "spec.images", [])}
            shared = {field: config["spec"].get(field) for field in ("imageRepoSecret", "tolerations", _PUSH)}
            spec = objects.without_empty({"images": list((earlier | asked).values()), **shared})
            self._write(names.BUILDS_CONFIG, config, spec)

    def _owned(self, kind: str, owner: Object) -> Object | None:
        """The object named after its owner. One left by an earlier owner goes, without waiting for the collector."""
        namesake = self.cache.get(kind, owner["metadata"]["name"], owner["metadata"]["namespace"])
        if namesake and objects.owner_uid(namesake) not in (None, owner["metadata"]["uid"]):
            self.world.delete(namesake)
            return None
        return namesake

    def _write(self, kind: str, owner: Object, spec: Object) -> Object:
        """A namesake that has no owner is taken over (internal/mic/mic.go)."""
        namespace, name = key_of(owner)
        metadata = {"name": name, "namespace": namespace, "ownerReferences": objects.owned_by(owner, blocking=True)}
        if current := self._owned(kind, owner):
            if current.get("spec") == spec and objects.owner_uid(current):
                return current
            return self.api.replace({**current, "metadata": current["metadata"] | metadata, "spec": spec})
        return self.api.create({"apiVersion": kmm_crds.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec})


def _owner_of_pull_pod(pod: Object) -> str | None:
    return objects.owner_uid(pod) if names.PULL_LABEL in objects.labels(pod) else None


def _states(config: Object) -> dict[str, str]:
    return {entry["image"]: entry["status"] for entry in dig(config, "status.imagesStates", [])}


def _can_be_made(image: Object) -> bool:
    return "build" in image or "sign" in image


def _state_after_pull(pod: Object, image: Object) -> str | None:
    """A pod that has failed, has no node or keeps pulling gives no state, and nothing ever replaces it."""
    if pod["status"]["phase"] == "Succeeded":
        return "Exists"
    reasons = [dig(status, "state.waiting.reason") for status in dig(pod, "status.containerStatuses", [])]
    if "ImagePullBackOff" not in reasons or objects.labels(pod)[_PULL_TYPE_LABEL] != _ONE_TIME:
        return None
    if _can_be_made(image):
        return "NeedsBuilding" if "build" in image else "NeedsSigning"
    return "DoesNotExist" if image.get("skipWaitMissingImage") else None


def _state_after_build(result: Object, image: Object) -> str:
    if result["status"] == "Failure":
        return "DoesNotExist"
    return "NeedsSigning" if result["action"] == names.BUILD and "sign" in image else "Exists"


def _pull_pod(config: Object, image: Object) -> Object:
    """It has no selector and no tolerations, whatever the Module has."""
    namespace, name = key_of(config)
    secret = config["spec"].get("imageRepoSecret")
    pull_type = _ONE_TIME if _can_be_made(image) or image.get("skipWaitMissingImage") else "until-success"
    container = {"name": "puller", "image": image["image"], "command": ["/bin/sh", "-c", "exit 0"]}
    container |= objects.without_empty({"imagePullPolicy": config["spec"].get("imagePullPolicy")})
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "generateName": f"{name}-pull-pod-",
            "namespace": namespace,
            "labels": {names.PULL_LABEL: name, _PULL_TYPE_LABEL: pull_type},
            "ownerReferences": objects.owned_by(config, blocking=True),
        },
        "spec": {
            "restartPolicy": "Never",
            "imagePullSecrets": [secret] if secret else [],
            "containers": [container],
        },
    }
