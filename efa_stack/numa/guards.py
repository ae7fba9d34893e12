"""What stops a run before any write."""

from collections.abc import Iterator, Mapping

from efa_stack.core import errors, pools, text
from efa_stack.core.objects import Json
from efa_stack.core.pools import Pool
from efa_stack.numa import topology
from efa_stack.numa.settings import KEY, NumaSettings
from efa_stack.numa.state import Snapshot


def faults(settings: NumaSettings, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield the other publishers that ours would fight, and what is wrong with a CRD that is not ours to write."""
    for name in snapshot.operators:
        remedy = f"A cluster has one owner. Copy its spec under {KEY}, then delete it and uninstall the operator."
        what = "numaresources-operator manages the exporters on this cluster"
        yield errors.Fault(f"NUMAResourcesOperator {name}", what, remedy)
    for path in snapshot.other_exporters if not snapshot.operators else ():
        remedy = f"Both would write the same NodeResourceTopology objects. Remove it, or remove {KEY}."
        yield errors.Fault(f"DaemonSet {path}", "is another resource topology exporter", remedy)
    for path, shared in snapshot.nfd_updaters.items():
        remedy = "Both would write the same NodeResourceTopology objects. Keep it off those nodes, or leave them out."
        yield errors.Fault(f"DaemonSet {path}", f"is NFD's topology updater, and runs on {text.some(shared)}", remedy)

    if snapshot.crd is None and not settings.install_crd:
        what = f"is false, and the cluster has no CRD {topology.CRD_NAME}"
        yield errors.Fault(f"{KEY}.installCrd", what, "Install it first, or remove the key.")
    if snapshot.crd and not snapshot.owns_crd and not topology.serves_exporters(snapshot.crd):
        what = f"does not serve {topology.VERSION}, which the exporter writes"
        yield errors.Fault(f"CustomResourceDefinition {topology.CRD_NAME}", what, "Upgrade it where it came from.")


def reboots(settings: NumaSettings, snapshot: Snapshot, planned: Mapping[str, Json]) -> list[str]:
    """Refuse to make, change or delete a MachineConfig unless approved. Return a warning for each pool that is."""
    rebooted: list[Pool] = []
    for name in sorted({*snapshot.policies, *planned}):
        rebooted += pools.rebooted_by(snapshot.policies.get(name), planned.get(name), snapshot.layout.pools)
    # Whoever deleted the whole key has nowhere to put the approval, and must not switch the component on again.
    beside = "" if settings.enabled else f"{KEY}.enabled false"
    return pools.guard_reboots(rebooted, settings.allow_reboot, f"{KEY}.allowReboot", beside=beside)


def nothing_to_pause() -> errors.Fault:
    remedy = "Remove it for the first run. Until then, leave the whole key out."
    return errors.Fault(f"{KEY}.paused", "is true, but the cluster has no record of an earlier run", remedy)
