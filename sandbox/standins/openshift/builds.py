"""OpenShift's build controller. It runs a Build without a pod."""

import time

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.objects import dig


class BuildController(StandIn):
    name = "builds"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    def start(self) -> None:
        self._started: dict[str, tuple[float, str]] = {}
        self.cache.subscribe("Build", self._build_changed)

    def images_changed(self) -> None:
        for build in self.cache.list("Build"):
            self._build_changed(None, build)

    def _build_changed(self, old: Object | None, new: Object | None) -> None:
        if new:
            self.enqueue(self._advance, *key_of(new))

    def _advance(self, namespace: str, name: str) -> None:
        build = self.cache.get("Build", name, namespace)
        if not build or dig(build, "status.phase") in ("Complete", "Failed", "Cancelled"):
            return
        uid = build["metadata"]["uid"]
        if uid not in self._started:
            node = next((each for each in self.cache.list("Node") if _can_run(each, build)), None)
            if not node:
                self._report(build, {"phase": "Pending"})
                self.enqueue(self._advance, namespace, name, after=0.3)
                return
            self._started[uid] = time.monotonic(), node["status"]["nodeInfo"]["architecture"]
        started, arch = self._started[uid]
        remaining = started + self.spec.builds.seconds - time.monotonic()
        if remaining > 0:
            self._report(build, {"phase": "Running"})
            self.enqueue(self._advance, namespace, name, after=remaining)
            return
        spec = build["spec"]
        arguments = {each["name"]: each["value"] for each in dig(spec, "strategy.dockerStrategy.buildArgs", [])}
        image, dockerfile = spec["output"]["to"]["name"], spec["source"]["dockerfile"]
        result = self.world.registry.build(image, namespace, arch, dockerfile, arguments)
        failure = {"reason": "DockerBuildFailed", "message": "Dockerfile build strategy has failed."}
        failed = {"phase": "Failed", **failure, "logSnippet": result.error}
        self._report(build, {"phase": "Complete"} if result.succeeded else failed)

    def _report(self, build: Object, status: Object) -> None:
        if build.get("status") != status:
            self.api.replace({**build, "status": status})


def _can_run(node: Object, build: Object) -> bool:
    selected = objects.selects(dig(build, "spec.nodeSelector", {}), node)
    return selected and objects.is_ready(node) and not objects.untolerated_taints(node, [])
