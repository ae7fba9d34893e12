"""What one run declares on a GPU stack with revisions, the rollout's rules aside."""

import dataclasses
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from efa_stack.core import frozen, manifests, nfd, objects, placement
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.core.rollout import keeping, keys
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.gpu import fitness, labels, plan, pods
from efa_stack.gpu.rollout import names, parts, standing
from efa_stack.gpu.rollout.standing import View
from efa_stack.gpu.rollout.state import LABELS
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import PARTS, PLUGIN, RULE_NAME, Target


@frozen.dataclass
class Run:
    view: View
    snapshot: Snapshot
    held: Collection[str]
    """The keys in the state. A revision that it lacks, as after its loss, is taken in first and dropped a run later."""

    @functools.cached_property
    def old(self) -> list[str]:
        """The revisions that stay though the settings no longer want them."""
        live = self.view.live.daemon_sets
        unheld = {names.revision_of(ours) for name, ours in self.snapshot.daemon_sets.items() if name not in self.held}
        return sorted((live.keys() & (self.view.kept | unheld)) - self.view.revisions.wanted.keys())

    @functools.cached_property
    def targets(self) -> dict[str, Target]:
        revisions = self.view.revisions
        return {**revisions.wanted, **{revision: revisions.as_live(revision, self.view.live) for revision in self.old}}

    @functools.cached_property
    def daemon_sets(self) -> dict[str, dict[str, Json]]:
        """By revision, and then by plain name."""
        planned = {}
        for revision, target in self.targets.items():
            live = self.view.live.daemon_sets.get(revision, {})
            if revision in self.old:
                planned[revision] = {name: parts.old_daemon_set(revision, target, live[name]) for name in live}
                continue
            deployed = self.deployed(revision)
            blocked = {PLUGIN.name: fitness.unprepared(target, deployed)}
            fitted = deployed.with_allowances(self._plain[revision], blocked).daemon_sets
            planned[revision] = {
                name: parts.wanted_daemon_set(revision, target, fitted[name], live.get(name)) for name in fitted
            }
        return planned

    @functools.cached_property
    def changes_pods(self) -> bool:
        planned = {ours["metadata"]["name"]: ours for own in self.daemon_sets.values() for ours in own.values()}
        live = self.view.live.all_daemon_sets
        return any(placement.changes_pods(live.get(name), planned.get(name)) for name in {*live, *planned})

    @functools.cached_property
    def rule(self) -> nfd.Rule:
        """It gives the labels that all revisions would give, and those that the pods of any select by."""
        by_target = [target.node_labels for target in self.targets.values()]
        shared = {key: value for key, value in by_target[0].items() if all(key in own for own in by_target)}
        del shared[labels.MODE]
        for revision, own in self.daemon_sets.items():
            wanted = self.targets[revision].node_labels
            for daemon_set in own.values():
                shared |= {key: wanted[key] for key in placement.pod_spec(daemon_set)["nodeSelector"] if key in wanted}
        more = {entry["name"]: entry for target in self.targets.values() for entry in target.rule.entries[1:]}
        return labels.rule(shared, [more[name] for name in sorted(more)])

    @property
    def warnings(self) -> list[str]:
        return [warning for revision in self.view.revisions.wanted for warning in self._plain[revision].warnings]

    def deployed(self, revision: str) -> Deployed:
        """Return a revision as if it were the whole stack, with its nodes as they are while no wave holds them."""
        view, target = self.view, self.targets[revision]
        on = view.running | view.assigned
        nodes = [
            standing.in_mode(target, LABELS.as_on(revision, node))
            for node in view.observed.nodes
            if on.get(node.name) == revision
        ]
        return Deployed(view.live.daemon_sets.get(revision, {}), view.workloads.get(revision, {}), nodes)

    def objects(self, config_maps: Mapping[tuple[str, str], Json]) -> list[Declared]:
        """`config_maps` are the live ones of the old revisions."""
        shared = self._shared()
        needs = [plan.SURVEY, *(step.key for step in shared)]
        own = [step for revision in self.targets for step in self._own(revision, config_maps, needs)]
        if self.view.needs_labelling:
            own = keeping.after_labelling(own, self.daemon_sets.get(names.FIRST, {}))
        namespace = self.view.revisions.base.settings.namespace
        listing = Catalog(self.view.revisions.aim.revisions).manifest(names.PREFIX, namespace)
        assert self.snapshot.nfd.api
        scanning = self.rule.manifest(self.snapshot.nfd.api, RULE_NAME, namespace)
        return [
            *shared,
            Declared(plan.RULE, scanning, tuple(step.key for step in shared if step.key == plan.SYSTEM_RULE)),
            *own,
            Declared(keys.CATALOG, listing, tuple(step.key for step in own)),
        ]

    @functools.cached_property
    def _plain(self) -> dict[str, Plan]:
        """By revision, the plan of a stack that has only that one."""
        return {revision: plan.plan(target, self._seen_by(revision)) for revision, target in self.targets.items()}

    def _seen_by(self, revision: str) -> Snapshot:
        """A revision serves the systems of all nodes in its mode, so that the first node of an empty pool has a driver.

        The other revisions' DaemonSets remember the node groups that are at zero, and the images that have gone.
        """
        view, live = self.view, self.view.live

        def if_its_own(node: Node) -> Node:
            is_alike = self.targets[view.revisions.aim.of(node)].mode == self.targets[revision].mode
            is_its_own = is_alike or view.assigned.get(node.name) == revision
            return node if is_its_own else dataclasses.replace(node, labels={**node.labels, labels.OPERANDS: "false"})

        by_plain_name = {name: ours for own in live.daemon_sets.values() for name, ours in own.items()}
        others = {f"{name} of {names.revision_of(ours)}": ours for name, ours in live.all_daemon_sets.items()}
        return dataclasses.replace(
            self.snapshot,
            nodes=list(map(if_its_own, self.snapshot.nodes)),
            suspected=list(map(if_its_own, self.snapshot.suspected)),
            daemon_sets=others | by_plain_name | live.daemon_sets.get(revision, {}),
        )

    def _shared(self) -> list[Declared]:
        """Return the accounts and the like. Those of a later edition allow all that an earlier one's do."""
        by_key: dict[str, Declared] = {}
        for revision in sorted(self.targets, key=lambda revision: self.targets[revision].edition):
            for step in self._plain[revision].objects:
                is_its_own = step.manifest["kind"] == objects.DAEMON_SETS.kind or step.key in names.CONFIG_MAPS
                is_needed = revision not in self.old or step.key in self.held or step.key in by_key
                if is_needed and not is_its_own and step.key != plan.RULE:
                    by_key[step.key] = step
        return list(by_key.values())

    def _own(self, revision: str, config_maps: Mapping[tuple[str, str], Json], needs: Sequence[str]) -> list[Declared]:
        """Each part comes after the one that it builds on, so a destroy stops the plugin first and the driver last."""
        declared = list(self._config_maps(revision, config_maps))
        for part in PARTS:
            after = (*needs, *(step.key for step in declared))
            for name, manifest in self.daemon_sets[revision].items():
                if pods.part_of(manifest) is part:
                    declared.append(dataclasses.replace(self._daemon_set(revision, name, manifest), after=after))
        return declared

    def _daemon_set(self, revision: str, name: str, manifest: Json) -> Declared:
        key = names.within(revision, name)
        if revision not in self.old:
            return Declared(key, manifest)
        live = self.view.live.daemon_sets[revision][name]
        return keeping.as_it_is(key, manifest, live, keep=manifest["spec"] == live["spec"])

    def _config_maps(self, revision: str, live: Mapping[tuple[str, str], Json]) -> Iterator[Declared]:
        planned = {step.key: step.manifest for step in self._plain[revision].objects}
        for key in names.CONFIG_MAPS:
            if revision not in self.old and key in planned:
                yield Declared(names.within(revision, key), parts.config_map(revision, planned[key]))
            elif kept := live.get((revision, key)):
                manifest = manifests.config_map(
                    kept["metadata"]["name"], kept["metadata"]["namespace"], kept.get("data", {})
                )
                yield keeping.as_it_is(names.within(revision, key), manifest, kept, keep=True)
