"""The commands that get KMM going again. No guard sees them run, so each says what it sets off."""

from efa_stack.efa.driver import kmm, work
from efa_stack.efa.driver.source import KernelDriver

SETS_OFF_A_LOAD = (
    "KMM then replaces the driver with no check for jobs, so first see that `efa-stack status` lists no pod that holds "
    "devices."
)
# KMM's controllers keep controller-runtime's default back-off, which ends at 1,000 s.
RETRIES_BY_ITSELF = "KMM tries again by itself within 17 minutes."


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


def build_again(driver: KernelDriver, features: kmm.Features) -> str:
    through_a_run = "Correct the settings, or raise driver.buildAttempt to try them again, and run `pulumi up`."
    if features.rebuild_trigger or not features.image_states:
        return through_a_run
    return (
        f"KMM 2.4 and 2.5 remember a failure: after any `pulumi up` that corrects it, run {forget_images(driver)}, "
        f"which starts the build. {SETS_OFF_A_LOAD}"
    )
