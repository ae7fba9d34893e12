"""The settings under `efa-stack:fec`."""

from typing import Annotated

import pydantic
from pydantic import Field

from efa_stack.core import approval, fields, rolling, settings, sriov
from efa_stack.core.approval import Approval
from efa_stack.core.rolling import Allowance
from efa_stack.core.settings import Section
from efa_stack.core.settings import Toleration as Toleration
from efa_stack.core.settings import Wait as Wait
from efa_stack.fec.policy import N3000 as N3000
from efa_stack.fec.policy import Acc100 as Acc100
from efa_stack.fec.policy import Acc200 as Acc200
from efa_stack.fec.policy import AcceleratorSelector as AcceleratorSelector
from efa_stack.fec.policy import BbDevConfig as BbDevConfig
from efa_stack.fec.policy import FftLut as FftLut
from efa_stack.fec.policy import Link as Link
from efa_stack.fec.policy import PhysicalFunction as PhysicalFunction
from efa_stack.fec.policy import Policy as Policy
from efa_stack.fec.policy import QueueGroups as QueueGroups
from efa_stack.fec.policy import VfQueues as VfQueues

KEY = "efa-stack:fec"

RED_HAT_REGISTRY = "registry.connect.redhat.com"
"""It serves no image without a login. OpenShift's global pull secret has one."""
_INTEL = f"{RED_HAT_REGISTRY}/intel"
_VERSION = "v2.12.0"

Uuid = Annotated[str, fields.matching(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "a UUID in lower case")]


class Labeler(Section):
    image: fields.Image = Field(f"{_INTEL}/n3000-labeler:{_VERSION}", description="sriov-fec-operator's labeler.")


class Daemon(Section):
    image: fields.Image = Field(
        f"{_INTEL}/sriov-fec-daemon:{_VERSION}",
        description="sriov-fec-operator's daemon. v2.12.1 remakes lost VFs; v2.12.0 does not.",
    )
    max_unavailable: Allowance = rolling.setting()


class DevicePlugin(Section):
    image: fields.Image = Field(f"{sriov.REPOSITORY}:v3.7.0", description="The SR-IOV network device plugin.")
    log_level: fields.Count = Field(10, description="Its verbosity.")
    max_unavailable: Allowance = rolling.setting()


class FecSettings(settings.ComponentSettings):
    namespace: fields.Name = Field(
        "vran-acceleration-operators",
        description="It must be sriov-fec-operator's, if that is installed. "
        "It is made unless it exists, and deleted only if we made it.",
    )
    policies: tuple[Policy, ...] = Field((), description="Each is a SriovFecClusterConfig's `spec`, and a `name`.")
    allow_reload: Approval = approval.setting("that takes devices from running pods, or selects no node or card")
    node_selector: fields.Labels = Field(
        default_factory=dict,
        description="Only nodes with these labels. One that loses them keeps its spec and VFs.",
    )
    tolerations: tuple[Toleration, ...] = Field(
        settings.TOLERATE_ALL, description="The taints that the component's pods tolerate."
    )
    image_pull_secrets: fields.ObjectNames = Field(
        (),
        description="Off OpenShift, Intel's images need a Red Hat login. Secrets in `namespace`, for the pods' images.",
    )
    vfio_token: Uuid = Field(
        "02bddbbf-bbb0-4d79-886b-91bad3fbb510",
        description="What pods present to open a `vfio-pci` card's VFs. Not a secret. Default: upstream's.",
    )
    labeler: Labeler = Field(default_factory=Labeler, description="What finds nodes with cards.")
    daemon: Daemon = Field(default_factory=Daemon, description="What lists and programs a node's cards.")
    device_plugin: DevicePlugin = Field(default_factory=DevicePlugin, description="What advertises the VFs.")

    @pydantic.field_validator("policies")
    @classmethod
    def _names_differ(cls, policies: tuple[Policy, ...]) -> tuple[Policy, ...]:
        names = [policy.name for policy in policies]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"has more than one policy named {', '.join(repeated)}")
        return policies
