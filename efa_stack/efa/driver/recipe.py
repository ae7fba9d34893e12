"""The Dockerfile from which KMM builds the EFA driver, and what a Module must say about the image that results.

The Dockerfile and the build arguments are hashed into the image tag, and a new tag reloads the driver on every node.
So what `dockerfile` and `build_args` return for a given recipe never changes between releases.
"""

import functools
import importlib.resources
import shlex

from efa_stack.core import frozen

DEFAULT_BASE_IMAGE = "registry.access.redhat.com/ubi9/ubi-minimal:latest"
INSTALLER_SHA256 = "EFA_INSTALLER_SHA256"
TOOLKIT_ARGUMENT = "ARG DTK_AUTO"

_DRIVER = "efa"
_PEER_MEMORY = "efa_nv_peermem"


@frozen.dataclass
class Recipe:
    """The inputs of a driver build. The caller validates URLs, checksums and image references."""

    installer_url: str
    installer_sha256: str
    builder_image: str | None = None
    """None is the Driver Toolkit. May hold ${KERNEL_FULL_VERSION}."""
    base_image: str | None = None
    """The final stage, which needs /bin/sh, mkdir and cp. None is `DEFAULT_BASE_IMAGE`."""
    peer_memory: bool = False
    """Also build efa_nv_peermem."""
    cmake_url: str | None = None
    """A mirror of one of CMake's binary tar.gz releases, used when the builder image has no cmake."""
    cmake_sha256: str | None = None
    jobs: int = 4
    """The most compiles that run at once, the driver's configure-time tests included. At least 1."""


def dockerfile(recipe: Recipe) -> str:
    """Return the Dockerfile, which depends on the two images and on `peer_memory` alone."""
    # KMM looks for a Driver Toolkit whenever the text names its argument, and builds nothing if it finds none
    # (internal/buildsign/resource/common.go, 2.7).
    toolkit_argument = [] if recipe.builder_image else [TOOLKIT_ARGUMENT]
    lines = [
        *toolkit_argument,
        "ARG KERNEL_FULL_VERSION",
        f"FROM {recipe.builder_image or '${DTK_AUTO}'} AS builder",
        "USER 0",
        # KMM sends no build context, and kaniko has no here-documents.
        f"RUN mkdir -p /efa-stack && {_write_script('capped_make.sh')} \\",
        f"  && {_write_script('build_driver.sh')}",
        "ARG KERNEL_FULL_VERSION",
        "ARG EFA_INSTALLER_URL",
        "ARG EFA_INSTALLER_SHA256",
        "ARG EFA_CMAKE_URL=",
        "ARG EFA_CMAKE_SHA256=",
        "ARG EFA_BUILD_JOBS=4",
        # A builder repeats the failed instruction after its output. A short one leaves our message in the log's tail.
        f"RUN sh /efa-stack/build_driver.sh {' '.join(_modules(recipe))}",
        f"FROM {recipe.base_image or DEFAULT_BASE_IMAGE}",
        "COPY --from=builder /efa-stack/image/ /opt/",
    ]
    return "\n".join(lines) + "\n"


def build_args(recipe: Recipe) -> dict[str, str]:
    """Return the Module's `buildArgs`. They reach the script as environment variables and are never parsed as code."""
    arguments = {
        "EFA_INSTALLER_URL": recipe.installer_url,
        INSTALLER_SHA256: recipe.installer_sha256.lower(),
        "EFA_CMAKE_URL": recipe.cmake_url,
        "EFA_CMAKE_SHA256": recipe.cmake_sha256 and recipe.cmake_sha256.lower(),
        "EFA_BUILD_JOBS": str(recipe.jobs),
    }
    return {name: value for name, value in arguments.items() if value}


def module_files(recipe: Recipe) -> list[str]:
    """Return the Module's `sign.filesToSign`.

    KMM puts the normalised kernel into these paths (`_rt` for `+rt`). The image links that name to the real directory.
    See getRelevantSign in internal/module/kernelmapper.go, 2.7.
    """
    return [f"/opt/lib/modules/${{KERNEL_FULL_VERSION}}/extra/{module}.ko" for module in _modules(recipe)]


def modprobe(*, peer_memory: bool) -> dict[str, object]:
    """Return the Module's `modprobe` field.

    `modulesLoadingOrder` cannot load the pair. KMM turns it into a softdep line, which modprobe ignores for a module
    that declares a softdep of its own, as both of these do. Naming both on the command line also makes the worker
    fail, and so try again, until NVIDIA's driver is there for efa_nv_peermem.
    The softdep line is written in internal/pod/workerpodmanager.go, 2.7.
    """
    if not peer_memory:
        return {"moduleName": _DRIVER}
    return {"moduleName": _PEER_MEMORY, "args": {"load": ["--all", _DRIVER], "unload": [_DRIVER]}}


def _modules(recipe: Recipe) -> list[str]:
    return [_DRIVER, _PEER_MEMORY] if recipe.peer_memory else [_DRIVER]


@functools.cache
def _write_script(name: str) -> str:
    """Return a command that writes one of our scripts, without its comments, into the image."""
    text = importlib.resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
    lines = [line.strip() for line in text.splitlines()]
    quoted = [shlex.quote(line) for line in lines if line and not _is_comment(line)]
    return " \\\n  ".join([f"printf '%s\\n' >/efa-stack/{name}", *quoted])


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not line.startswith("#!")
