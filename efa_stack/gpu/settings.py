"""The settings under `efa-stack:gpu`."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from efa_stack.core import approval, fields, rolling, settings
from efa_stack.core.approval import Approval
from efa_stack.core.rolling import Allowance
from efa_stack.core.rollout import settings as node_pools
from efa_stack.core.rollout.settings import Rollout as Rollout
from efa_stack.core.settings import Proxy as Proxy
from efa_stack.core.settings import Section
from efa_stack.core.settings import Toleration as Toleration
from efa_stack.core.settings import Wait as Wait

KEY = "efa-stack:gpu"
DRIVER_IMAGE = "nvcr.io/nvidia/driver"
DRIVER_VERSION = "595.91.07"
DRIVER_BRANCH = DRIVER_VERSION.partition(".")[0]

Mode = Literal["generic", "precompiled", "toolkit", "host"]
Workload = Literal["container", "vm-vgpu", "vm-passthrough"]
Runtime = Literal["containerd", "crio"]


def _untagged(image: str) -> str:
    if ":" in image.rpartition("/")[2]:
        raise ValueError("takes no tag or digest: give that as `version`")
    return image


Repository = Annotated[fields.Image, pydantic.AfterValidator(_untagged)]
Version = Annotated[
    str, fields.matching(r"\w[-\w.]{0,31}|sha256:[0-9a-f]{64}", f"a version such as {DRIVER_VERSION}, or a digest")
]
OsTag = Annotated[str, fields.matching(r"[a-z][-\w.]*", "an OS tag such as rhel9.6", 31)]
Parameter = Annotated[str, fields.matching(r"\w+=[-\w.,:;=]+", "name=value, with no spaces or quotes", 1024)]
RepositoryFile = Annotated[
    str, fields.matching(r"\w[-\w.]*\.(repo|list|sources)", "a file name that ends in .repo, .list or .sources", 63)
]
FileText = Annotated[str, fields.matching(r"[\t\n -~]+", "a file's content in ASCII", 16384)]
Certificates = Annotated[
    str,
    fields.matching(
        r"(-----BEGIN CERTIFICATE-----[\s\w+/=]+-----END CERTIFICATE-----\s*)+", "PEM certificates and no key", 65536
    ),
]


class Listed(Section):
    os: fields.LabelValue = Field(description="`ID` in os-release, such as `ubuntu` or `rhel`.")
    os_version: fields.LabelValue = Field(description="`VERSION_ID` in os-release, in quotes.")
    kernel: fields.LabelValue | None = Field(
        None, description="The kernel as NFD labels it, with `_` for `+`. Mode `precompiled` needs it."
    )
    rhcos: fields.LabelValue | None = Field(None, description="`OSTREE_VERSION` of RHCOS. Mode `toolkit` needs it.")


class ModuleParameters(Section):
    nvidia: tuple[Parameter, ...] = Field((), description="For `nvidia`, each as `name=value`.")
    nvidia_uvm: tuple[Parameter, ...] = Field((), description="For `nvidia-uvm`.")
    nvidia_modeset: tuple[Parameter, ...] = Field((), description="For `nvidia-modeset`.")


class Build(Section):
    repositories: dict[RepositoryFile, FileText] = Field(
        default_factory=dict,
        description="Package mirrors by file name: `.repo` for dnf, in place of RHEL's entitlement, and `.list` or "
        "`.sources` for apt. Each replaces the image's file of that name.",
    )
    certificates: Certificates | None = Field(
        None, description="CAs to trust, in PEM. Ubuntu adds them to its own; other systems trust only these."
    )


class Driver(Section):
    mode: Mode | None = Field(
        None,
        description="Where the driver comes from; `host` uses the node's own. "
        "Default: `toolkit` on OpenShift, `generic` elsewhere.",
    )
    image: Repository = Field(DRIVER_IMAGE, description="The driver's repository, with no tag.")
    version: Version | None = Field(
        None,
        description=f"The tag's start, or a digest. Default: {DRIVER_VERSION}, "
        f"or its branch {DRIVER_BRANCH} in mode `precompiled`.",
    )
    os_tags: dict[OsTag, OsTag] = Field(
        default_factory=dict, description="Replaces the OS part of image tags, as in `rhel9: rhel9.6`."
    )
    kernel_module_type: Literal["open", "proprietary", "auto"] = Field(
        "open", description="GPUDirect over EFA needs `open`, which needs a Turing or newer GPU."
    )
    module_parameters: ModuleParameters = Field(default_factory=ModuleParameters, description="Kernel module options.")
    proxy: Proxy = Field(default_factory=Proxy, description="The build's proxy. Default: OpenShift's.")
    build: Build = Field(default_factory=Build, description="How builds on the node get packages.")
    targets: tuple[Listed, ...] = Field((), description="Systems to serve in advance.")
    manager_image: fields.Image = Field(
        "nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0", description="What clears away an earlier driver."
    )
    allow_reload: Approval = approval.setting("that starts or stops a driver, toolkit or plugin while pods hold GPUs")

    @pydantic.model_validator(mode="after")
    def _precompiled_has_tags(self) -> Self:
        if self.mode == "precompiled" and (self.version or "").startswith("sha256:"):
            raise ValueError("mode precompiled needs an image for each kernel, so `version` cannot be a digest")
        return self


class ContainerToolkit(Section):
    enabled: bool = Field(True, description="`false` if the nodes have it, with `nvidia` as the default runtime.")
    image: fields.Image = Field("nvcr.io/nvidia/k8s/container-toolkit:v1.20.0", description="The toolkit's image.")
    validator_image: fields.Image = Field(
        "nvcr.io/nvidia/gpu-operator:v26.7.0", description="What checks each node's driver, toolkit and CUDA."
    )
    runtime: Runtime | None = Field(None, description="The runtime to configure. Default: detected.")


class DevicePlugin(Section):
    image: fields.Image = Field("nvcr.io/nvidia/k8s-device-plugin:v0.20.0", description="The plugin's image.")
    max_unavailable: Allowance = rolling.setting()


class Gdrcopy(Section):
    enabled: bool = Field(True, description="`false` disables it, keeping these settings.")
    image: Repository = Field("nvcr.io/nvidia/cloud-native/gdrdrv", description="Its repository, with no tag.")
    version: Version = Field("v2.6", description="The tag's start, or a digest.")


class VgpuManager(Section):
    image: Repository = Field(description="Your own image's repository, with no tag.")
    version: Version = Field(description="The tag's start, or a digest.")
    default_workload: Workload = Field(
        "container", description="The use of nodes without a valid `nvidia.com/gpu.workload.config` label."
    )
    targets: tuple[Listed, ...] = Field((), description="Systems to serve in advance.")


_AS_ABOVE = "Default: as in `driver`."


class PoolDriver(Section):
    mode: Mode | None = Field(None, description=_AS_ABOVE)
    image: Repository | None = Field(None, description=_AS_ABOVE)
    version: Version | None = Field(
        None, description="Default: as in `driver`, unless only one of the two has mode `precompiled`."
    )
    os_tags: dict[OsTag, OsTag] | None = Field(None, description=_AS_ABOVE)
    kernel_module_type: Literal["open", "proprietary", "auto"] | None = Field(None, description=_AS_ABOVE)
    module_parameters: ModuleParameters | None = Field(None, description=_AS_ABOVE)
    build: Build | None = Field(None, description=_AS_ABOVE)
    targets: tuple[Listed, ...] | None = Field(None, description="Default: as in `driver`, if the mode is the same.")


class PoolToolkit(Section):
    enabled: bool | None = Field(None, description="Default: as in `containerToolkit` in mode `host`, else `true`.")
    runtime: Runtime | None = Field(None, description="Default: as in `containerToolkit`.")


class Pool(node_pools.Pool):
    driver: PoolDriver = Field(default_factory=PoolDriver, description="Where its driver differs from `driver`.")
    container_toolkit: PoolToolkit = Field(default_factory=PoolToolkit, description="Its own toolkit settings.")
    gdrcopy: Gdrcopy | None = Field(None, description="In place of `gdrcopy`.")


class GpuSettings(settings.ComponentSettings):
    namespace: fields.Name = Field(
        "gpu-system", description="It is made unless it exists, and deleted only if we made it."
    )
    node_selector: fields.Labels = Field(default_factory=dict, description="Only GPU nodes with these labels.")
    tolerations: tuple[Toleration, ...] = Field(
        settings.TOLERATE_ALL, description="The taints that the component's pods tolerate."
    )
    image_pull_secrets: fields.ObjectNames = Field((), description="Secrets in `namespace`, for the pods' images.")
    driver: Driver = Field(default_factory=Driver, description="The kernel driver.")
    container_toolkit: ContainerToolkit = Field(
        default_factory=ContainerToolkit, description="What gives containers their GPUs."
    )
    device_plugin: DevicePlugin = Field(default_factory=DevicePlugin, description="What advertises `nvidia.com/gpu`.")
    gdrcopy: Gdrcopy | None = Field(None, description="Loads `gdrdrv`, and gives `/dev/gdrdrv` to GPU pods.")
    vgpu_manager: VgpuManager | None = Field(None, description="The host driver for nodes that give vGPUs to VMs.")
    rollout: Rollout | None = Field(
        None, description="Move idle nodes to a new driver or toolkit, a few a run. Absent: you delete the old pods."
    )
    pools: Annotated[tuple[Pool, ...], pydantic.AfterValidator(node_pools.checked)] = Field(
        (), description="Nodes with their own driver. The first match wins. Implies `rollout`."
    )

    @property
    def asks_for_revisions(self) -> bool:
        return self.rollout is not None or bool(self.pools)

    @pydantic.model_serializer(mode="wrap")
    def _no_pools_unless_given(self, dump: pydantic.SerializerFunctionWrapHandler) -> dict[str, object]:
        """So the record of a stack without pools stays as it was."""
        return {key: value for key, value in dump(self).items() if key != "pools" or value}

    @pydantic.model_validator(mode="after")
    def _our_driver_has_our_toolkit(self) -> Self:
        if not self.container_toolkit.enabled and self.driver.mode != "host":
            raise ValueError(
                "containerToolkit.enabled: false needs driver.mode: host, "
                "since a node's own toolkit does not find a driver that runs in a container"
            )
        return self
