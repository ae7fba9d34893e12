"""Settings and a snapshot in, the objects to declare out."""

import dataclasses
import re
from collections.abc import Collection, Iterator

from efa_stack.core import objects, placement, text
from efa_stack.core.manifests import COMPONENT
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared, Plan
from efa_stack.gpu import access, builds, driver, manifests, precompiled, systems, third_edition, variants
from efa_stack.gpu.settings import DRIVER_IMAGE, KEY
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, RULE_NAME, TOOLKIT, Part, Target
from efa_stack.gpu.variants import Variant

RULE = "rule"
SURVEY = "survey"
"""The gate after the rule, which waits for its labels."""
SYSTEM_RULE = "system-rule"

_PUBLISHED_OS_TAGS = re.compile(r"ubuntu2[246]\.04|rhcos4\.18|(rhel|rocky)(8|9|10)(\.\d+)?")
_OTHER_PLUGIN = re.compile(r"nvidia/k8s-device-plugin[:@]")


def plan(target: Target, snapshot: Snapshot) -> Plan:
    """The driver's DaemonSets follow from what the nodes show without our rule, so a first run knows them."""
    wanted = variants.wanted(target, snapshot.candidates, snapshot.daemon_sets.values())
    declared = _rules(target, snapshot)
    # Each part comes after the one that it builds on, so a destroy stops the plugin first and the driver last.
    earlier: list[str] = []
    for part in target.parts:
        needs = [*access.declared(target, part), *_extras(target, snapshot, part)]
        after = (SURVEY, *earlier, *(step.key for step in needs))
        steps = [
            Declared(daemon_set["metadata"]["name"], daemon_set, after)
            for daemon_set in _daemon_sets(target, snapshot, part, wanted)
        ]
        declared += [*needs, *steps]
        earlier += [step.key for step in steps]
    if third_edition.frees_labels(target, snapshot.daemon_sets):
        declared = _with_the_rule_after(declared, (TOOLKIT.name, PLUGIN.name))
    warnings = [*_setting_warnings(target), *_image_warnings(target, snapshot, wanted), *_cluster_warnings(snapshot)]
    warnings += precompiled.warnings(target, wanted, snapshot.daemon_sets.values())
    return Plan(tuple(declared), tuple(warnings))


def _with_the_rule_after(declared: list[Declared], first: tuple[str, ...]) -> list[Declared]:
    """Turn the order round for one run, or the pods of these DaemonSets would stop on all nodes at once."""
    held = {SURVEY, *Plan(tuple(declared)).daemon_sets} - set(first)

    def reordered(step: Declared) -> Declared:
        if step.key == RULE:
            return dataclasses.replace(step, after=(*step.after, *first))
        if step.key in first:
            return dataclasses.replace(step, after=tuple(key for key in step.after if key not in held))
        return step

    return list(map(reordered, declared))


def _rules(target: Target, snapshot: Snapshot) -> list[Declared]:
    api, namespace = snapshot.nfd.api, target.settings.namespace
    assert api
    rule = target.rule.manifest(api, RULE_NAME, namespace)
    # Once it is there, the labels may be its work, and the drivers would stop without them.
    if snapshot.has_system_rule or variants.lack_labels(target, snapshot.candidates):
        return [Declared(SYSTEM_RULE, systems.rule(api, namespace)), Declared(RULE, rule, after=(SYSTEM_RULE,))]
    return [Declared(RULE, rule)]


def _extras(target: Target, snapshot: Snapshot, part: Part) -> Iterator[Declared]:
    if part is DRIVER:
        yield Declared("module-parameters", driver.parameters(target))
    if part is DRIVER and target.open_shift:
        yield Declared("trusted-ca", builds.trusted_ca(target))
    if part is DRIVER and (files := builds.files(target)):
        yield Declared("build-files", files)
    if part is TOOLKIT:
        yield Declared("runtime-class", manifests.runtime_class())
    # k3s and RKE2 bring their own, and NVIDIA's operator leaves one behind. No pod of ours needs it.
    if part is TOOLKIT and target.is_third and not snapshot.other_runtime_class:
        yield Declared("runtime-class-nvidia", manifests.runtime_class(manifests.HANDLER))


def _daemon_sets(target: Target, snapshot: Snapshot, part: Part, wanted: dict[Variant, variants.Pools]) -> list[Json]:
    if part is TOOLKIT:
        return [manifests.toolkit(target, snapshot)]
    if part is PLUGIN:
        return [manifests.plugin(target)]
    own = [variant for variant in wanted if variant.part is part]
    return [driver.daemon_set(target, snapshot, variant, wanted[variant]) for variant in own]


def _setting_warnings(target: Target) -> Iterator[str]:
    chosen = target.settings.driver
    if target.mode == "host":
        shared = {"os_tags", "manager_image"} if target.sources else set()
        if ignored := [f"driver.{key}" for key in chosen.model_dump(exclude_defaults=True, exclude={"mode", *shared})]:
            yield f"{KEY}: driver mode host uses the node's own driver, so these have no effect: {', '.join(ignored)}."
    elif chosen.kernel_module_type == "proprietary":
        yield f"{KEY}.driver.kernelModuleType: the proprietary modules lack DMA-BUF, which GPUDirect over EFA uses."
    if target.mode == "precompiled" and chosen.model_dump(exclude_defaults=True, include={"build", "proxy"}):
        yield f"{KEY}: mode precompiled builds nothing, so driver.build and driver.proxy have no effect."
    if target.mode == "precompiled" and chosen.image == DRIVER_IMAGE and "." in (chosen.version or ""):
        yield f"{KEY}.driver.version: NVIDIA tags its precompiled images by branch, such as 580."
    loss = "its GPU driver, toolkit and plugin" if target.sources else "its GPU plugin"
    yield from placement.eviction_warnings(KEY, target.settings.tolerations, loss=loss)


def _image_warnings(target: Target, snapshot: Snapshot, wanted: Collection[Variant]) -> Iterator[str]:
    overrides = target.settings.driver.os_tags
    for part, source in target.sources.items():
        tags = {variant.os_tag(overrides) for variant in wanted if variant.part is part}
        if source.version.startswith("sha256:") and len(tags) > 1:
            yield f"{KEY}.{part.setting}.version: one digest cannot suit all of {text.some(tags)}. Give a version."
        unpublished = [tag for tag in tags if not _is_published(target, tag)]
        if source.image == DRIVER_IMAGE and unpublished:
            yield (
                f"NVIDIA is not known to publish a {target.mode} driver image for {text.some(unpublished)}. "
                f"Set {KEY}.driver.image to your own, or driver.mode to host if the node image has a driver."
            )
    on_rhcos = [variant for variant in wanted if variant.system.rhcos]
    if unbuilt := [variant.system.rhcos for variant in on_rhcos if not driver.builder_image(variant, snapshot)]:
        lack = "does not exist" if snapshot.toolkit_images is None else "has no such tag"
        yield (
            f"NO DRIVER TOOLKIT for RHCOS {text.some(unbuilt)}: ImageStream openshift/driver-toolkit {lack}. "
            "The driver falls back to a build that needs a RHEL entitlement, which NVIDIA no longer supports. "
            "Repair the imagestream and run again."
        )


def _is_published(target: Target, os_tag: str) -> bool:
    return bool(_PUBLISHED_OS_TAGS.fullmatch(os_tag)) and (target.mode != "precompiled" or os_tag.startswith("ubuntu"))


def _cluster_warnings(snapshot: Snapshot) -> Iterator[str]:
    for name, daemon_set in snapshot.daemon_sets.items():
        if variants.remembered(daemon_set) is None:
            yield (
                f"The annotation {variants.SERVED} of DaemonSet {name} cannot be read, so the pools that have no nodes "
                "are forgotten. `pulumi up --refresh` writes it again."
            )
    if snapshot.other_runtime_class and (handler := snapshot.other_runtime_class["handler"]) != manifests.HANDLER:
        yield (
            f"RuntimeClass {manifests.HANDLER} is not ours, and names the handler {handler}, which our toolkit does "
            f"not configure. Pods that need NVIDIA's runtime can name {manifests.RUNTIME_CLASS}."
        )
    for path in snapshot.operator_deployments:
        yield f"Deployment {path} is NVIDIA's GPU Operator. It would fight this stack once it is given a ClusterPolicy."
    for daemon_set in snapshot.other_daemon_sets:
        images = " ".join(container["image"] for container in placement.pod_spec(daemon_set)["containers"])
        is_driver = dig(daemon_set, "metadata", "labels", COMPONENT) == DRIVER.name
        if is_driver or _OTHER_PLUGIN.search(images):
            yield (
                f"{objects.describe(daemon_set)} runs another NVIDIA {'driver' if is_driver else 'device plugin'}. "
                f"Remove it, or keep clear of its nodes with {KEY}.nodeSelector."
            )
