"""KMM's ModuleBuildSignConfig controller: runs the builds and signatures that are asked for.

It follows internal/controllers/mbsc_reconciler.go, 2.4 to 2.7. It watches neither ConfigMaps nor Secrets.
"""

import itertools

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.kmm import builder, names
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.objects import dig
from sandbox.standins.tasks import RetryError


class BuildConfigController(Controller):
    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return super().wanted(spec) and spec.kmm_since("2.4")

    def start(self) -> None:
        self._builder = builder.Builder(self.world)
        self._builder.subscribe(lambda namespace, module: self.enqueue(self._reconcile, namespace, module))
        self.cache.subscribe(
            names.BUILDS_CONFIG, lambda old, new: self.enqueue(self._reconcile, *key_of(new or old or {}))
        )

    def _reconcile(self, namespace: str, name: str) -> None:
        config = self.cache.get(names.BUILDS_CONFIG, name, namespace)
        if not config or objects.is_deleting(config):
            return
        # One result per image, whichever action came last.
        results = {result["image"]: result for result in dig(config, "status.images", [])}
        succeeded = []
        for image, action in itertools.product(config["spec"]["images"], (names.BUILD, names.SIGN)):
            build = self._builder.find(config, image, action)
            result = builder.result_of(build)
            if result and action == image["action"]:
                results[image["image"]] = {"image": image["image"], "action": action, "status": result}
            if build and result == "Success":
                succeeded.append(build)
        if list(results.values()) != dig(config, "status.images", []):
            self.api.replace_status(config, {"images": list(results.values())})
        for build in succeeded:
            self.world.delete(build)
        self._start_what_is_missing(config, results)

    def _start_what_is_missing(self, config: Object, results: dict[str, Object]) -> None:
        """One kernel's trouble does not hold up the others."""
        errors, handled = [], set()
        for image in config["spec"]["images"]:
            action, result = image["action"], results.get(image["image"], {})
            is_done = (result.get("action"), result.get("status")) == (action, "Success")
            if is_done or (image["kernelVersion"], action) in handled:
                continue
            handled.add((image["kernelVersion"], action))
            try:
                self._builder.ensure(config, image, action)
            except RetryError as error:
                errors.append(str(error))
        if errors:
            raise RetryError("; ".join(errors))
