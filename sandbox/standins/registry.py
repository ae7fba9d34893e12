"""Every image registry at once: what can be pulled, and what builds have pushed."""

import dataclasses
import fnmatch
import re
from collections.abc import Callable, Mapping

from sandbox.spec import ClusterSpec, ImageFault
from sandbox.standins import machine

INTERNAL = "image-registry.openshift-image-registry.svc:5000"
NO_SUCH_HOST = f"dial tcp: lookup {INTERNAL.partition(':')[0]} on 172.30.0.10:53: no such host"

_KNOWN_IMAGES: dict[str, ImageFault] = {"ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1": ["amd64"]}
# By the first minor version of AWS's installer known to hold a driver for it.
_NEWEST_DEVICE_OF_INSTALLER = {50: "efa4", 38: "efa3", 0: "efa2"}


@dataclasses.dataclass(frozen=True)
class Build:
    """A build that ran to its end."""

    image: str
    arch: str
    dockerfile: str
    arguments: Mapping[str, str]
    error: str | None
    signed: bool = False

    @property
    def succeeded(self) -> bool:
        return self.error is None

    @property
    def kernel(self) -> str:
        return self.arguments["KERNEL_FULL_VERSION"]

    @property
    def supports(self) -> frozenset[str]:
        """The EFA devices that the driver knows, going by the installer version among the inputs."""
        match = re.search(r"(?<![\d.])1\.(\d\d)\.\d+", " ".join([*self.arguments.values(), self.dockerfile]))
        if not match:
            return machine.EVERY_EFA_DEVICE
        newest = next(device for minor, device in _NEWEST_DEVICE_OF_INSTALLER.items() if int(match[1]) >= minor)
        return machine.efa_devices_up_to(newest)


class Registry:
    def __init__(self, spec: ClusterSpec, on_push: Callable[[], None]) -> None:
        self._spec = spec
        self._on_push = on_push
        self.builds: list[Build] = []
        self.signings: list[Build] = []
        self.built: dict[str, Build] = {}

    def fault(self, image: str) -> ImageFault | None:
        declared = (fault for part, fault in list(self._spec.images.items()) if part in image)
        return next(declared, _KNOWN_IMAGES.get(image))

    def has_driver_image(self, image: str) -> bool:
        """Any other image is taken to exist. A driver image must be built, or listed as prebuilt."""
        return image in self.built or any(fnmatch.fnmatchcase(image, pattern) for pattern in self._spec.prebuilt_images)

    def runs_on(self, image: str, arch: str) -> bool:
        """A built image has one architecture and no manifest list, so any node pulls it, and another cannot run it."""
        build = self.built.get(image)
        return build is None or build.arch == arch

    def pull_error(self, image: str, arch: str, *, has_secret: bool) -> str | None:
        if self._is_in_removed_registry(image):
            return f"pinging container registry {INTERNAL}: {NO_SUCH_HOST}"
        fault = self.fault(image)
        if fault == "unpullable" or (fault == "private" and not has_secret):
            if ".ecr." in image:
                return "pull access denied, authorization failed: no basic auth credentials"
            return "unauthorized: access to the requested resource is not authorized"
        if isinstance(fault, list) and arch not in fault:
            return f'no image found in manifest list for architecture "{arch}", variant "", OS "linux"'
        return None

    def build(
        self,
        image: str,
        namespace: str,
        arch: str,
        dockerfile: str,
        arguments: Mapping[str, str],
        *,
        may_push: bool = True,
    ) -> str | None:
        """Runs a Dockerfile, which may be one that signs another image. Returns the error, if there is one."""
        signs = "sign-file" in dockerfile
        result = self._signed(image, arch, dockerfile) if signs else self._compiled(image, arch, dockerfile, arguments)
        is_own = self._spec.openshift and image.startswith(f"{INTERNAL}/{namespace}/")
        if result.succeeded and self._is_in_removed_registry(image):
            result = dataclasses.replace(result, error=f"error: build error: Failed to push image: {NO_SUCH_HOST}")
        if result.succeeded and not (may_push and (is_own or not image.startswith(INTERNAL))):
            error = f"error: build error: Failed to push image {image}: access to the resource is denied"
            result = dataclasses.replace(result, error=error)
        (self.signings if signs else self.builds).append(result)
        if result.succeeded:
            self.built[image] = result
            self._on_push()
        return result.error

    def _is_in_removed_registry(self, image: str) -> bool:
        return self._spec.image_registry == "Removed" and image.startswith(INTERNAL)

    def _compiled(self, image: str, arch: str, dockerfile: str, arguments: Mapping[str, str]) -> Build:
        inputs = "\n".join([dockerfile, *(f"{name}={value}" for name, value in arguments.items())])
        fails = self._spec.builds.fail or any(text in inputs for text in self._spec.builds.fail_when)
        return Build(image, arch, dockerfile, arguments, _step_error("make") if fails else None)

    def _signed(self, image: str, arch: str, dockerfile: str) -> Build:
        source = re.findall(r"^FROM (\S+)", dockerfile, re.MULTILINE)[0]
        unsigned = self.built.get(source)
        if unsigned is None:
            return Build(image, arch, dockerfile, {}, f"error: build error: failed to pull {source}: manifest unknown")
        if self._spec.builds.fail_signing:
            return dataclasses.replace(unsigned, image=image, error=_step_error("sign-file"))
        return dataclasses.replace(unsigned, image=image, signed=True)


def _step_error(command: str) -> str:
    return f'error: build error: building at STEP "RUN {command}": while running runtime: exit status 2'
