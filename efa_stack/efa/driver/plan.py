"""The objects that make KMM load a driver."""

from collections.abc import Iterator

from efa_stack.core import manifests
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Later
from efa_stack.efa.driver import module
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot


def declared(driver: KernelDriver, snapshot: DriverSnapshot, survey: str) -> list[Declared]:
    """`survey` is the key of the gate that finds the kernel series."""
    assert snapshot.features
    # KMM needs the account and its grant to unload the driver, so they must outlive the Module.
    needs = [Declared("loader-account", manifests.service_account(driver.loader_account, driver.namespace))]
    if driver.open_shift:
        grant = manifests.privileged_grant(driver.loader_account, driver.namespace)
        needs.append(Declared("loader-grant", grant, after=("loader-account",)))
    if driver.mode == "build":
        needs.append(Declared("dockerfile", module.dockerfile(driver)))
    mappings = Later(survey, lambda found: module.mappings(driver, snapshot.module, found))
    after = (survey, *(step.key for step in needs))
    return [*needs, Declared("module", module.module(driver, snapshot.features, mappings), after=after)]


def predicted_module(driver: KernelDriver, snapshot: DriverSnapshot) -> Json | None:
    """Return the Module as the run will write it if the survey finds the kernels that the nodes have now."""
    if not (driver.uses_kmm and snapshot.features):
        return None
    return module.module(driver, snapshot.features, module.mappings(driver, snapshot.module, snapshot.series))


def warnings(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[str]:
    if snapshot.features and driver.uses_kmm and not snapshot.features.tolerations:
        yield (
            "This KMM is older than 2.3 and has no tolerations: it skips tainted nodes, and unloads the driver "
            "from a node that is cordoned. Upgrade KMM before you run long jobs."
        )
