"""The settings under `efa-stack:efa`."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import approval, fields, rolling, settings
from efa_stack.core.approval import Approval
from efa_stack.core.pools import PoolNames
from efa_stack.core.rolling import Allowance
from efa_stack.core.rollout import settings as node_pools
from efa_stack.core.rollout.settings import Rollout as Rollout
from efa_stack.core.settings import Proxy as Proxy
from efa_stack.core.settings import Section
from efa_stack.core.settings import Toleration as Toleration
from efa_stack.efa.driver import installers

KEY = "efa-stack:efa"
ALERTS_KEY = f"{KEY}.alerts"

InstallerVersion = Annotated[str, fields.matching(r"\d{1,3}\.\d{1,3}\.\d{1,3}", "a version such as 1.51.0")]


class Source(Section):
    installer_version: InstallerVersion | None = Field(
        None, description=f"AWS's EFA installer. Default: {installers.DEFAULT_INSTALLER}."
    )
    installer_sha256: fields.Sha256 | None = Field(
        None, description="Its tarball's checksum. Required unless built in."
    )
    installer_url: fields.Url | None = Field(None, description="The tarball's full URL on a mirror.")
    image: fields.KernelImage | None = Field(
        None,
        description="The driver's repository. Default: OpenShift's registry, in `kmmNamespace`. "
        "Mode `prebuilt` also takes a tag, which may hold `${KERNEL_FULL_VERSION}`.",
    )


class Override(Source):
    series: Annotated[
        str, fields.matching(r"[1-9]\d?\.(0|[1-9]\d{0,2})", 'a major.minor in quotes, such as "6.12"')
    ] = Field(description="The kernels' major.minor, in quotes.")


def _series_differ(overrides: tuple[Override, ...]) -> tuple[Override, ...]:
    if len({override.series for override in overrides}) < len(overrides):
        raise ValueError("names a series twice")
    return overrides


Overrides = Annotated[tuple[Override, ...], pydantic.AfterValidator(_series_differ)]


class Signing(Section):
    key_secret: fields.ObjectName = Field(description="A Secret in `kmmNamespace` whose `key` is the private key.")
    cert_secret: fields.ObjectName = Field(description="A Secret in `kmmNamespace` with the certificate under `cert`.")


class Cmake(Section):
    url: fields.Url = Field(description="A mirrored binary `tar.gz` release.")
    sha256: fields.Sha256 = Field(description="Its checksum.")


class Prebuild(Section):
    kernel: Annotated[
        str, fields.matching(r"\d{1,2}\.\d{1,3}\.[-\w.+]+", "a kernel release, as `uname -r` prints it", 63)
    ] = Field(description="As `uname -r` will print it.")
    builder_image: fields.KernelImage | None = Field(
        None, description="An image with its headers, such as the next release's Driver Toolkit."
    )


class Driver(Source):
    mode: Literal["build", "prebuilt", "host"] | None = Field(
        None, description="Where the driver comes from. Default: `build` on OpenShift, `host` elsewhere."
    )
    builder_image: fields.KernelImage | None = Field(
        None, description="An image with a compiler, kernel headers and modules. Default: the Driver Toolkit."
    )
    base_image: fields.Image | None = Field(None, description="The driver image's base. Default: UBI 9 minimal.")
    cmake: Cmake | None = Field(None, description="Where a disconnected build gets CMake.")
    build_jobs: fields.Count = Field(4, ge=1, le=256, description="The most parallel compiles.")
    build_attempt: fields.Count = Field(0, description="Raise it to retry a failed build under the same tag.")
    peer_memory: bool = Field(False, description="Also build and load `efa_nv_peermem`, for GPUDirect.")
    signing: Signing | None = Field(None, description="Sign the modules for Secure Boot.")
    registry_secret: fields.ObjectName | None = Field(
        None, description="A Secret in `kmmNamespace` for the driver, builder and base images."
    )
    proxy: Proxy = Field(default_factory=Proxy, description="The build's proxy.")
    overrides: Overrides = Field((), description="Another installer or image for some kernel series.")
    future_kernels: bool = Field(True, description="Also serve kernel series that no node has yet.")
    prebuild: tuple[Prebuild, ...] = Field((), description="Kernels to build for in advance.")
    allow_reload: Approval = approval.setting("of the driver, plugin or tuning that disturbs jobs")


class DevicePlugin(Section):
    flavor: Literal["ibm", "aws", "dra"] | None = Field(
        None,
        description="`ibm` offers `fms.io/efa`, `aws` offers `vpc.amazonaws.com/efa`, and `dra` serves "
        "ResourceClaims of class `efa.networking.k8s.aws`. Default: `ibm` on OpenShift, `aws` elsewhere.",
    )
    image: fields.Image | None = Field(None, description="Default: the flavour's own. That of `ibm` is amd64 only.")
    architectures: tuple[Literal["amd64", "arm64"], ...] | None = Field(
        None, min_length=1, description="Those of `image`. Default: all, except for IBM's image."
    )
    service_account: fields.Name | None = Field(None, description="Its account. Default: `efa-device-plugin`.")
    max_unavailable: Allowance = rolling.setting()


class Tuning(Section):
    pool: fields.Name | None = Field(None, description="The MachineConfigPool to tune.")
    locked_memory: bool = Field(False, description="Lift its containers' limit on locked memory.")
    huge_pages: fields.Count = Field(0, description="How many 2 MiB pages each node reserves. AWS's images have 5128.")
    allow_reboot: PoolNames = Field((), exclude=True, description="The pools that may reboot.")

    @property
    def wanted(self) -> bool:
        return self.locked_memory or self.huge_pages > 0

    @pydantic.model_validator(mode="after")
    def _names_a_pool(self) -> Self:
        if self.wanted and not self.pool:
            raise ValueError("needs `pool`, the MachineConfigPool to tune")
        return self


def _count_or_all(value: object) -> object:
    if value == "all":
        return value
    try:
        return pydantic.TypeAdapter(Annotated[fields.Count, Field(ge=1)]).validate_python(value)
    except pydantic.ValidationError:
        raise ValueError("must be `all` or a whole number from 1 up") from None


DeviceCount = Annotated[int | Literal["all"], pydantic.BeforeValidator(_count_or_all)]


class Wait(settings.Wait):
    min_devices_per_node: DeviceCount = Field(
        1, description="A node with fewer is not ready. `all` is its instance type's maximum."
    )


_AS_ABOVE = "Default: as in `driver`."


class PoolDriver(Source):
    """What a pool's driver has in place of `driver`'s. Absent and `false` differ here, so nothing has a default."""

    mode: Literal["build", "prebuilt", "host"] | None = Field(None, description=_AS_ABOVE)
    builder_image: fields.KernelImage | None = Field(None, description=_AS_ABOVE)
    base_image: fields.Image | None = Field(None, description=_AS_ABOVE)
    cmake: Cmake | None = Field(None, description=_AS_ABOVE)
    build_jobs: Annotated[fields.Count, Field(ge=1, le=256)] | None = Field(None, description=_AS_ABOVE)
    build_attempt: fields.Count | None = Field(None, description="Added to that of `driver`.")
    peer_memory: bool | None = Field(None, description=_AS_ABOVE)
    signing: Signing | None = Field(None, description=_AS_ABOVE)
    registry_secret: fields.ObjectName | None = Field(None, description=_AS_ABOVE)
    proxy: Proxy | None = Field(None, description=_AS_ABOVE)
    overrides: Overrides | None = Field(None, description=_AS_ABOVE)
    future_kernels: bool | None = Field(None, description=_AS_ABOVE)
    prebuild: tuple[Prebuild, ...] | None = Field(None, description=_AS_ABOVE)


class PoolPlugin(Section):
    flavor: Literal["ibm", "aws", "dra"] | None = Field(None, description="Default: as in `devicePlugin`.")
    image: fields.Image | None = Field(None, description="Default: as in `devicePlugin`, if the flavour is the same.")
    architectures: tuple[Literal["amd64", "arm64"], ...] | None = Field(
        None, min_length=1, description="Default: as in `devicePlugin`, if the image is the same."
    )


class Pool(node_pools.Pool):
    driver: PoolDriver = Field(default_factory=PoolDriver, description="Where its driver differs from `driver`.")
    device_plugin: PoolPlugin = Field(
        default_factory=PoolPlugin, description="Where its plugin differs from `devicePlugin`."
    )
    min_devices_per_node: DeviceCount | None = Field(None, description="Default: `wait.minDevicesPerNode`.")


class Alerts(Section):
    runbook_url: fields.Url | None = Field(
        None, description="Each alert links here, adding `#` and its lower-case name."
    )
    prometheus: Annotated[str, fields.matching(r"[-a-z0-9]+/[-.a-z0-9]+", "NAMESPACE/NAME", 317)] | None = Field(
        None, description="The Prometheus that evaluates the rules, as `NAMESPACE/NAME`. Default: detected."
    )
    namespace: fields.Name | None = Field(
        None, description="Where the rules go. Default: `namespace` if Prometheus looks there, else Prometheus's."
    )


def _switch_or_section(value: object, info: pydantic.ValidationInfo) -> object:
    """Left to the union, one mistake would give an error for each form. Off is None, which no record holds."""
    if isinstance(value, dict | Alerts):
        return Alerts.model_validate(value, context=info.context)
    try:
        return pydantic.TypeAdapter(bool).validate_python(value) or None
    except pydantic.ValidationError:
        raise ValueError("must be true, false or a section of keys and values") from None


class EfaSettings(settings.ComponentSettings):
    name: fields.Name = Field("aws", max_length=40, description="The objects' name prefix.")
    namespace: fields.Name = Field(
        "efa-system", description="It is made unless it exists, and deleted only if we made it."
    )
    kmm_namespace: fields.Name | None = Field(None, description="Where the Module goes. Default: `namespace`.")
    open_shift: bool | None = Field(None, description="Default: detected.")
    node_selector: fields.Labels = Field(default_factory=dict, description="Only EFA nodes with these labels.")
    tolerations: tuple[settings.Toleration, ...] = Field(
        settings.TOLERATE_ALL, description="The taints that the component's pods tolerate."
    )
    image_pull_secrets: fields.ObjectNames = Field(
        (), description="The driver uses `driver.registrySecret` instead. Secrets in `namespace`, for the pods' images."
    )
    driver: Driver = Field(default_factory=Driver, description="The kernel driver.")
    device_plugin: DevicePlugin = Field(default_factory=DevicePlugin, description="What advertises the devices.")
    rollout: Rollout | None = Field(
        None, description="Move idle nodes to a new driver or plugin, a few a run. Absent: all at once."
    )
    pools: Annotated[tuple[Pool, ...], pydantic.AfterValidator(node_pools.checked)] = Field(
        (), description="Nodes with their own driver or plugin. The first match wins. Implies `rollout`."
    )
    tuning: Tuning = Field(default_factory=Tuning, description="Node tuning on OpenShift. A change reboots the pool.")
    alerts: Annotated[bool | Alerts | None, pydantic.BeforeValidator(_switch_or_section)] = Field(
        None, description="`true`, or a section, declares Prometheus alerts."
    )
    wait: Wait = Field(default_factory=Wait, description="When a run ends.")

    aws_efa_installer_ver: InstallerVersion | None = Field(
        None, description="An `EfaDriver`'s name for `driver.installerVersion`."
    )
    efa_device_plugin_image: fields.Image | None = Field(
        None, description="An `EfaDriver`'s name for `devicePlugin.image`. It implies the `ibm` flavour."
    )
    device_plugin_service_account: fields.Name | None = Field(
        None, description="An `EfaDriver`'s name for `devicePlugin.serviceAccount`."
    )

    @pydantic.model_validator(mode="after")
    def _twins_agree(self) -> Self:
        twins = {
            "awsEfaInstallerVer and driver.installerVersion": {
                self.aws_efa_installer_ver,
                self.driver.installer_version,
            },
            "efaDevicePluginImage and devicePlugin.image": {self.efa_device_plugin_image, self.device_plugin.image},
            "devicePluginServiceAccount and devicePlugin.serviceAccount": {
                self.device_plugin_service_account,
                self.device_plugin.service_account,
            },
        }
        if differing := [keys for keys, values in twins.items() if len(values - {None}) > 1]:
            raise ValueError(f"{'; '.join(differing)} are one setting with two values: remove one")
        return self

    @property
    def asks_for_revisions(self) -> bool:
        return self.rollout is not None or bool(self.pools)

    @property
    def alert_options(self) -> Alerts | None:
        """None if alerts are off."""
        return Alerts() if self.alerts is True else self.alerts or None

    def fixed(self) -> dict[str, str]:
        return {"name": self.name, "namespace": self.namespace, "kmmNamespace": self.kmm_namespace or self.namespace}
