"""What is read of a stack with revisions, as the pure modules receive it."""

import functools
from collections.abc import Mapping

from efa_stack.core import frozen, marks, placement
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.rules import Rules
from efa_stack.core.workloads import Workload
from efa_stack.efa import labels
from efa_stack.efa.driver.state import KmmStatus
from efa_stack.efa.state import Observation
from efa_stack.efa.target import FIRST, HOST


@frozen.dataclass
class Live:
    """Our objects."""

    catalog: Catalog | None
    rule_objects: Mapping[str, Json | None]
    """By key."""
    modules: Mapping[str, Json]
    """By driver."""
    daemon_sets: Mapping[str, Json]
    """By revision."""

    @functools.cached_property
    def rules(self) -> Rules:
        return Rules.parse(self.rule_objects, labels.REVISIONS)

    @functools.cached_property
    def whole(self) -> frozenset[str]:
        """The revisions that lack no object."""
        return frozenset(revision for revision in self.daemon_sets if driver_of(revision) in (HOST, *self.modules))

    @property
    def first(self) -> str | None:
        """The revision whose DaemonSet is from before there were revisions."""
        return next((revision for revision in self.daemon_sets if revision.endswith(f"-{FIRST}")), None)

    @functools.cached_property
    def ignores_the_labels(self) -> bool:
        """Whether an object from before there were revisions still serves every node."""
        selectors = [placement.pod_spec(self.daemon_sets[self.first]).get("nodeSelector", {})] if self.first else []
        if FIRST in self.modules:
            selectors.append(dig(self.modules[FIRST], "spec", "selector", default={}))
        return any({labels.REVISIONS.revision, labels.REVISIONS.driver}.isdisjoint(selector) for selector in selectors)

    def had_secrets(self, revision: str) -> bool:
        parts = self.daemon_sets.get(revision), self.modules.get(driver_of(revision))
        return any(dig(part, "metadata", "annotations", marks.SECRETS) for part in parts)

    @property
    def is_set_up(self) -> bool:
        has_rules = all(self.rule_objects.values()) and self.rules.assignment is not None
        return has_rules and self.catalog is not None and not self.ignores_the_labels


@frozen.dataclass
class ClusterState:
    """The cluster at one moment."""

    live: Live
    around: Observation
    """All but our drivers and plugins."""
    plugins: Mapping[str, Workload]
    """By revision."""
    drivers: Mapping[str, KmmStatus]
    """By driver, the nodes' own aside."""
