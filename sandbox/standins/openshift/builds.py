"""OpenShift's build controller. It runs a Build without a pod."""

import base64
import time

from sandbox.api import ApiError, Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects, registry
from sandbox.standins.base import StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.objects import dig
from sandbox.standins.webhooks import Webhook


class BuildController(StandIn):
    name = "builds"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    def webhooks(self) -> list[Webhook]:
        return [
            Webhook("builds.build.openshift.io", "build.openshift.io", "builds", ("CREATE",), _as_new, mutating=True)
        ]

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
        if not build or dig(build, "status.phase") in ("Complete", "Failed", "Error", "Cancelled"):
            return
        if dig(build, "status.cancelled"):
            self._report(build, {"phase": "Cancelled", "cancelled": True})
            return
        uid = build["metadata"]["uid"]
        if uid not in self._started:
            if refusal := self._quota_refusal(build):
                message = f"Failed creating build pod: {refusal}"
                self._report(build, {"phase": "New", "reason": "CannotCreateBuildPod", "message": message})
                self.enqueue(self._advance, namespace, name, after=0.3)
                return
            node = next((candidate for candidate in self.cache.list("Node") if _can_run(candidate, build)), None)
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
        arguments = {
            argument["name"]: argument["value"] for argument in dig(spec, "strategy.dockerStrategy.buildArgs", [])
        }
        image, dockerfile = spec["output"]["to"]["name"], spec["source"]["dockerfile"]
        error = self.world.registry.build(image, namespace, arch, dockerfile, arguments, may_push=self._may_push(build))
        failure = {"reason": "DockerBuildFailed", "message": "Dockerfile build strategy has failed."}
        if error and registry.NO_SUCH_HOST in error:
            failure = {"reason": "PushImageToRegistryFailed", "message": "Failed to push the image to the registry."}
        self._report(build, {"phase": "Failed", **failure, "logSnippet": error} if error else {"phase": "Complete"})

    def _quota_refusal(self, build: Object) -> str | None:
        """Asks the server about the pod that a real Build would have. Only a quota can refuse that one."""
        namespace, name = key_of(build)
        pod = {"metadata": {"name": f"{name}-build"}, "spec": {"containers": [{"name": "build", "image": "builder"}]}}
        if not self.api.list("ResourceQuota", namespace):
            return None
        try:
            self.api.request("POST", f"/api/v1/namespaces/{namespace}/pods?dryRun=All", pod)
        except ApiError as error:
            return error.message.partition(": ")[2] if "quota" in error.message else None
        return None

    def _may_push(self, build: Object) -> bool:
        """A push secret takes the place of the builder account's login to OpenShift's own registry."""
        name = dig(build, "spec.output.pushSecret.name")
        if not name or not build["spec"]["output"]["to"]["name"].startswith(registry.INTERNAL):
            return True
        logins = dig(self.cache.get("Secret", name, build["metadata"]["namespace"]), "data", {}).values()
        return any(registry.INTERNAL.encode() in base64.b64decode(login) for login in logins)

    def _report(self, build: Object, status: Object) -> None:
        if build.get("status") != status:
            self.api.replace({**build, "status": status})


def _as_new(request: Object) -> Object | None:
    return None if dig(request["object"], "status.phase") else {"status": {"phase": "New"}}


def _can_run(node: Object, build: Object) -> bool:
    selected = objects.selects(dig(build, "spec.nodeSelector", {}), node)
    return selected and objects.is_ready(node) and not objects.untolerated_taints(node, [])
