"""The scheduler's rules for where a pod may go, and what its message says.

They follow kubernetes/kubernetes v1.34, pkg/scheduler/framework/plugins/{nodeaffinity,interpodaffinity,
tainttoleration,nodeunschedulable}. The others, such as those for volumes, are left to the scheduler's own words.
"""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence

from efa_stack.core import frozen, nodes
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.objects import Json, dig
from efa_stack.efa import claimable
from efa_stack.efa.explain.members import TeamMember

ZONE_KEYS = (nodes.ZONE, "topology.k8s.aws/zone-id", "failure-domain.beta.kubernetes.io/zone")
CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# The filters that run after devices are counted, and that tie a pod to a place.
_CONFINING = re.compile(
    r"\b([0-9]{1,9}) node\(s\) [^,]{0,40}?(volume node affinity|PersistentVolume's node affinity|volume zone"
    r"|persistent volumes|topology spread|anti-affinity|pod affinity)"
)
_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")


def selects(member: TeamMember, node: Node, *, ignoring: Collection[str] = ()) -> bool:
    """Tell whether the node meets the pod's nodeSelector and node affinity, less the labels in `ignoring`."""
    selector = member.placement.get("nodeSelector", {})
    if not node.has({key: value for key, value in selector.items() if key not in ignoring}):
        return False
    terms = _node_terms(member)
    return not terms or any(_meets(term, node, ignoring) for term in terms)


def selection(member: TeamMember) -> str:
    """Return the pod's nodeSelector and node affinity in words."""
    alternatives = [
        " and ".join(
            " ".join([rule["key"], rule["operator"], ",".join(rule.get("values", []))]).strip() for rule in rules
        )
        for rules in ([*term.get("matchExpressions", []), *term.get("matchFields", [])] for term in _node_terms(member))
    ]
    parts = {
        "nodeSelector": nodes.selector(member.placement.get("nodeSelector", {})),
        "node affinity": ", or ".join(rules or "an empty term" for rules in alternatives),
    }
    return " and ".join(f"{field} ({rules})" for field, rules in parts.items() if rules)


def _node_terms(member: TeamMember) -> list[Json]:
    return list(dig(member.placement, "affinity", "nodeAffinity", _REQUIRED, "nodeSelectorTerms", default=[]))


def _meets(term: Json, node: Node, ignoring: Collection[str]) -> bool:
    expressions, fields = term.get("matchExpressions", []), term.get("matchFields", [])
    return (
        bool(expressions or fields)
        and all(_holds(rule, node.labels) for rule in expressions if rule["key"] not in ignoring)
        and all(_holds(rule, {"metadata.name": node.name}) for rule in fields)
    )


def _holds(rule: Json, labels: Mapping[str, str]) -> bool:
    if rule["operator"] not in ("Gt", "Lt"):
        return nodes.selects({"matchExpressions": [rule]}, labels)
    value, bound = labels.get(rule["key"], ""), rule["values"][0]
    if not (_NUMBER.fullmatch(value) and _NUMBER.fullmatch(bound)):
        return False
    return int(value) > int(bound) if rule["operator"] == "Gt" else int(value) < int(bound)


def taints_against(member: TeamMember, node: Node) -> list[Taint]:
    if node.unschedulable and CORDON not in node.taints:
        node = dataclasses.replace(node, taints=(CORDON, *node.taints))
    return node.untolerated(member.placement.get("tolerations", []))


def domains(member: TeamMember, neighbours: Sequence[TeamMember], fleet: Mapping[str, Node]) -> dict[str, set[str]]:
    """Return, by topology key, the values to which its pod affinity ties the pod.

    It is empty where no matching pod is placed yet, or where a term reaches into other namespaces.
    """
    terms = dig(member.placement, "affinity", "podAffinity", _REQUIRED, default=[])
    own = [member.pod.namespace]
    if any("namespaceSelector" in term or term.get("namespaces", own) != own for term in terms):
        return {}
    allowed: dict[str, set[str]] = {}
    for other in neighbours if terms else ():
        if other.has_ended or other.node not in fleet:
            continue
        if all(nodes.selects(term.get("labelSelector"), other.pod.labels) for term in terms):
            for key in {term["topologyKey"] for term in terms} & fleet[other.node].labels.keys():
                allowed.setdefault(key, set()).add(fleet[other.node].labels[key])
    return allowed


@frozen.dataclass
class Tally:
    """The default scheduler's message. It counts a node under the first filter that the node fails."""

    nodes: int
    reasons: str

    @classmethod
    def parse(cls, message: str) -> "Tally | None":
        match = re.match(r"0/([0-9]{1,9}) nodes are available: (.*?)(?: preemption: |$)", message, re.DOTALL)
        return cls(int(match[1]), match[2]) if match else None

    def confined(self, *, by_pod_affinity: bool) -> int:
        """Return how many nodes have room, and are in the wrong place for its volumes or for other pods."""
        matches = _CONFINING.findall(self.reasons)
        return sum(int(count) for count, rule in matches if by_pod_affinity or rule != "pod affinity")

    def short_of(self, resource: str) -> int:
        """Return how many nodes have too little of it free. Those that never had any are among them."""
        reason = "cannot allocate all claims" if resource in claimable.RESOURCES else f"Insufficient {resource}"
        match = re.search(rf"\b([0-9]{{1,9}}) {re.escape(reason)}(?:,|\.(?: |$)|$)", self.reasons)
        return int(match[1]) if match else 0
