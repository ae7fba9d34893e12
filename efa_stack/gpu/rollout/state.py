"""What is read of a GPU stack with revisions, as the pure modules receive it."""

import functools
from collections.abc import Mapping

from efa_stack.core import frozen, marks, nfd, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.catalog import Catalog
from efa_stack.core.rollout.labels import GPU_STEM, Labels
from efa_stack.core.rollout.rules import Rules
from efa_stack.gpu import labels
from efa_stack.gpu.rollout import names
from efa_stack.gpu.target import PLUGIN

LABELS = Labels(GPU_STEM, labels.rule({}).entries[0]["matchFeatures"])


@frozen.dataclass
class Live:
    """Our objects."""

    scan_rule: Json | None
    """The one that finds the GPUs."""
    catalog: Catalog | None
    rule_objects: Mapping[str, Json | None]
    """By key."""
    all_daemon_sets: Mapping[str, Json]
    """By name."""

    @functools.cached_property
    def rules(self) -> Rules:
        return Rules.parse(self.rule_objects, LABELS)

    @functools.cached_property
    def daemon_sets(self) -> dict[str, dict[str, Json]]:
        """By revision, and then by plain name."""
        by_revision: dict[str, dict[str, Json]] = {}
        for daemon_set in self.all_daemon_sets.values():
            by_revision.setdefault(names.revision_of(daemon_set), {})[names.plain_name(daemon_set)] = daemon_set
        return by_revision

    @functools.cached_property
    def whole(self) -> frozenset[str]:
        """The revisions that have their last DaemonSet."""
        return frozenset(revision for revision, own in self.daemon_sets.items() if PLUGIN.name in own)

    @property
    def scanning(self) -> nfd.Rule | None:
        """The rule's labels depend on which revisions the last run kept, so only the rule itself tells them."""
        entries = dig(self.scan_rule, "spec", "rules", default=[])
        return nfd.Rule(entries[:-1], labels.SCAN) if entries else None

    @functools.cached_property
    def ignores_the_labels(self) -> bool:
        """Whether a DaemonSet from before there were revisions still serves every node."""
        first = self.daemon_sets.get(names.FIRST, {}).values()
        selectors = [placement.pod_spec(daemon_set).get("nodeSelector", {}) for daemon_set in first]
        return any({LABELS.revision, LABELS.driver}.isdisjoint(selector) for selector in selectors)

    @property
    def is_set_up(self) -> bool:
        has_rules = all(self.rule_objects.values()) and self.rules.assignment is not None
        return has_rules and self.catalog is not None and not self.ignores_the_labels

    def named(self, node: Node) -> str | None:
        return self.rules.pin(node.name) or node.labels.get(LABELS.revision)

    def would_serve(self, revision: str, node: Node) -> bool:
        """Tell whether the revision's plugin selects the node, given the labels that come from us."""
        plugin = self.daemon_sets.get(revision, {}).get(PLUGIN.name)
        unpaused = Node(node.name, {key: value for key, value in node.labels.items() if value != labels.PAUSED})
        return plugin is not None and any(placement.meets(term, unpaused) for term in placement.node_terms(plugin))

    def had_secrets(self, revision: str) -> bool:
        own = self.daemon_sets.get(revision, {}).values()
        return any(dig(daemon_set, "metadata", "annotations", marks.SECRETS) for daemon_set in own)
