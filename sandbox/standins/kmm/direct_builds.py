"""KMM before 2.4, which asks the registry itself and builds straight from the Module.

It follows internal/controllers/build_sign_reconciler.go and internal/build/ocpbuild/manager.go, 2.3.
"""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.cache import key_of
from sandbox.standins.kmm import builder, names
from sandbox.standins.kmm.controller import Controller
from sandbox.standins.tasks import RetryError


class DirectBuilds(Controller):
    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return super().wanted(spec) and not spec.kmm_since("2.4")

    def start(self) -> None:
        self._requested: dict[str, list[Object]] = {}
        self._builder = builder.Builder(self.world)
        self._builder.subscribe(lambda namespace, module: self.enqueue(self._reconcile, namespace, module))

    def request(self, module: Object, images: list[Object]) -> set[str]:
        """Records the images that a Module needs, and returns those that exist. A prebuilt one is not looked for."""
        self._requested[module["metadata"]["uid"]] = images
        self.enqueue(self._reconcile, *key_of(module))
        return {
            image["image"]
            for image in images
            if not {"build", "sign"} & image.keys() or self._can_pull(module, image["image"])
        }

    def _can_pull(self, module: Object, image: str) -> bool:
        registry = self.world.registry
        refused = ("unpullable",) if "imageRepoSecret" in module["spec"] else ("unpullable", "private")
        return registry.has_driver_image(image) and registry.fault(image) not in refused

    def _reconcile(self, namespace: str, name: str) -> None:
        module = self.cache.get("Module", name, namespace)
        if not module or objects.is_deleting(module):
            return
        errors = []
        for image in self._requested.get(module["metadata"]["uid"], []):
            try:
                self._make(module, image)
            except RetryError as error:
                errors.append(str(error))
        if errors:
            raise RetryError("; ".join(errors))

    def _make(self, module: Object, image: Object) -> None:
        for field, action in (("build", names.BUILD), ("sign", names.SIGN)):
            if field not in image:
                continue
            build = self._builder.find(module, image, action)
            if not self._can_pull(module, self._builder.destination(module, image, action)):
                self._builder.ensure(module, image, action)
                if builder.result_of(build) == "Failure":
                    # An error makes it look again and again, and so it notices a changed Dockerfile.
                    raise RetryError(f"the {field} for kernel {image['kernelVersion']} failed")
                if builder.result_of(build) != "Success":
                    return
            if build and builder.result_of(build) == "Success":
                self.world.delete(build)
