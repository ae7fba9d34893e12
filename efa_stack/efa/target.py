"""The settings with their defaults resolved for one platform: names, plugin flavour and driver images."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import errors, objects
from efa_stack.core.platform import Platform
from efa_stack.efa import hardware, labels, recipe
from efa_stack.efa.settings import KEY, EfaSettings, Source

INTERNAL_REGISTRY = "image-registry.openshift-image-registry.svc:5000"
# KMM's webhook allows 41 from 2.7 on. Its node labels hold both names.
MAX_MODULE_AND_NAMESPACE = 40


@dataclasses.dataclass(frozen=True)
class Flavor:
    name: str
    resource: str
    image: str


IBM = Flavor("ibm", "fms.io/efa", "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1")
AWS = Flavor(
    "aws", "vpc.amazonaws.com/efa", "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin:v0.5.20"
)
RESOURCES = (IBM.resource, AWS.resource)


@dataclasses.dataclass(frozen=True)
class DriverImage:
    """The driver for some kernels."""

    installer_version: str
    recipe: recipe.Recipe
    template: str
    """The image's name, with KMM's variable for the kernel."""
    from_installer: bool = True
    """False for a prebuilt image with a tag of the user's, whose driver version we cannot know."""


@dataclasses.dataclass(frozen=True)
class Target:
    settings: EfaSettings
    open_shift: bool
    _images: dict[str | None, DriverImage] = dataclasses.field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def on(cls, platform: Platform, settings: EfaSettings) -> "Target":
        return cls(settings, platform.open_shift if settings.open_shift is None else settings.open_shift)

    @property
    def mode(self) -> str:
        return self.settings.driver.mode or ("build" if self.open_shift else "host")

    @property
    def uses_kmm(self) -> bool:
        return self.mode != "host"

    @property
    def kmm_namespace(self) -> str:
        return self.settings.kmm_namespace or self.settings.namespace

    @property
    def module_name(self) -> str:
        return f"{self.settings.name}-efa"

    @property
    def dockerfile_name(self) -> str:
        return f"{self.module_name}-kmm-dockerfile"

    @property
    def loader_account(self) -> str:
        return f"{self.module_name}-loader"

    @property
    def driver_ready_label(self) -> str:
        return f"kmm.node.kubernetes.io/{self.kmm_namespace}.{self.module_name}.ready"

    @property
    def plugin_name(self) -> str:
        return f"{self.settings.name}-efa-device-plugin"

    @property
    def plugin_account(self) -> str:
        settings = self.settings
        return settings.device_plugin.service_account or settings.device_plugin_service_account or "efa-device-plugin"

    @property
    def scc_name(self) -> str:
        return f"{self.settings.name}-{self.plugin_account}"

    @property
    def flavor(self) -> Flavor:
        default = "ibm" if self.open_shift or self.settings.efa_device_plugin_image else "aws"
        return IBM if (self.settings.device_plugin.flavor or default) == "ibm" else AWS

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

    def outputs(self) -> objects.Json:
        return {"resourceName": self.flavor.resource, "nodeSelector": self.node_selector}

    def driver_image(self, series: str | None = None) -> DriverImage:
        """Return the driver for the kernels of a major.minor, or for those that have no override."""
        if series not in self._images:
            self._images[series] = self._driver_image(series)
        return self._images[series]

    def _driver_image(self, series: str | None) -> DriverImage:
        driver, source = self.settings.driver, self._source(series)
        version = str(source.installer_version)
        steps = recipe.Recipe(
            installer_url=source.installer_url or hardware.installer_url(version),
            installer_sha256=source.installer_sha256 or "",
            builder_image=driver.builder_image,
            base_image=driver.base_image,
            peer_memory=driver.peer_memory,
            cmake_url=driver.cmake.url if driver.cmake else None,
            cmake_sha256=driver.cmake.sha256 if driver.cmake else None,
            jobs=driver.build_jobs,
        )
        repository = source.image or f"{INTERNAL_REGISTRY}/{self.kmm_namespace}/{self.module_name}-kmm"
        if _has_tag(repository):
            return DriverImage(version, steps, repository, from_installer=False)
        # KMM's only cache key is the image's name. Nothing may be added to this hash for a config that exists today.
        signing = [driver.signing.key_secret, driver.signing.cert_secret] if driver.signing else None
        inputs = objects.digest([recipe.dockerfile(steps), recipe.build_args(steps), signing])
        return DriverImage(version, steps, f"{repository}:${{KERNEL_FULL_VERSION}}-{inputs}")

    def _source(self, series: str | None) -> Source:
        """Return where a series' driver comes from, with the version and its built-in checksum filled in."""
        driver = self.settings.driver
        version = driver.installer_version or self.settings.aws_efa_installer_ver or hardware.DEFAULT_INSTALLER
        url, sha256, image = driver.installer_url, driver.installer_sha256, driver.image
        for override in driver.overrides:
            if override.series == series:
                if override.installer_version not in (None, version):
                    version, url, sha256 = str(override.installer_version), None, None
                url, sha256 = override.installer_url or url, override.installer_sha256 or sha256
                image = override.image or image
        known = hardware.INSTALLERS.get(version)
        return Source.model_construct(
            installer_version=version,
            installer_url=url,
            installer_sha256=sha256 or (known.sha256 if known else None),
            image=image,
        )

    def faults(self) -> Iterator[errors.Fault]:
        """Yield what is wrong with the settings now that the driver mode is known."""
        if not self.uses_kmm:
            return
        driver = self.settings.driver
        if (length := len(self.module_name) + len(self.kmm_namespace)) > MAX_MODULE_AND_NAMESPACE:
            what = (
                f"KMM allows {MAX_MODULE_AND_NAMESPACE} characters for a Module's name and namespace together, "
                f"and {self.module_name} in {self.kmm_namespace} has {length}"
            )
            yield errors.Fault(f"{KEY}.name", what, "Shorten name, or kmmNamespace (which defaults to namespace).")
        if self.mode == "build" and not self.open_shift and not driver.builder_image:
            remedy = "Name an image with a compiler and the kernel's headers and modules, or use mode host."
            yield errors.Fault(f"{KEY}.driver.builderImage", "is required to build off OpenShift", remedy)
        if self.mode == "prebuilt" and driver.signing:
            yield errors.Fault(f"{KEY}.driver.signing", "needs mode build", "Sign a prebuilt image when you build it.")
        if not driver.image and not (self.open_shift and self.mode == "build"):
            what = "is required for mode prebuilt" if self.mode == "prebuilt" else "is required to build off OpenShift"
            yield errors.Fault(f"{KEY}.driver.image", what, "Name a repository that the nodes can pull from.")
        yield from self._source_faults(f"{KEY}.driver", driver, None)
        for index, override in enumerate(driver.overrides):
            yield from self._source_faults(f"{KEY}.driver.overrides[{index}]", override, override.series)

    def _source_faults(self, where: str, given: Source, series: str | None) -> Iterator[errors.Fault]:
        source = self._source(series)
        tagged = _has_tag(source.image or "")
        if self.mode == "build" and _has_tag(given.image or ""):
            what = "must have no tag or digest in mode build"
            yield errors.Fault(f"{where}.image", what, "Give the repository. The tag names the kernel and the inputs.")
        if not source.installer_sha256 and not tagged:
            built_in = ", ".join(version for version, known in hardware.INSTALLERS.items() if known.sha256)
            remedy = f"Copy it from AWS's page on verifying the EFA installer. Built in: {built_in}."
            yield errors.Fault(f"{where}.installerSha256", f"is required for {source.installer_version}", remedy)


def _has_tag(image: str) -> bool:
    return ":" in image.rpartition("/")[2]
