"""What stops a run that asks for DRA or leaves it."""

from collections.abc import Iterable, Iterator

from efa_stack.core import errors, marks, objects
from efa_stack.core.nodes import Node
from efa_stack.core.workloads import Workload
from efa_stack.efa import neighbours, plugin, pools
from efa_stack.efa.neighbours import Neighbours
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import Snapshot
from efa_stack.efa.target import DRA, Target

_FLAVOR_KEY = f"{KEY}.devicePlugin.flavor"
UNTRIED_ON_OPEN_SHIFT = (
    f"{KEY}: nobody has reported the DRA driver working on OpenShift. It needs NRI to be on in CRI-O. "
    "Try it on a pool of two nodes first, and run `efa-stack verify` there."
)
STRANDS_CLAIMS = (
    "Without the DRA driver the kubelet cannot release a claim, so a pod that has one there will stay Terminating."
)


def faults(base: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    yield from _image_faults(base)
    if base.uses_dra and not snapshot.platform.serves(objects.DEVICE_CLASSES):
        what = f"is dra{'' if base.flavor is DRA else ' in a pool'}, but the cluster does not serve resource.k8s.io/v1"
        remedy = "Kubernetes serves it from 1.34, and OpenShift from 4.21. Until then, use the flavour aws."
        yield errors.Fault(_FLAVOR_KEY, what, remedy)
    # One with a mark of ours is refused by the preflight, which knows whose it is.
    if (live := snapshot.device_class) and not marks.owner_of(live) and not marks.was_declared(live):
        remedy = (
            "A cluster has one class of that name, and it stays its maker's. If that is AWS's chart aws-dranet, "
            "wait until no pod has a claim and uninstall the chart. Or keep the chart, and use the flavour aws on "
            "other nodes."
        )
        yield errors.Fault(objects.describe(live), "exists and belongs to another installation of dranet", remedy)


def crossing_faults(
    target: Target, live: Workload, nodes: Iterable[Node], others: Neighbours
) -> Iterator[errors.Fault]:
    """In place, one would start while the node still shows the other's devices: a slice stays for 30 seconds.

    A DaemonSet that works nowhere and has left nothing behind is a first attempt that failed, and can be taken back.
    """
    if not live.daemon_set:
        return
    before = plugin.flavor_of(live.daemon_set)
    advertising = {node.name for node in nodes if node.advertises(before.resource)}
    offering = (others.dra_nodes or ()) if before is DRA else advertising
    has_worked = any(pod.ready or node in offering for node, pod in live.pods.items())
    if has_worked and (before is DRA) != (target.flavor is DRA):
        what = f"cannot change from {before.name} to {target.flavor.name} on all nodes at once"
        remedy = (
            "A device plugin and the DRA driver must never share a node, so each node has to be idle and lose one "
            f"before it gets the other. Run `pulumi config set --path {KEY}.rollout.maxUnavailable 10%`, and then "
            "`efa-stack rollout`."
        )
        yield errors.Fault(_FLAVOR_KEY, what, remedy)


def _image_faults(base: Target) -> Iterator[errors.Fault]:
    """An `image` that was set for one flavour stays in the config when the flavour changes."""
    for pool, target in pools.targets(base).items():
        image = target.plugin_image
        is_dra = neighbours.is_dra_image(image)
        if (not is_dra and neighbours.is_plugin_image(image)) if target.flavor is DRA else is_dra:
            what = f"{image} is not an image of the flavour {target.flavor.name}" + (
                f", in pool {pool}" if pool else ""
            )
            yield errors.Fault(f"{KEY}.devicePlugin.image", what, f"Remove the key, or mirror {target.flavor.image}.")
            return
