"""The revision that a node must keep until a wave moves it.

The rules say so. But a stack has none when it takes up revisions, and people delete rules and DaemonSets. Then what the
node runs decides, so that labelling it changes nothing there.
"""

from collections.abc import Collection

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.rollout.labels import driver_of
from efa_stack.efa import labels
from efa_stack.efa.rollout.revisions import Revisions, without_plugin
from efa_stack.efa.rollout.state import ClusterState, Live
from efa_stack.efa.target import HOST


def named(live: Live, node: Node) -> str | None:
    return live.rules.pin(node.name) or node.labels.get(labels.REVISIONS.revision)


@frozen.dataclass
class Assigner:
    revisions: Revisions
    cluster: ClusterState

    def revision_of(self, node: Node, held: Collection[str]) -> str:
        """`held` are the resources that jobs hold on the node."""
        live = self.cluster.live
        said = named(live, node)
        if not held and said and (said in live.whole or said in self.revisions.wanted):
            return said
        loaded = [name for name, status in self.cluster.drivers.items() if status.running(node)]
        whole = sorted({*live.whole, *self.revisions.wanted})
        if said in whole and (not loaded or driver_of(said) in loaded):
            return said
        wanted = self.revisions.aim.of(node)
        if loaded:
            fitting = [revision for revision in whole if driver_of(revision) in loaded]
        elif held and any(driver_of(revision) == HOST for revision in live.whole):
            fitting = [revision for revision in whole if driver_of(revision) == HOST]
        else:
            fitting = [wanted, *({live.first} & live.whole if live.ignores_the_labels and live.first else ())]
        if choices := [revision for revision in fitting if self._suits(revision, node, held)]:
            return max(
                choices, key=lambda revision: (self._runs(revision, node), revision == live.first, revision == wanted)
            )
        if said and (not loaded or driver_of(said) in loaded):
            return said
        return without_plugin(loaded[0]) if loaded else wanted

    def _suits(self, revision: str, node: Node, held: Collection[str]) -> bool:
        """Under another resource name, the kubelet would grant the jobs' devices again."""
        resource = self.revisions.target(revision, self.cluster.live).flavor.resource
        return self._runs(revision, node) or set(held) <= {resource}

    def _runs(self, revision: str, node: Node) -> bool:
        return node.name in self.cluster.plugins[revision].pods
