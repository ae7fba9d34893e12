"""What a cluster with KMM has, whichever controllers run: CRDs, webhooks, an account, and what KMM's pods do."""

import functools
import time

from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import containers, objects
from sandbox.standins.base import StandIn, Webhook
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.kmm import names, validation, worker


class Installation(StandIn):
    name = "kmm"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.kmm != "absent"

    def crds(self) -> list[Object]:
        return kmm_crds.definitions(self.spec)

    def webhooks(self) -> list[Webhook]:
        review_module = functools.partial(validation.review_module, cluster=self.spec)
        return [
            Webhook("vmodule.kb.io", "kmm.sigs.x-k8s.io", "modules", ("CREATE", "UPDATE"), review_module),
            Webhook(
                "namespace-deletion.kmm.sigs.k8s.io",
                "",
                "namespaces",
                ("DELETE",),
                validation.review_namespace_deletion,
            ),
        ]

    def start(self) -> None:
        if self.spec.openshift:
            self._install_operator_account()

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
        return worker.fail(container, self.world, error) if error else Exited()

    def _install_operator_account(self) -> None:
        self.api.create(
            objects.namespace(names.OPERATOR_NAMESPACE, {"pod-security.kubernetes.io/enforce": "privileged"})
        )
        account = {"name": names.OPERATOR_LOADER_ACCOUNT, "namespace": names.OPERATOR_NAMESPACE}
        self.api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        self.api.create(
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "RoleBinding",
                "metadata": account,
                "roleRef": {"kind": "ClusterRole", "name": "system:openshift:scc:privileged"},
                "subjects": [{"kind": "ServiceAccount", **account}],
            }
        )
