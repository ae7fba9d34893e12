"""Whether a Module can serve a node at all. None of this needs KMM to have tried, so a guard asks it too."""

from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels
from efa_stack.efa.driver import installers, kernels, kmm
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.source import KernelDriver


def problem(driver: KernelDriver, features: kmm.Features, spec: Json, node: Node) -> Problem | None:
    return unmapped(features, spec, node) or too_old_for_device(driver, node) or too_old_for_kernel(driver, node)


def unmapped(features: kmm.Features, spec: Json, node: Node) -> Problem | None:
    mapping = kmm.mapping_for(spec, node)
    if mapping is None:
        remedy = "Run `pulumi up`, which maps the kernels that it finds. driver.futureKernels serves later ones too."
        if kernels.Series.of(node.kernel, node.architecture) is None:
            remedy = "No mapping can be made for such a kernel. Leave the node out with nodeSelector."
        detail = f"the Module has no mapping for kernel {node.kernel}"
        return Problem(DriverCause.NO_KERNEL_MAPPING, Severity.FATAL, detail, remedy)
    if kmm.build_architecture(mapping) not in (None, node.architecture):
        detail = f"nodes of two architectures report kernels like {node.kernel}, and KMM builds one image for both"
        remedy = (
            f"If all such nodes are {node.architecture} now, run `pulumi up`. Otherwise use mode prebuilt with a "
            "multi-architecture image, or choose one architecture with nodeSelector."
        )
        return Problem(DriverCause.NO_KERNEL_MAPPING, Severity.FATAL, detail, remedy)
    # Later releases put "_" for the "+" (internal/module/kernelmapper.go, 2.0 and 2.1).
    if "+" in kernels.as_kmm_reads(node.kernel) and not features.in_tree_list:
        detail = f"KMM 2.0 cannot make an image name from kernel {node.kernel}"
        return Problem(DriverCause.KMM_TOO_OLD, Severity.FATAL, detail, "Upgrade KMM to 2.1.1 or later.")
    return None


def too_old_for_device(driver: KernelDriver, node: Node) -> Problem | None:
    device = node.labels.get(labels.DEVICE, "")
    if driver.uses_kmm:
        return _too_old(driver, node, installers.FIRST_DRIVER.get(device), f"device {device}")
    if not installers.in_tree_driver_lacks(device, node.kernel):
        return None
    detail = f"the driver in kernel {node.kernel} does not know device {device}"
    remedy = f"Set {driver.short_key}.mode to build, or upgrade the node."
    return Problem(DriverCause.DRIVER_TOO_OLD, Severity.STUCK, detail, remedy)


def too_old_for_kernel(driver: KernelDriver, node: Node) -> Problem | None:
    if driver.mode != "build":
        return None
    return _too_old(driver, node, installers.first_driver_for_kernel(node.kernel), f"kernel {node.kernel}")


def doubt(driver: KernelDriver, kernel: str) -> str:
    """Return a sentence if the build for a kernel has been reported to fail, though nobody has said from when on."""
    version = driver.image(kernels.major_minor(kernel)).installer_version
    if driver.mode != "build" or not installers.is_doubtful(version, kernel):
        return ""
    return (
        f"Installer {version} may not compile for RHEL 9.8 and later (kernel {kernel}). "
        f"Set {_version_key(driver, kernel)} to {installers.dotted(installers.SAFE_ON_RHEL_9_8)} or later."
    )


def _too_old(driver: KernelDriver, node: Node, needed: installers.Version | None, reason: str) -> Problem | None:
    image = driver.image(kernels.major_minor(node.kernel))
    if not (needed and image.driver_version and image.driver_version < needed):
        return None
    detail = (
        f"installer {image.installer_version} has driver {installers.dotted(image.driver_version)}, "
        f"and {reason} needs {installers.dotted(needed)}"
    )
    remedy = f"Set {_version_key(driver, node.kernel)} to {installers.DEFAULT_INSTALLER}."
    return Problem(DriverCause.DRIVER_TOO_OLD, Severity.FATAL, detail, remedy)


def _version_key(driver: KernelDriver, kernel: str) -> str:
    for index, override in enumerate(driver.settings.overrides):
        if override.series == kernels.major_minor(kernel) and override.installer_version:
            return f"{driver.short_key}.overrides[{index}].installerVersion"
    return f"{driver.short_key}.installerVersion"
