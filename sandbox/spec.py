"""The cluster file: platform, versions, groups of nodes and faults."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import alias_generators

Architecture = Literal["amd64", "arm64"]
NodeFault = Literal["notReady", "noNfdWorker", "noDriverToolkit", "driverLoadFails"]
ImageFault = Literal["unpullable", "private", "crashes", "doesNotLoad"] | list[Architecture]
KmmRelease = Literal["2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6", "2.7"]
KmmVersion = KmmRelease | Literal["absent"]
PackageName = Literal["nfd", "kernel-module-management"]
InstallFault = Literal[
    "bundleUnpackHangs", "bundleUnpackFails", "installPlanFails", "installHangs", "installCheckFails"
]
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
    arch: Architecture = "amd64"
    kernel: str | None = None
    os_image: str | None = None
    instance_type: str | None = None
    zone: str = "us-east-2a"
    labels: dict[str, str] = {}
    taints: list[Taint] = []
    efa: EfaDevices | None = None
    pci: list[PciDevices] = []
    other_uverbs: pydantic.NonNegativeInt = 0
    host_driver_supports: list[PciId] | None = None
    secure_boot: bool = False
    cached_images: pydantic.NonNegativeInt = 0
    faults: list[NodeFault] = []
    options: dict[str, Any] = {}


class Builds(Model):
    fail: bool = False
    fail_when: list[str] = []
    fail_signing: bool = False
    seconds: pydantic.NonNegativeFloat = 0.2


class Catalog(Model):
    name: str = "redhat-operators"
    namespace: str = "openshift-marketplace"
    packages: list[PackageName] = ["nfd", "kernel-module-management"]
    channels: list[str] | None = pydantic.Field(default=None, min_length=1)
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
    faults: dict[PackageName, InstallFault] = {}
    operator_groups: list[OperatorGroup] = []
    subscriptions: list[Subscription] = []
    orphaned: list[PackageName] = []
    seconds: pydantic.NonNegativeFloat = 0.5


class ClusterSpec(Model):
    platform: Literal["openshift", "kubernetes"] = "openshift"
    version: str = pydantic.Field(default="4.20", pattern=r"^4\.(1[2-9]|2[0-2])$")
    hosted: bool = False
    kmm: KmmVersion = "2.7"
    nfd: Literal["absent", "installed", "running", "gpuOperator"] = "running"
    leftover_crds: list[Literal["nfd", "kmm"]] = []
    olm: Olm = Olm()
    image_registry: Literal["Managed", "Removed"] = "Managed"
    pod_security: Literal["privileged", "baseline", "restricted"] = "privileged"
    crds: Literal["auto", "minimal"] = "auto"
    node_groups: list[NodeGroup] = []
    images: dict[str, ImageFault] = {}
    prebuilt_images: list[str] = []
    builds: Builds = Builds()
    options: dict[str, Any] = {}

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
