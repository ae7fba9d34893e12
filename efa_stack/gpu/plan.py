"""Settings and a snapshot in, the objects to declare out."""

import re
from collections.abc import Collection, Iterator

from efa_stack.core import objects, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared, Plan
from efa_stack.gpu import access, driver, manifests, pods, variants
from efa_stack.gpu.settings import DRIVER_IMAGE, KEY
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, RULE_NAME, TOOLKIT, Part, Target
from efa_stack.gpu.variants import Variant

RULE = "rule"
SURVEY = "survey"
"""The gate after the rule, which waits for its labels."""

_PUBLISHED_OS_TAGS = re.compile(r"ubuntu2[246]\.04|rhcos4\.18|(rhel|rocky)(8|9|10)(\.\d+)?")
_OTHER_PLUGIN = re.compile(r"nvidia/k8s-device-plugin[:@]")


def plan(target: Target, snapshot: Snapshot) -> Plan:
    """The driver's DaemonSets follow from labels that NFD gives by itself, so a first run knows them all."""
    assert snapshot.nfd.api
    wanted = variants.wanted(target, snapshot.nodes, snapshot.daemon_sets)
    declared = [Declared(RULE, target.rule.manifest(snapshot.nfd.api, RULE_NAME, target.settings.namespace))]
    # Each part comes after the one that it builds on, so a destroy stops the plugin first and the driver last.
    earlier: list[str] = []
    for part in target.parts:
        needs = [*access.declared(target, part), *_extras(target, part)]
        after = (SURVEY, *earlier, *(step.key for step in needs))
        daemon_sets = {each["metadata"]["name"]: each for each in _daemon_sets(target, snapshot, part, wanted)}
        declared += [*needs, *(Declared(name, manifest, after) for name, manifest in daemon_sets.items())]
        earlier += daemon_sets
    warnings = [*_setting_warnings(target), *_image_warnings(target, snapshot, wanted), *_rival_warnings(snapshot)]
    return Plan(tuple(declared), tuple(warnings))


def daemon_sets(planned: Plan) -> list[Json]:
    return [step.manifest for step in planned.objects if step.manifest["kind"] == "DaemonSet"]


def _extras(target: Target, part: Part) -> Iterator[Declared]:
    if part is DRIVER:
        yield Declared("module-parameters", driver.parameters(target))
    if part is DRIVER and target.open_shift:
        yield Declared("trusted-ca", driver.trusted_ca(target))
    if part is TOOLKIT:
        yield Declared("runtime-class", manifests.runtime_class())


def _daemon_sets(target: Target, snapshot: Snapshot, part: Part, wanted: dict[Variant, variants.Pools]) -> list[Json]:
    if part is TOOLKIT:
        return [manifests.toolkit(target, snapshot)]
    if part is PLUGIN:
        return [manifests.plugin(target)]
    return [driver.daemon_set(target, snapshot, each, pools) for each, pools in wanted.items() if each.part is part]


def _setting_warnings(target: Target) -> Iterator[str]:
    given = target.settings.driver
    if target.mode == "host":
        shared = {"os_tags", "manager_image"} if target.sources else set()
        if ignored := [f"driver.{key}" for key in given.model_dump(exclude_defaults=True, exclude={"mode", *shared})]:
            yield f"{KEY}: driver mode host uses the node's own driver, so these have no effect: {', '.join(ignored)}."
    elif given.kernel_module_type == "proprietary":
        yield f"{KEY}.driver.kernelModuleType: the proprietary modules lack DMA-BUF, which GPUDirect over EFA uses."
    if target.mode == "precompiled" and given.image == DRIVER_IMAGE and "." in (given.version or ""):
        yield f"{KEY}.driver.version: NVIDIA tags its precompiled images by branch, such as 580."


def _image_warnings(target: Target, snapshot: Snapshot, wanted: Collection[Variant]) -> Iterator[str]:
    overrides = target.settings.driver.os_tags
    for part, source in target.sources.items():
        tags = {each.os_tag(overrides) for each in wanted if each.part is part}
        if source.version.startswith("sha256:") and len(tags) > 1:
            yield f"{KEY}.{part.setting}.version: one digest cannot suit all of {text.some(tags)}. Give a version."
        unpublished = [tag for tag in tags if not _is_published(target, tag)]
        if source.image == DRIVER_IMAGE and unpublished:
            yield (
                f"NVIDIA is not known to publish a {target.mode} driver image for {text.some(unpublished)}. "
                f"Set {KEY}.driver.image to your own, or driver.mode to host if the node image has a driver."
            )
    unbuilt = [each.system.rhcos for each in wanted if each.system.rhcos and not driver.builder_image(each, snapshot)]
    if unbuilt:
        lack = "does not exist" if snapshot.toolkit_images is None else "has no such tag"
        yield (
            f"NO DRIVER TOOLKIT for RHCOS {text.some(unbuilt)}: ImageStream openshift/driver-toolkit {lack}. "
            "The driver falls back to a build that needs a RHEL entitlement, which NVIDIA no longer supports. "
            "Repair the imagestream and run again."
        )


def _is_published(target: Target, os_tag: str) -> bool:
    return bool(_PUBLISHED_OS_TAGS.fullmatch(os_tag)) and (target.mode != "precompiled" or os_tag.startswith("ubuntu"))


def _rival_warnings(snapshot: Snapshot) -> Iterator[str]:
    for path in snapshot.operator_deployments:
        yield f"Deployment {path} is NVIDIA's GPU Operator. It would fight this stack once it is given a ClusterPolicy."
    for daemon_set in snapshot.other_daemon_sets:
        images = " ".join(container["image"] for container in pods.spec_of(daemon_set)["containers"])
        is_driver = dig(daemon_set, "metadata", "labels", pods.COMPONENT) == DRIVER.name
        if is_driver or _OTHER_PLUGIN.search(images):
            yield (
                f"{objects.describe(daemon_set)} runs another NVIDIA {'driver' if is_driver else 'device plugin'}. "
                f"Remove it, or keep clear of its nodes with {KEY}.nodeSelector."
            )
