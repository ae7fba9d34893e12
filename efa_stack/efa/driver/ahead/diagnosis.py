"""Why an image that we have asked for ahead is not known to be ready."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import dig
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.driver import building, fitness, kernels, kmm, remedies
from efa_stack.efa.driver.ahead import prebuild, state
from efa_stack.efa.driver.ahead.state import AheadStatus, PrebuildStatus
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.source import KernelDriver, tag_of

_UNSIGNED = (DriverCause.SIGNING_FAILED, DriverCause.SIGNING_SECRET_MISSING)


def unbuilt(driver: KernelDriver, status: AheadStatus, movers: Sequence[Node]) -> list[Problem]:
    """Return nothing only if each node's image is known to exist, and to be signed if the driver is."""
    alike: dict[tuple[str, str, str], list[Node]] = collections.defaultdict(list)
    for node in movers:
        alike[node.kernel, node.architecture, node.os_image].append(node)
    problems = []
    for group in alike.values():
        node = group[0]
        unmapped = fitness.unmapped(status.features, status.module["spec"], node) if status.module else None
        if problem := unmapped or _problem(driver, status, _progress_for(driver, status, node), node):
            problems.append(dataclasses.replace(problem, nodes=tuple(sorted(mover.name for mover in group))))
    return problems


def prebuilds(driver: KernelDriver, status: AheadStatus, nodes: Sequence[Node]) -> Iterator[Problem]:
    """`nodes` are the Module's."""
    in_use = {kernels.as_kmm_reads(node.kernel) for node in nodes}
    for index, entry in enumerate(driver.settings.prebuild):
        where, node = f"{driver.short_key}.prebuild[{index}]", state.node_with(entry.kernel)
        progress = _progress_for(driver, status, node)
        if progress is None and (
            node.kernel in in_use or _wanted_image(driver, status, node) in status.built_by_module
        ):
            continue
        if progress:
            node = progress.witness or progress.config.node
        if (problem := _problem(driver, status, progress, node)) is None:
            continue
        detail, remedy = problem.detail, problem.remedy
        if problem.cause == Shared.NO_DRIVER_TOOLKIT:
            detail = f"KMM finds no Driver Toolkit for kernel {node.kernel}"
            remedy = f"Set {where}.builderImage to an image with that kernel's headers. {prebuild.FIND_TOOLKIT}"
        elif problem.cause in _UNSIGNED and status.features.signs_in_place:
            remedy += " Let no node boot that kernel before it is signed."
        yield dataclasses.replace(problem, detail=f"{where}: {detail}", remedy=remedy)


def _wanted_image(driver: KernelDriver, status: AheadStatus, node: Node) -> str | None:
    """Return None if neither the settings nor the Module can tell."""
    return kmm.mapped_image(dig(status.module, "spec"), node) if status.partial else driver.image_on(node)


def _progress_for(driver: KernelDriver, status: AheadStatus, node: Node) -> PrebuildStatus | None:
    wanted = _wanted_image(driver, status, node)
    of_kernel = (progress for progress in status.images if progress.config.is_for(node))
    return next((progress for progress in of_kernel if wanted in (None, progress.config.image)), None)


def _problem(driver: KernelDriver, status: AheadStatus, progress: PrebuildStatus | None, node: Node) -> Problem | None:
    if progress is None:
        return workloads.missing(f"the ModuleImagesConfig that asks for the driver for kernel {node.kernel}")
    config = progress.config
    if not config.exists:
        return building.problem(driver, progress, node, config.image)
    if config.signs and status.features.signs_in_place and config.image not in status.signed:
        return _unproven_signature(driver, status, progress)
    return None


def _unproven_signature(driver: KernelDriver, status: AheadStatus, progress: PrebuildStatus) -> Problem:
    config = progress.config
    if config.image in status.overwritten:
        detail = f"another of KMM's builds has pushed {tag_of(config.image)}, and has not signed it yet"
        remedy = f"If this lasts, {remedies.command(driver, 'get modulebuildsignconfig -o yaml')} shows which one."
    else:
        detail = f"KMM found {tag_of(config.image)} in the registry, and has no record of having signed it"
        sign = remedies.set_image_states(driver, config.name, {config.image: "NeedsSigning"})
        remedy = (
            f"KMM 2.7 leaves an unsigned image under that tag when signing fails. Run {sign}, which makes KMM sign it "
            "and reloads no driver."
        )
    return Problem(DriverCause.SIGNATURE_UNKNOWN, Severity.STUCK, detail, remedy)
