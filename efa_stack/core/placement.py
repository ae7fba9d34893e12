"""Which nodes a DaemonSet serves, and the changes that take nodes away from it."""

from collections.abc import Collection, Iterable, Sequence

from efa_stack.core import approval, edits, manifests, nodes, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.objects import Json, dig
from efa_stack.core.settings import Toleration

_FIELDS = ("nodeSelector", "affinity", "tolerations")


def pod_spec(daemon_set: Json | None) -> Json:
    spec: Json = dig(daemon_set, "spec", "template", "spec", default={})
    return spec


def selects(daemon_set: Json | None, node: Node, *, ignoring: Collection[str] = ()) -> bool:
    """Tell whether the node meets the pods' `nodeSelector`, less the labels in `ignoring`."""
    selector = dig(pod_spec(daemon_set), "nodeSelector", default={})
    return daemon_set is not None and node.has({key: selector[key] for key in selector if key not in ignoring})


def node_terms(daemon_set: Json | None) -> list[Json]:
    """Return the alternatives of the pods' required node affinity."""
    required = dig(pod_spec(daemon_set), "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return list(dig(required, "nodeSelectorTerms", default=[{}]))


def matches(daemon_set: Json | None, node: Node, *, ignoring: Collection[str] = ()) -> bool:
    """Like `selects`, with the pods' node affinity too."""
    terms = node_terms(daemon_set)
    return selects(daemon_set, node, ignoring=ignoring) and any(meets(term, node) for term in terms)


def meets(term: Json, node: Node) -> bool:
    """Evaluate one alternative of a node affinity. The name is the only field that it can ask for."""
    of_fields = {"matchExpressions": dig(term, "matchFields", default=[])}
    return nodes.selects(term, node.labels) and nodes.selects(of_fields, {"metadata.name": node.name})


def places(daemon_set: Json | None, node: Node, *, ignoring: Collection[str] = ()) -> bool:
    """Tell whether the DaemonSet's controller would make a pod for the node."""
    return matches(daemon_set, node, ignoring=ignoring) and not node.untolerated(tolerations(daemon_set))


def tolerations(daemon_set: Json | None) -> list[Json]:
    """Return the pods' tolerations, with those that the controller adds."""
    return [*dig(pod_spec(daemon_set), "tolerations", default=[]), *nodes.tolerate_transient_taints()]


def changes_pods(live: Json | None, planned: Json | None) -> bool:
    """Tell, with no need for the nodes, whether writing `planned` can make, replace or remove a pod."""
    if live is None or planned is None:
        return live is not planned
    if manifests.template_hash(live) != manifests.template_hash(planned):
        return True
    # Any write of ours undoes an edit by hand, which leaves the hash as it was.
    return edits.undoes_an_image(live, planned) or any(
        edits.editor(live, *edits.POD_SPEC, f"f:{field}") and pod_spec(live).get(field) != pod_spec(planned).get(field)
        for field in _FIELDS
    )


def identity(live: Json | None, planned: Json | None) -> str:
    """Name a change of a DaemonSet's pods. A new update strategy leaves the name as it is."""
    return approval.change_id([live] if live else [], dig(planned, "spec", "template"))


def withdrawal(
    live: Json | None, planned: Json | None, fleet: Iterable[Node], running: Collection[str], *, what: str
) -> list[Disturbance]:
    """Return the loss of the pod called `what` on some nodes. `running` names those that have one now.

    A pod outlives a new NoSchedule taint, but not its own replacement. So even a new image can take it away.
    """
    if not changes_pods(live, planned):
        return []
    served = [node for node in fleet if node.name in running or places(live, node)]
    lost = {node.name for node in served if not places(planned, node)}
    if not lost:
        return []
    effect = f"takes {what} off {text.nodes(lost)}"
    return [Disturbance(effect, lost, identity(live, planned), manner="")]


def emptying(before: Sequence[Node], after: Sequence[Node], change: object, *, noun: str) -> list[Disturbance]:
    """Return the step from some selected nodes to none. It ends in `NoDevices`, which would pass for a pool at zero."""
    if after or not before:
        return []
    names = {node.name for node in before}
    effect = f"selects no {noun}, where there {'was' if len(names) == 1 else 'were'} {len(names)} ({text.some(names)})"
    advice = "Compare nodeSelector with `kubectl get nodes --show-labels`."
    return [Disturbance(effect, names, change, manner="", advice=advice, even_if_idle=True)]


def renaming(names: Collection[str], change: object, *, old: str, new: str) -> Disturbance:
    """The kubelet counts each resource name apart, so under a new one it grants again the devices that jobs hold."""
    effect = f"offers the devices of {text.nodes(names)} as {new} in place of {old}"
    advice = (
        f"Workloads must change their requests to {new}. "
        f"A device that a pod holds as {old} can be granted a second time under the new name."
    )
    return Disturbance(effect, names, change, manner="", advice=advice)


def eviction_warnings(key: str, tolerated: Iterable[Toleration], *, loss: str) -> list[str]:
    """Warn unless the pods bear every taint for good. `loss` says what goes with them."""
    lasting = [toleration.manifest() for toleration in tolerated if toleration.toleration_seconds is None]
    unforeseen = Node("", taints=tuple(Taint("efa-stack/any", effect) for effect in ("NoSchedule", "NoExecute")))
    if not unforeseen.untolerated(lasting):
        return []
    return [
        f"{key}.tolerations does not cover every taint. A node that gets another loses {loss}, also under a running "
        "job and with no run of ours to stop it: at once for NoExecute, and for NoSchedule when a pod is next "
        "replaced. To leave some nodes out, use nodeSelector."
    ]
