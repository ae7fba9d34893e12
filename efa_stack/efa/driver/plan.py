"""The objects that make KMM load a driver."""

from collections.abc import Iterator, Sequence

from efa_stack.core import manifests, objects, text
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared, Later
from efa_stack.efa.driver import fitness, kmm, merging, module, signing
from efa_stack.efa.driver.ahead import plan as ahead_plan
from efa_stack.efa.driver.ahead import prebuild
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot
from efa_stack.efa.settings import KEY

WRONG_LOGIN = "takes the place of the build's login to OpenShift's own registry"


def declared(
    driver: KernelDriver, snapshot: DriverSnapshot, survey: str, movers: Sequence[Node] | None = None
) -> list[Declared]:
    """`survey` is the key of the gate that finds the kernel series.

    `movers` are the nodes that are yet to move to this driver, or None on a stack without revisions.
    """
    ahead = ahead_plan.declared(driver, snapshot, movers)
    needs = accounts(driver)
    if driver.mode == "build":
        needs.append(Declared(ahead_plan.DOCKERFILE, ahead_plan.noted(module.dockerfile(driver), ahead)))
    mappings = Later(survey, lambda series: module.mappings(driver, snapshot.module, series))
    after = (survey, *(step.key for step in needs))
    return [*needs, Declared("module", _module(driver, snapshot, mappings), after=after), *ahead]


def accounts(driver: KernelDriver) -> list[Declared]:
    """KMM needs the account and its grant to unload the driver, so they must outlive the Module.

    Its workers run under that account (internal/pod/workerpodmanager.go, 2.7).
    """
    account = Declared("loader-account", manifests.service_account(driver.loader_account, driver.namespace))
    grant = manifests.privileged_grant(driver.loader_account, driver.namespace)
    return [account, Declared("loader-grant", grant, after=(account.key,))] if driver.open_shift else [account]


def predicted_module(driver: KernelDriver, snapshot: DriverSnapshot) -> Json | None:
    """Return the Module as the server will hold it, if the survey finds the kernels that the nodes have now."""
    if not (driver.uses_kmm and snapshot.features):
        return None
    planned = _surveyed_module(driver, snapshot)
    return planned | {"spec": merging.spec_after_run(snapshot.module, planned)} if snapshot.module else planned


def new_recipe(driver: KernelDriver, snapshot: DriverSnapshot) -> str:
    """Return a hash of the Dockerfile if the run changes it. Before KMM 2.6, that is all that a retry changes."""
    if driver.mode != "build" or snapshot.module is None:
        return ""
    planned = module.dockerfile(driver)["data"]["dockerfile"]
    return "" if planned == snapshot.dockerfile else objects.digest(planned)


def pushes_with_the_wrong_login(driver: KernelDriver) -> bool:
    """KMM makes the pull secret the build's push secret too (internal/buildsign/resource/common.go, 2.7)."""
    settings = driver.settings
    return driver.mode == "build" and driver.open_shift and bool(settings.registry_secret) and not settings.image


def right_login(driver: KernelDriver) -> str:
    return (
        f"Set {driver.short_key}.image to a repository that the Secret can push to. To pull the builder or base image "
        "only, add that login to the cluster's pull secret in place of setting this."
    )


def warnings(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[str]:
    if not (driver.uses_kmm and snapshot.features):
        return
    if not snapshot.features.tolerations:
        yield (
            "This KMM is older than 2.3 and has no tolerations: it skips tainted nodes, and unloads the driver "
            "from a node that is cordoned. Upgrade KMM before you run long jobs."
        )
    elif not _tolerates_any_new_taint(driver):
        yield (
            f"{KEY}.tolerations does not cover every taint. KMM unloads the driver from a node that gets another, "
            "such as karpenter.sh/disrupted, also under a running job and with no run of ours to stop it. "
            "To keep the driver off some nodes, use nodeSelector."
        )
    if pushes_with_the_wrong_login(driver):
        yield f"{driver.key}.registrySecret {WRONG_LOGIN}, so the next build may be refused. {right_login(driver)}"
    if doubts := sorted(filter(None, (fitness.doubt(driver, kernel) for kernel in snapshot.kernels))):
        yield doubts[0]
    if _has_edits_that_an_update_drops(driver, snapshot):
        yield (
            f"Module {driver.module_name} has fields that were set with kubectl. The next update of the Module removes "
            "them, which reloads the driver. That run checks for jobs first."
        )
    yield from _signing_warnings(driver, snapshot)
    yield from prebuild.warnings(driver, snapshot)
    yield from ahead_plan.warnings(driver, snapshot)


def _has_edits_that_an_update_drops(driver: KernelDriver, snapshot: DriverSnapshot) -> bool:
    if snapshot.module is None:
        return False
    planned = _surveyed_module(driver, snapshot)
    now, later = merging.spec_after_run(snapshot.module, planned), merging.spec_after_update(snapshot.module, planned)
    return kmm.instructions({"spec": now}) != kmm.instructions({"spec": later})


def _tolerates_any_new_taint(driver: KernelDriver) -> bool:
    unforeseen = Node("", taints=tuple(Taint("efa-stack/any", effect) for effect in ("NoSchedule", "NoExecute")))
    return not unforeseen.untolerated(toleration.manifest() for toleration in driver.tolerations)


def _signing_warnings(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[str]:
    if dig(snapshot.module, "spec", kmm.TRIGGER) == module.rebuild_trigger(driver):
        return
    if wanted := snapshot.unsigned.still_wanted(driver):
        yield (
            f"{text.some(wanted)} is built and not yet signed, and KMM would load it unsigned if it were told to look "
            f"again. So this run does not tell it to: {driver.short_key}.buildAttempt has no effect until the image "
            "is signed."
        )
    elif left := snapshot.unsigned.in_use:
        yield f"{text.some(left)} stays in its registry without a signature. Delete it there."


def _surveyed_module(driver: KernelDriver, snapshot: DriverSnapshot) -> Json:
    return _module(driver, snapshot, module.mappings(driver, snapshot.module, snapshot.series))


def _module(driver: KernelDriver, snapshot: DriverSnapshot, mappings: object) -> Json:
    assert snapshot.features
    manifest = module.module(driver, snapshot.features, mappings)
    live_trigger = dig(snapshot.module, "spec", kmm.TRIGGER)
    if snapshot.unsigned.still_wanted(driver):
        manifest["spec"] = objects.compact(manifest["spec"] | {kmm.TRIGGER: live_trigger})
    forgets = manifest["spec"].get(kmm.TRIGGER) != live_trigger
    if annotations := signing.annotations(snapshot.module, snapshot.unsigned, forgets=forgets):
        manifest["metadata"]["annotations"] = annotations
    return manifest
