"""The reads of a GPU stack with revisions. They grow with the revisions, and none is per node."""

import concurrent.futures
import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterable, Mapping

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, objects
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.core.workloads import Workload
from efa_stack.gpu import hardware, snapshot
from efa_stack.gpu.rollout import names
from efa_stack.gpu.rollout.revisions import Scanned
from efa_stack.gpu.rollout.state import Live
from efa_stack.gpu.state import Observation
from efa_stack.gpu.target import RULE_NAME, Target

_DEVICES = (*hardware.HELD, "fms.io/efa", "vpc.amazonaws.com/efa", "dra.net")
"""A job with EFA devices alone holds a node back too: with peer memory, EFA's driver is unloaded with the GPUs'."""


def read_live(reader: Reader, namespace: str, owns: Callable[[Json], bool], daemon_sets: Mapping[str, Json]) -> Live:
    api, scan_rule = lookups.nfd_rule(reader, RULE_NAME, namespace)

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        listing = pool.submit(reader.get, objects.CONFIG_MAPS, names.PREFIX, namespace)
        rule_objects = lookups.rollout_rules(reader, api, names.PREFIX, namespace, owns)
    catalog = Catalog.parse(config_map) if (config_map := listing.result()) and owns(config_map) else None
    return Live(scan_rule, catalog, rule_objects, daemon_sets)


def workloads(reader: Reader, daemon_sets: Mapping[str, Json]) -> dict[str, Workload]:
    return {name: lookups.workload_of(reader, ours) for name, ours in daemon_sets.items()}


def see(reader: Reader, base: Target, live: Live, ours: Mapping[str, Workload], *, with_jobs: bool) -> Observation:
    observed = snapshot.observe(reader, Scanned.by(live.scanning, base), ours, detailed=False)
    # Last, so that a node which was closed in the reads above has no job that this one misses.
    return dataclasses.replace(observed, holders=jobs(reader)) if with_jobs else observed


def jobs(reader: Reader) -> list[Pod]:
    """A pod with a claim that this user cannot read may hold anything."""
    held = lookups.device_holders(reader)
    return [pod for pod in held if pod.holds(_DEVICES) or (pod.has_claims and not pod.claimed)]


def config_maps(reader: Reader, namespace: str, revisions: Iterable[str]) -> dict[tuple[str, str], Json]:
    """Return the revisions' own, by revision and key."""
    by_place = {
        (revision, key): reader.get(objects.CONFIG_MAPS, names.within(revision, name), namespace)
        for revision in revisions
        for key, name in names.CONFIG_MAPS.items()
    }
    return {place: live for place, live in by_place.items() if live and marks.is_marked(live)}


def has_peer_memory(reader: Reader) -> bool:
    """Tell whether the record of EFA, which may be another stack's, has efa_nv_peermem loaded."""
    for record in lookups.records(reader):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            settings = json.loads(record.content.settings) if record.component == "efa" else {}
            drivers = [settings["driver"], *(pool["driver"] for pool in settings.get("pools", []))]
            if any(driver.get("peerMemory") and driver.get("mode") != "host" for driver in drivers):
                return True
    return False
