"""The settings under `efa-stack:efa`."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import fields, settings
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
        None, description=f"The AWS EFA installer that holds the driver. Default: {installers.DEFAULT_INSTALLER}."
    )
    installer_sha256: fields.Sha256 | None = Field(
        None, description="The tarball's checksum. Required unless the version's is built in."
    )
    installer_url: fields.Url | None = Field(None, description="The tarball's full URL on a mirror.")
    image: fields.KernelImage | None = Field(
        None,
        description="The repository to push to or load from. Default: OpenShift's registry, in `kmmNamespace`. "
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
    key_secret: fields.ObjectName = Field(description="A Secret in `kmmNamespace` with the private key under `key`.")
    cert_secret: fields.ObjectName = Field(description="A Secret in `kmmNamespace` with the certificate under `cert`.")


class Cmake(Section):
    url: fields.Url = Field(description="A mirror of one of CMake's binary `tar.gz` releases.")
    sha256: fields.Sha256 = Field(description="Its checksum.")


class Prebuild(Section):
    kernel: Annotated[
        str, fields.matching(r"\d{1,2}\.\d{1,3}\.[-\w.+]+", "a kernel release, as `uname -r` prints it", 63)
    ] = Field(description="The kernel's release, as `uname -r` will print it.")
    builder_image: fields.KernelImage | None = Field(
        None, description="An image with that kernel's headers, such as the next release's Driver Toolkit."
    )


class Driver(Source):
    mode: Literal["build", "prebuilt", "host"] | None = Field(
        None, description="Where the driver comes from. Default: `build` on OpenShift, `host` elsewhere."
    )
    builder_image: fields.KernelImage | None = Field(
        None, description="An image with a compiler and the kernel's headers and modules. Default: the Driver Toolkit."
    )
    base_image: fields.Image | None = Field(None, description="The driver image's base. Default: UBI 9 minimal.")
    cmake: Cmake | None = Field(None, description="Where a disconnected build gets CMake.")
    build_jobs: fields.Count = Field(4, ge=1, le=256, description="The most compiles that a build runs at once.")
    build_attempt: fields.Count = Field(0, description="Raise it to retry a failed build. It changes no image tag.")
    peer_memory: bool = Field(False, description="Also build and load `efa_nv_peermem`, for GPUDirect.")
    signing: Signing | None = Field(None, description="Sign the modules, for Secure Boot.")
    registry_secret: fields.ObjectName | None = Field(
        None, description="A pull secret in `kmmNamespace` for the driver, builder and base images."
    )
    proxy: Proxy = Field(default_factory=Proxy, description="A proxy for the build's downloads.")
    overrides: Overrides = Field((), description="Another installer or image for some kernel series.")
    future_kernels: bool = Field(True, description="Also serve kernel series that no node has yet.")
    prebuild: tuple[Prebuild, ...] = Field((), description="Kernels to build for before any node runs them.")
    allow_reload: Approval = Field(
        False,
        exclude=True,
        description="Approves a change of the driver, the plugin or the tuning that disturbs jobs: the id that the "
        "refusal printed, or `true` for any.",
    )


class DevicePlugin(Section):
    flavor: Literal["ibm", "aws", "dra"] | None = Field(
        None,
        description="`ibm` offers `fms.io/efa`, `aws` offers `vpc.amazonaws.com/efa`, and `dra` offers the devices "
        "to ResourceClaims of the class `efa.networking.k8s.aws`. Default: `ibm` on OpenShift, `aws` elsewhere.",
    )
    image: fields.Image | None = Field(None, description="Default: the flavour's own. That of `ibm` is amd64 only.")
    architectures: tuple[Literal["amd64", "arm64"], ...] | None = Field(
        None, min_length=1, description="The architectures that `image` has. Default: all, except for IBM's own image."
    )
    service_account: fields.Name | None = Field(None, description="Its account. Default: `efa-device-plugin`.")
    max_unavailable: Allowance = Field(
        "10%", description="On how many nodes a change replaces the plugin at once: a count or a share, rounded up."
    )


class Tuning(Section):
    pool: fields.Name | None = Field(None, description="The MachineConfigPool to tune.")
    locked_memory: bool = Field(False, description="Lift the limit on locked memory for the pool's containers.")
    huge_pages: fields.Count = Field(0, description="How many 2 MiB pages each node reserves. AWS's images have 5128.")
    allow_reboot: PoolNames = Field((), exclude=True, description="The pools whose nodes may be rebooted.")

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
        1, description="An EFA node with fewer devices is not ready. `all` is as many as its instance type takes."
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
        None, description="A page of yours. Each alert links to it, with its own name in lower case after a `#`."
    )
    prometheus: Annotated[str, fields.matching(r"[-a-z0-9]+/[-.a-z0-9]+", "NAMESPACE/NAME", 317)] | None = Field(
        None, description="The Prometheus object that is to evaluate the rules, as `NAMESPACE/NAME`. Default: detected."
    )
    namespace: fields.Name | None = Field(
        None, description="Where the rules go. Default: `namespace` if Prometheus looks there, or else its own."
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
    name: fields.Name = Field("aws", max_length=40, description="The start of the objects' names.")
    namespace: fields.Name = Field("efa-system", description="Made unless it exists. One that we did not make stays.")
    kmm_namespace: fields.Name | None = Field(None, description="Where the Module goes. Default: `namespace`.")
    open_shift: bool | None = Field(None, description="Default: detected.")
    node_selector: fields.Labels = Field(default_factory=dict, description="Only EFA nodes with these labels.")
    tolerations: tuple[settings.Toleration, ...] = Field(
        settings.TOLERATE_ALL, description="For the driver and the plugin."
    )
    image_pull_secrets: fields.ObjectNames = Field((), description="Secrets in `namespace`, for the plugin's image.")
    driver: Driver = Field(default_factory=Driver, description="The kernel driver.")
    device_plugin: DevicePlugin = Field(default_factory=DevicePlugin, description="What advertises the devices.")
    rollout: Rollout | None = Field(
        None, description="Move idle nodes to a new driver or plugin, a few a run. Absent: all nodes at once."
    )
    pools: Annotated[tuple[Pool, ...], pydantic.AfterValidator(node_pools.checked)] = Field(
        (), description="Nodes with a driver or plugin of their own. The first that matches wins. Implies `rollout`."
    )
    tuning: Tuning = Field(default_factory=Tuning, description="Node tuning on OpenShift. A change reboots the pool.")
    alerts: Annotated[bool | Alerts | None, pydantic.BeforeValidator(_switch_or_section)] = Field(
        None, description="`true`, or a section, declares Prometheus alerts for the nodes and the plugin."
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
