"""A component's DaemonSets and nodes as a run finds them, held against the DaemonSets that it plans."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from efa_stack.core import approval, frozen, objects, placement, rolling
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Plan
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload


@frozen.dataclass
class Deployed:
    """Its pods and nodes need be read only if `needs_nodes`, so that a run which changes nothing stays cheap."""

    daemon_sets: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Ours, by name."""
    workloads: Mapping[str, Workload] = dataclasses.field(default_factory=dict)
    """The same, with their pods."""
    nodes: Sequence[Node] = ()

    def pods(self, name: str) -> Mapping[str, Pod]:
        """Return a DaemonSet's pods by node."""
        return self.workloads[name].pods if name in self.workloads else {}

    def with_allowances(self, plan: Plan, blocked: Mapping[str, Collection[str]] | None = None) -> Plan:
        """Fit each roll to the nodes. `blocked` has, by DaemonSet, those where no pod of it can work now."""

        def fitted(step: Declared) -> Declared:
            name = step.manifest["metadata"]["name"]
            live = self.daemon_sets.get(name)
            if step.manifest["kind"] != objects.DAEMON_SETS.kind or live is None:
                return step
            if placement.changes_pods(live, step.manifest) or self._is_mid_roll(name):
                unusable = (blocked or {}).get(name, ())
                manifest = rolling.around_dead_nodes(step.manifest, self.nodes, self.pods(name), unusable)
            else:
                manifest = rolling.as_last_widened(step.manifest, live)
            return dataclasses.replace(step, manifest=manifest)

        return Plan(tuple(map(fitted, plan.objects)), plan.warnings)

    def withdrawal(self, name: str, planned: Mapping[str, Json], *, what: str) -> list[Disturbance]:
        running = self.pods(name)
        return placement.withdrawal(self.daemon_sets.get(name), planned.get(name), self.nodes, running, what=what)

    def selected(self, *names: str) -> list[Node]:
        """Return the Linux nodes that any of the named DaemonSets is meant for."""
        live = [self.daemon_sets.get(name) for name in names]
        return [node for node in self.nodes if node.is_linux and any(placement.matches(ours, node) for ours in live)]

    def change_id(self, planned: object) -> str:
        return approval.change_id(self.daemon_sets.values(), planned)

    def _is_mid_roll(self, name: str) -> bool:
        workload = self.workloads.get(name)
        return bool(workload and rolling.is_unfinished(workload.daemon_set) and workload.behind(self.nodes))


def needs_nodes(live: Mapping[str, Json], planned: Mapping[str, Json]) -> bool:
    """Tell whether the step from some DaemonSets to others, both by name, can reach a pod."""
    is_rolling = any(rolling.allowance_of(ours) and rolling.is_unfinished(ours) for ours in live.values())
    return is_rolling or any(placement.changes_pods(live.get(name), planned.get(name)) for name in {*live, *planned})
