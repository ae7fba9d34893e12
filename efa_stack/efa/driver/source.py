"""One driver: where it comes from, the names of its images, and the Module that loads it."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import errors, frozen, kmm_apis, objects
from efa_stack.core.nodes import Node
from efa_stack.core.settings import Toleration
from efa_stack.efa.driver import installers, kernels, kmm, recipe
from efa_stack.efa.settings import KEY, Driver, Source

INTERNAL_REGISTRY = "image-registry.openshift-image-registry.svc:5000"
# KMM's webhook allows 41 from 2.7 on (internal/webhook/module.go). Its node labels hold both names.
MAX_MODULE_AND_NAMESPACE = 40


@frozen.dataclass
class DriverImage:
    """The driver for some kernels."""

    installer_version: str
    recipe: recipe.Recipe
    template: str
    """The image's name, with KMM's variable for the kernel."""
    from_installer: bool = True
    """False for a prebuilt image with a tag of the user's, whose driver version we cannot know."""

    @property
    def driver_version(self) -> installers.Version | None:
        installer = installers.INSTALLERS.get(self.installer_version)
        return installer.driver if installer and self.from_installer else None

    def describe(self) -> str:
        if not self.from_installer:
            return f"the driver tagged {tag_of(self.template)}"
        if self.driver_version is None:
            return f"the driver of AWS's installer {self.installer_version}"
        return f"AWS's driver {installers.dotted(self.driver_version)} (installer {self.installer_version})"


@frozen.dataclass
class KernelDriver:
    settings: Driver
    open_shift: bool
    module_name: str
    namespace: str
    node_selector: Mapping[str, str]
    tolerations: Sequence[Toleration]
    family: str = ""
    """The name of a stack's only Module. Revisions share the repository and the account that follow from it."""
    key: str = f"{KEY}.driver"
    """Where its settings are in stack config."""
    _images: dict[str | None, DriverImage] = dataclasses.field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @property
    def mode(self) -> str:
        return self.settings.mode or ("build" if self.open_shift else "host")

    @property
    def uses_kmm(self) -> bool:
        return self.mode != "host"

    @property
    def short_key(self) -> str:
        """`key` as a remedy names it, such as "driver" or "pools[0].driver"."""
        return self.key.removeprefix(f"{KEY}.")

    @property
    def dockerfile_name(self) -> str:
        return f"{self.module_name}-kmm-dockerfile"

    @property
    def loader_account(self) -> str:
        return f"{self.family or self.module_name}-loader"

    @property
    def ready_label(self) -> str:
        return kmm_apis.ready_label(self.namespace, self.module_name)

    def describe(self) -> str:
        """Return, for example, "AWS's driver 3.3.1 (installer 1.51.0), built in the cluster"."""
        if not self.uses_kmm:
            return "the nodes' own driver"
        origin = "from a prebuilt image"
        if self.mode == "build":
            origin = "built and signed in the cluster" if self.settings.signing else "built in the cluster"
        overrides = [
            f"; on {override.series} kernels, {self.image(override.series).describe()}"
            for override in self.settings.overrides
        ]
        return f"{self.image().describe()}, {origin}{''.join(overrides)}"

    @property
    def images(self) -> list[DriverImage]:
        return [self.image(), *(self.image(override.series) for override in self.settings.overrides)]

    @property
    def templates(self) -> list[str]:
        return [image.template for image in self.images]

    @functools.cached_property
    def versions_by_digest(self) -> dict[str, installers.Version]:
        """The driver behind each end of a tag that these settings give, or would give with another installer."""
        recipes = [(image.recipe, image.driver_version) for image in self.images]
        for version, installer in installers.INSTALLERS.items():
            url, sha256 = installers.installer_url(version), installer.sha256 or ""
            steps = dataclasses.replace(self.image().recipe, installer_url=url, installer_sha256=sha256)
            recipes.append((steps, installer.driver))
        return {self._digest(steps): version for steps, version in recipes if version}

    def image(self, series: str | None = None) -> DriverImage:
        """Return the driver for the kernels of a major.minor, or for those that have no override."""
        if series not in self._images:
            self._images[series] = self._image(series)
        return self._images[series]

    def image_on(self, node: Node) -> str:
        """Return the name that KMM makes of the image's template for the node's kernel."""
        return kmm.image_for(self.image(kernels.major_minor(node.kernel)).template, node)

    def _image(self, series: str | None) -> DriverImage:
        driver, source = self.settings, self._source(series)
        version = str(source.installer_version)
        steps = recipe.Recipe(
            installer_url=source.installer_url or installers.installer_url(version),
            installer_sha256=source.installer_sha256 or "",
            builder_image=driver.builder_image,
            base_image=driver.base_image,
            peer_memory=driver.peer_memory,
            cmake_url=driver.cmake.url if driver.cmake else None,
            cmake_sha256=driver.cmake.sha256 if driver.cmake else None,
            jobs=driver.build_jobs,
        )
        repository = source.image or f"{INTERNAL_REGISTRY}/{self.namespace}/{self.family or self.module_name}-kmm"
        if _has_tag(repository):
            return DriverImage(version, steps, repository, from_installer=False)
        return DriverImage(version, steps, f"{repository}:${{KERNEL_FULL_VERSION}}-{self._digest(steps)}")

    def _digest(self, steps: recipe.Recipe) -> str:
        # KMM's only cache key is the image's name. Nothing may be added to this hash for a config that exists today.
        signing = self.settings.signing
        secrets = [signing.key_secret, signing.cert_secret] if signing else None
        return objects.digest([recipe.dockerfile(steps), recipe.build_args(steps), secrets])

    def _source(self, series: str | None) -> Source:
        """Return where a series' driver comes from, with the version and its built-in checksum filled in."""
        driver = self.settings
        version = driver.installer_version or installers.DEFAULT_INSTALLER
        url, sha256, image = driver.installer_url, driver.installer_sha256, driver.image
        for override in driver.overrides:
            if override.series == series:
                if override.installer_version not in (None, version):
                    version, url, sha256 = str(override.installer_version), None, None
                url, sha256 = override.installer_url or url, override.installer_sha256 or sha256
                image = override.image or image
        known = installers.INSTALLERS.get(version)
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
        driver = self.settings
        if (length := len(self.module_name) + len(self.namespace)) > MAX_MODULE_AND_NAMESPACE:
            what = (
                f"KMM allows {MAX_MODULE_AND_NAMESPACE} characters for a Module's name and namespace together, "
                f"and {self.module_name} in {self.namespace} has {length}"
            )
            yield errors.Fault(f"{KEY}.name", what, "Shorten name, or kmmNamespace (which defaults to namespace).")
        if self.mode == "build" and not self.open_shift and not driver.builder_image:
            remedy = "Name an image with a compiler and the kernel's headers and modules, or use mode host."
            yield errors.Fault(f"{self.key}.builderImage", "is required to build off OpenShift", remedy)
        if self.mode == "prebuilt" and driver.signing:
            yield errors.Fault(f"{self.key}.signing", "needs mode build", "Sign a prebuilt image when you build it.")
        if not driver.image and not (self.open_shift and self.mode == "build"):
            what = "is required for mode prebuilt" if self.mode == "prebuilt" else "is required to build off OpenShift"
            yield errors.Fault(f"{self.key}.image", what, "Name a repository that the nodes can pull from.")
        yield from self._source_faults(self.key, driver, None)
        for index, override in enumerate(driver.overrides):
            yield from self._source_faults(f"{self.key}.overrides[{index}]", override, override.series)

    def _source_faults(self, where: str, written: Source, series: str | None) -> Iterator[errors.Fault]:
        source = self._source(series)
        tagged = _has_tag(source.image or "")
        if self.mode == "build" and _has_tag(written.image or ""):
            what = "must have no tag or digest in mode build"
            yield errors.Fault(f"{where}.image", what, "Give the repository. The tag names the kernel and the inputs.")
        if not source.installer_sha256 and not tagged:
            built_in = ", ".join(version for version, known in installers.INSTALLERS.items() if known.sha256)
            remedy = f"Copy it from AWS's page on verifying the EFA installer. Built in: {built_in}."
            yield errors.Fault(f"{where}.installerSha256", f"is required for {source.installer_version}", remedy)


def tag_of(image: str) -> str:
    """Return the tag or digest, which unlike the repository is never a secret setting's whole value."""
    return re.split("[:@]", image.rpartition("/")[2], maxsplit=1)[-1]


def _has_tag(image: str) -> bool:
    return ":" in image.rpartition("/")[2]
