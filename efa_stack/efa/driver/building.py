"""Why the image that a node needs does not exist yet."""

from efa_stack.core import text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.driver import fitness, kmm, refusals, registry, remedies, work
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.images.state import ImageStatus
from efa_stack.efa.driver.source import KernelDriver


def problem(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem:
    if no_registry := registry.problem(driver, status.registry, image):
        return no_registry
    if driver.mode == "build":
        obstacle = (
            fitness.too_old_for_kernel(driver, node)
            or _failed_signing(driver, status, node, image)
            or _failed_build(driver, status, node, image)
            or _no_toolkit(driver, status, node, image)
            or _no_build_node(driver, status, node, image)
        )
        if obstacle:
            return obstacle
    if status.features.image_states and image not in status.image_states:
        return _unchecked(driver, status, node, image)
    if driver.mode == "build":
        return _unfinished(driver, status, node, image)
    detail = f"KMM has not yet asked for {image} on the node"
    return Problem(
        DriverCause.DRIVER_LOADING, Severity.WAITING, detail, f"If this lasts, read {remedies.controller_log(driver)}."
    )


def _failed_signing(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem | None:
    build = next((build for build in status.builds if build.signs and build.failed and build.makes(image)), None)
    # With no state, KMM has begun anew, and the failed Build is about to go.
    if build is None or (status.features.image_states and image not in status.image_states):
        return None
    detail = f"signing the driver for kernel {node.kernel} failed{_quoted(build)}"
    if status.features.image_states:
        detail += ", and KMM builds it again and again"
    remedy = (
        f"Read {remedies.build_log(driver, build)}, and correct the signing Secrets. Then run "
        f"{remedies.command(driver, f'delete {build.name}')}, which lets KMM sign again."
    )
    remedy = remedies.with_effect(status, remedy)
    if status.features.signs_in_place:
        remedy += f" Until then {image} is unsigned: after a `pulumi destroy`, delete it from the registry."
    return Problem(DriverCause.SIGNING_FAILED, Severity.FATAL, detail, remedy, log=build.log)


def _failed_build(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem | None:
    failed = [build for build in status.builds if build.failed and not build.signs]
    own = next((build for build in failed if build.makes(image)), None)
    if own and not status.is_outdated(own):
        detail = f"the build for kernel {node.kernel} failed{_quoted(own)}"
        advice = [f"Read {remedies.build_log(driver, own)}.", fitness.doubt(driver, node.kernel)]
        remedy = " ".join([*filter(None, advice), remedies.build_again(driver, status)])
        return Problem(DriverCause.BUILD_FAILED, Severity.FATAL, detail, remedy, log=own.log)
    if not failed or status.build_under_way(image):
        return None
    # KMM finds a build by its kernel and does not watch the Dockerfile (internal/buildsign/manager.go, 2.4).
    if status.remembers_failures:
        detail = "an earlier failed build keeps this KMM from building the new image"
        severity = Severity.FATAL if status.image_states.get(image) == "DoesNotExist" else Severity.STUCK
        return Problem(DriverCause.BUILD_FAILED, severity, detail, remedies.build_again(driver, status))
    if status.features.image_states:
        return None
    earlier = own or failed[0]
    remedy = (
        f"{remedies.RETRIES_BY_ITSELF} {remedies.command(driver, f'delete {earlier.name}')} starts the build now. "
        f"{remedies.SETS_OFF_A_LOAD}"
    )
    return Problem(DriverCause.BUILDING, Severity.WAITING, f"KMM has yet to replace the failed {earlier.name}", remedy)


def _no_toolkit(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem | None:
    state = status.image_states.get(image)
    is_past_the_build = state == "NeedsSigning" or status.build_under_way(image)
    if is_past_the_build or status.builds_without_toolkit(driver) or kmm.toolkit_tag(node) in status.toolkit_tags:
        return None
    detail = f"imagestream openshift/driver-toolkit has no tag for {node.os_image}"
    remedy = (
        f"Bring the node to the cluster's release, or set {driver.short_key}.builderImage to an image for its kernel."
    )
    # Until KMM has found that the image is not in the registry, it may not need a build at all.
    severity = Severity.FATAL if state == "NeedsBuilding" else Severity.STUCK
    return Problem(Shared.NO_DRIVER_TOOLKIT, severity, detail, remedy)


def _no_build_node(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem | None:
    build = status.build_under_way(image)
    # Signing runs on a node of any architecture.
    needs_no_node = status.image_states.get(image) == "NeedsSigning" or (build and build.phase == "Running")
    if needs_no_node or node.architecture not in status.unbuildable:
        return None
    detail = f"no Ready {node.architecture} node is free of taints that the build does not tolerate"
    remedy = (
        f"Add one untainted {node.architecture} node for the time of the build, "
        f"or use {driver.short_key}.mode prebuilt."
    )
    return Problem(DriverCause.NO_BUILD_NODE, Severity.STUCK, detail, remedy)


def _unchecked(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem:
    """KMM first runs the image in a pod, and never replaces one that is stuck (internal/pod/imagepuller.go, 2.7)."""
    puller = next((puller for puller in status.pullers if puller.image == image), None)
    if puller is None:
        return refusals.nothing_started(driver, status, "pod to look for the driver's image")
    if stuck := _stuck_puller(driver, status, node, puller):
        detail, cure = stuck
        detail = f"KMM's pod {puller.pod.name}, which looks for the driver's image, {detail}"
        return Problem(DriverCause.IMAGE_CHECK_STUCK, Severity.STUCK, detail, remedies.with_effect(status, cure))
    if puller.cannot_pull and driver.mode == "prebuilt":
        detail = f"{image} cannot be pulled: {text.clip(puller.pod.message)}"
        remedy = remedies.push_it(driver)
        return Problem(DriverCause.DRIVER_IMAGE_MISSING, Severity.STUCK, detail, remedy)
    cause = DriverCause.BUILDING if driver.mode == "build" else DriverCause.DRIVER_LOADING
    remedy = f"If this lasts, see {remedies.command(driver, f'describe pod {puller.pod.name}')}."
    return Problem(cause, Severity.WAITING, f"KMM is looking for {image}", remedy)


def _stuck_puller(
    driver: KernelDriver, status: ImageStatus, node: Node, puller: work.ImagePod
) -> tuple[str, str] | None:
    """Return what has become of the pod, and the cure."""
    pod = puller.pod
    replace = f"Run {remedies.command(driver, f'delete pod {pod.name}')}, and KMM makes another."
    if pod.reason == "Unschedulable":
        anywhere = remedies.quoted([{"op": "add", "path": "/spec/tolerations/-", "value": {"operator": "Exists"}}])
        patch = remedies.command(driver, f"patch pod {pod.name} --type=json -p {anywhere}")
        return f"fits no node: {text.clip(pod.message)}", f"Run {patch}, which lets it run on a tainted one."
    # A new pod could land on the same node again. Either failure shows that the registry has the image.
    if puller.exits or (driver.mode == "prebuilt" and workloads.OTHER_ARCHITECTURE.search(pod.message)):
        patch = remedies.set_image_states(
            driver, status.config_name(driver), {**status.image_states, puller.image: "Exists"}
        )
        cure = f"If the image is for {node.architecture}, tell KMM that it exists: {patch}."
        return f"could not run it on {pod.node}, as happens on a node of another architecture", cure
    if pod.phase == "Failed":
        return f"was ended on {pod.node}", replace
    if puller.cannot_pull and puller.lacks(status.pull_secret):
        return f"is from before Secret {status.pull_secret} was set", replace
    return None


def _unfinished(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem:
    build = status.build_under_way(image)
    if build is None:
        return _not_started(driver, status, node, image)
    if build.held_by:
        detail = f"{build.name} cannot start ({build.held_by}){_quoted(build)}"
        remedy = f"{remedies.command(driver, f'describe {build.name}')} has the details."
        if "quota" in build.message or status.limits.quotas:
            remedy += f" Raise or remove the quota that {remedies.command(driver, 'describe resourcequota')} shows."
        return Problem(DriverCause.BUILD_NOT_STARTED, Severity.STUCK, detail, remedy)
    detail = f"the driver for kernel {node.kernel} is being {'signed' if build.signs else 'built'}"
    detail += status.meanwhile(node)
    return Problem(DriverCause.BUILDING, Severity.WAITING, detail, f"See {remedies.build_log(driver, build)}.")


def _not_started(driver: KernelDriver, status: ImageStatus, node: Node, image: str) -> Problem:
    signing = driver.settings.signing
    if not (signing and status.image_states.get(image) == "NeedsSigning"):
        return refusals.nothing_started(driver, status, f"build for kernel {node.kernel}")
    if status.limits.quotas:
        return refusals.nothing_started(driver, status, "build to sign the driver")
    detail = (
        f"KMM has not begun to sign the driver, as happens while Secret {signing.key_secret} has no entry key, "
        f"or Secret {signing.cert_secret} has no entry cert"
    )
    entries: dict[str, list[str]] = {signing.key_secret: ["--from-file=key=KEY_FILE"]}
    entries.setdefault(signing.cert_secret, []).append("--from-file=cert=CERT_FILE")
    create = [remedies.command(driver, f"create secret generic {name} {' '.join(entries[name])}") for name in entries]
    remedy = remedies.with_effect(
        status, f"Make what is missing with {' and '.join(create)}. {remedies.RETRIES_BY_ITSELF}"
    )
    return Problem(DriverCause.SIGNING_SECRET_MISSING, Severity.STUCK, detail, remedy)


def _quoted(build: work.Build) -> str:
    return f": {text.clip(build.message)}" if build.message else ""
