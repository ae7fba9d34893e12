"""What one run declares on a stack with revisions, the rules aside."""

import dataclasses
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from efa_stack.core import frozen, placement, rolling
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.core.rollout import keeping, keys, waves
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.core.rollout.labels import driver_of
from efa_stack.efa import plan
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.driver.state import DriverSnapshot
from efa_stack.efa.rollout import catalog, diagnosis, parts
from efa_stack.efa.rollout.revisions import Revisions
from efa_stack.efa.rollout.standing import View
from efa_stack.efa.rollout.state import Live
from efa_stack.efa.state import Snapshot
from efa_stack.efa.target import FIRST, HOST


@frozen.dataclass
class Run:
    revisions: Revisions
    live: Live
    drivers: Mapping[str, DriverSnapshot]
    """Of the wanted ones that KMM loads."""
    dockerfiles: Mapping[str, Json]
    """Of the others."""
    view: View | None
    """None if the rollout is settled."""
    protect: bool
    held: Collection[str]
    """The keys in the state. A revision that it lacks, as after its loss, is taken in first and dropped a run later."""

    @property
    def is_labelling(self) -> bool:
        return bool(self.view and self.view.needs_labelling)

    @functools.cached_property
    def movers(self) -> dict[str, list[Node]]:
        return diagnosis.movers(self.view.standing) if self.view and not self.is_labelling else {}

    @functools.cached_property
    def old_drivers(self) -> list[str]:
        """Those that stay though the settings no longer want them."""
        protected = self.live.catalog.protected if self.live.catalog else frozenset()
        unheld = {name for name in self.live.modules if parts.driver_key(parts.MODULE, name) not in self.held}
        kept = self.view.kept_drivers | protected | unheld if self.view else set()
        return sorted((self.live.modules.keys() & kept) - self.drivers.keys())

    @functools.cached_property
    def modules(self) -> dict[str, Json]:
        """By driver, as the server will hold them."""
        planned = {
            name: parts.old_module(self.revisions.driver(name, self.live), self.live.modules[name])
            for name in self.old_drivers
        }
        for name, snapshot in self.drivers.items():
            if module := driver_plan.predicted_module(self.revisions.wanted_drivers[name], snapshot):
                planned[name] = module
        return planned

    @functools.cached_property
    def daemon_sets(self) -> dict[str, Json]:
        """By revision, before any allowance has been fitted to the nodes."""
        live, wanted = self.live.daemon_sets, self.revisions.wanted
        planned = {name: parts.wanted_daemon_set(target, live.get(name)) for name, target in wanted.items()}
        unheld = {name for name in live if parts.plugin_key(name) not in self.held}
        kept = self.view.kept_revisions | unheld if self.view else set()
        for name in sorted((live.keys() & kept) - wanted.keys()):
            planned[name] = parts.old_daemon_set(self.revisions.target(name, self.live), live[name])
        return planned

    @property
    def retired(self) -> list[str]:
        dropped = self.live.modules.keys() - self.modules.keys()
        return [self.live.modules[name]["metadata"]["name"] for name in sorted(dropped)]

    def rolls(self, revision: str) -> bool:
        """Tell whether pods of a wanted revision are replaced in place, as they are for a new toleration."""
        live, planned = self.live.daemon_sets.get(revision), self.daemon_sets[revision]
        if live is None or rolling.spares_pods(planned) or revision not in self.revisions.wanted:
            return False
        return placement.changes_pods(live, planned) or rolling.is_unfinished(live)

    def fitted(self, revision: str, view: View | None) -> Json:
        """`view` is needed for a revision that `rolls`."""
        live, planned = self.live.daemon_sets.get(revision), self.daemon_sets[revision]
        if view and self.rolls(revision):
            nodes, plugin = list(map(view.as_assigned, view.cluster.around.nodes)), view.cluster.plugins[revision]
            if placement.changes_pods(live, planned) or plugin.behind(nodes):
                return rolling.around_dead_nodes(planned, nodes, plugin.pods)
        return rolling.as_last_widened(planned, live) if revision in self.revisions.wanted else planned

    def objects(self, snapshot: Snapshot, daemon_sets: Mapping[str, Json]) -> list[Declared]:
        targets = [self.revisions.target(revision, self.live) for revision in daemon_sets]
        groundwork = plan.groundwork(targets, snapshot)
        own = [*self._drivers(), *self._plugins(daemon_sets, [plan.SURVEY, *(step.key for step in groundwork)])]
        if self.is_labelling:
            own = keeping.after_labelling(own, [parts.driver_key(parts.MODULE, FIRST), parts.plugin_key(f"-{FIRST}")])
        accounts = driver_plan.accounts(self.revisions.base.driver) if self.modules else []
        protected = {name for name in self.modules if self.protect and not self._is_retiring(name)}
        settings, listed = self.revisions.base.settings, Catalog(self.revisions.aim.revisions, frozenset(protected))
        listing = listed.manifest(catalog.name(settings), settings.namespace)
        return [*groundwork, *accounts, *own, Declared(keys.CATALOG, listing, tuple(step.key for step in own))]

    def _drivers(self) -> Iterator[Declared]:
        for name, snapshot in self.drivers.items():
            driver = self.revisions.wanted_drivers[name]
            yield from parts.of_a_wanted_driver(name, driver, snapshot, self.movers.get(name, []))
        for name in self.old_drivers:
            driver = self.revisions.driver(name, self.live)
            for step in parts.of_an_old_driver(name, driver, self.live.modules[name], self.dockerfiles.get(name)):
                yield dataclasses.replace(step, retiring=self._is_retiring(name))

    def _plugins(self, daemon_sets: Mapping[str, Json], needs: Sequence[str]) -> Iterator[Declared]:
        for revision, manifest in daemon_sets.items():
            step = Declared(parts.plugin_key(revision), manifest)
            if revision not in self.revisions.wanted:
                step = parts.of_an_old_plugin(revision, manifest, self.live.daemon_sets[revision])
            driver_id = driver_of(revision)
            module = [parts.driver_key(parts.MODULE, driver_id)] if driver_id in self.modules.keys() - {HOST} else []
            yield dataclasses.replace(step, after=(*needs, *module))

    def _is_retiring(self, driver_id: str) -> bool:
        """An old driver stays protected until the run that is to move its last node."""
        if driver_id in self.drivers or self.view is None or self.is_labelling:
            return False
        fleet = self.view.standing.fleet
        moving = set(waves.choose(fleet))
        return all(member.name in moving for member in fleet.members if driver_of(member.revision) == driver_id)
