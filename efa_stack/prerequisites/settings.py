"""The keys under `efa-stack:prerequisites`."""

from collections.abc import Collection
from typing import Annotated, ClassVar, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import fields
from efa_stack.core.prerequisites import Prerequisite
from efa_stack.core.settings import ComponentSettings, Section, Toleration, stuck_setting
from efa_stack.prerequisites import olm

NFD_NAMESPACE = "node-feature-discovery"
NFD_IMAGE = "registry.k8s.io/nfd/node-feature-discovery:v0.19.0"

Channel = Annotated[str, fields.matching(r"[A-Za-z0-9][-\w.]*", "a channel's name, such as stable")]

_USUAL_TAINTS = (
    "node-role.kubernetes.io/control-plane",
    "CriticalAddonsOnly",
    "nvidia.com/gpu",
    "aws.amazon.com/neuron",
)


class Nfd(Section):
    enabled: bool | None = Field(
        None, description="Whether NFD is needed. Default: if `efa` or `gpu` is on; in your own program, `true`."
    )
    channel: Channel | None = Field(
        None, description="OpenShift only. Default: `stable` if it exists, else the catalog's default."
    )
    image: fields.Image | None = Field(
        None, description=f"Default: the operator's own on OpenShift, and `{NFD_IMAGE}` elsewhere."
    )
    image_pull_secrets: fields.ObjectNames = Field((), description=f"Off OpenShift only. Secrets in `{NFD_NAMESPACE}`.")
    master_tolerations: tuple[Toleration, ...] = Field(
        tuple(Toleration.model_construct(key=key, operator="Exists") for key in _USUAL_TAINTS),
        description="Off OpenShift only. For NFD's master; its worker tolerates everything.",
    )


class Kmm(Section):
    enabled: bool | None = Field(
        None,
        description="Whether KMM is needed. Default: if `efa`'s driver uses it; in your own program, "
        "`true`. It is installed on OpenShift only.",
    )
    channel: Channel | None = Field(None, description="Default: `stable` if it exists, else the catalog's default.")


class InstallWait(Section):
    ready_seconds: fields.Count = Field(
        1200, ge=1, exclude=True, description="How long an install may delay the other components."
    )
    stuck_seconds: fields.Count = stuck_setting()


class PrerequisitesSettings(ComponentSettings):
    names_its_objects: ClassVar[bool] = False

    enabled: bool = Field(True, description="`false` stops looking after NFD and KMM, and leaves both running.")
    namespace: fields.Name = Field(
        "efa-prerequisites", description="It holds only the component's record, not NFD or KMM."
    )
    # The shared section counts nodes, and lets a run skip a wait that the other components cannot do without.
    wait: InstallWait = Field(default_factory=InstallWait, description="When a run ends.")  # type: ignore[assignment]
    catalog: fields.ObjectName | None = Field(
        None,
        description="OpenShift only. The CatalogSource. "
        "Default: `redhat-operators`, else the one mirrored catalog with the package.",
    )
    install_plan_approval: Literal["Automatic", "Manual"] = Field(
        "Automatic", description="OpenShift only. `Manual` makes each install and upgrade await approval."
    )
    nfd: Nfd = Field(default_factory=Nfd, description="Node Feature Discovery.")
    kmm: Kmm = Field(default_factory=Kmm, description="Kernel Module Management.")

    @pydantic.field_validator("namespace")
    @classmethod
    def _can_be_deleted(cls, namespace: str) -> str:
        if namespace in (NFD_NAMESPACE, olm.NFD.namespace, olm.KMM.namespace):
            raise ValueError("must not be NFD's or KMM's, since `pulumi destroy` deletes it")
        return namespace

    def decided(self, required: Collection[Prerequisite]) -> Self:
        sections: dict[Prerequisite, Nfd | Kmm] = {Prerequisite.NFD: self.nfd, Prerequisite.KMM: self.kmm}
        update = {
            prerequisite.value: section.model_copy(update={"enabled": prerequisite in required})
            for prerequisite, section in sections.items()
            if section.enabled is None
        }
        return self.model_copy(update=update)
