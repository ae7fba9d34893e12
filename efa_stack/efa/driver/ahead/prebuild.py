"""The setting `prebuild`: the nodes that it stands for, and what cannot work."""

import re
from collections.abc import Iterator

from efa_stack.core import errors
from efa_stack.core.nodes import Node
from efa_stack.efa.driver import fitness, kernels, kmm, module
from efa_stack.efa.driver.ahead import state
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot

FIND_TOOLKIT = "`oc adm release info RELEASE_IMAGE --image-for=driver-toolkit` prints that of an OpenShift release."


def node_for(driver: KernelDriver, snapshot: DriverSnapshot, kernel: str) -> Node | None:
    """Return a node with the kernel, or None if its architecture cannot be told."""
    fitting = list(filter(None, (Series.of(kernel, architecture) for architecture in kernels.MACHINES)))
    if len(fitting) > 1 and driver.mode == "build":
        # The kernel names no machine, so it is taken to be for the same one as the others that name none.
        known = [*snapshot.series, *_mapped_series(snapshot)]
        architectures = {series.architecture for series in known if not series.names_machine}
        fitting = [series for series in fitting if {series.architecture} == architectures]
    if not fitting or re.search(r"\.(ppc64le|s390x)\b", kernel):
        return None
    return state.node_with(kernel, fitting[0].architecture)


def _mapped_series(snapshot: DriverSnapshot) -> Iterator[Series]:
    for mapping in kmm.mappings(snapshot.module["spec"] if snapshot.module else None):
        architecture = kmm.build_architecture(mapping)
        if architecture and (series := Series.from_regexp(mapping.get("regexp", ""), architecture)):
            yield series


def faults(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[errors.Fault]:
    if not (driver.settings.prebuild and snapshot.features):
        return
    if not snapshot.features.image_states:
        what = "needs KMM 2.4 or later: an earlier one builds only for a kernel that a node runs"
        yield errors.Fault(f"{driver.key}.prebuild", what, "Upgrade KMM, or remove the key.")
        return
    earlier: set[str] = set()
    for index, entry in enumerate(driver.settings.prebuild):
        where = f"{driver.key}.prebuild[{index}]"
        if kernels.in_image_name(entry.kernel) in earlier:
            yield errors.Fault(f"{where}.kernel", f"names {entry.kernel} a second time", "Remove one of the entries.")
        else:
            yield from _faults_of_kernel(driver, snapshot, where, entry.kernel)
        earlier.add(kernels.in_image_name(entry.kernel))


def _faults_of_kernel(
    driver: KernelDriver, snapshot: DriverSnapshot, where: str, kernel: str
) -> Iterator[errors.Fault]:
    if (node := node_for(driver, snapshot, kernel)) is None:
        what = f"{kernel} does not end in x86_64 or aarch64, and the EFA nodes do not show which of them it is for"
        remedy = (
            "Give all that `uname -r` prints. A kernel that names no architecture needs a run to have found EFA nodes "
            "with such kernels, all of one architecture."
        )
        yield errors.Fault(f"{where}.kernel", what, remedy)
    elif too_old := fitness.too_old_for_kernel(driver, node):
        yield errors.Fault(where, f"would end in {too_old.cause}: {too_old.detail}", too_old.remedy)
    elif driver.open_shift and node.kernel in snapshot.ahead.without_toolkit:
        what = f"is required: KMM finds a Driver Toolkit only through a node, and finds none for {kernel}"
        yield errors.Fault(f"{where}.builderImage", what, f"Name an image with that kernel's headers. {FIND_TOOLKIT}")


def warnings(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[str]:
    if not driver.settings.prebuild:
        return
    spec = {
        "moduleLoader": {"container": {"kernelMappings": module.mappings(driver, snapshot.module, snapshot.series)}}
    }
    for index, entry in enumerate(driver.settings.prebuild):
        where = f"{driver.key}.prebuild[{index}]"
        if entry.builder_image and driver.mode != "build":
            yield f"{where}.builderImage has no effect: mode prebuilt only checks that the kernel's image exists."
        if doubt := fitness.doubt(driver, entry.kernel):
            yield f"{where}: {doubt}"
        if not driver.settings.future_kernels and kmm.mapping_for(spec, state.node_with(entry.kernel)) is None:
            yield (
                f"{where}: {driver.short_key}.futureKernels is false, and no EFA node is known to have a "
                f"{kernels.major_minor(entry.kernel)} kernel. The first that boots {entry.kernel} gets the driver only "
                "with the next `pulumi up`."
            )
