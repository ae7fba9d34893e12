"""What NVIDIA's precompiled driver images lack. From NVIDIA/gpu-driver-container, commit 06a208ca9747."""

import re
from collections.abc import Collection, Iterable, Iterator

from efa_stack.core import text
from efa_stack.core.objects import Json
from efa_stack.gpu import pods
from efa_stack.gpu.compatibility import Build
from efa_stack.gpu.settings import DRIVER_IMAGE, KEY
from efa_stack.gpu.target import DRIVER, Target
from efa_stack.gpu.variants import Variant

# From .github/precompiled-matrix-config.json: by OS tag, the kernel series and the branches.
_BUILT = {
    "ubuntu22.04": (("5.15", "6.8"), ("580", "595")),
    "ubuntu24.04": (("6.8",), ("580", "595")),
    "ubuntu26.04": (("7.0",), ("595",)),
}
_FLAVOURS = ("aws", "azure", "azure-fde", "generic", "nvidia", "oracle")


def warnings(target: Target, wanted: Collection[Variant], live: Iterable[Json]) -> Iterator[str]:
    variants = [variant for variant in wanted if variant.part is DRIVER]
    if target.mode != "precompiled" or not variants:
        return
    if target.sources[DRIVER].image == DRIVER_IMAGE:
        images_by_reason: dict[str, list[str]] = {}
        for variant in variants:
            if reason := _why_unbuilt(target, variant):
                images_by_reason.setdefault(reason, []).append(variant.image(target))
        for reason, images in images_by_reason.items():
            yield (
                f"NVIDIA is not known to publish {text.some(images)}: {reason}. "
                f"Set {KEY}.driver.mode to generic, or driver.image to your own."
            )
    # Only the images that compile store DRIVER_CONFIG_DIGEST, by which the driver manager knows to leave jobs alone.
    if not any(pods.part_of(ours) is DRIVER and Build.of(ours).is_precompiled for ours in live):
        yield (
            f"{KEY}.driver.mode: a precompiled driver is reloaded whenever its pod is replaced, even with no change, "
            "and the node's GPU jobs are evicted. Delete such a pod only on an idle node."
        )


def _why_unbuilt(target: Target, variant: Variant) -> str | None:
    """Another warning covers an OS that has no images at all, and a version that is not a branch."""
    os_tag = variant.os_tag(target.settings.driver.os_tags)
    if os_tag not in _BUILT:
        return None
    series, branches = _BUILT[os_tag]
    kernel, version = variant.system.kernel, target.sources[DRIVER].version
    if ".".join(kernel.split(".")[:2]) not in series:
        return f"for {os_tag} it builds only for kernel {' and '.join(series)}"
    if (flavour := re.fullmatch(r"[\d.]+-\d+-(.+)", kernel)) and flavour[1] not in _FLAVOURS:
        return f"it builds only for the kernel flavours {', '.join(_FLAVOURS)}"
    if version.isdecimal() and version not in branches:
        return f"for {os_tag} it builds only branch {' and '.join(branches)}"
    return None
