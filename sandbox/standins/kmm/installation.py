"""What a cluster with KMM has, whichever controllers run: CRDs, webhooks, and what KMM's pods do."""

import functools
import time
from collections.abc import Callable

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import containers, objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.kmm import names, pod_logs, validation, worker
from sandbox.standins.olm import deployments
from sandbox.standins.webhooks import UnreachableError, Webhook


class Installation(StandIn):
    name = "kmm"
    deployment = names.WEBHOOK_DEPLOYMENT

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift or spec.kmm != "absent"

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        return spec.kmm == "absent"

    def crds(self) -> list[Object]:
        return kmm_crds.definitions(self.spec)

    def webhooks(self) -> list[Webhook]:
        review_module = self._served(functools.partial(validation.review_module, cluster=self.spec))
        review_deletion = self._served(validation.review_namespace_deletion)
        return [
            Webhook("vmodule.kb.io", "kmm.sigs.x-k8s.io", "modules", ("CREATE", "UPDATE"), review_module),
            Webhook("namespace-deletion.kmm.sigs.k8s.io", "", "namespaces", ("DELETE",), review_deletion),
        ]

    def _served(self, review: Callable[[Object], None]) -> Callable[[Object], None]:
        def review_if_running(request: Object) -> None:
            if self.spec.openshift and not deployments.available(self.cache, names.WEBHOOK_DEPLOYMENT):
                raise UnreachableError(f"no endpoints available for service {names.WEBHOOK_DEPLOYMENT}-service")
            review(request)

        return review_if_running

    def run_container(self, container: Container) -> Outcome | None:
        if worker.is_worker(container.pod):
            return worker.run(container, self.world)
        if names.PULL_LABEL in objects.labels(container.pod):
            return self._run_puller(container)
        return self._run_kaniko(container) if container.image == names.KANIKO else None

    def _run_puller(self, container: Container) -> Outcome:
        registry = self.world.registry
        if not registry.has_driver_image(container.image):
            return containers.pull_failure(container.image, "manifest unknown")
        if not registry.runs_on(container.image, container.machine.group.arch):
            return worker.fail(container, self.world, "exec /bin/sh: exec format error")
        return Exited()

    def _run_kaniko(self, container: Container) -> Outcome:
        remaining = container.started + self.spec.builds.seconds - time.monotonic()
        if remaining > 0:
            return Running(ask_again_in=min(remaining, 1))
        metadata = container.pod["metadata"]
        _, image, *flags = container.spec["args"]
        arguments = dict(flag.split("=", 1) for flag in flags[1::2])
        dockerfile = metadata["annotations"]["dockerfile"]
        arch = container.machine.group.arch
        error = self.world.registry.build(image, metadata["namespace"], arch, dockerfile, arguments)
        return worker.fail(container, self.world, error, pod_logs.of_failed_build(error)) if error else Exited()
