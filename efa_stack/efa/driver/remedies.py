"""The commands that get KMM going again. No guard sees them run, so each says what it sets off."""

import json
from collections.abc import Mapping

from efa_stack.efa.driver import kmm, work
from efa_stack.efa.driver.images.state import ImageStatus
from efa_stack.efa.driver.source import KernelDriver

SETS_OFF_A_LOAD = (
    "KMM then replaces the driver with no check for jobs, so first see that `efa-stack status` lists no pod that holds "
    "devices."
)
# KMM's controllers keep controller-runtime's default back-off, which ends at 1,000 s
# (controller-runtime 0.20, pkg/controller/controller.go, in KMM 2.7).
RETRIES_BY_ITSELF = "KMM tries again by itself within 17 minutes."


def with_effect(status: ImageStatus, cure: str) -> str:
    """Return the cure for a missing image, with what it sets off."""
    return f"{cure} {SETS_OFF_A_LOAD}" if status.sets_off_a_load else cure


def command(driver: KernelDriver, arguments: str) -> str:
    return f"`kubectl -n {driver.namespace} {arguments}`"


def build_log(driver: KernelDriver, build: work.Build) -> str:
    """Only `oc` finds a Build's log."""
    return f"`{'oc' if build.name.startswith('build/') else 'kubectl'} -n {driver.namespace} logs {build.name}`"


def cancel(driver: KernelDriver, build: work.Build) -> str:
    kind, _, name = build.name.partition("/")
    return (
        f"`oc -n {driver.namespace} cancel-build {name}`" if kind == "build" else command(driver, f"delete pod {name}")
    )


def controller_log(driver: KernelDriver) -> str:
    program, namespace = ("oc", "openshift-kmm") if driver.open_shift else ("kubectl", "kmm-operator-system")
    return f"`{program} -n {namespace} logs deployment/kmm-operator-controller`"


def delete_workers(driver: KernelDriver, action: str) -> str:
    """One command for every node. KMM makes a worker again wherever one is still needed."""
    return command(driver, f"delete pod -l {kmm.MODULE_LABEL}={driver.module_name},{work.ACTION_LABEL}={action}")


def forget_images(driver: KernelDriver) -> str:
    # The second owns the first, and a Module that has built nothing yet has only the second.
    kinds = "modulebuildsignconfig,moduleimagesconfig"
    return command(driver, f"delete {kinds} {driver.module_name} --ignore-not-found")


def push_it(driver: KernelDriver) -> str:
    return f"Push it, or check {driver.short_key}.image and {driver.short_key}.registrySecret."


def build_again(driver: KernelDriver, status: ImageStatus) -> str:
    if not status.remembers_failures:
        return f"Correct the settings, or raise {driver.short_key}.buildAttempt to try them again, and run `pulumi up`."
    # These keep the failed image in the ModuleBuildSignConfig, whose controller watches no ConfigMap
    # (internal/mbsc/mbsc.go and internal/controllers/mbsc_reconciler.go, 2.5).
    return (
        f"KMM 2.4 and 2.5 remember a failure: after any `pulumi up` that corrects it, run {forget_images(driver)}, "
        f"which starts the build. {SETS_OFF_A_LOAD}"
    )


def set_image_states(driver: KernelDriver, config_name: str, states: Mapping[str, str]) -> str:
    patch = quoted({"status": {"imagesStates": [{"image": image, "status": state} for image, state in states.items()]}})
    return command(driver, f"patch moduleimagesconfig {config_name} --subresource=status --type=merge -p {patch}")


def quoted(value: object) -> str:
    return f"'{json.dumps(value, separators=(',', ':'))}'"
