"""The reads of a stack with revisions. They grow with the revisions, and none is per node."""

import concurrent.futures
import dataclasses
import re
from collections.abc import Callable, Iterator

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import kmm_apis, marks, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.pods import Pod
from efa_stack.core.rollout import outline
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.core.rollout.labels import GPU_STEM, Labels, driver_of
from efa_stack.core.workloads import Workload
from efa_stack.efa import labels, snapshot
from efa_stack.efa.driver import snapshot as driver_snapshot
from efa_stack.efa.driver.images import snapshot as images
from efa_stack.efa.driver.state import DriverSnapshot, KmmStatus
from efa_stack.efa.rollout import catalog
from efa_stack.efa.rollout.revisions import Revisions
from efa_stack.efa.rollout.state import ClusterState, Live
from efa_stack.efa.target import FIRST, HOST, Target

_DRIVER_ID = re.compile(r"[0-9a-f]{3,6}$")
_REVISION = re.compile(rf"({FIRST}|{HOST}|[0-9a-f]{{3,6}})-[0-9a-f]{{4}}$")


def read_live(reader: Reader, base: Target, rule_api: Api | None, owns: Callable[[Json], bool]) -> Live:
    settings = base.settings

    def modules() -> list[Json]:
        return (
            reader.items(kmm_apis.MODULES, dict, namespace=base.driver.namespace)
            if reader.serves(kmm_apis.MODULES)
            else []
        )

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        of_kmm = pool.submit(modules)
        daemon_sets = pool.submit(lookups.daemon_sets, reader, settings.namespace)
        listing = pool.submit(snapshot.catalog_object, reader, settings)
        rule_objects = lookups.rollout_rules(reader, rule_api, catalog.name(settings), settings.namespace, owns)
    return Live(
        catalog=Catalog.parse(config_map) if (config_map := listing.result()) else None,
        rule_objects=rule_objects,
        modules=dict(_by_driver(base, filter(owns, of_kmm.result()))),
        daemon_sets=dict(_by_revision(base, filter(owns, daemon_sets.result()))),
    )


def node_outlines(reader: Reader, revisions: Revisions) -> list[Node]:
    questions = outline.questions(labels.REVISIONS, revisions.aim)

    def ask(selector: str) -> list[str]:
        return reader.names(objects.NODES, labels=",".join(filter(None, [f"{labels.PRESENT}=true", selector])))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        return outline.assembled(zip(questions.values(), pool.map(ask, questions), strict=True))


def has_gpu_revisions(reader: Reader) -> bool:
    return bool(reader.items(objects.NODES, dict, labels=Labels(GPU_STEM, ()).revision, metadata_only=True, most=1))


def drivers(reader: Reader, revisions: Revisions, live: Live) -> dict[str, DriverSnapshot]:
    """Return KMM's side of each wanted driver. Any selected node may come to run any, so all map the same kernels."""
    in_kmm = {name: driver for name, driver in revisions.wanted_drivers.items() if driver.uses_kmm}
    if not in_kmm:
        return {}
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        features = pool.submit(images.features, reader)
        series = driver_snapshot.series(reader.cached(), revisions.base.driver)

        def read(name: str) -> DriverSnapshot:
            known = DriverSnapshot(features.result(), series=series, module=live.modules.get(name))
            return driver_snapshot.read_revision(reader, in_kmm[name], known)

        return dict(zip(in_kmm, pool.map(read, in_kmm), strict=True))


def dockerfiles(reader: Reader, revisions: Revisions, live: Live) -> dict[str, Json]:
    """Return those of the drivers that the settings no longer want."""
    old = {name: revisions.driver(name, live) for name in live.modules.keys() - revisions.wanted_drivers.keys()}
    by_driver = {
        name: reader.get(objects.CONFIG_MAPS, driver.dockerfile_name, driver.namespace) for name, driver in old.items()
    }
    return {name: dockerfile for name, dockerfile in by_driver.items() if dockerfile and marks.is_marked(dockerfile)}


def see(reader: Reader, revisions: Revisions, live: Live, *, with_jobs: bool) -> ClusterState:
    every = {revision: revisions.target(revision, live) for revision in [*revisions.wanted, *live.daemon_sets]}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reading_plugins = pool.submit(lambda: {name: _plugin(reader, target, live) for name, target in every.items()})
        reading_kmm = pool.submit(_kmm, reader, revisions, live)
        around = snapshot.surroundings(reader, revisions.base, list(every.values()), detailed=False)
    plugins, statuses = reading_plugins.result(), reading_kmm.result()
    for name, status in statuses.items():
        witnesses: dict[str, Pod] = {}
        for revision in filter(lambda revision: driver_of(revision) == name, plugins):
            witnesses |= snapshot.witnesses_of_reboots(revisions.base, plugins[revision])
        driver = revisions.driver(name, live)
        statuses[name] = driver_snapshot.with_reasons(reader, driver, status, around.nodes, witnesses)
    # Last, so that a node which was closed in the reads above has no job that this one misses.
    holders = snapshot.holders(reader) if with_jobs else None
    return ClusterState(live, dataclasses.replace(around, holders=holders), plugins, statuses)


def _plugin(reader: Reader, target: Target, live: Live) -> Workload:
    if daemon_set := live.daemon_sets.get(target.revision):
        return lookups.workload_of(reader, daemon_set)
    return Workload(target.settings.namespace, target.plugin_name, None)


def _kmm(reader: Reader, revisions: Revisions, live: Live) -> dict[str, KmmStatus]:
    names = [name for name in dict.fromkeys([*revisions.wanted_drivers, *live.modules]) if name != HOST]
    partial = [name for name in names if revisions.partial or name not in revisions.wanted_drivers]
    drivers = {name: revisions.driver(name, live) for name in names}
    return driver_snapshot.observe_each(reader, drivers, live.modules, partial=partial)


def _by_driver(base: Target, modules: Iterator[Json]) -> Iterator[tuple[str, Json]]:
    for module in modules:
        name = module["metadata"]["name"]
        for driver_id in [FIRST, *_DRIVER_ID.findall(name)]:
            if base.module_name(driver_id) == name:
                yield driver_id, module
                break


def _by_revision(base: Target, daemon_sets: Iterator[Json]) -> Iterator[tuple[str, Json]]:
    for daemon_set in daemon_sets:
        name = daemon_set["metadata"]["name"]
        match = _REVISION.search(name)
        if name == base.plugin_name:
            waits_for_kmm = base.driver.ready_label in placement.pod_spec(daemon_set).get("nodeSelector", {})
            yield f"{FIRST if waits_for_kmm else HOST}-{FIRST}", daemon_set
        elif match and dataclasses.replace(base, revision=match[0]).plugin_name == name:
            yield match[0], daemon_set
