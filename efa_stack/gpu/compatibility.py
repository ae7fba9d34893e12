"""Drivers that are known not to work on some hardware, which is told by its instance type."""

import dataclasses
import re
from collections.abc import Iterator

from efa_stack.core import frozen, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import hardware
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.settings import KEY
from efa_stack.gpu.target import DRIVER, Target

# R580 is the last branch for Maxwell, Pascal and Volta, and the open modules need Turing.
_OLD_GPUS = {"p3": "V100", "p3dn": "V100", "g3": "M60", "g3s": "M60"}
_R580, _R580_VERSION = 580, "580.178.04"
# R595 removed this option, and p6e fails the check that it overrode (NVIDIA/aicr, pull request 2439).
_BREAKS_P6E = 595
_OVERRIDE = "NVreg_GrdmaPciTopoCheckOverride=1"


@frozen.dataclass
class Build:
    """What a driver's DaemonSet installs."""

    branch: int | None
    """None if the image's tag does not tell it."""
    module_type: str
    is_precompiled: bool

    @classmethod
    def of(cls, daemon_set: Json) -> "Build":
        container = placement.pod_spec(daemon_set)["containers"][0]
        env = {variable["name"]: variable.get("value", "") for variable in container.get("env", [])}
        is_precompiled = daemon_set["metadata"]["labels"].get("nvidia.com/precompiled") == "true"
        return cls(_branch(tag_of(container["image"])), env.get("KERNEL_MODULE_TYPE", ""), is_precompiled)

    @classmethod
    def chosen_by(cls, target: Target) -> "Build":
        module_type = target.settings.driver.kernel_module_type
        return cls(_branch(target.sources[DRIVER].version), module_type, target.mode == "precompiled")

    def as_run_by(self, pod: Pod) -> "Build":
        """Return it with the branch of a pod, which may be older than its DaemonSet."""
        return dataclasses.replace(self, branch=_branch(tag_of(pod.images[0])))


def tag_of(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


def _branch(tag: str) -> int | None:
    return int(match[1]) if (match := re.match(r"(\d{3})([-.]|$)", tag)) else None


def problems(build: Build, node: Node) -> Iterator[Problem]:
    family = hardware.family(node)
    version = f'driver.version to "{_R580 if build.is_precompiled else _R580_VERSION}"'
    or_leave = "or leave these nodes out with nodeSelector."
    if gpu := _OLD_GPUS.get(family):
        is_too_new = (build.branch or 0) > _R580
        if is_too_new or build.module_type == "open":
            culprit = f"driver R{build.branch} does" if is_too_new else "the open kernel modules do"
            detail = f"{culprit} not support the {gpu} of {node.instance_type}"
            older = f"{version} and " if is_too_new else ""
            remedy = f"Set {older}driver.kernelModuleType to auto, {or_leave}"
            yield Problem(GpuCause.GPU_TOO_OLD, Severity.FATAL, detail, remedy)
    if _is_p6e(node) and build.branch == _BREAKS_P6E:
        detail = f"driver R{build.branch} breaks GPUDirect over EFA on {node.instance_type}"
        remedy = f"Set {version} and add {_OVERRIDE} to driver.moduleParameters.nvidia, {or_leave}"
        yield Problem(GpuCause.GPU_DIRECT_BROKEN, Severity.FATAL, detail, remedy)


def pool_advice(node: Node, pool: str) -> str:
    """Return the sentence that follows a remedy for a node that is in `pool`, or in none."""
    if pool:
        return f" These nodes are in pool {pool}, so set that in the pool's own driver."
    own = f"moduleParameters: {{nvidia: [{_OVERRIDE}]}}" if _is_p6e(node) else "kernelModuleType: auto"
    which = f"name: {hardware.family(node)}, instanceTypes: [{node.instance_type}]"
    return f' For these nodes alone, add to pools: `{{{which}, driver: {{version: "{_R580_VERSION}", {own}}}}}`.'


def doubt(build: Build, node: Node, parameters: tuple[str, ...]) -> str | None:
    """Return a warning about a pair that is not refused. `parameters` are those of the module `nvidia`."""
    if not _is_p6e(node) or build.branch is None:
        return None
    if build.branch > _BREAKS_P6E:
        return (
            f"{KEY}.driver.version: R{_BREAKS_P6E} breaks GPUDirect over EFA on p6e, and R{build.branch} is not known "
            f"to mend it. R{_R580} works there with {_OVERRIDE}."
        )
    if build.branch < _BREAKS_P6E and _OVERRIDE not in parameters:
        return f"{KEY}.driver.moduleParameters.nvidia: GPUDirect over EFA on p6e needs {_OVERRIDE}."
    return None


def gpu_direct_note(build: Build, node: Node, parameters: tuple[str, ...] | None) -> Problem | None:
    """Return what `problems` lets pass of a driver that runs on the node. `parameters` are None if not known."""
    if not _is_p6e(node) or build.branch == _BREAKS_P6E:
        return None
    is_older = build.branch is not None and build.branch < _BREAKS_P6E
    if is_older and _OVERRIDE in (parameters or ()):
        return None
    remedy = f"R{_R580} works there with {_OVERRIDE} in driver.moduleParameters.nvidia, which a pool can set."
    if is_older and parameters is not None:
        detail = f"GPUDirect over EFA on {node.instance_type} needs a module option that the driver lacks"
        return Problem(
            GpuCause.GPU_DIRECT_BROKEN, Severity.NOTE, detail, remedy, (node.name,), if_strict=Severity.FATAL
        )
    detail = f"GPUDirect over EFA is not known to work on {node.instance_type} with this driver and its options"
    return Problem(GpuCause.GPU_DIRECT_UNAVAILABLE, Severity.NOTE, detail, remedy, (node.name,))


def _is_p6e(node: Node) -> bool:
    return hardware.family(node).startswith("p6e-")
