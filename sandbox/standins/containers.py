"""What the kubelet and a stand-in say to each other about one container."""

import dataclasses
import time
from collections.abc import Mapping
from typing import Any

from sandbox.api import Object
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig


@dataclasses.dataclass(frozen=True)
class Offer:
    """Devices that a plugin advertises, and the kernel module that a pod holding them keeps in use."""

    count: int
    module: str


@dataclasses.dataclass(frozen=True)
class Running:
    offers: Mapping[str, Offer] = dataclasses.field(default_factory=dict)
    ready: bool = True
    ask_again_in: float | None = None


@dataclasses.dataclass(frozen=True)
class Exited:
    code: int = 0
    message: str = ""
    reason: str = ""
    """The runtime's, such as OOMKilled. By default it follows from the code."""


@dataclasses.dataclass(frozen=True)
class Waiting:
    reason: str
    message: str = ""


Outcome = Running | Exited | Waiting


def pull_failure(image: str, cause: str) -> Waiting:
    return Waiting("ImagePullBackOff", f'Back-off pulling image "{image}": ErrImagePull: {cause}')


@dataclasses.dataclass
class Container:
    pod: Object
    spec: Object
    machine: Machine
    is_init: bool
    memory: dict[str, Any] = dataclasses.field(default_factory=dict)
    """For the stand-in's own use. It lasts until the pod goes or the node reboots."""
    started: float = dataclasses.field(default_factory=time.monotonic)

    @property
    def image(self) -> str:
        return str(self.spec["image"])

    @property
    def command_line(self) -> str:
        return " ".join([*self.spec.get("command", []), *self.spec.get("args", [])])

    @property
    def privileged(self) -> bool:
        return bool(dig(self.spec, "securityContext.privileged"))

    def sees_host_path(self, path: str) -> bool:
        """Whether the host's `path` is at the same place in the container, through its own mount or a parent's."""
        sources = {volume["name"]: dig(volume, "hostPath.path") for volume in self.pod["spec"].get("volumes", [])}
        for mount in self.spec.get("volumeMounts", []):
            source, target = sources.get(mount["name"]), mount["mountPath"].rstrip("/")
            if source and source.rstrip("/") == target and f"{path}/".startswith(f"{target}/"):
                return True
        return False
