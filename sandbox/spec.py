"""The cluster file: platform, versions, groups of nodes and faults. Its keys are these fields in camelCase."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import alias_generators

Architecture = Literal["amd64", "arm64"]
NodeFault = Literal["notReady", "noNfdWorker", "noDriverToolkit", "driverLoadFails"]
"""`noDriverToolkit` holds for every node with the same `osImage`."""
ImageFault = Literal["unpullable", "private", "crashes", "doesNotLoad"] | list[Architecture]
"""`private` needs a pull secret, `doesNotLoad` is for a driver, and a list gives the image's only architectures."""
KmmRelease = Literal["2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6", "2.7"]
KmmVersion = KmmRelease | Literal["absent"]
PackageName = Literal["nfd", "kernel-module-management"]
InstallFault = Literal[
    "bundleUnpackHangs", "bundleUnpackFails", "installPlanFails", "installHangs", "installCheckFails"
]
"""In turn: `BundleUnpacking`, `BundleUnpackFailed`, a failed InstallPlan, and a ClusterServiceVersion that is
`Installing` or `Failed`. Clearing the fault heals each, but a failed plan also needs its Subscription made again."""
PciId = Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{4}$")]


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(alias_generator=alias_generators.to_camel, populate_by_name=True, extra="forbid")


class PciDevices(Model):
    vendor: PciId
    device: PciId
    pci_class: PciId = pydantic.Field(default="0200", alias="class")
    count: pydantic.NonNegativeInt = 1


class EfaDevices(Model):
    device: PciId = "efa1"
    count: pydantic.NonNegativeInt = 1


class Taint(Model):
    key: str
    value: str = ""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] = "NoSchedule"


class NodeGroup(Model):
    """Identical nodes, named `<name>-0`, `<name>-1` and so on."""

    name: str
    count: pydantic.NonNegativeInt = 1
    role: Literal["worker", "control-plane"] = "worker"
    """`control-plane` adds that role's labels and taint."""
    arch: Architecture = "amd64"
    kernel: str | None = None
    """By default this and `osImage` are those of the platform and its version."""
    os_image: str | None = None
    instance_type: str | None = None
    """By default one that fits `efa`."""
    zone: str = "us-east-2a"
    labels: dict[str, str] = {}
    taints: list[Taint] = []
    efa: EfaDevices | None = None
    pci: list[PciDevices] = []
    """Beside a host bridge, an EBS controller and an ENA, which every node has."""
    other_uverbs: pydantic.NonNegativeInt = 0
    """RDMA devices that are not EFA, as on p6-b200."""
    host_driver_supports: list[PciId] | None = None
    """The devices that the node's own driver knows, by default according to its kernel. Empty is no driver."""
    secure_boot: bool = False
    """The kernel rejects a built driver that is not signed."""
    cached_images: pydantic.NonNegativeInt = 0
    """Entries in `status.images`, which give a node a realistic size."""
    faults: list[NodeFault] = []
    options: dict[str, Any] = {}
    """Settings for further stand-ins, by name. Each stand-in's module describes its own."""


class Builds(Model):
    fail: bool = False
    fail_when: list[str] = []
    """A build fails if its Dockerfile or arguments contain one of these texts."""
    fail_signing: bool = False
    seconds: pydantic.NonNegativeFloat = 0.2


class Catalog(Model):
    name: str = "redhat-operators"
    namespace: str = "openshift-marketplace"
    packages: list[PackageName] = ["nfd", "kernel-module-management"]
    channels: list[str] | None = pydantic.Field(default=None, min_length=1)
    """The first is the default. Without the key there is `stable`, and for KMM also `release-<version>`."""
    healthy: bool = True


class OperatorGroup(Model):
    name: str
    namespace: str
    target_namespaces: list[str] = []


class Subscription(Model):
    package: str
    namespace: str
    channel: str = "stable"
    source: str = "redhat-operators"
    approval: Literal["Automatic", "Manual"] = "Automatic"


class Olm(Model):
    catalogs: list[Catalog] = [Catalog()]
    kmm: KmmRelease = "2.7"
    """The version that the catalogs offer to a cluster with `kmm: absent`."""
    faults: dict[PackageName, InstallFault] = {}
    operator_groups: list[OperatorGroup] = []
    """They exist from the start, with their namespaces. `openshift-operators` always has `global-operators`."""
    subscriptions: list[Subscription] = []
    """They exist from the start. One for an NFD or KMM that is not `absent` says where that is installed. Any other
    package is an installed operator that does nothing."""
    orphaned: list[PackageName] = []
    """Installed in their usual namespace, even if `absent`, with their Subscription deleted."""
    seconds: pydantic.NonNegativeFloat = 0.5
    """How long a bundle takes to unpack, and an operator's pod to become ready."""


class ClusterSpec(Model):
    platform: Literal["openshift", "kubernetes"] = "openshift"
    version: str = pydantic.Field(default="4.20", pattern=r"^4\.(1[2-9]|2[0-2])$")
    """Of OpenShift. It sets NFD's API groups and the nodes' default kernel."""
    hosted: bool = False
    """The Infrastructure object reports an external control plane."""
    kmm: KmmVersion = "2.7"
    """By default `absent` on plain Kubernetes. The Module's schema has only the fields of this version."""
    nfd: Literal["absent", "installed", "running", "gpuOperator"] = "running"
    """`installed` has the CRDs, and labels nothing until `resume("nfd")` or, on OpenShift, a NodeFeatureDiscovery.
    `gpuOperator` is the NFD of that chart, whose worker tolerates only the control-plane and GPU taints."""
    leftover_crds: list[Literal["nfd", "kmm"]] = []
    """The CRDs are there although the operator is `absent`."""
    olm: Olm = Olm()
    image_registry: Literal["Managed", "Removed"] = "Managed"
    """`Removed` fails each push to and pull from OpenShift's registry. To change it later, patch its Config."""
    pod_security: Literal["privileged", "baseline", "restricted"] = "privileged"
    """The level that is enforced in a namespace without a label."""
    crds: Literal["auto", "minimal"] = "auto"
    """`minimal` ignores the upstream CRDs."""
    node_groups: list[NodeGroup] = []
    images: dict[str, ImageFault] = {}
    """By a part of an image's reference."""
    prebuilt_images: list[str] = []
    """Driver images that exist without a build, with `*` as a wildcard. All other kinds of image exist."""
    builds: Builds = Builds()
    options: dict[str, Any] = {}
    """Settings for further stand-ins, by name. `nfd: {labelSources: [pci, system]}` limits NFD's own labels."""

    @pydantic.field_validator("kmm", "nfd", mode="before")
    @classmethod
    def _null_is_absent(cls, value: object) -> object:
        return "absent" if value is None else value

    @pydantic.model_validator(mode="after")
    def _plain_kubernetes_has_no_kmm_unless_asked(self) -> Self:
        if not self.openshift and "kmm" not in self.model_fields_set:
            self.kmm = "absent"
        return self

    @pydantic.model_validator(mode="after")
    def _fits_the_platform(self) -> Self:
        if self.openshift and self.nfd == "gpuOperator":
            raise ValueError("nfd: gpuOperator needs platform: kubernetes; on OpenShift the GPU Operator brings no NFD")
        if not self.openshift and (self.olm != Olm() or self.image_registry != "Managed"):
            raise ValueError("olm and imageRegistry need platform: openshift")
        return self

    @property
    def openshift(self) -> bool:
        return self.platform == "openshift"

    @property
    def openshift_minor(self) -> int:
        return int(self.version.partition(".")[2])

    @property
    def nfd_runs_in_pods(self) -> bool:
        """Otherwise the stand-ins play NFD's master and workers without any."""
        return self.nfd in ("absent", "gpuOperator")

    @property
    def kmm_release(self) -> KmmRelease:
        """The version that is installed, or else the one that OLM would install."""
        return self.olm.kmm if self.kmm == "absent" else self.kmm

    def kmm_since(self, version: str) -> bool:
        return self.kmm_release >= version


def load(source: ClusterSpec | dict[str, Any] | Path) -> ClusterSpec:
    """A private copy of the spec, since a sandbox changes its faults as it runs."""
    if isinstance(source, ClusterSpec):
        return source.model_copy(deep=True)
    if isinstance(source, Path):
        source = yaml.safe_load(source.read_text())
    return ClusterSpec.model_validate(source).model_copy(deep=True)
