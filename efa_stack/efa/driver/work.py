"""What KMM starts for a Module: builds, pods that check an image, and pods that load or unload the driver.

Sources are files of rh-ecosystem-edge/kernel-module-management, with the release in which they were read.
"""

import re

from efa_stack.core import frozen, workloads
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Log
from efa_stack.efa.driver import kmm

ACTION_LABEL = "kmm.node.kubernetes.io/worker-action"
PULLER_LABEL = "kmm.node.kubernetes.io/image-owner"
EXTRACTOR = "image-extractor"
"""A worker's init container, which runs the driver's image."""

_EXITS = ("CrashLoopBackOff", "Error", "OOMKilled", "RunContainerError", "StartError")


@frozen.dataclass
class Build:
    """An OpenShift Build or an upstream build pod."""

    name: str
    """With its kind, as kubectl takes it."""
    image: str
    phase: str
    message: str = ""
    signs: bool = False
    dockerfile: str = ""
    held_by: str = ""
    """The reason, if it cannot start."""
    log: Log | None = None
    """None if `message` has its last lines already."""

    @property
    def failed(self) -> bool:
        return self.phase in ("Failed", "Error", "Cancelled")

    def makes(self, image: str) -> bool:
        # Up to 2.6, what is yet to be signed has a longer tag (internal/module/helper.go, IntermediateImageName).
        return self.image == image or (self.image.startswith(f"{image}_") and self.image.endswith("_kmm_unsigned"))

    @classmethod
    def from_build(cls, raw: Json) -> "Build":
        status = dig(raw, "status", default={})
        phase = status.get("phase") or "New"
        # The names of a Build's pod and container (openshift/openshift-controller-manager, pkg/build/controller).
        log = Log(raw["metadata"].get("namespace", ""), f"{raw['metadata']['name']}-build", "docker-build")
        return cls(
            name=f"build/{raw['metadata']['name']}",
            image=dig(raw, "spec", "output", "to", "name", default=""),
            phase=phase,
            message=status.get("logSnippet") or status.get("message", ""),
            signs=_signs(raw),
            dockerfile=dig(raw, "spec", "source", "dockerfile", default=""),
            held_by=status.get("reason", "") if phase in ("New", "Pending") else "",
            log=None if status.get("logSnippet") else log,
        )

    @classmethod
    def from_pod(cls, raw: Json) -> "Build | None":
        arguments = " ".join(raw["spec"]["containers"][0].get("args", []))
        if not (destination := re.search(r"--destination[= ](\S+)", arguments)):
            return None
        pod = Pod.parse(raw)
        return cls(
            name=f"pod/{pod.name}",
            image=destination[1],
            phase=pod.phase,
            message=pod.message,
            signs=_signs(raw),
            dockerfile=pod.annotations.get("dockerfile", ""),
            held_by=pod.reason if pod.reason in ("Unschedulable", *workloads.PULL_FAILURES) else "",
            log=workloads.log_of(pod) if pod.container else None,
        )


def _signs(build: Json) -> bool:
    module = dig(build, "metadata", "labels", kmm.MODULE_LABEL)
    return str(build["metadata"]["name"]).startswith(f"{module}-sign-")


@frozen.dataclass
class ImagePod:
    """A pod that runs the driver's image."""

    pod: Pod
    image: str
    pull_secrets: tuple[str, ...] = ()

    @property
    def unloads(self) -> bool:
        return self.pod.labels.get(ACTION_LABEL) == "Unload"

    @property
    def cannot_pull(self) -> bool:
        return self.pod.reason in workloads.PULL_FAILURES

    @property
    def exits(self) -> bool:
        return self.pod.reason in _EXITS

    def lacks(self, secret: str | None) -> bool:
        return secret is not None and secret not in self.pull_secrets

    @classmethod
    def parse(cls, raw: Json) -> "ImagePod":
        pod = Pod.parse(raw)
        # A worker's annotation holds the image as KMM named it, whatever a webhook has made of the container's.
        config = pod.annotations.get("kmm.node.kubernetes.io/worker-config", "")
        named = re.search(r"^containerImage: ['\"]?([^\s'\"]+)", config, re.MULTILINE)
        secrets = tuple(secret.get("name", "") for secret in dig(raw, "spec", "imagePullSecrets", default=[]))
        return cls(pod, named[1] if named else raw["spec"]["containers"][0]["image"], secrets)
