"""The settings under `efa-stack:dpu`."""

from typing import Annotated, Literal

import pydantic
from pydantic import Field

from efa_stack.core import approval, fields, rolling, settings, sriov
from efa_stack.core.approval import Approval
from efa_stack.core.rolling import Allowance
from efa_stack.core.settings import Section
from efa_stack.core.settings import Toleration as Toleration
from efa_stack.core.settings import Wait as Wait

KEY = "efa-stack:dpu"
BASELINE_IMAGE = "quay.io/openshift/origin-dpu-daemon:4.16"
CARD_RESOURCE = "openshift.io/dpu"
"""Compiled into the daemon (dpu-operator 4.16, daemon/device-plugin/deviceplugin.go)."""

KernelDriver = Annotated[str, fields.matching(r"[-\w]+", "the name of a kernel driver", 63)]
ResourceName = Annotated[str, fields.matching(r"[A-Za-z0-9](\w*[A-Za-z0-9])?", "letters, digits and inner _", 63)]
HostPath = Annotated[str, fields.matching(r"(/\w[-\w.]*)+", "an absolute path with no final /, such as /opt/cni")]


class Daemon(Section):
    image: fields.Image = Field(
        BASELINE_IMAGE,
        description="It must take `--mode` and need no API access, unlike 4.17 and later. "
        "Mode `dpu` needs a build that starts the CNI server, usually for arm64.",
    )
    max_unavailable: Allowance = rolling.setting()


class DevicePlugin(Section):
    image: fields.Image = Field(f"{sriov.REPOSITORY}:v3.11.0", description="The SR-IOV network device plugin.")
    log_level: fields.Count = Field(10, description="Its verbosity.")
    resource_name: ResourceName = Field(
        "intel_sriov_netdevice", description=f"Pods request the VFs as `{sriov.PREFIX}/<resourceName>`."
    )
    vendors: tuple[sriov.PciId, ...] = Field(("8086",), min_length=1, description="The VFs' PCI vendor IDs.")
    devices: tuple[sriov.PciId, ...] = Field(
        ("145c",), min_length=1, description="Their device IDs. Default: Intel's IPU."
    )
    drivers: tuple[KernelDriver, ...] = Field(("idpf",), min_length=1, description="Their drivers.")
    max_unavailable: Allowance = rolling.setting()

    @property
    def selectors(self) -> dict[str, tuple[str, ...]]:
        return {"vendors": self.vendors, "devices": self.devices, "drivers": self.drivers}


class DpuSettings(settings.ComponentSettings):
    namespace: fields.Name = Field(
        "dpu-system", description="It is made unless it exists, and deleted only if we made it."
    )
    mode: Literal["host", "dpu"] | None = Field(
        None,
        validate_default=True,
        description="Required. `host` if the nodes hold the cards, `dpu` if they are the cards.",
    )
    node_selector: fields.Labels = Field(
        {"dpu": "true"}, description="The nodes that hold or are a DPU. Yours replaces the default."
    )
    tolerations: tuple[Toleration, ...] = Field(
        settings.TOLERATE_ALL, description="The taints that the component's pods tolerate."
    )
    image_pull_secrets: fields.ObjectNames = Field((), description="Secrets in `namespace`, for the pods' images.")
    image_pull_policy: Literal["IfNotPresent", "Always", "Never"] = Field(
        "IfNotPresent", description="For both images."
    )
    cni_root: HostPath | None = Field(
        None,
        description="The directory whose `bin` holds CNI plugins. "
        "Default: `/var/lib/cni` on OpenShift, `/opt/cni` elsewhere. MicroShift in image mode needs `/run/cni`.",
    )
    daemon: Daemon = Field(default_factory=Daemon, description="What serves CNI calls, in both modes.")
    device_plugin: DevicePlugin = Field(default_factory=DevicePlugin, description="What advertises a host's VFs.")
    allow_reload: Approval = approval.setting("that takes the daemon, the plugin or a resource name from running pods")

    @pydantic.field_validator("mode")
    @classmethod
    def _is_given(cls, mode: str | None, info: pydantic.ValidationInfo) -> str | None:
        if mode is None and info.data.get("enabled", True):
            raise ValueError("is required: host for the servers that hold the cards, or dpu for the cards")
        return mode

    @property
    def resource(self) -> str:
        return f"{sriov.PREFIX}/{self.device_plugin.resource_name}" if self.mode == "host" else CARD_RESOURCE
