"""What is read of KMM's work on some images."""

import abc
import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, quantities
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa.driver import kmm, work
from efa_stack.efa.driver.source import KernelDriver

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"

_COUNTS = ("pods", "count/pods", "count/builds.build.openshift.io")
_COMPUTE = ("cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")


@frozen.dataclass
class Quota:
    """A ResourceQuota that can refuse KMM's pods or builds."""

    name: str
    obstacle: str
    """What it does, as the words after its name."""

    @classmethod
    def parse(cls, raw: Json) -> "Quota | None":
        hard, used = dig(raw, "status", "hard", default={}), dig(raw, "status", "used", default={})
        for resource in _COUNTS:
            if resource in hard and quantities.whole(used.get(resource, "0")) >= quantities.whole(hard[resource]):
                return cls(raw["metadata"]["name"], f"allows {hard[resource]} {resource} and is used up")
        for resource in _COMPUTE:
            if resource in hard:
                # Pull pods and builds ask for no resources, and such a quota admits only pods that do.
                return cls(raw["metadata"]["name"], f"limits {resource}, which not all of KMM's pods declare")
        return None


@frozen.dataclass
class Limits:
    """What the Module's namespace holds against KMM's pods."""

    pod_security: str = ""
    quotas: Sequence[Quota] | None = ()
    """None if the user may not list them."""


@frozen.dataclass
class ImageStatus(abc.ABC):
    """All that can explain why an image of one ModuleImagesConfig does not exist."""

    _: dataclasses.KW_ONLY
    features: kmm.Features = dataclasses.field(default_factory=kmm.Features)
    image_states: Mapping[str, str] = dataclasses.field(default_factory=dict)
    builds: Sequence[work.Build] = ()
    pullers: Sequence[work.ImagePod] = ()
    dockerfile: str | None = None
    limits: Limits = dataclasses.field(default_factory=Limits)
    toolkit_tags: frozenset[str] = frozenset()
    unbuildable: frozenset[str] = frozenset()
    """The architectures that have no node for a build to run on."""
    registry: Json | None = None
    """The configuration of OpenShift's image registry."""

    @property
    @abc.abstractmethod
    def pull_secret(self) -> str | None: ...

    @property
    @abc.abstractmethod
    def sets_off_a_load(self) -> bool:
        """Whether KMM goes on to load an image as soon as it exists."""

    @property
    @abc.abstractmethod
    def remembers_failures(self) -> bool:
        """Whether a failed build stays in the way after a run that corrects it."""

    @abc.abstractmethod
    def config_name(self, driver: KernelDriver) -> str: ...

    @abc.abstractmethod
    def builds_without_toolkit(self, driver: KernelDriver) -> bool: ...

    @abc.abstractmethod
    def meanwhile(self, node: Node) -> str:
        """Return a clause on the node's driver during the build, or ""."""

    def build_under_way(self, image: str) -> work.Build | None:
        return next((build for build in self.builds if build.makes(image) and not build.failed), None)

    def is_outdated(self, build: work.Build) -> bool:
        """Our Dockerfile changes with all that can cure a failure, so an earlier attempt's build has another."""
        return bool(build.dockerfile and self.dockerfile and build.dockerfile != self.dockerfile)
