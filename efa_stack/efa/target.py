"""The settings with their defaults resolved for one platform: names, plugin flavour and driver."""

import functools

from efa_stack.core import editions, frozen, objects
from efa_stack.core.nodes import Node
from efa_stack.core.platform import Platform
from efa_stack.core.rollout.labels import driver_of
from efa_stack.efa import labels
from efa_stack.efa.dra import slices
from efa_stack.efa.driver.source import MAX_MODULE_AND_NAMESPACE, KernelDriver
from efa_stack.efa.settings import KEY, EfaSettings


@frozen.dataclass
class Flavor:
    name: str
    resource: str
    """What pods ask for: an extended resource, or with DRA a DeviceClass."""
    image: str

    @property
    def title(self) -> str:
        return "the DRA driver" if self is DRA else f"the {self.name} plugin"


IBM = Flavor("ibm", "fms.io/efa", "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1")
AWS = Flavor(
    "aws", "vpc.amazonaws.com/efa", "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20"
)
DRA = Flavor("dra", slices.DEVICE_CLASS, "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/dranet:v1.2.0-eksbuild.2")
FLAVORS = {flavor.name: flavor for flavor in (IBM, AWS, DRA)}
RESOURCES = (IBM.resource, AWS.resource)
"""Those that a node can advertise."""
HELD = (*RESOURCES, DRA.resource)
"""What a job can have among its `devices`, once `slices.with_efa_claims` has marked it."""
AWS_CHART = "aws-efa-k8s-device-plugin"
"""Also the name of the container in both the chart's DaemonSet and eksctl's, and never in ours."""

FIRST = "first"
"""The id of the driver, and of the plugin, that a stack ran before it had revisions. Their objects keep their names."""
HOST = "host"
"""The id of the nodes' own driver."""
DRIVER_ID_LENGTH = 6


@frozen.dataclass
class Target:
    settings: EfaSettings
    open_shift: bool
    edition: int = editions.NEWEST
    revision: str = ""
    """It is "" on a stack without revisions."""
    key: str = KEY
    """Where its driver's settings are in stack config: at the top, or in a pool."""

    @classmethod
    def on(cls, platform: Platform, settings: EfaSettings, edition: int = editions.NEWEST) -> "Target":
        return cls(settings, platform.open_shift if settings.open_shift is None else settings.open_shift, edition)

    @functools.cached_property
    def driver(self) -> KernelDriver:
        settings = self.settings
        version = settings.driver.installer_version or settings.aws_efa_installer_ver
        return KernelDriver(
            settings=settings.driver.model_copy(update={"installer_version": version}),
            open_shift=self.open_shift,
            module_name=self.module_name(self.driver_id or FIRST),
            namespace=self._kmm_namespace,
            node_selector=self.node_selector | (labels.REVISIONS.for_driver(self.revision) if self.revision else {}),
            tolerations=settings.tolerations,
            family=self.module_name(FIRST) if self.revision else "",
            key=f"{self.key}.driver",
        )

    @property
    def driver_id(self) -> str:
        return driver_of(self.revision)

    @property
    def room_for_driver_id(self) -> int:
        """KMM limits a Module's name and namespace together. This is 3 or more wherever the first Module fits."""
        return MAX_MODULE_AND_NAMESPACE - len(f"{self.settings.name}-") - len(self._kmm_namespace)

    def module_name(self, driver_id: str) -> str:
        name = self.settings.name
        if driver_id in (FIRST, HOST):
            return f"{name}-efa"
        has_room = self.room_for_driver_id >= len("efa-") + DRIVER_ID_LENGTH
        return f"{name}-efa-{driver_id}" if has_room else f"{name}-{driver_id}"

    @property
    def plugin_name(self) -> str:
        if not self.revision or self.revision.endswith(f"-{FIRST}"):
            return f"{self.settings.name}-efa-device-plugin"
        return f"{self.settings.name}-efa-plugin-{self.revision}"

    @property
    def _kmm_namespace(self) -> str:
        return self.settings.kmm_namespace or self.settings.namespace

    @property
    def plugin_account(self) -> str:
        settings = self.settings
        return settings.device_plugin.service_account or settings.device_plugin_service_account or "efa-device-plugin"

    @property
    def scc_name(self) -> str:
        return f"{self.settings.name}-{self.plugin_account}" + ("-dra" if self.flavor is DRA else "")

    @property
    def flavor(self) -> Flavor:
        default = "ibm" if self.open_shift or self.settings.efa_device_plugin_image else "aws"
        return FLAVORS[self.settings.device_plugin.flavor or default]

    @property
    def uses_dra(self) -> bool:
        """Whether the settings ask for it anywhere, be it only in a pool."""
        return self.flavor is DRA or any(pool.device_plugin.flavor == DRA.name for pool in self.settings.pools)

    @property
    def other_flavor(self) -> Flavor:
        return AWS if self.flavor is IBM else IBM

    @property
    def plugin_image(self) -> str:
        return self.settings.device_plugin.image or self.settings.efa_device_plugin_image or self.flavor.image

    @property
    def plugin_architectures(self) -> tuple[str, ...] | None:
        """None is every architecture."""
        return self.settings.device_plugin.architectures or (("amd64",) if self.plugin_image == IBM.image else None)

    @property
    def node_selector(self) -> dict[str, str]:
        return {**self.settings.node_selector, labels.PRESENT: "true"}

    def serves(self, node: Node) -> bool:
        """Tell whether the node has EFA, is selected, and has no plugin built in."""
        return node.has(self.node_selector) and not labels.is_auto_mode(node)

    def outputs(self) -> objects.Json:
        names = {
            "resourceName": None if self.flavor is DRA else self.flavor.resource,
            "deviceClassName": DRA.resource if self.uses_dra else None,
        }
        return objects.compact(names) | {"nodeSelector": self.node_selector}
