"""Holds a waiting pod's request for one EFA resource against the nodes.

Each finding states something that keeps the pod off some nodes. None is given while a node has room for it.
"""

import collections
import functools
from collections.abc import Iterator, Sequence

from efa_stack.core import nodes, text
from efa_stack.core.nodes import Node
from efa_stack.efa import claimable, hardware, labels, target
from efa_stack.efa.explain import fitting, holdings, members
from efa_stack.efa.explain.causes import PendingCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.members import TeamMember
from efa_stack.efa.explain.state import Observation


def names(group: Sequence[Node]) -> tuple[str, ...]:
    return tuple(node.name for node in group)


class Candidates:
    def __init__(self, member: TeamMember, resource: str, observed: Observation) -> None:
        self.member, self.resource, self.observed = member, resource, observed
        self.wanted = member.requests[resource]
        self.is_claimed = resource == claimable.EFA
        self._takes_all = self.is_claimed and any(claimed.takes_all for claimed in member.claims or ())
        self.asks = f"it asks for {self.wanted} {resource}"
        if self.is_claimed:
            self.asks = f"it claims {text.count(self.wanted, 'EFA device')}"
        if self._takes_all:
            self.asks = "it claims all the EFA devices of a node"
        self._all_nodes = list((observed.nodes or {}).values())
        self.selected = {node.name for node in self._all_nodes if fitting.selects(member, node)}
        self.fleet, self._such = self._with_its_accelerators()
        self.large = [node for node in self.fleet if self._offered(node) >= self.wanted]
        self.domains = fitting.domains(member, observed.workload.neighbours or (), observed.nodes or {})
        self.allowed = [node for node in self.large if self._is_placeable(node) and not self._taints(node)]
        self.fitting = [node for node in self.allowed if self._is_free(node)]

    @property
    def weighed(self) -> int:
        """On how many nodes the scheduler gets as far as counting devices."""
        return sum(node.name in self.selected and not self._taints(node) for node in self._all_nodes)

    @property
    def hopeless(self) -> int:
        """How many of those are known to have too few free."""
        lacking = [node for node in self._all_nodes if node.name in self.selected and not self._is_free(node)]
        return sum(not self._taints(node) for node in lacking)

    def obstacles(self) -> list[Finding]:
        """Return why no node fits."""
        if lasting := self.impossible():
            return lasting if self._unknown_name() else [*lasting, *self._offering_too_few()]
        held = self._held(self.allowed, "the nodes")
        obstacles = [*held, *self._offering_too_few(), *self._renamed(), *self._kept_off()]
        obstacles += [
            finding.as_note() if obstacles else finding for finding in self._ruled_out(is_alone=not obstacles)
        ]
        return obstacles or [self._none_usable()]

    def impossible(self) -> list[Finding]:
        """Return what no change of the pod's placement, of other jobs or of a node's health would mend."""
        if self.large:
            return []
        if unknown := self._unknown_name():
            return [unknown]
        sizes = {node.name: max(self._offered(node), self._hardware(node)) for node in self.fleet}
        if not 0 < (most := max(sizes.values(), default=0)) < self.wanted:
            return []
        remedy = f"Ask for at most {most}. A pod runs on one node, so a larger job needs more pods."
        best = tuple(name for name, size in sizes.items() if size == most)
        detail = f"{self.asks}, and no node{self._such} has more than {most}"
        return [Finding(PendingCause.MORE_THAN_ANY_NODE, detail, remedy, nodes=best)]

    def beyond_the_room(self) -> list[Finding]:
        """Return what keeps it off the other nodes, where some have room."""
        full = [node for node in self.allowed if not self._is_free(node)]
        return [*self._held(full, "the other nodes"), *self._offering_too_few()]

    def _with_its_accelerators(self) -> tuple[list[Node], str]:
        """Return the nodes worth weighing, and words for them. EFA devices beside no GPUs are no use to a GPU job.

        A node that offers 0 GPUs has had some. If no EFA node that the pod selects has them, all are weighed.
        """
        wanted = members.accelerators_of(self.member.requests)

        def suits(node: Node) -> bool:
            offers = self.observed.offers(node)
            return all(name in node.allocatable and offers.get(name, count) >= count for name, count in wanted.items())

        with_efa = list(filter(self._hardware, self._all_nodes))
        if all(map(suits, with_efa)) or not any(suits(node) for node in with_efa if node.name in self.selected):
            return self._all_nodes, ""
        such = " and ".join(f"{count} {name}" for name, count in wanted.items())
        return list(filter(suits, self._all_nodes)), f" with {such}"

    def _unknown_name(self) -> Finding | None:
        """A kubelet keeps a resource's name, at 0, once its plugin has gone."""
        outputs = self.observed.diagnosis.outputs if self.observed.diagnosis else {}
        set_up = [outputs[key] for key in ("resourceName", "deviceClassName") if outputs.get(key)]
        expected = self.resource if self.resource in set_up else next(iter(set_up), None)
        unserved = [node for node in self.fleet if not self._other_names(node)]
        if any(self._offered(node) or (expected == self.resource and labels.attached(node)) for node in unserved):
            return None
        if others := text.some(name for node in self.fleet for name in self._other_names(node)):
            was_offered = any(self.resource in node.allocatable for node in unserved)
            return None if was_offered else self._unknown(f"this cluster's nodes{self._such} offer {others}", others)
        if any(self.resource in node.allocatable for node in self.fleet) or expected == self.resource:
            return None
        if expected:
            return self._unknown(f"this cluster is set up to offer {expected}", expected)
        if self.resource not in target.HELD:
            return self._unknown("no node has a resource of that name", " or ".join(target.RESOURCES))
        return None

    def _unknown(self, why: str, instead: str, where: Sequence[Node] = ()) -> Finding:
        remedy = f"Ask for {instead} in its place, and create the pod again."
        if self.is_claimed:
            remedy = f"A device plugin serves no claim. Drop the claim, and add {instead} to the container's limits."
        elif instead == claimable.EFA:
            why += ", which is a DeviceClass"
            remedy = f"DRA serves no limit. Drop it, and give the pod a ResourceClaimTemplate that asks for {instead}."
        return Finding(PendingCause.UNKNOWN_RESOURCE, f"{self.asks}, but {why}", remedy, nodes=names(where))

    def _renamed(self) -> Iterator[Finding]:
        renamed = [node for node in self.fleet if self._other_names(node) and self._is_placeable(node)]
        if renamed and not any(map(self._is_placeable, self.large)):
            others = text.some(name for node in renamed for name in self._other_names(node))
            yield self._unknown(f"the nodes that it selects offer {others}", others, renamed)

    def _held(self, full: Sequence[Node], which: str) -> Iterator[Finding]:
        if not full:
            return
        allowed = set(names(full))
        holders = [holder for holder in self._holders if holder.node in allowed]
        by_job: collections.Counter[str] = collections.Counter()
        for holder in holders:
            by_job[holder.pod.job] += holder.count
        listed = [f"{job} holds {count}" for job, count in by_job.most_common(text.SAMPLE_SIZE)]
        if len(by_job) > len(listed):
            listed.append(f"{text.count(len(by_job) - len(listed), 'other job')} the rest")
        most = max(0, *(self._offered(node) - self._in_use[node.name] for node in full))
        free = f"at most {most} free" if most else "none free"
        detail = f"{self.asks}, and {which}{self._such} that it may use have {free}: {', '.join(listed)}"
        remedy = "Wait for those pods to end, or add nodes."
        if self.member.team and all(holder.pod.job == self.member.pod.job for holder in holders):
            remedy = "Its own job holds them. If all its pods must run at once, add nodes or make the job smaller."
        if ending := [str(holder.pod) for holder in holders if holder.pod.terminating]:
            remedy += f" These are being deleted, and hold their devices until they have gone: {text.some(ending)}."
        yield Finding(PendingCause.ALL_HELD, detail, remedy, nodes=names(full))

    def _offering_too_few(self) -> Iterator[Finding]:
        short = [
            node
            for node in self.fleet
            if self._offered(node) < self.wanted <= self._potential(node)
            and not self._other_names(node)
            and self._is_placeable(node)
            and (not self.large or all(taint.key in nodes.TRANSIENT_TAINTS for taint in self._taints(node)))
        ]
        if not short:
            return
        most = max(map(self._offered, short))
        detail = f"{self.asks}, and nodes that could have as many offer {f'at most {most}' if most else 'none'}"
        because = tuple(problem for node in short for problem in self.observed.problems(node))
        remedy = "" if because else "`efa-stack doctor` says what these nodes lack."
        yield Finding(PendingCause.NODES_OFFER_TOO_FEW, detail, remedy, nodes=names(short), because=because)

    def _kept_off(self) -> Iterator[Finding]:
        """Nodes that are in use are worth a word only if there is nothing nearer to fitting."""
        selected = [node for node in self.large if node.name in self.selected]
        free = [node for node in selected if self._is_free(node)]
        tainted = [node for node in free if self._is_placeable(node)]
        in_use = ""
        if not (tainted or self.allowed):
            tainted = [node for node in selected if self._is_placeable(node)]
            in_use = ", and other pods hold their devices"
        by_taint = collections.defaultdict(list)
        for node in tainted:
            for taint in self._taints(node):
                by_taint[taint].append(node)
        for taint, group in by_taint.items():
            yield self._tainted(taint, group, in_use)
        elsewhere = [node for node in free or ([] if tainted or self.allowed else selected) if not self._is_near(node)]
        if elsewhere:
            key = next(key for key, values in self.domains.items() if elsewhere[0].labels.get(key) not in values)
            where = text.some(node.labels.get(key, "none") for node in elsewhere)
            detail = f"its pod affinity ties it to {key} {text.some(self.domains[key])}, and nodes with enough EFA "
            detail += f"devices have {where}"
            remedy = "Add or free nodes beside its peers, or start the whole job where there is room for it."
            cause = PendingCause.WRONG_ZONE if key in fitting.ZONE_KEYS else PendingCause.NODES_RULED_OUT
            yield Finding(cause, detail, remedy, nodes=names(elsewhere))

    def _tainted(self, taint: nodes.Taint, group: Sequence[Node], in_use: str) -> Finding:
        cause, state = PendingCause.NODES_TAINTED, f"have the taint {taint}, which it does not tolerate"
        toleration = f"{{key: {taint.key}, operator: Exists, effect: {taint.effect}}}"
        remedy = f"If the nodes are meant for it, add the toleration {toleration}."
        if taint == fitting.CORDON:
            cause, state = PendingCause.NODES_CORDONED, "are cordoned"
            remedy = f"`kubectl describe node {group[0].name}` may say why. Uncordon them once that is over."
        elif taint.key.startswith("node.kubernetes.io/"):
            remedy = f"Kubernetes sets it on a node in trouble: see `kubectl describe node {group[0].name}`."
        because = tuple(problem for node in group for problem in self.observed.problems(node))
        detail = f"nodes with {self.wanted} {self.resource} or more {state}{in_use}"
        return Finding(cause, detail, remedy, nodes=names(group), because=because)

    def _ruled_out(self, *, is_alone: bool) -> Iterator[Finding]:
        others = [node for node in self.large if node.name not in self.selected and (is_alone or self._is_free(node))]
        rules = text.clip(fitting.selection(self.member))
        if elsewhere := [node for node in others if fitting.selects(self.member, node, ignoring=fitting.ZONE_KEYS)]:
            zones = text.some(node.labels.get(nodes.ZONE, "no zone") for node in elsewhere)
            detail = f"its {rules} rules out {zones}, where nodes have {self.wanted} {self.resource} or more"
            remedy = "Pin the whole job to one zone that has room for it. EFA traffic does not cross zones."
            yield Finding(PendingCause.WRONG_ZONE, detail, remedy, nodes=names(elsewhere))
        elif others and is_alone:
            detail = f"its {rules} rules out every node{self._such} that has {self.wanted} {self.resource} or more"
            remedy = f"Compare it with `kubectl get node {others[0].name} --show-labels`."
            yield Finding(PendingCause.NODES_RULED_OUT, detail, remedy, nodes=names(others))

    def _none_usable(self) -> Finding:
        most = max(map(self._offered, self.fleet), default=0)
        detail = f"{self.asks}, and no node{self._such} offers {'as many' if most else 'any'}"
        remedy = "Add nodes with EFA, or wait if an autoscaler does. `efa-stack doctor` says which nodes can have it."
        return Finding(PendingCause.NO_EFA_NODES, detail, remedy)

    def _offered(self, node: Node) -> int:
        return self.observed.offers(node).get(self.resource, 0)

    def _other_names(self, node: Node) -> list[str]:
        return [] if self._offered(node) else list(members.efa_of(self.observed.offers(node)))

    def _hardware(self, node: Node) -> int:
        """Return how many devices the node has. Where nothing has counted them, it is how many it may have."""
        if labels.RULE.scan_label in node.labels or labels.attached(node):
            return labels.attached(node)
        return sum(members.efa_of(self.observed.offers(node)).values()) or self._potential(node)

    def _potential(self, node: Node) -> int:
        is_meant_to = node.instance_type in hardware.USUALLY_WITH_EFA or self.resource in node.allocatable
        if not is_meant_to:
            return labels.attached(node)
        most = hardware.MOST_INTERFACES.get(node.instance_type)
        return max(labels.attached(node), most or labels.attached(node) or self._offered(node) or self.wanted)

    def _taints(self, node: Node) -> list[nodes.Taint]:
        return fitting.taints_against(self.member, node)

    def _is_near(self, node: Node) -> bool:
        return all(node.labels.get(key) in values for key, values in self.domains.items())

    def _is_placeable(self, node: Node) -> bool:
        return node.name in self.selected and self._is_near(node)

    def _is_free(self, node: Node) -> bool:
        in_use = self._in_use[node.name]
        return self._offered(node) - in_use >= self.wanted and not (self._takes_all and in_use)

    @functools.cached_property
    def _holders(self) -> list[holdings.Holding]:
        """Where the other namespaces are closed to the user, the pod's own gives a lower bound."""
        known = self.observed.workload.neighbours if self.observed.holders is None else self.observed.holders
        if self.is_claimed and self.observed.published:
            return list(holdings.by_claims(self.observed.allocated or (), known or (), self.observed.published))
        return list(holdings.by_limits(known or (), self.resource))

    @functools.cached_property
    def _in_use(self) -> collections.Counter[str]:
        in_use: collections.Counter[str] = collections.Counter()
        for holder in self._holders:
            in_use[holder.node] += holder.count
        return in_use
