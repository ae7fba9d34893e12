"""The hooks through which the world drives a stand-in."""

from typing import ClassVar

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins.containers import Container, Outcome
from sandbox.standins.machine import Machine
from sandbox.standins.tasks import TaskQueue
from sandbox.standins.webhooks import Webhook


class Member(TaskQueue):
    name: ClassVar[str]
    """What `pause` and `resume` call it. The parts of one operator share a name."""
    deployment: ClassVar[str | None] = None
    """Where OLM runs the real one. On OpenShift the stand-in works only while that Deployment is available."""
    dormant: bool

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return True

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        """Whether someone has yet to install it. No hook is called until `World.start`, and `crds` never."""
        return False

    def crds(self) -> list[Object]:
        return []

    def webhooks(self) -> list[Webhook]:
        return []

    def start(self) -> None:
        """Creates the first objects and subscribes to the cache. The CRDs exist; the nodes do not yet."""

    @property
    def is_up(self) -> bool:
        """The sandbox is not handed over until this holds."""
        return True

    def machine_changed(self, machine: Machine) -> None:
        """A machine is new, or its kernel modules, boot or faults changed. Runs on the caller's thread."""

    def images_changed(self) -> None:
        """An image was pushed, or the image, build or install faults changed. Runs on the caller's thread."""

    def run_container(self, container: Container) -> Outcome | None:
        """What a container does now, or None if it is not this stand-in's. Runs on the kubelet's thread."""
        return None
